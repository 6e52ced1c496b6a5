"""Words for matching a question to tables. They give hints, and never judge an answer."""

import re

YEARS = range(1800, 2101)
MONTHS = "january february march april may june july august september october november december".split()

LANGUAGE = "english"
STOP_WORDS = frozenset(
    """a an the of in on at to for from by with as and or is are was were be been being do does did has have
    had having what which who whom whose when where how that this these those there their its it s they he
    she his her than many much among about during into get got according between compared
    respectively""".split()
)
# Words that say nothing of which column or cell is meant.
FILLER = frozenset(
    """a an the of in on at to for from by with as and or is are was were be been being do does did has have
    had what which who whom whose when where how that this these those there their its it s i you your we me
    my our they he she his her any all each every can could would please list name give show tell find than
    if not no dataset table data column el la los las de del en y que un una es le les des du et der die das
    und von""".split()
)

# The first of each line stands for the rest.
SYNONYMS = """\
female, women, woman, girl, girls, females
male, men, man, boy, boys, males
percent, percentage, percentages, per cent, proportion, proportions, share, shares, pct
child, children, kids
people, persons, person, individuals, population
older, over, above
younger, under, below
change, growth, grow, grew, increase, increased, decrease, decreased, decline, declined, variation
average, mean, avg
expense, expenses, cost, costs, spend, spent, spending, expenditure, expenditures
revenue, revenues, sales, turnover
income, earnings, earn, earned, profit
supplier, suppliers, vendor, vendors
customer, customers, client, clients, buyer, buyers
employee, employees, staff, headcount, workforce
pay, paid
salary, salaries, wage, wages
united states, u s, usa, american
united kingdom, uk, british
first quarter, q1, 1st quarter
second quarter, q2, 2nd quarter
third quarter, q3, 3rd quarter
fourth quarter, q4, 4th quarter
point, points, pts
win, wins, won
loss, losses, lost
position, pos, rank, ranked
1, one
2, two
3, three
4, four
5, five
6, six
10, ten"""

_NUMBER = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+")
_QUOTED = re.compile(r"""(?<!\w)["'“‘«`]([^"“”«»`]{1,160}?)["'”’»`](?!\w)""")


def figures_in(text: str) -> list[float]:
    """As they are written, without their signs, and with no scale multiplied in."""
    return list(dict.fromkeys(float(digits.replace(",", "")) for digits in _NUMBER.findall(text)))


def is_calendar_name(folded: str) -> bool:
    return all(word in MONTHS or word.endswith("day") for word in folded.split())


def names_in(question: str) -> tuple[str, ...]:
    """Quoted or capitalised phrases."""
    names = _QUOTED.findall(question)
    for sentence in re.split(r"[.?!:]\s+|[¿¡]", _QUOTED.sub(",", question)):
        words = re.findall(r"[^\W_]+(?:[-&.][^\W_]+)*|[^\w\s]", sentence.lstrip("( "))[1:]
        run: list[str] = []
        for word in [*words, ""]:
            if word[:1].isupper() and (word.lower() not in FILLER or (word.isupper() and word != "I")):
                run.append(word)
            elif run:
                names.append(" ".join(run))
                run = []
    return tuple(dict.fromkeys(names))

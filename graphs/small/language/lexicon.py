"""The words that the query search knows by their job. A language is added by adding its words to these."""

from graphs.words import MONTHS

# Words are written without accents. The longest phrase that fits wins.
CUES = {
    "how many": "how many, cuantos, cuantas, wie viele, combien",
    "how much": "how much, cuanto, cuanta, wie viel",
    "how": "how",
    "who": "who, whom, whose, quien, quienes, wer",
    "when": "when, cuando, wann, quand",
    "where": "where, donde, wo",
    "which": "which, welche, welcher, welches",
    "what": "what, whats, que, cual, cuales, quel, quelle",
    "why": "why, caused, reason for, por que, warum, pourquoi",
    "list": "list, show, give, tell, identify, find, provide, dime, muestra, lista, enumera",
    "count": "number of, count, amount of, times, numero de, cantidad de",
    "sum": "total, sum, combined, altogether, overall, together, in all, suma, totales, suman, add up, "
    "adds up",
    "mean": "average, mean, avg, promedio, media, medio",
    "median": "median, mediana",
    "spread": "standard deviation, std, desviacion estandar",
    "distinct": "unique, distinct, different, distintos, distintas, diferentes, unicos",
    "common": "common, frequent, frequently, frequency, often, popular, predominant, comun, frecuente",
    "majority": "majority, most of, mostly, mayoria",
    "difference": "difference, gap, range, apart, margin, diferencia",
    "minus": "minus, subtract, subtracted",
    "change": "change, changed, increase, increased, growth, grow, grew, rise, rose, cambio, aumento",
    "fall": "decrease, decreased, decline, declined, drop, dropped, fall, fell",
    "share": "percent, percentage, per cent, proportion, portion, fraction, share, porcentaje",
    "ratio": "ratio, divided by, times as, times more, times higher, times larger",
    "max": "highest, largest, biggest, greatest, most, maximum, max, longest, tallest, heaviest, peak, "
    "mayor, mayores, maximo, maxima, mas caro, mas cara, mas caros, mas caras, mas grande, "
    "mas grandes, mas alto, mas alta, mas altos, mas altas",
    "min": "lowest, smallest, least, fewest, minimum, min, shortest, lightest, cheapest, rarest, menor, "
    "menores, minimo, minima, mas baratos, mas baratas, mas pequeno, mas pequena, mas bajo, "
    "mas baja, mas bajos, mas bajas, mas barato, mas barata",
    "top": "top, best, leading, main, mejor, mejores",
    "bottom": "bottom, worst, peor, peores",
    "extreme": "oldest, youngest, fastest, slowest, quickest, closest, nearest",
    "first": "first, earliest, initial, opening, primer, primero, primera, mas antiguo, mas antigua",
    "last": "last, latest, final, newest, most recent, most recently, ultimo, ultima, mas reciente",
    "more": ">, more, greater, higher, larger, bigger, longer, taller, heavier, exceed, exceeds, "
    "exceeded, exceeding, over, mas, mayor que, mayor a, mayor de, superior, superiores, supera, "
    "superan, mas de",
    "less": "<, less, fewer, lower, smaller, shorter, lighter, cheaper, under, menos, menos de, "
    "menor que, menor a, menor de, inferior, inferiores",
    "compared": "older, younger, faster, slower, quicker, better, worse",
    "at least": ">=, ≥, at least, no less than, no fewer than, not less than, or more, or higher, "
    "or above, or greater, or later, or over, or older, or longer, and above, since, "
    "al menos, o mas, desde",
    "at most": "<=, ≤, at most, no more than, not more than, or less, or fewer, or lower, or below, "
    "or earlier, or under, or younger, up to, until, como maximo, o menos, hasta",
    "above": "above, ahead, por encima",
    "below": "below, behind, por debajo",
    "after": "after, later, despues",
    "before": "before, earlier, prior, antes",
    "next": "next, following, followed, succeeded, siguiente",
    "previous": "previous, preceding, preceded, anterior",
    "between": "between, from, entre",
    "than": "than, compared with, compared to",
    "same": "same, equal, tied, as many, as much, mismo, misma",
    "not": "not, no, none, never, without, non, neither, nor, cannot, sin, ningun, ninguna, nunca",
    "except": "except, excluding, exclude, other than, besides, apart from, aside from, outside, other, "
    "another, else, !=, excepto, salvo, excluyendo, diferente de, distinto de, fuera de, "
    "leaving out, leave out, ignoring, not counting",
    "only": "only, sole, just, solo, unico",
    "all": "all, every, everyone, always, todos, todas",
    "each": "each, per, breakdown, cada",
    "both": "both, ambos, ambas",
    "any": "any, anyone, ever, there, exist, exists, hay, algun, alguna, alguno, existe, any other",
    "or": "or, either, vs, versus, o",
    "and": "and, y",
    "blank": "missing, empty, blank, null, unknown",
    "streak": "consecutive, consecutively, in a row, streak, straight",
    "length": "characters, letters",
    "future": "will, would, forecast, predict, projected, expected",
}
# Any other word that ends so is taken for an `extreme`, and for a `compared` where "than" follows.
SUPERLATIVE_ENDING = "est"
COMPARATIVE_ENDING = "er"
PAST_ENDING = "ed"
VERB_ENDINGS = (PAST_ENDING, "ing")
COPULA = "be"
BEFORE_A_PLURAL = frozenset({"to", "as", "among"})
OPENS_A_QUESTION = "¿"
DENYING_PREFIXES = ("un", "non")
OPENS_YES_OR_NO = frozenset("hay es son esta estan tiene tienen existe fue".split())

IDLE = frozenset(
    """a an the of in on at to for by with as be do have that this these those their its it s i you we me my
    our they he she his her them him can could please if so also into during among within table chart data
    dataset el la los las de del en un una es son al con por para se su sus lo le les des du
    der die das""".split()
)
# One of these shows that a question is in another language than English.
NOT_ENGLISH = frozenset(
    """el los las del una que cual cuales cuanto cuanta cuantos cuantas quien cuando donde hay les des du quel
    quelle combien est der das wie wer welche welcher welches ist""".split()
)
# Words that a question about any table may use without adding a condition.
ABOUT_ANY_TABLE = frozenset(
    """many much number value row record entry item recorded present listed represented available found
    included contain contained appear occur occurred term based according among amongst across within during
    single ever whole entire amount level score type kind identify report provide tie order sort sorted
    equal exist least same one people person individual made used
    get got both also whether true false exactly
    name year group likely reported dollar company firm fiscal""".split()
)
# No table needs to hold these: they are worked out from it, or are only good manners.
NEVER_LACKING = frozenset(
    """variance deviation percentile quartile quantile decile correlation correlate correlated covariance skew
    skewness kurtosis mode outlier distribution trend cumulative running weighted rolling moving rank ranking
    duplicate column header summary summarise summarize describe overview round rounded decimal ascending
    descending alphabetical alphabetically someone somebody hi hello hey thank thanks cheers kindly""".split()
)
FROM_DATES = frozenset("q quarter half month monthly week weekly weekend weekday day daily age old".split())
RANKS_BY_AGE = ("oldest", "youngest", "older", "younger")
# Wherever they stand, these narrow a question to some of the people or some of the time.
NARROWING = frozenset(
    """woman women man men female male girl boy child children adult senior youth quarter half month week
    weekend weekday summer winter spring autumn""".split()
)
BEFORE_A_CONDITION = frozenset("in from for by at on via with en para por con".split())
ARTICLES = frozenset("a an the s el la los las un una".split())
# In "the name of the ship", the ship is what is asked for.
BEFORE_FOCUS = frozenset({"name of", "name the", "name a", "type of", "kind of"})
PLAIN_FORMS = {
    form: forms.split()[0]
    for forms in """be is are was were been being; do does did done; have has had having; win won; lose lost;
    make made; take took taken; come came; get got; go went gone; sell sold; buy bought; pay paid;
    spend spent; write wrote written; hold held; build built; lead led; drive drove driven; run ran;
    draw drew drawn; begin began; leave left; man men; woman women; child children;
    person people""".split(";")
    for form in forms.split()
}

CARDINALS = {
    word: value
    for words in (
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty""",
        "cero uno dos tres cuatro cinco seis siete ocho nueve diez",
    )
    for value, word in enumerate(words.split())
} | {"once": 1, "twice": 2, "thirty": 30, "forty": 40, "fifty": 50}
ORDINALS = {
    word: value
    for value, word in enumerate(
        "first second third fourth fifth sixth seventh eighth ninth tenth".split(), 1
    )
} | {"segundo": 2, "segunda": 2, "tercer": 3, "tercero": 3, "tercera": 3}
ORDINAL_ENDINGS = "st|nd|rd|th"
SCALES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "mil": 1e3, "millones": 1e6}

_SPANISH_MONTHS = "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"
MONTH_NUMBERS = {
    name: number
    for names in (MONTHS, [month[:3] for month in MONTHS], _SPANISH_MONTHS.split())
    for number, name in enumerate(names, 1)
} | {"sept": 9}

YES, NO = frozenset({"yes", "y", "true", "si"}), frozenset({"no", "n", "false"})

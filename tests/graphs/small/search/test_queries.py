"""What the search can express, and that its pandas gives the value by which it ranked a query."""

import io
import random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphs.sameness import same_value
from graphs.small.search import ranking
from graphs.small.search.tokens import keys_of, tokens_of, with_cues
from tests.support.graph_runs import known_table

pytestmark = pytest.mark.anyio

BOATS = """Boat,Harbour,Skipper,Launched,Crew,Catch (t),Best time,Insured
Heron,St. Ives,Ann O'Neil,2019-03-01,5,120.5,1:02:10,yes
Petrel,Looe,Bo Li,2021-07-15,8,340,58:30,no
Tern,Looe,Cy {Roe},2020-01-09,4,,1:10:00,yes
Skua,Fowey,Di Fox,2021-11-30,12,410,49:05,no
Auk,Looe,Ed Woods,2018-06-02,3,75,1:30:45,yes
Fulmar,St. Ives,Flo Marsh,2022-02-20,7,260,55:00,yes
"""
REPORT = """<table>
<tr><td rowspan="2" colspan="2"></td><td colspan="2">2023</td><td colspan="2">2024</td></tr>
<tr><td>Women</td><td>Men</td><td>Women</td><td>Men</td></tr>
<tr><td rowspan="2">Clinic</td><td>Nurses</td><td>41</td><td>9</td><td>44</td><td>12</td></tr>
<tr><td>Porters</td><td>3</td><td>17</td><td>5</td><td>16</td></tr>
<tr><td rowspan="2">Office</td><td>Clerks</td><td>22</td><td>14</td><td>21</td><td>19</td></tr>
<tr><td>Managers</td><td>6</td><td>8</td><td>10</td><td>7</td></tr>
<tr><td colspan="2">Total</td><td>72</td><td>48</td><td>80</td><td>54</td></tr>
</table>"""

QUESTIONS = [
    ("Who is the skipper of the Petrel?", "Bo Li"),
    ("What is the crew of the boat of Woods?", 3),
    ("How many boats are in Looe?", 3),
    ("How many boats are not in Looe?", 3),
    ("How many boats have a crew of at least 7?", 3),
    ("How many boats were launched in 2021?", 2),
    ("How many boats were launched between 1 March and 1 August 2021?", 1),
    ("What is the total crew, excluding Looe and Fowey?", 12),
    ("How many different harbours are there?", 3),
    ("What is the total catch in St. Ives?", 380.5),
    ("What is the average crew of insured boats?", 4.75),
    ("Which boat has the largest catch?", "Skua"),
    ("Which boat has the second largest crew?", "Petrel"),
    ("List the 2 boats with the smallest crew.", ["Auk", "Tern"]),
    ("Which harbour has the most boats?", "Looe"),
    ("Which harbour has the highest average crew?", "Fowey"),
    ("Which boat is listed after the Tern?", "Skua"),
    ("Which boat has a larger crew, Heron or Fulmar?", "Fulmar"),
    ("What is the difference in crew between Skua and Auk?", 9),
    ("What percentage of boats are in Looe?", 50),
    ("Is there a boat with a crew of more than 10?", True),
    ("Does the Heron have a larger catch than the Petrel?", False),
    ("¿Cuántos boats hay en Looe?", 3),
]
CLAIMS = [
    ("the skua has the largest crew", True),
    ("the tern is in fowey", False),
    ("3 boats are in looe", True),
    ("the skua has 4 more crew than the petrel", True),
    ("both the heron and the auk are in looe", False),
    ("all boats in st. ives are insured", True),
]
REPORT_QUESTIONS = [
    ("How many women were nurses in 2024?", 44),
    ("What was the total number of men in 2023?", 48),
    ("Were more porters women or men in 2024? Which group was larger?", "Men"),
]


@pytest.fixture(scope="module")
def boats(tmp_path_factory):
    return known_table(tmp_path_factory.mktemp("boats"), BOATS)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return known_table(tmp_path_factory.mktemp("report"), REPORT, filename="report.html")


@pytest.mark.parametrize(("question", "value"), QUESTIONS)
def test_the_likeliest_query_answers_a_plain_question(ranked, boats, question, value):
    assert same_value(ranked(question, boats).readings()[0].value, value)


@pytest.mark.parametrize(("claim", "truth"), CLAIMS)
def test_the_likeliest_query_settles_a_plain_claim(ranked, boats, claim, truth):
    assert ranked(claim, boats, "verify").readings()[0].value is truth


@pytest.mark.parametrize(("question", "value"), REPORT_QUESTIONS)
def test_a_report_is_read_by_its_header_levels_and_totals(ranked, report, question, value):
    assert any(same_value(reading.value, value) for reading in ranked(question, report).readings()[:3])


async def test_a_query_gives_the_same_value_in_the_sandbox(ranked, boats, report, sandbox):
    """One of each form, right or wrong. Ties may fall either way."""
    asked = [(text, boats, "answer") for text, _ in QUESTIONS] + [
        (text, boats, "verify") for text, _ in CLAIMS
    ]
    asked += [(text, report, "answer") for text, _ in REPORT_QUESTIONS]
    asked += [
        (text, boats, "answer") for text in ("Which year had the top best time?", "Total crew per harbour")
    ]
    forms = {}
    for text, known, task in asked:
        worked = ranked(text, known, task).worked
        for found in random.Random(0).sample(worked, len(worked)):
            if found.query.term.compute()[1] != "tie":
                marks = tuple(mark in found.query.term.code for mark in (".dt.", ".str.", "index", "~"))
                forms.setdefault((found.query.operations, marks), (found, known))
    assert len({operations for operations, _ in forms}) > 25
    for found, known in forms.values():
        result = await sandbox.run("pandas", found.query.term.code, [known.files])
        assert same_value(result.value, found.value), (found.query.term.code, result, found.value)


def test_the_order_of_the_columns_doesnt_change_these_answers(ranked, tmp_path):
    frame = pd.read_csv(io.StringIO(BOATS), dtype=str)
    shuffled = known_table(tmp_path, frame[frame.columns[::-1]].to_csv(index=False))
    for question, value in QUESTIONS:
        assert same_value(ranked(question, shuffled).readings()[0].value, value), question


@pytest.mark.parametrize("month", ["February 2025", "2025-02"])
def test_a_month_is_found_however_it_is_written(ranked, tmp_path, month):
    known = known_table(tmp_path, "Month,Orders\n2024-02,7\n2025-01,30\n2025-02,45\n")
    assert ranked(f"How many orders were there in {month}?", known).readings()[0].value == 45


def test_the_probabilities_add_up(ranked, boats):
    found = ranked("Which boat has the largest catch?", boats)
    assert sum(reading.likelihood for reading in found.readings()) + sum(
        found.shares()[-2:]
    ) == pytest.approx(1)


@pytest.mark.parametrize(
    "question", ["?", "1e999 " + "9" * 400 + " top", "第一の船は?", "not not or and than 0 -0 %"]
)
def test_odd_questions_and_odd_columns_dont_break_it(ranked, tmp_path, question):
    table = pa.table(
        {
            "name": pa.array(["a", "b", None]).dictionary_encode(),
            "tags": [["x"], [], None],
            "top": [float("inf"), float("nan"), 1.0],
            "empty": pa.nulls(3),
            "big": pa.array([2**64 - 1, 2**53 + 1, None], pa.uint64()),
            "when": pa.array([0, 10**15, None], pa.timestamp("us", "Europe/Paris")),
            "flag": [True, None, False],
        }
    )
    pq.write_table(table, buffer := io.BytesIO())
    known = known_table(tmp_path, buffer.getvalue(), filename="odd.parquet")
    for text in (question, f"Which year has the largest total big, top or flag when {question}"):
        for task in ("answer", "verify"):
            found = ranked(text, known, task)
            assert found is None or all(0 <= reading.likelihood <= 1 for reading in found.readings())


def test_a_table_or_a_question_past_the_limit_is_not_searched(ranked, boats, monkeypatch):
    assert ranked("crew " * (ranking.MAX_WORDS + 1), boats) is None
    monkeypatch.setattr(ranking, "MAX_ROWS", 5)
    assert ranked("How many boats are there?", boats) is None


def test_ways_to_write_one_thing_share_their_keys():
    assert keys_of("3rd of Sept, 1,200.50") == keys_of("third of September 1200.5")
    assert keys_of("They won") == keys_of("they wins")
    assert keys_of("7-5") == keys_of("7 - 5")
    assert [token.number for token in tokens_of("below -3 (−4), 2-1")] == [None, -3, -4, 2, 1]


def test_the_longest_cue_wins():
    cues = [token.cue for token in with_cues(tokens_of("no more than the most recent"))]
    assert cues == ["at most"] * 3 + [None] + ["last"] * 2


@pytest.mark.parametrize(
    ("content", "question", "value"),
    [
        ("pupil,grade\nAl,A+\nBo,B-\nCy,B\nDi,B\n", "How many pupils have grade B?", 2),
        (
            "town,people\nA1,4100000\nB2,5000000\nC3,90\n",
            "How many towns have more than 4.1 million people?",
            1,
        ),
        (
            f"id,review\n1,a refund\n2,no refund\n3,{'so ' * 110}refund\n4,fine\n",
            "How many reviews mention refund?",
            3,
        ),
    ],
)
def test_rows_are_counted_exactly(ranked, tmp_path, content, question, value):
    assert ranked(question, known_table(tmp_path, content)).readings()[0].value == value

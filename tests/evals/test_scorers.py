from pathlib import Path

import pytest

from evals.errors import EvalError
from evals.results import Judgement
from evals.scoring.scorers import SCORERS, score, scorer_name
from tests.support.eval_records import given, item


def verdict(scorer, value, gold, **fields):
    return score(scorer, item(gold, **fields), given(value))


@pytest.mark.parametrize(
    ("kind", "gold", "value", "right"),
    [
        ("boolean", "True", True, True),
        ("boolean", "True", "Y", True),
        ("boolean", "False", 0, False),
        ("boolean", "False", None, False),
        ("number", "3.149", 3.141, True),
        ("number", "3.15", 3.149, False),
        ("number", "1200", "$1,200", True),
        ("number", "-2", 2, False),
        ("number", "1", True, False),
        ("number", "0", "none at all", False),
        ("category", "Reply", "reply", False),
        ("category", "reply", ["reply"], True),
        ("category", "2020-01-05", "2020-01-05T10:00:00+00:00", True),
        ("category", "2020-01-05", "2020-01-06", False),
        ("category", "None", None, True),
        ("category", "None", "x", False),
        ("category", "nan", [], True),
        ("list[number]", "[1, 2.009]", [2, 1], True),
        ("list[number]", "[75, 75]", [75], False),
        ("list[number]", "[1, 1, 2]", [1, 2, 2], True),
        ("list[category]", "['a, b', 'c']", ["c", "b", "a"], True),
        ("list[category]", "['a', 'b']", ["a", "B"], False),
        ("list[category]", "['2020-01-05', '2021-02-03']", ["3 Feb 2021", "2020-01-05T00:00:00"], True),
        ("list[category]", "['a', nan]", [None, "a"], True),
    ],
)
def test_databench(kind, gold, value, right):
    assert verdict("databench", value, None, type=kind, answer_text=gold).official is right


@pytest.mark.parametrize(
    ("scorer", "gold", "fields", "value", "right"),
    [
        ("hitab", [1200], {}, "1,200", True),
        ("hitab", [3.5], {}, "(3.5)", True),
        ("hitab", [69.7], {}, "69.7%", True),
        ("hitab", [0.097562], {}, 0.0975624, True),
        ("hitab", [0.097562], {}, 0.0976, False),
        ("hitab", ["québec"], {}, "Quebec.", True),
        ("hitab", ["a", "b"], {}, ["b", "a"], False),
        ("hitab", [1], {}, True, False),
        ("wtq", ["6,186"], {"answer_canon": ["6186.0"]}, 6186, True),
        ("wtq", ["6,186"], {"answer_canon": ["6186.0"]}, "6,186", True),
        ("wtq", ["February 9"], {"answer_canon": ["xxxx-02-09"]}, "xx-02-09", True),
        ("wtq", ["February 9"], {"answer_canon": ["xxxx-02-09"]}, "2010-02-09", False),
        ("wtq", ["May 3, 1999"], {"answer_canon": ["1999-05-03"]}, "1999-05-03", True),
        ("wtq", ["1999"], {"answer_canon": ["1999-xx-xx"]}, 1999, True),
        ("wtq", ['"Café – Nord"'], {}, "“cafe  - nord” (live)[2]†", True),
        ("wtq", ["(a)"], {}, "(b)", False),
        ("wtq", ["a", "b"], {}, ["b", "a", "A"], True),
        ("wtq", ["a"], {}, ["a", "b"], False),
        ("wtq", ["yes"], {}, True, True),
        ("tabfact", False, {}, False, True),
        ("tabfact", False, {}, None, False),
        ("scitab", True, {}, 1, False),
        ("finqa", 0.70987, {}, 0.709873, True),
        ("finqa", 0.70987, {}, 0.7099, False),
        ("finqa", "no", {}, False, True),
        ("finqa", 1.0, {}, True, False),
        ("tabmwp", "2.70", {"unit": "$"}, "$2.7.", True),
        ("tabmwp", "1/3", {}, 0.33333, True),
        ("tabmwp", "1/3", {}, 0.33, False),
        ("tabmwp", "1,200", {}, 1200, True),
        ("tabmwp", "4", {"unit": "bags"}, "4 bags", True),
        ("tabmwp", "1", {}, "1/0", False),
        ("tabmwp", "Mr. Boone", {"choices": ["Mr. Perez", "Mr. Boone"]}, "boone", True),
        ("tabmwp", "linear", {"choices": ["linear", "nonlinear"]}, "Nonlinear", False),
        ("tabmwp", "yes", {"choices": ["yes", "no"]}, None, False),
    ],
)
def test_official_rules(scorer, gold, fields, value, right):
    assert verdict(scorer, value, gold, **fields).official is right


@pytest.mark.parametrize(
    ("scorer", "gold", "value", "right"),
    [
        ("aitqa", ["$5,813"], 5813, True),
        ("aitqa", ["(1.0)%"], -1, True),
        ("aitqa", ["(1.0)%"], 1, False),
        ("aitqa", ["7.73¢"], 7.73, True),
        ("aitqa", ["7.73¢"], 7.731, False),
        ("aitqa", ["84.0%"], 0.84, False),
        ("aitqa", ["45"], [45, 46], False),
        ("default", 33.33, 100 / 3, True),
        ("default", 33.3, 100 / 3, False),
        ("default", "2.50", 2.504, True),
        ("default", 33, 33.3, False),
        ("default", "007", 7, False),
        ("default", 2**53, 2**53 + 1, False),
        ("default", 1, True, False),
        ("default", "March 3, 2020", "2020-03-03", True),
        ("default", "North  East", "north east", True),
        ("default", ["a", "a", "b"], ["b", "a", "a"], True),
        ("default", ["a", "a", "b"], ["b", "b", "a"], False),
        ("default", [1.23, 1.231], [1.231, 1.23], True),
        ("default", [["a", 1], ["b", 2]], {"columns": ["x", "y"], "rows": [["b", 2], ["a", 1]]}, True),
        ("default", [["a", 1], ["b", 2]], {"columns": ["x", "y"], "rows": [["b", 1], ["a", 2]]}, False),
    ],
)
def test_our_rules_claim_no_official_score(scorer, gold, value, right):
    found = verdict(scorer, value, gold)
    assert (found.right, found.official) == (right, None)


PERCENT = {"question": "What percent were late?"}
FALL = {"question": "By what percent did sales decline?"}


@pytest.mark.parametrize(
    ("scorer", "gold", "fields", "value", "needed"),
    [
        ("hitab", [0.097562], {**PERCENT, "type": "div"}, 9.7562, ["percent_as_fraction"]),
        ("hitab", [0.5], {**PERCENT, "type": "none"}, 50, None),
        ("hitab", [69.7], {**PERCENT, "type": "div"}, 0.697, None),
        ("hitab", [2.5], {"question": "How many times larger?", "type": "div"}, 250, None),
        ("hitab", [14], {"type": "opposite"}, -14, ["size_of_fall"]),
        ("hitab", [14], {**FALL, "type": "none"}, -14, None),
        ("hitab", [14], {"question": "How much did it increase?", "type": "diff"}, -14, None),
        ("hitab", ["$11,280"], {}, 11280, ["as_shown"]),
        ("hitab", ["3 may 1999"], {}, "1999-05-03", ["as_shown"]),
        ("finqa", 0.125, FALL, -12.5, ["percent_as_fraction", "size_of_fall"]),
        ("finqa", 5.0, {"question": "What was the increase/(decrease)?"}, -5, None),
        ("wtq", ["a", "b"], {}, {"columns": ["x"], "rows": [["a"], ["b"]]}, ["table_cells"]),
        ("wtq", ["a", "b"], {}, {"columns": ["x", "n"], "rows": [["a", 1], ["b", 2]]}, None),
        ("databench", 12, {"type": "number"}, {"columns": ["x", "y"], "rows": [["a", 1], ["b", 2]]}, None),
    ],
)
def test_conventions_are_named_and_leave_the_official_score_alone(scorer, gold, fields, value, needed):
    found = verdict(scorer, value, gold, **fields)
    assert (found.right, found.official, found.conventions) == (bool(needed), False, needed or [])


@pytest.mark.parametrize("scorer", SCORERS)
def test_every_scorer_on_unanswerable_items_failures_and_odd_values(scorer):
    lacking = item(None, type="unanswerable")
    assert score(scorer, lacking, given(None, "unanswerable")).right
    assert not score(scorer, lacking, given(None, "verified")).right
    assert not score(scorer, lacking, None).right
    for value in (None, "", [], [[]], 10**400, 1e308, "nan", "9" * 5000, {"columns": [], "rows": []}):
        assert not verdict(scorer, value, 7, type="number").right


def test_the_judge_is_the_official_rule_of_sstqa_alone():
    asked, answer, yes = item("The night shift"), given("night shift"), Judgement(model="j", agrees=True)
    unjudged, judged = score("sstqa", asked, answer), score("sstqa", asked, answer, yes)
    assert (unjudged.right, unjudged.official, unjudged.rouge_l) == (False, None, pytest.approx(0.8))
    assert (judged.right, judged.official) == (True, True)
    assert not score("wtq", asked, answer, yes).right


def test_the_folder_names_the_scorer():
    assert scorer_name(Path("data/hitab-xlsx/dev.jsonl"), None) == "hitab"
    assert scorer_name(Path("mine/dev.jsonl"), None) == "default"
    with pytest.raises(EvalError, match="there are default"):
        scorer_name(Path("mine/dev.jsonl"), "hitabb")


@pytest.mark.parametrize(
    ("value", "gold", "right"),
    [
        ({"columns": ["key", "value"], "rows": [["r", 0.23], ["p", 0.1]]}, {"r": "0.23"}, True),
        ({"columns": ["r", "kind"], "rows": [[0.23, "none"]]}, {"r": "0.23", "kind": "none"}, True),
        ({"columns": ["r", "p"], "rows": [[0.1, 0.23]]}, {"r": "0.23", "p": "0.1"}, False),
        ({"columns": ["r", "p"], "rows": [[0.23, 0.1]]}, {"w": "0.23"}, False),
        ("@r[0.230] @kind[none]", {"r": "0.23", "kind": "none"}, True),
        (0.23, {"r": "0.23"}, True),
        (0.234, {"r": "0.23"}, False),
        (0.23, {"r": "0.23", "p": "0.23"}, False),
        (["Peru", "Chad"], {"outliers": "Peru, Chad"}, True),
        (False, {"is_normal": "False"}, True),
    ],
)
def test_dabench_needs_every_named_value(value, gold, right):
    assert verdict("dabench", value, gold).right == right


@pytest.mark.parametrize(
    ("value", "gold", "right"),
    [
        (True, "true", True),
        (False, "true", False),
        ([314, 577], "314, 577", True),
        ([577, 314], "314, 577", False),
        ({"columns": ["key", "value"], "rows": [["a", 1], ["b", 2]]}, "{'a': 1, 'b': 2}", True),
        ({"columns": ["key", "value"], "rows": [["a", 1], ["b", 3]]}, "{'a': 1, 'b': 2}", False),
    ],
)
def test_a_named_result_may_stand_for_its_printed_form(value, gold, right):
    assert verdict("dabench", value, {"result": gold}).right is right

"""A capable model chooses among the tables that a search finds, and what deleting one then removes."""

import pytest

from app.finding.asking import read_reply
from tests.support.pupils import asked, stages_asked
from tests.support.team import NET, failed, month, outcome

WEATHER = "city,rainfall\nValparaiso,2417\nOslo,76\n"
MINE = {"search": True, "search_metadata": {"team": True}}


def is_kept(team, answer):
    return team.service.get(f"/v1/answers/{answer['id']}").is_success


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Table 3 is of 2024.\nread: 2, 1", ([["b"], ["a"]], [], False)),
        ("**Read:** [1] + [2], 3 (for 2024)\nrivals: none\nnearest: none", ([["a", "b"], ["c"]], [], False)),
        ("nearest: 1\nrivals: 1, 3", ([["a"]], ["c"], True)),
        ("None of the first two fits.\n`none`", ([], [], False)),
        ("read: 1+...+3", ([["a", "b", "c"]], [], False)),
        ("read: 1-3 - all of 2024", ([["a"], ["b"], ["c"]], [], False)),
        ("read: none", ([], [], False)),
        ("read: 9", None),
        ("df['read'].sum()", None),
    ],
)
def test_a_reply_is_read(text, expected):
    reply = read_reply(text, ["a", "b", "c"], may_stack=True)
    assert (reply and ([group.tables for group in reply.groups], reply.rivals, reply.is_unsure)) == expected


def test_the_models_choice_stands_though_no_word_matches(team, model):
    team.upload("june", month(6))
    weather = team.upload("weather", WEATHER)
    team.script("read: {june}")
    answer = team.ask("Wie hoch ist der Umsatz von Acme?", **MINE)
    assert (*outcome(answer), [table["name"] for table in answer["tables"]]) == ("verified", 123, ["june"])
    team.call("DELETE", f"tables/{weather}")
    assert is_kept(team, answer)


def test_its_doubts_and_its_refusal_stand_too(team, model):
    team.upload("june", month(6))
    may = team.upload("may", month(5), caption="Orders of spring")
    team.script("nearest: {june}")
    assert "may be the wrong table" in failed(team.ask("What did Acme take?", **MINE))["right_table"]
    team.script("read: {june}\nrivals: {may}")
    torn = team.ask(**MINE)
    assert torn["status"] == "unverified" and "'may' (Orders of spring)" in failed(torn)["right_table"]
    team.mark(torn, "wrong", "I meant the spring.")
    team.script("none: no table has rainfall")
    assert (team.ask(**MINE)["reason"], stages_asked(model)) == ("not_in_table", ["choice"])
    assert "I meant the spring." in asked(model, "choice")[0]
    team.call("DELETE", f"tables/{may}")
    assert not is_kept(team, torn)


def test_it_may_search_once_more_but_never_past_the_askers_filter(team, model):
    team.upload("june", month(6), {"group": "hr"})
    for number in range(15):
        team.upload(f"other{number}", f"umsatz,x{number}\n1,2\n", {"group": "all"})
    replies = iter(["none\nsearch: status amount", "read: 1", "none"])
    usual = model._script
    model.script(lambda body: next(replies) if "Task: Choose" in str(body) else usual(body))
    for groups, expected in [(["all", "hr"], ("verified", 123)), (["all"], ("unanswerable", None))]:
        answer = team.ask("Wie hoch ist der Umsatz?", search=True, search_metadata={"group": {"$in": groups}})
        assert outcome(answer) == expected


def test_only_a_collection_reads_tables_as_one(team):
    ids = [team.upload(name, month(number)) for name, number in (("may", 5), ("june", 6))]
    team.script("read: {may}+{june}")
    assert [table["id"] for table in team.ask(**MINE)["tables"]] == ids


@pytest.mark.parametrize(
    ("comment", "outlasts"),
    [
        ("", True),
        ("# not for Valparaiso\n", False),
        ("# under 2417\n", False),
        ("w = tables['weather']\n", False),
    ],
)
def test_an_answer_outlasts_a_table_that_it_neither_read_nor_quotes(team, comment, outlasts):
    june, weather = team.upload("june", month(6)), team.upload("weather", WEATHER, caption="Secret rain")
    team.script(
        pandas=f"{comment}df = tables['june']\ndf['amount'].sum()", sql="SELECT SUM(amount) FROM june"
    )
    answers = [team.ask(NET, tables=[{"id": weather}, {"id": june}]) for _ in range(2)]
    assert answers[1]["cached"]
    team.call("DELETE", f"tables/{weather}")
    assert [is_kept(team, answer) for answer in answers] == [outlasts] * 2
    if outlasts:
        kept = team.call("GET", f"answers/{answers[0]['id']}")
        assert [table["id"] for table in kept["tables"]] == [june]
        assert team.call("GET", f"answers/{kept['id']}/evidence")["row_count"] == 4
        assert outcome(team.ask("And again?", follows=kept["id"])) == ("verified", 130)
        team.call("DELETE", f"tables/{june}")
        assert not is_kept(team, kept)

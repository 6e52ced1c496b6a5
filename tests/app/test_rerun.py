"""Running an answer's program on other tables."""

import pytest

from tests.support.team import PANDAS, failed, month, outcome

JULY = month(7, kept=200)
HEADS = "status,label\ndone,Done\ncancelled,Off\n"


@pytest.fixture
def june(team):
    return team.ask(tables=[{"content": month(6), "name": "june"}])


def test_a_like_file_gives_a_verified_answer_that_is_stored(team, june, model):
    model.requests.clear()
    answer = team.rerun(june, JULY)
    assert (*outcome(answer), answer["warnings"], model.requests) == ("verified", 223, [], [])
    assert answer["program"] == june["program"] and answer["evidence"][0]["cells"][0]["text"] == "200"
    assert team.call("GET", f"answers/{answer['id']}") == answer
    assert outcome(team.rerun(june)) == ("verified", 123)
    assert (
        team.service.post(f"/v1/answers/{june['id']}/rerun", json={}, **team.service.south).status_code == 404
    )


def test_a_new_spelling_is_offered_with_its_value(team, june):
    answer = team.rerun(june, month(7, cancelled="Canceled"))
    said = {"text": "The program does not take 'Canceled' for 'cancelled'.", "otherwise": 123}
    assert (*outcome(answer), answer["assumptions"][0]) == ("unverified", 130, said)


@pytest.mark.parametrize("code", [PANDAS, PANDAS.replace("df", "tables['acme']")])
def test_a_table_is_not_taken_for_the_one_whose_place_it_takes(team, code):
    team.script(pandas=code)
    first = team.ask("What did Acme take?", tables=[{"content": JULY, "filename": "acme.csv"}], cache=False)
    other = {"tables": [{"content": JULY, "filename": "globex.csv"}]}
    answer = team.call("POST", f"answers/{first['id']}/rerun", other)
    assert '"Acme"' in failed(answer)["same_scope"]
    assert answer["evidence"][0]["table_name"] == ("acme" if "acme" in code else "globex")


@pytest.mark.parametrize(
    ("content", "check", "words"),
    [
        (month(7, cancelled="Canceled"), "literals_match", "'cancelled' no longer matches"),
        (JULY + "o9,2025-07-20,refunded,9\n", "known_categories", '"refunded"'),
        (JULY.replace(",200", ",€200").replace(",20\n", ",€20\n"), "same_columns", "is now number in €"),
        (JULY.replace(",200", ",90000"), "same_columns", "far larger"),
        (JULY.replace(",200", ",about 200").replace(",20\n", ",lots\n"), "same_columns", "was number"),
        (JULY.replace("amount", "sum"), "same_columns", 'no column "amount"'),
        (JULY.replace(",200", ","), "as_clean", "empty cells"),
        (JULY + JULY.splitlines()[1], "as_clean", "repeat"),
    ],
)
def test_drift_is_noticed(team, june, content, check, words):
    answer = team.rerun(june, content)
    assert answer["status"] != "verified" and words in failed(answer)[check]
    assert any(warning["code"] == "drift" and words in warning["message"] for warning in answer["warnings"])


@pytest.mark.parametrize(
    ("code", "content", "check"),
    [
        (
            "off = ['cancelled']\ndf[~df['status'].isin(off)]['amount'].sum()",
            month(7, cancelled="void"),
            "literals_match",
        ),
        (
            "df[~df['status'].str.contains('cancell')]['amount'].sum()",
            month(7, cancelled="canceled"),
            "literals_match",
        ),
        (
            "df[df['status'].str.lower() != 'cancelled']['amount'].sum()",
            month(7, cancelled="Cancelled"),
            None,
        ),
        ("df[df['date'] <= '2025-06-30']['amount'].sum()", month(6) + JULY.partition("\n")[2], "same_scope"),
        ("df[df['date'].dt.month == 6]['amount'].sum()", JULY, "literals_match"),
        ("df[df['amount'] != 7]['amount'].sum()", month(6).replace(",7\n", ",4\n"), "literals_match"),
        ("df['amount'].iloc[1]", JULY, "same_columns"),
    ],
)
def test_drift_is_noticed_however_the_program_filters(team, code, content, check):
    team.script(pandas=code)
    first = team.ask(tables=[{"content": month(6)}], effort="fast", cache=False)
    team.mark(first, "right")
    failures = failed(team.rerun(first, content))
    assert check in failures if check else not failures


def test_a_program_is_trusted_no_further_than_its_first_answer(team):
    first = team.ask("What is left?", tables=[{"content": month(6)}], effort="fast")
    assert list(failed(team.rerun(first, JULY))) == ["accepted"]
    team.mark(first, "right")
    assert outcome(team.rerun(first, JULY)) == ("verified", 223)
    team.mark(team.ask("What is left?", tables=[{"content": month(6)}], effort="fast"), "wrong")
    assert "marked wrong" in failed(team.rerun(first, JULY))["accepted"]


def test_a_table_takes_the_place_of_the_one_with_its_name_or_columns(team):
    team.script(pandas="j = tables['june'].merge(df)\nj[j['label'] == 'Done']['amount'].sum()")
    sent = [{"content": HEADS, "name": "heads"}, {"content": month(6), "name": "june"}]
    first = team.ask(tables=sent, effort="fast")
    assert team.rerun(first, JULY)["value"] == team.rerun(first, JULY, HEADS)["value"] == 223
    assert team.rerun(first, june=JULY.replace("order", "number"))["value"] == 223
    unclear = team.service.post(
        f"/v1/answers/{first['id']}/rerun", json={"tables": [{"content": "a,b\n1,2\n"}]}
    )
    assert unclear.status_code == 422 and "'heads', 'june'" in unclear.json()["detail"]


def test_a_plain_run_warns_of_a_text_that_matches_no_cell(team):
    def warnings(content):
        return team.call("POST", "runs", {"tables": [{"content": content}], "code": PANDAS})["warnings"]

    assert warnings(JULY) == []
    assert "No cell of 'status' is 'cancelled'" in warnings(month(7, cancelled="Canceled"))[0]["message"]


def test_a_table_that_was_only_listed_never_leaves_the_old_value_standing(team):
    sent = [{"content": c, "name": n} for n, c in {"june": month(6), "july": JULY, "heads": HEADS}.items()]
    first = team.ask(tables=sent, effort="fast")
    assert (first["value"], team.rerun(first, july=JULY)["value"]) == (123, 223)
    unread = team.service.post(f"/v1/answers/{first['id']}/rerun", json={"tables": sent[2:]})
    assert unread.status_code == 422

"""Collections, stacks, and running a program again."""

import uuid

import pytest
import tablewright_client as tw
from tablewright_client import Source

from tests.support.pupils import by_stage
from tests.support.team import GLOSSARY, NET, PANDAS, SQL, choosing, month

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
JUNE, JULY = Source.text(month(6), name="june"), Source.text(month(7, kept=200), name="july")
RESPELT = Source.text(month(7, cancelled="Canceled"))


@pytest.fixture(autouse=True)
def _net_revenue(model):
    model.script(by_stage(choice=choosing("read: all like 1"), pandas=PANDAS, sql=SQL))


def test_a_collection_is_made_taught_changed_and_deleted(either):
    tag = {"team": uuid.uuid4().hex}
    [june], [other] = either.upload(JUNE), either.upload(b"bird,status\nwren,done\n", metadata=tag)
    orders = either.create_collection("Orders", june, definitions=GLOSSARY)
    empty = either.create_collection("Empty")
    assert list(either.list_collections(page_size=1))[:2] == [empty, orders]
    assert [table.id for table in either.search_tables("status", collection=orders)] == [june.id]

    answer = either.ask(NET, collection=orders)
    assert (answer.value, answer.collection) == (123, orders.id)
    marked = either.give_feedback(answer, "right")
    assert list(either.list_answers(collection=orders)) == [marked]
    assert list(either.list_answers(table=[other, june.id])) == [marked]
    assert list(either.list_answers(table=[])) == []
    assert either.ask(NET, JULY, collection=orders.id, effort="fast").collection == orders.id
    assert either.get_collection(orders.id).approved == [NET]

    changed = either.update_collection(orders, tables=[], metadata=tag, forget=NET)
    assert (changed.name, changed.definitions, changed.approved) == ("Orders", GLOSSARY, [])
    assert list(either.list_tables(collection=orders)) == [other]
    either.delete_collection(orders)
    with pytest.raises(tw.NotFound):
        either.get_collection(orders)


def test_a_stack_serves_wherever_its_members_can(client):
    members = [client.upload(source)[0].id for source in (JUNE, JULY)]
    job = client.wait(client.submit([NET], collection=client.create_collection("Orders", members)))
    answer = job.results[0].answer
    [stack] = answer.tables
    assert (answer.value, sorted(stack.stacked)) == (346, members)
    assert client.run("len(df)", stack.id).value == 8
    assert {row.table for row in client.list_evidence(answer, table=stack)} == set(members)
    assert {row.table for row in client.list_evidence(answer, table=members[0])} == {members[0]}
    assert [one.id for one in client.list_answers(table=answer.tables)] == [answer.id]
    assert client.create_collection("Copy", answer.tables).tables == members
    assert (client.rerun(answer, store=False).value, client.rerun(answer, members[1]).value) == (346, 223)
    for refused in (client.get_table, client.rows, client.delete_table):
        with pytest.raises(ValueError, match="`stacked`"):
            refused(stack)


def test_drift_is_returned_printed_and_warned_of(client):
    june = client.ask(NET, JUNE)
    july = client.rerun(june.id, JULY)
    assert (str(july), july.verified, july.doubts) == ("223", True, [])
    assert client.get_answer(july.answer.id).value == 223

    with pytest.warns(tw.DriftWarning, match="130 may be wrong.*'cancelled' no longer") as caught:
        wrong = client.rerun(june, RESPELT)
    assert (caught[0].filename, wrong.verified, len(wrong.drift)) == (__file__, False, 2)
    for shown in (str(wrong), repr(wrong), wrong._repr_html_(), str(wrong.answer)):
        assert "no longer matches" in shown
    with pytest.warns(UserWarning, match="no longer matches"):
        wrong.to_pandas()

    with pytest.raises(tw.CodeFailed, match='no column "amount"'):
        client.rerun(june, Source.text(month(7).replace("amount", "sum")))
    with pytest.warns(UserWarning, match="unclear whose place"):
        assert client.rerun(june, [Source(JULY, name="a"), Source(JUNE, name="b")]).value == 223
    client.give_feedback(june, "wrong")
    with pytest.warns(UserWarning, match="marked wrong"):
        client.rerun(june, JULY)


def test_an_answer_that_is_not_stored_runs_again_and_stores_nothing(either):
    answer = either.ask(NET, JUNE, store=False, effort="fast")
    before = list(either.list_answers())
    with pytest.warns(tw.DriftWarning, match="No cell of 'status' is 'cancelled'.*not compared"):
        again = either.rerun(answer, RESPELT)
    assert (again.value, again.answer, again.verified) == (130, None, False)
    assert list(either.list_answers()) == before

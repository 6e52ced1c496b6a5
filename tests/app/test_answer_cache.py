import subprocess
from types import SimpleNamespace

import pytest

from app.answer_cache import CacheKeys
from app.posing import Posed
from app.schemas.answers import QuestionFields
from app.settings import Settings
from graphs.question import Question
from tests.support.jobs import NUMBERS, ticket_clerk, ticket_question, upload_tickets
from tests.support.pupils import by_stage


@pytest.fixture
def ask(shared, model):
    model.script(ticket_clerk)
    return lambda question, **how: shared.post("/v1/answers", json=question, **how).json()


def test_a_repeated_question_calls_no_model_and_cites_the_tables_that_it_was_sent(shared, model, ask):
    tables = [upload_tickets(shared) for _ in range(2)]
    first = ask(ticket_question(1200, tables[0]))
    model.requests.clear()
    again = ask(ticket_question(1200, tables[1]))
    assert (first["cached"], again["cached"], again["value"]) == (False, True, 3600)
    assert (again["usage"]["llm_calls"], model.requests) == (0, [])
    assert {item["table"] for item in again["evidence"]} == {again["tables"][0]["id"]} == {tables[1]["id"]}
    assert ask(ticket_question(1200, tables[1], cache=False))["cached"] is False

    shared.delete(f"/v1/tables/{tables[0]['id']}")
    assert shared.get(f"/v1/answers/{again['id']}").json() == again
    shared.delete(f"/v1/tables/{tables[1]['id']}")
    assert ask(ticket_question(1200, upload_tickets(shared)))["cached"] is False


def test_an_answer_that_reads_the_clock_is_not_repeated(ask, model):
    model.script(by_stage(pandas="(pd.to_datetime(df['due']) < pd.Timestamp.now()).sum()"))
    question = {
        "question": "How many are due?",
        "effort": "fast",
        "tables": [{"content": "due,n\n2001-01-02,1\n"}],
    }
    assert [(answer["value"], answer["cached"]) for answer in (ask(question), ask(question))] == [
        (1, False)
    ] * 2


def test_whatever_could_change_the_answer_misses_the_cache(shared, ask):
    question = ticket_question(1201)
    first, other = ask(question), ask(ticket_question(1202))
    fields = [
        {"content": NUMBERS + "1300,1\n"},
        {"partial": True},
        {"metadata": {"page": 2}},
        {"caption": "Fares"},
    ]
    changes = [
        *({"tables": [{"content": NUMBERS} | field]} for field in fields),
        *({"follows": answer["id"]} for answer in (first, other)),
        {"context": "Prices are net."},
        {"max_llm_calls": 5},
    ]
    assert [ask(question | change)["cached"] for change in changes] == [False] * len(changes)
    assert ask(question, **shared.south)["cached"] is False
    repeat = ask(question)
    assert (repeat["cached"], ask(question | {"follows": repeat["id"]})["cached"]) == (True, True)


def test_store_false_leaves_nothing_in_the_cache_or_on_the_disk(shared, ask):
    question = ticket_question(1203) | {"tables": [{"content": "ticket,price\n1203,Zanzibarbar\n7,none\n"}]}
    assert ask(question | {"store": False})["value"] == "Zanzibarbar"
    assert subprocess.run(["grep", "-rqF", "Zanzibarbar", shared.data]).returncode == 1
    assert ask(question)["cached"] is False


@pytest.mark.parametrize("store", [True, False])
def test_a_question_whose_table_is_deleted_meanwhile_is_not_found(shared, model, ask, store):
    table = upload_tickets(shared, data={"separator": ","})

    def deleting(body):
        shared.delete(f"/v1/tables/{table['id']}")
        return ticket_clerk(body)

    model.script(deleting)
    assert ask(ticket_question(1204, table, store=store))["code"] == "not_found"


@pytest.mark.anyio
async def test_the_key_follows_models_and_the_settings_of_answers_but_not_those_of_operation(tmp_path):
    async def key(names=None, **settings):
        async def name(role):
            return (names or {}).get(role, "main")

        keys = CacheKeys(Settings(**settings), SimpleNamespace(weights=[], name=name))
        return await keys.key(
            Posed(QuestionFields(question="Which?"), Question("Which?"), [], None, None), []
        )

    differing = [
        await key(),
        *[await key({role: "other"}) for role in ("coder", "reasoner", "validator")],
        await key(schema_only=True),
        await key(switches={"agent": {"planning": False}}),
        await key(validator_threshold=0.4),
    ]
    for weights in ("first", "second"):
        (tmp_path / "adapter").write_text(weights)
        differing.append(await key(validator_adapter=tmp_path))
    assert len(set(differing)) == len(differing)
    assert await key(data_dir=tmp_path, job_concurrency=0, api_keys="north:key") == differing[0]

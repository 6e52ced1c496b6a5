"""Free text is sorted by a model's labels, and never verified on a guess at keywords."""

import re

import pytest

from graphs.question import Question
from llms.budget import Budget
from tests.support.graph_runs import asker, failed, prompt_of
from tests.support.pupils import asked, stages_asked
from tests.support.tickets import COUNT, COUNT_AGAIN, QUESTION, labels, tickets

pytestmark = pytest.mark.anyio

GUESS = "df.message.str.contains('parcel|door', case=False).sum()"
GUESS_SQL = "SELECT count(*) FROM df WHERE message ILIKE '%parcel%' OR message ILIKE '%door%'"


@pytest.fixture
def ask(server, sandbox, tmp_path):
    return asker(server, sandbox, tmp_path, tickets(150))


async def test_two_labellings_that_agree_are_verified(ask, server):
    conclusion = await ask(QUESTION, pandas=COUNT, sql=COUNT_AGAIN, labels=labels)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 50)
    assert stages_asked(server).count("labels") == 4
    assert conclusion.chosen.run.labellings[0].rows_by_label == {"no": 100, "yes": 50}
    assert "A model read 150 different texts" in conclusion.assumptions[0].text


async def test_two_labellings_that_differ_are_unverified_and_no_judge_is_asked(ask, server):
    def lenient(body):
        return labels(body).replace("no", "yes", "late" in prompt_of(body).partition("Labels:")[0])

    conclusion = await ask(QUESTION, pandas=COUNT, sql=COUNT_AGAIN, labels=lenient)
    assert (conclusion.status, conclusion.chosen.value, failed(conclusion)) == (
        "unverified",
        50,
        ["agreement"],
    )
    assert "validator" not in stages_asked(server)


async def test_skipped_texts_are_asked_for_again_and_never_guessed(ask, server):
    def forgetful(body):
        lines = labels(body).split("\n")
        return "\n".join(lines[1:] if len(lines) > 20 else lines)

    question = Question(QUESTION, effort="fast")
    assert (await ask(question, pandas=COUNT, labels=forgetful)).chosen.value == 50
    assert (
        await ask(question, pandas=COUNT, labels="1: perhaps", fields={"budget": Budget()})
    ).chosen is None


async def test_a_mended_program_keeps_its_labels(ask, server):
    question = Question(QUESTION, effort="fast")
    conclusion = await ask(question, pandas=[COUNT.replace("sum", "summ"), COUNT], labels=labels)
    assert (conclusion.chosen.value, stages_asked(server).count("labels")) == (50, 2)


@pytest.mark.parametrize(
    ("rows", "calls", "said"),
    [
        (5001, None, "5,001 different texts .* the limit is 5,000"),
        (950, 8, "about 10 model calls .* max_llm_calls"),
    ],
)
async def test_a_job_past_a_limit_is_described_and_not_begun(ask, server, rows, calls, said):
    fields = {"budget": Budget(max_llm_calls=calls)}
    conclusion = await ask(QUESTION, pandas=COUNT, sql=GUESS_SQL, content=tickets(rows), fields=fields)
    assert (conclusion.status, conclusion.reason) == ("unanswerable", "budget_spent")
    assert re.search(said, conclusion.checks[-1].detail)
    assert "labels" not in stages_asked(server)


@pytest.mark.parametrize(
    "pandas",
    [
        GUESS,
        "words = ['parcel', 'door']\ndf.message.str.lower().str.contains('|'.join(words)).sum()",
        "sum(any(word in text.lower() for word in ('parcel', 'door')) for text in df.message)",
        "import re\nsum(bool(re.search('(?i)parcel|door', text)) for text in df.message)",
    ],
)
async def test_a_guess_at_keywords_is_not_verified_though_a_judge_approves(ask, pandas):
    conclusion = await ask(QUESTION, pandas=pandas, sql=GUESS_SQL)
    assert (conclusion.status, failed(conclusion)) == ("unverified", ["meaning"])


async def test_a_rejected_guess_gives_way_to_labels(ask):
    replies = {"pandas": [GUESS, COUNT], "sql": [GUESS_SQL, COUNT_AGAIN], "validator": "A: WRONG, label them"}
    conclusion = await ask(QUESTION, labels=labels, **replies)
    assert (conclusion.status, conclusion.chosen.value) == ("verified", 50)


async def test_a_search_for_words_that_the_question_quotes_is_no_guess(ask, server):
    conclusion = await ask('How many tickets hold "parcel" or "door"?', pandas=GUESS, sql=GUESS_SQL)
    assert (conclusion.status, len(server.requests)) == ("verified", 2)


async def test_schema_only_turns_labelling_off(ask, server):
    conclusion = await ask(QUESTION, pandas=[COUNT, GUESS], sql=GUESS_SQL, fields={"schema_only": True})
    assert conclusion.status == "unverified"
    assert "label_texts" not in asked(server, "pandas")[0]
    assert not any("never came" in prompt_of(body) for body in server.requests)


async def test_labelling_is_offered_only_for_free_text(ask, server):
    names = "name\n" + "".join(f"Anna Maria Lind {n}\n" for n in range(30))
    await ask(Question("How many?", effort="fast"), pandas="len(df)", content=names)
    await ask(Question("How many?", effort="fast"), pandas="len(df)")
    assert ["label_texts" in prompt for prompt in asked(server, "pandas")][-1:] == [True]
    assert sum("label_texts" in prompt for prompt in asked(server, "pandas")) == 1

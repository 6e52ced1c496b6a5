"""Every route through the agent's graph."""

import pytest

from graphs.agent.graph import agent_graph
from graphs.decide import decide
from graphs.question import Question
from graphs.switches import Switches
from tests.support.graph_runs import failed, graph_context, known_table, nodes_of, run_alone
from tests.support.pupils import asked, by_stage, stages_asked
from tests.support.scripted_server import Choice, Status

pytestmark = pytest.mark.anyio

FIRMS = """company,sector,staff,height (in)
International Business Machines Corp.,Tech,280,70
Acme,Tools,15,60
Globex,Tech,40,65
"""
QUESTION = "What is the total staff in the Tech sector?"
RIGHT = "df[df['sector'] == 'Tech']['staff'].sum()"
PAPER = {"probes": True, "planning": True, "validator": True}


@pytest.fixture
def agent(server, sandbox, tmp_path):
    async def ask(question=None, options=None, **replies):
        server.script(by_stage(**replies))
        switches = Switches(agent=options or {})
        async with graph_context(
            server, sandbox, [known_table(tmp_path, FIRMS)], switches=switches
        ) as context:
            found = await run_alone(agent_graph, question or Question(QUESTION), context)
        return decide(found["candidates"]).chosen, nodes_of(context)

    return ask


@pytest.mark.parametrize(
    "reply",
    [
        RIGHT,
        f"`{RIGHT}`",
        f"Sure!\n```python\n{RIGHT}\n```\nThis prints:\n```text\n320\n```",
        f"<think>```python\n1\n```</think>```py\nresult = {RIGHT}",
        f"print({RIGHT})",
        f"total = {RIGHT}",
        f"total: int = {RIGHT}  # größe",
        "result = df[df['sector'] == 'Tech']\ntotal = result['staff'].sum()\nprint('Größe:', total)",
        f"total = {RIGHT}\nprint(f'There are {{total:,}} staff.')",
        "print(\n    df[df['sector'] == 'Tech']\n    ['staff'].sum()\n)",
        f"if len(df):\n    print({RIGHT})\nelse:\n    print('none')",
        f"if df.empty: total = 0\nelse: total = {RIGHT}",
        f"result = {RIGHT}\nprint('rows:', len(df))",
        f"result = {RIGHT}\nrows = len(df)",
        f"total = {RIGHT}\nprint('-----')\nprint(total)",
        f'"""There are rows, so this is no NOT_IN_TABLE."""\n{RIGHT}',
        f"# Look up the rows of the sector\n{RIGHT}",
    ],
)
async def test_it_is_one_call_however_the_program_is_wrapped_or_ends(agent, server, reply):
    candidate, nodes = await agent(pandas=reply)
    assert (candidate.value, failed(candidate)) == (320, ["agreement"])
    assert (nodes, stages_asked(server)) == (["code", "run", "validate"], ["pandas"])
    assert candidate.used[0].rows == [(0, 0), (2, 2)]


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("print('from', df['staff'].min(), 'to', df['staff'].max())", [15, 280]),
        ("print('least', df['staff'].min())\nprint('most', df['staff'].max())", [15, 280]),
        ("result = []\nif len(df):\n    result.append(df['staff'].max())", [280]),
        ("share = df['staff'].min() / 60\nprint(f'{share:.1%}')", 25),
    ],
)
async def test_all_that_a_program_ends_with_is_its_value(agent, code, value):
    candidate, _ = await agent(pandas=code)
    assert candidate.value == value


async def test_the_model_looks_as_often_as_it_wants_and_sees_what_it_printed(agent, server):
    looks = [
        "# look\nprint(df['staff'].max() + 1)\nprint('end')",
        "# look\ndf['nope']",
        "# look\nprint(1)\nlen(df) * 111",
    ]
    candidate, nodes = await agent(pandas=[*looks, RIGHT])
    assert (candidate.value, nodes.count("probe")) == (320, 3)
    assert all(shown in asked(server, "pandas")[-1] for shown in ("281\nend", "KeyError", "333"))


async def test_looking_without_end_gives_no_value(agent, server):
    candidate, _ = await agent(pandas="# look\nlen(df)")
    assert (candidate, len(server.requests)) == (None, 12)
    assert "# look`" not in asked(server, "pandas")[-1]


@pytest.mark.parametrize(("effort", "options"), [("thorough", None), ("fast", PAPER)])
async def test_every_stage_of_the_paper_can_have_its_call(agent, server, effort, options):
    question = Question(QUESTION, effort=effort)
    candidate, _ = await agent(question, options, probe="len(df) * 111", pandas=RIGHT, plan="1. Keep Tech.")
    assert stages_asked(server) == ["probe", "plan", "pandas", "validator"]
    assert "333" in asked(server, "plan")[0] and "1. Keep Tech." in asked(server, "pandas")[0]
    assert candidate.approved


async def test_stages_can_be_switched_off(agent, server):
    await agent(Question(QUESTION, effort="thorough"), dict.fromkeys(PAPER, False), pandas=RIGHT)
    assert stages_asked(server) == ["pandas"]
    assert "look" not in asked(server, "pandas")[0]


async def test_an_error_leads_to_a_repair_with_a_hint(agent, server):
    candidate, nodes = await agent(pandas=["df.applymap(str)", RIGHT])
    assert (candidate.value, nodes) == (320, ["code", "run", "code", "run", "validate"])
    assert "Use .map." in asked(server, "pandas")[1]


async def test_a_lasting_error_leads_to_a_new_plan(agent, server):
    candidate, _ = await agent(options={"planning": True}, pandas=["df['x']", "df['y']", RIGHT])
    assert stages_asked(server) == ["plan", "pandas", "pandas", "plan", "pandas"]
    assert "KeyError" in asked(server, "plan")[1]
    assert candidate.value == 320


@pytest.mark.parametrize(
    ("options", "calls"), [(None, 4), ({"plans": 1, "repairs": 0}, 1), ({"plans": 3}, 6)]
)
async def test_errors_without_end_give_no_candidate(agent, server, options, calls):
    candidate, _ = await agent(options=options, pandas="1 / 0")
    assert (candidate, len(server.requests)) == (None, calls)


async def test_cut_off_code_is_never_run_as_if_whole(agent):
    candidate, _ = await agent(pandas=[Choice("df['staff']", finish_reason="length"), RIGHT])
    assert candidate.value == 320


async def test_a_slip_of_case_is_mended_without_a_call(agent, server):
    candidate, _ = await agent(pandas=RIGHT.replace("Tech", "tech"))
    assert (candidate.value, candidate.program.code, len(server.requests)) == (320, RIGHT, 1)


async def test_with_no_judge_to_come_a_doubt_goes_back_to_the_writer(agent, server):
    candidate, _ = await agent(pandas=[RIGHT.replace("Tech", "IT"), RIGHT])
    assert "No cell of 'sector' is 'IT'" in asked(server, "pandas")[1]
    assert (candidate.value, failed(candidate)) == (320, ["agreement"])


async def test_the_callers_type_binds(agent, server):
    candidate, _ = await agent(Question(QUESTION, answer_type="number"), pandas=["df['staff']", RIGHT])
    assert "must be a number, not a list" in asked(server, "pandas")[1]
    assert candidate.value == 320


async def test_the_validators_reason_goes_back_to_the_writer(agent, server):
    verdicts = ["**WRONG**: add them up.", "It adds them.\n\n**A:** Right."]
    programs = [RIGHT.replace("sum", "max"), RIGHT]
    candidate, _ = await agent(options={"validator": True}, pandas=programs, validator=verdicts)
    assert "add them up" in asked(server, "pandas")[1]
    assert (candidate.value, failed(candidate)) == (320, ["agreement"])


async def test_a_rejection_never_loses_the_best_value(agent):
    candidate, _ = await agent(
        options={"validator": True}, pandas=[RIGHT, "1 / 0"], validator="A: WRONG, no."
    )
    assert (candidate.value, failed(candidate)) == (320, ["validator", "agreement"])


@pytest.mark.parametrize(
    "code",
    [
        "320",
        "print(320)",
        "len(df)\n320",
        "df['sector'] == 'Tech'\nresult = 280 + 40",
        "df = pd.DataFrame({'sector': ['Tech'], 'staff': [320]})\n" + RIGHT,
        "n = len(df)\nown = pd.DataFrame({'sector': ['Tech'], 'staff': [320]})\nown['staff'].sum()",
    ],
)
@pytest.mark.parametrize("context", [None, "The firms were founded in 1911, and have 12 sites."])
async def test_code_that_ignores_or_rebuilds_the_table_is_refused(agent, code, context):
    candidate, _ = await agent(Question(QUESTION, context=context), pandas=code)
    assert candidate is None


async def test_a_prompt_that_overflows_is_shortened(agent, server):
    overflow = Status(400, "This model's maximum context length is 1024 tokens.")
    candidate, _ = await agent(pandas=[overflow, RIGHT])
    assert candidate.value == 320

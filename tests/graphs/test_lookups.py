"""A look-up of a label, a name or a title is no search for keywords, and a guess at meaning still is."""

import pytest

from graphs.candidate import Program
from graphs.links import link_question
from graphs.question import Question
from graphs.rerun import run_again
from tests.support.graph_runs import asker, failed, graph_context, known_table
from tests.support.tickets import tickets

pytestmark = pytest.mark.anyio

REPORT = """item,2023,2024
value of contracts at the start of the year,10,12
contracts that were settled in the year,3,4
new contracts entered into in the year,5,6
other changes in the value of contracts,1,2
value of contracts at the end of the year,12,16
"""
GAMES = """game,venue,scorer,cup
1,"old mill ground , north shore , lakeland",ann lind (d),town cup
2,"ferry park , on the south bank",bo ek,town cup
3,"ferry park , on the south bank",cy ash,lake cup
4,"the long field , by the river",di fox,lake cup
5,"upper town hall , east wing",ed roe,lake cup
6,"lower town yard , west gate",ann lind (d),town cup
"""
COMMENTS = """comment,votes
delivery was late again this week,4
delivery was quick and well packed,3
the pallet never showed up at all,9
please give me a refund for this,2
I want my money back right now,7
the bill is wrong once more,1
"""
TITLES = "n,title\n" + "".join(f"{n},the tale of ship {n}a (part one)\n" for n in range(150))


@pytest.fixture
def failed_by(server, sandbox, tmp_path):
    async def failed_by(content, code):
        tables = [known_table(tmp_path, content)]
        program = Program("sql" if code.startswith("SELECT") else "pandas", code)
        async with graph_context(server, sandbox, tables) as context:
            _, found = await run_again(context, link_question(Question("What?"), tables), program)
        return failed(found)

    return failed_by


async def test_a_lookup_is_no_keyword_search(failed_by):
    for content, code in [
        (REPORT, "df.loc[df['item'].str.contains('settled'), '2024'].iloc[0]"),
        (REPORT, "a, b = (df[df.item.str.contains(w)]['2024'].iloc[0] for w in ('start', 'the end'))\nb - a"),
        (REPORT, "SELECT \"2024\" FROM df WHERE item ILIKE '%new contracts%'"),
        (GAMES, "df.venue.str.contains('ferry').sum()"),
        (GAMES, "df.venue.str.contains('old mill|ferry park').sum()"),
        (GAMES, "bool('lakeland' in df[df.game == 1].iloc[0]['venue'])"),
        (GAMES, "df.loc[df.venue == 'ferry park , on the south bank', 'scorer'].str.contains('ash').any()"),
        (TITLES, "SELECT count(*) FROM df WHERE title LIKE '%tale of ship 77a%'"),
    ]:
        assert await failed_by(content, code) == [], code


async def test_a_guess_at_meaning_is_caught_in_any_table(failed_by):
    for content, code in [
        (COMMENTS, "df.comment.str.contains('delivery').sum()"),
        (COMMENTS, "df.comment.str.contains('refund').sum()"),
        (COMMENTS, "df.comment.str.contains('damaged').any()"),
        (COMMENTS, "df[df.comment.str.contains('refund')].comment.tolist()"),
        (COMMENTS, "SELECT sum(votes) FROM df WHERE comment LIKE '%late%' OR comment LIKE '%never%'"),
        (tickets(6), "df.message.str.contains('parcel|door').sum()"),
        (tickets(150) + "150,came too late\n", "df.message.str.contains('too late').sum()"),
        (tickets(150) + "150,please give me a refund\n", "df[df.message.str.contains('refund')].id.iloc[0]"),
    ]:
        assert "keywords" in await failed_by(content, code), code


async def test_a_model_that_saw_no_cells_can_only_guess(server, sandbox, tmp_path):
    ask = asker(server, sandbox, tmp_path, REPORT)
    question = Question("What was settled in 2024?", effort="fast")
    code = "df.loc[df['item'].str.contains('settled'), '2024'].iloc[0]"
    assert "keywords" in failed(await ask(question, pandas=code, fields={"schema_only": True}))

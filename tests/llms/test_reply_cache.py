import pytest

from llms.budget import Budget
from tests.llms.asking import ask, texts
from tests.support.scripted_server import Choice

pytestmark = pytest.mark.anyio


async def test_a_hit_counts_as_the_original_did(serve, tmp_path):
    _, first = serve("a", "b", reply_cache=tmp_path)
    server, second = serve("other", reply_cache=tmp_path)
    original, replay = Budget(), Budget()
    assert await ask(first, original, n=2) == await ask(second, replay, n=2)
    assert not server.requests
    for figure in ("llm_calls", "input_tokens", "output_tokens", "models"):
        assert getattr(replay, figure) == getattr(original, figure)
    assert (original.replayed_calls, replay.replayed_calls) == (0, 2)


async def test_any_difference_is_a_miss(serve, tmp_path):
    _, models = serve("first", "fresh", reply_cache=tmp_path)
    await ask(models)
    for change in ({"prompt": "x"}, {"seed": 1}, {"temperature": 1}, {"grammar": "g"}, {"max_tokens": 9}):
        assert await texts(models, **change) == ["fresh"]
    _, other = serve("fresh", model="other", reply_cache=tmp_path)
    assert await texts(other) == ["fresh"]


async def test_a_hit_keeps_to_the_budget(serve, tmp_path):
    _, models = serve(reply_cache=tmp_path)
    await ask(models, n=3)
    assert len(await ask(models, Budget(max_llm_calls=2), n=3)) == 2


async def test_a_reply_that_the_budget_cut_is_not_kept(serve, tmp_path):
    _, models = serve(Choice("sh", "length"), "whole", reply_cache=tmp_path)
    await ask(models, Budget(max_tokens=30))
    assert await texts(models) == ["whole"]


async def test_a_damaged_entry_is_a_miss(serve, tmp_path):
    _, models = serve("first", "fresh", reply_cache=tmp_path)
    await ask(models)
    (entry,) = tmp_path.iterdir()
    entry.write_text('{"replies": [')
    assert await texts(models) == ["fresh"]

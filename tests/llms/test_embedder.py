import numpy as np
import pytest

from llms.embedder import Embedder
from llms.endpoint import Endpoint
from llms.errors import ModelUnavailable
from tests.support.scripted_server import ScriptedServer, Status

pytestmark = pytest.mark.anyio


async def embedded(vector_of, texts):
    with ScriptedServer(api_key="secret") as server:
        server.vector_of = vector_of
        embedder = Embedder(Endpoint(server.base_url, "vectors", "secret"))
        try:
            return await embedder.embed(texts)
        finally:
            await embedder.close()


async def test_vectors_come_in_the_texts_order_with_length_one():
    vectors = await embedded(lambda text: [3, 4 * len(text)], ["a", "", "abc"])
    assert np.allclose(vectors[:2], [0.6, 0.8]) and np.isclose(vectors[2, 1] / vectors[2, 0], 4)


async def test_only_a_text_that_is_too_long_is_cut():
    def vector_of(text):
        return Status(500, "input is too large to process") if len(text) > 300 else [1, len(text)]

    vectors = await embedded(vector_of, ["x" * 290, "x" * 1000])
    assert (vectors[:, 1] / vectors[:, 0]).round().tolist() == [290, 250]


@pytest.mark.parametrize("reply", [[0, 0], [], "text", [[1]], None, Status(404), Status(200, {"data": []})])
async def test_a_reply_that_is_no_vector_is_an_outage(reply):
    with pytest.raises(ModelUnavailable):
        await embedded(lambda text: reply, ["a", "b"])

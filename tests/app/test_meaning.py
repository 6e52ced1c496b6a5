"""Search by meaning, with an endpoint whose vectors put a few German and English words together."""

import zlib

import numpy as np
import pytest

from app.access import LOCAL_TENANT
from app.finding.meaning import YARDSTICK
from app.finding.meanings import Meanings
from app.settings import Settings
from app.storage.backend import tenant_key
from app.storage.records import ALL_TABLES, Scope
from tests.support.found_tables import stored_table
from tests.support.running_service import running_service, wait_for
from tests.support.scripted_server import ScriptedServer, Status
from tests.support.stores import opened

pytestmark = pytest.mark.anyio

SAME = {"regen": "downpour", "gehalt": "wages"}
RAIN, PAY = "town,downpour\nLima,2\n", "clerk,wages\nZebedee,9\n"


def vector_of(text):
    words = [SAME.get(word, word) for word in text.lower().replace(",", " ").split()]
    return sum(np.random.default_rng(zlib.crc32(word.encode())).normal(size=256) for word in words).tolist()


@pytest.fixture(scope="module")
def _endpoint():
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def endpoint(_endpoint):
    _endpoint.vector_of = vector_of
    _endpoint.embedded.clear()
    return _endpoint


@pytest.fixture
async def searching(endpoint):
    made = []

    def make(**settings):
        chosen = {"embedding_base_url": endpoint.base_url, "embedding_model": "vectors", **settings}
        made.append(meanings := Meanings(Settings(**chosen)))

        async def search(store, text, scope=ALL_TABLES):
            return [
                t.name for t in store.tables.found_by(text, 5, scope, await meanings.sense_of(store, text))
            ]

        return search

    yield make
    for meanings in made:
        await meanings.close()


async def test_a_table_is_found_by_its_meaning_within_its_tenant_and_scope(backend, searching):
    north, south, search = backend.store("north"), backend.store("south"), searching()
    rain = stored_table(north, "a", RAIN, metadata={"kind": 1})
    stored_table(north, "b", PAY)
    stored_table(south, "c", RAIN)
    assert (await search(north, "Regen"), await search(south, "Regen")) == (["a"], ["c"])
    assert await search(north, "Gehalt") == await search(north, "Zebedee") == ["b"]
    assert await search(north, "Gehalt", Scope({"kind": 1})) == await search(north, "Fahrrad") == []
    north.tables.delete(rain.id)
    stored_table(north, "d", RAIN.replace("Lima", "Oslo"))
    assert await search(north, "Regen") == ["d"]


async def test_under_schema_only_no_cell_or_caption_goes_to_the_endpoint(backend, endpoint, searching):
    store = backend.store("north")
    stored_table(store, "staff", PAY, caption="Pay of Zebedee")
    assert await searching(schema_only=True)(store, "Gehalt") == ["staff"]
    assert sorted(set(endpoint.embedded) - set(YARDSTICK)) == ["Gehalt", "staff\nclerk, wages"]


async def test_words_still_serve_while_the_model_is_away(backend, endpoint, searching):
    store, search = backend.store("north"), searching()
    stored_table(store, "a", RAIN)
    assert await search(store, "Regen") == ["a"]
    endpoint.vector_of = lambda text: Status(503)
    assert (await search(store, "downpour"), await search(store, "Regen")) == (["a"], [])
    assert await searching()(store, "downpour") == ["a"]


def test_tables_that_are_stored_already_are_indexed_at_the_start(endpoint, tmp_path):
    with opened({"data_dir": tmp_path / "data"}) as backend:
        stored_table(backend.store(tenant_key(LOCAL_TENANT)), "a", RAIN)
    settings = {
        "embedding_base_url": endpoint.base_url,
        "embedding_model": "v",
        "llm_base_url": endpoint.base_url,
    }
    with running_service(tmp_path, **settings) as service:
        wait_for(lambda: any("downpour" in text for text in endpoint.embedded))
        assert [table["name"] for table in service.get("/v1/tables?q=Regen").json()["tables"]] == ["a"]


@pytest.mark.real_model
async def test_the_default_model_finds_a_table_from_another_language(tmp_path, monkeypatch):
    monkeypatch.setattr("app.finding.meanings.LOADING_WAIT_SECONDS", 1800)
    meanings = Meanings(Settings(embedding_model=None))
    with opened({"data_dir": tmp_path}) as backend:
        store = backend.store("north")
        stored_table(store, "people", "Department,Headcount,Attrition (%)\nSales,85,19.2\nSupport,60,24.1\n")
        stored_table(store, "travel", "City,Hotel cap per night\nLondon,210\nParis,190\n")
        try:
            for query, name in [
                ("Wie hoch ist die Fluktuation im Vertrieb?", "people"),
                ("ロンドンの宿泊費", "travel"),
            ]:
                assert (
                    store.tables.found_by(query, 1, sense=await meanings.sense_of(store, query))[0].name
                    == name
                )
        finally:
            await meanings.close()

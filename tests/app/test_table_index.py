"""Filters, replacing, ranking and the backfill, on both back ends."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from sqlalchemy import delete, update

from app.access import LOCAL_TENANT
from app.storage import database, schema
from app.storage.backend import tenant_key
from app.storage.records import Scope
from tests.support import crashes
from tests.support.found_tables import stored_table
from tests.support.stores import FORMAT_1, answer_on, holds, opened, rows, stored_files, upload

TABLES = {
    "harvest": ("farm,crop,tonnes\nAshby,barley,40\nBrook,oats,12\n", "Harvest of 2023"),
    "harvest 2": ("farm,crop,tonnes\nAshby,barley,44\nBrook,rye,9\n", "Harvest of 2024"),
    "staff": ("fullName,department,salary\nAda Okafor,Logistics,51250\nBo Lind,Barley trade,48000\n", None),
    "cities": ("城市,销售额\n北京市,120\n上海市,340\n", None),
    "ports": ("항구,물동량\n부산,22\n인천,3\n", None),
}
BEST = {
    "How much barley was harvested in 2023?": "harvest",
    "barley in 2024": "harvest 2",
    "rye": "harvest 2",
    "full name": "staff",
    "Who earns 51,250?": "staff",
    "logistcs": "staff",
    "上海的销售额是多少": "cities",
    "京": "cities",
    "부산의 물동량은?": "ports",
}
INDEX = ("metadata_pairs", "index_entries", "postings")


def fill(store):
    for name, (content, caption) in TABLES.items():
        stored_table(store, name, content, caption=caption, metadata={"file": name})


def scores(store, text, limit=10, metadata=None):
    return [(table.name, table.score) for table in store.tables.found_by(text, limit, Scope(metadata))]


def test_the_ranking_is_the_same_on_any_database_and_beside_any_tenant(backend, tmp_path):
    store = backend.store("north")
    fill(store)
    stored_table(backend.store("south"), "barley", "crop,rye,full name\nbarley,2023,x\n")
    with opened({"data_dir": tmp_path / "alone"}) as alone:
        fill(alone.store("west"))
        for text, best in BEST.items():
            assert scores(store, text)[0][0] == best
            assert scores(store, text) == scores(alone.store("west"), text)
    everything = scores(store, "barley")
    assert (len(everything), everything[-1][0]) == (3, "staff")
    assert scores(store, "barley", 2) == everything[:2]
    assert scores(store, "barley", metadata={"file": "staff"}) == everything[2:]
    for text in ("volcano", "of the", "\0", "' OR 1=1 --", "%", "\ua66e", "x " * 2000):
        assert scores(store, text) == []


def test_any_of_matches_a_value_or_an_item_of_an_array(backend):
    store = backend.store("north")
    metadata = {
        "hr": {"groups": "hr", "year": 2024},
        "both": {"groups": ["hr", "sales", "hr"], "year": 2025},
        "legal": {"groups": ["legal"], "year": 2025},
        "nobody": {"groups": []},
        "unmarked": {"year": 2025},
    }
    for name, one in metadata.items():
        stored_table(store, name, "crop,tonnes\nbarley,4\n", metadata=one)
    stored_table(backend.store("south"), "theirs", "crop,tonnes\nbarley,4\n", metadata={"groups": ["hr"]})
    for wanted, names in [
        ({"groups": {"$in": ["hr", "sales"]}}, ["both", "hr"]),
        ({"groups": {"$in": ["hr", "legal"]}, "year": 2025}, ["both", "legal"]),
        ({"groups": {"$in": ["hr", "legal"]}, "year": {"$in": [2024.0, 1999]}}, ["hr"]),
        ({"groups": {"$in": [["legal"]]}}, ["legal"]),
        ({"groups": {"$in": list(range(4000))}}, []),
        ({"groups": {"$in": []}}, []),
        ({"groups": {"$in": []}, "year": 2025}, []),
        ({"groups": "hr"}, ["hr"]),
    ]:
        assert sorted(table.name for table in store.tables.uploaded(10, scope=Scope(wanted))) == names
        assert sorted(name for name, _ in scores(store, "barley", metadata=wanted)) == names


def test_deleting_by_any_of_does_not_wait_for_the_backfill(backend):
    store = backend.store("north")
    (old,) = upload(store, "old", metadata={"groups": ["hr"]})
    (kept,) = upload(store, "kept", metadata={"groups": ["legal"]})
    with backend.database.writing() as connection:
        connection.execute(update(schema.tables).values(indexed_by="earlier"))
        connection.execute(delete(schema.metadata_pairs))
    assert store.tables.delete_matching({"groups": {"$in": ["hr"]}}) == [old.table.id]
    assert [table.id for table in store.tables.uploaded(10)] == [kept.table.id]


def test_filters_compare_values_as_json_does(backend):
    store = backend.store("north")
    values = [1, True, "1", None, 0, False, "", [1, 2], [2, 1], {"a": 1, "b": [2]}, {"a": 1}, 1.5]
    values += ["a\0b", "a", "é" * 7000, "é" * 7000 + "!", 2**63, 2**63 + 1]
    ids = [upload(store, "same", metadata={"k\0": v, "n": n})[0].table.id for n, v in enumerate(values)]
    upload(store, "same")
    upload(store, "same", metadata={"k\0": 1}, expires_at=datetime.max.replace(tzinfo=UTC))
    upload(backend.store("south"), "same", metadata={"k\0": 1})

    def listed(wanted):
        return [table.id for table in store.tables.uploaded(100, scope=Scope(wanted))]

    assert [listed({"k\0": value}) for value in values] == [[id] for id in ids]
    assert listed({"k\0": 1.0}) == listed({"k\0": 1, "n": 0}) == ids[:1]
    assert listed({"k\0": {"b": [2.0], "a": 1}}) == [ids[9]]
    assert listed({"k\0": 1, "n": 1}) == listed({"other": None}) == []
    assert store.tables.delete_matching({}) == []
    assert store.tables.delete_matching({"k\0": 1}) == ids[:1]
    assert len(listed(None)) == len(values)
    assert len(backend.store("south").tables.uploaded(100)) == 1


def test_deleting_by_metadata_leaves_nothing_of_the_tables(backend, monkeypatch):
    monkeypatch.setattr(database, "IDS_IN_A_STATEMENT", 2)
    store = backend.store("north")
    added = upload(store, "quokkas", tables=5, metadata={"document": "wombats"})
    store.answers.add(answer_on(added[0]))
    assert len(scores(store, "quokka")) == 5
    assert store.tables.delete_matching({"document": "wombats"}) == [one.table.id for one in added]
    assert [rows(backend, name) for name in (*INDEX, "answers", "folders")] == [[]] * 5
    assert not holds(backend, "quokka") and not holds(backend, "wombat")


def test_of_replacements_at_once_exactly_one_is_left_whole(backend):
    store, document = backend.store("north"), {"document": "a"}

    def replace_with(content):
        return upload(store, content, tables=2, metadata=document, replaces=document)

    replace_with("ants")
    again = replace_with("ants")
    assert [table.id for table in store.tables.uploaded(9)] == [one.table.id for one in again[::-1]]
    assert len(stored_files(backend)) == 3
    with ThreadPoolExecutor(6) as pool:
        versions = list(pool.map(replace_with, ["ants", "bees", "cows"] * 2))
    left = [table.id for table in store.tables.uploaded(20)]
    assert left in [[one.table.id for one in version[::-1]] for version in versions]
    assert len(scores(store, "ants bees cows")) == 2
    files = list(stored_files(backend).values())
    assert (len(files), len(set(files))) == (3, 1)


def test_the_reserve_for_deleting_grows_with_the_database_up_to_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "RESERVE_BYTES", 1024)
    monkeypatch.setattr(database, "MAX_RESERVE_BYTES", 2**19)
    with opened({"data_dir": tmp_path}) as backend:
        assert (tmp_path / "reserve").stat().st_size < 2**19
        upload(backend.store("north"), "x" * 2**20)
        backend.database.erase_deleted()
        backend.sweep()
        assert (tmp_path / "reserve").stat().st_size == 2**19


def test_an_answer_with_no_table_expires(store_settings):
    with opened(store_settings) as backend:
        store = backend.store("north")
        quoting = answer_on(upload(store, "ants")[0])
        bare = answer_on(upload(store, "ants")[0])
        bare.answer.tables = []
        store.answers.add(quoting), store.answers.add(bare)
        backend.sweep()
        assert len(rows(backend, "answers")) == 2
    with opened(store_settings | {"inline_retention_hours": 1e-9}) as backend:
        backend.sweep()
        assert [row.id for row in rows(backend, "answers")] == [quoting.answer.id]


def test_earlier_stores_become_searchable_however_often_the_start_is_killed(tmp_path):
    settings = {"data_dir": tmp_path / "data"}
    shutil.copytree(Path(__file__).with_name("store_format_2"), settings["data_dir"])
    assert next(moment for moment in count() if crashes.survives(crashes.start, settings, moment)) > 1
    shutil.copytree(FORMAT_1, settings["data_dir"], dirs_exist_ok=True)
    with opened(settings) as backend:
        tables = backend.store(tenant_key(LOCAL_TENANT)).tables
        (sales,), (tickets,) = tables.found_by("kettles", 5), tables.found_by("3003", 5)
        assert (sales.name, tickets.name) == ("sales", "tickets")
        assert "Kettle" in sales.summary and "ticket; price" in tickets.summary


def test_processes_fill_the_index_together_and_pass_over_what_they_cannot_read(store_settings):
    with opened(store_settings) as backend:
        store = backend.store("north")
        fill(store)
        upload(store, "no table is in these files", name="unreadable", metadata={"file": "lost"})
        (damaged,) = upload(store, "damaged")
        with backend.database.writing() as connection:
            connection.execute(update(schema.readings).values(gist=None))
            connection.execute(update(schema.tables).values(indexed_by=None))
            connection.execute(
                update(schema.tables).where(schema.tables.c.id == damaged.table.id).values(record="{")
            )
            for name in INDEX:
                connection.execute(delete(schema.metadata.tables[name]))
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda _: crashes.survives(crashes.start, store_settings, None), range(3)))
    with opened(store_settings) as backend:
        store = backend.store("north")
        assert [scores(store, text)[0][0] for text in BEST] == list(BEST.values())
        assert scores(store, "unreadable", metadata={"file": "lost"})
        assert len(rows(backend, "index_entries")) == len(TABLES) + 1


def test_entries_of_another_version_are_made_again(store_settings):
    with opened(store_settings) as backend:
        stored_table(backend.store("north"), "harvest", TABLES["harvest"][0])
        with backend.database.writing() as connection:
            connection.execute(update(schema.tables).values(indexed_by="earlier"))
            connection.execute(delete(schema.postings))
    with opened(store_settings) as backend:
        assert scores(backend.store("north"), "oats")

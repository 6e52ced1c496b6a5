import json
from collections import Counter
from pathlib import Path

import pytest

from evals.questions import load_items
from tabular.read import read_tables

SETS = Path(__file__).parents[2] / "evals" / "sets"
TABLES = sorted((SETS / "tables").iterdir())
SPANISH_TABLE = "tables/hoteles.csv"
HELD_OUT_TABLES = {
    "tables/admissions.html",
    "tables/trail_race_2025.csv",
    "tables/vet_visits.csv",
    "tables/waste_collection.html",
    "tables/wind_turbines.csv",
}
LACKING_TUNING_ONLY_TABLES = {
    "tables/concerts.csv",
    "tables/harvest.csv",
    "tables/library_branches.csv",
    "tables/reservoirs.html",
}


@pytest.mark.parametrize(("name", "count"), [("lacking.jsonl", 50), ("lacking-tuning.jsonl", 100)])
def test_lacking_questions_are_unanswerable_and_spread_evenly(name, count):
    path = SETS / name
    assert [item.unanswerable for item in load_items(path)] == [True] * count
    kinds = Counter(json.loads(line)["lacks"] for line in path.read_bytes().splitlines())
    assert kinds == dict.fromkeys(
        ["entity", "period", "attribute", "condition", "why_who_forecast"], count // 5
    )


def test_held_out_questions_are_on_tables_of_their_own():
    held_out = Counter(item.table for item in load_items(SETS / "lacking.jsonl"))
    assert held_out == dict.fromkeys(HELD_OUT_TABLES, 10)
    tuning = {item.table for item in load_items(SETS / "lacking-tuning.jsonl")}
    assert tuning == {f"tables/{path.name}" for path in TABLES} - HELD_OUT_TABLES


def test_ids_are_unique_across_the_sets():
    ids = [json.loads(line)["id"] for path in SETS.glob("*.jsonl") for line in path.read_bytes().splitlines()]
    assert len(set(ids)) == len(ids) == 210


def test_spanish_questions_have_golds_on_tables_in_both_languages():
    items = load_items(SETS / "spanish.jsonl")
    assert [item.answer is not None for item in items] == [True] * 20
    assert sum(item.table == SPANISH_TABLE for item in items) == 14


def test_everyday_questions_have_golds_and_cover_the_english_tuning_tables():
    items = load_items(SETS / "everyday.jsonl")
    assert [item.answer is not None for item in items] == [True] * 40
    assert sum(item.type == "simple" for item in items) == 20
    tuning_tables = {f"tables/{path.name}" for path in TABLES} - HELD_OUT_TABLES - LACKING_TUNING_ONLY_TABLES
    assert {item.table for item in items} == tuning_tables - {SPANISH_TABLE}


def test_there_are_twelve_csv_and_five_html_tables():
    assert Counter(path.suffix for path in TABLES) == {".csv": 12, ".html": 5}


@pytest.mark.parametrize("path", TABLES, ids=lambda path: path.name)
def test_each_file_is_read_as_one_small_table(path):
    (table,) = read_tables(path)
    assert 10 <= table.data.num_rows + table.totals.num_rows <= 30

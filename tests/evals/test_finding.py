import json

import numpy as np
import pytest

from app.finding.ranking import Signs
from evals.finding.benchmark import print_finding
from evals.finding.pool import Pool
from evals.finding.weights import fitted


def questions_about(path, **asked):
    lines = []
    for name, question in asked.items():
        (path.parent / f"{name}.csv").write_text(f"{name},count\nx,1\n")
        lines.append(json.dumps({"id": name, "table": f"{name}.csv", "question": question, "answer": 1}))
    path.write_text("\n".join(lines))
    return Pool.of(path)


@pytest.mark.anyio
async def test_the_benchmark_counts_hits_and_grows_the_store(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("evals.finding.benchmark.TIMED_QUESTIONS", 3)
    pool = questions_about(tmp_path / "dev.jsonl", ants="How many ants?", bees="How many wasps?")
    others = questions_about(tmp_path / "train.jsonl", ants="?", cows="?", dogs="?")
    await print_finding([pool.filled_from(others, 3)], 6, {}, "none")
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == [
        "2 questions among 3 tables",
        "The right table is first for 50.0%, and in the top 5 for 50.0%",
    ]
    assert lines[-1].startswith("With 2.0 times the tables")


def test_the_fit_finds_the_sign_that_tells():
    stores = np.random.default_rng(0).normal(size=(60, 5, len(Signs._fields)))
    weights = fitted([(signs, int(signs[:, 2].argmax())) for signs in stores])
    assert weights[2] > 3 * np.abs(np.delete(weights, 2)).max()

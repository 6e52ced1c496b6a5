import json
import shutil

from evals import lacking_weights
from evals.questions import load_items


def test_a_fit_learns_that_a_cause_is_seldom_in_a_table(tmp_path, monkeypatch):
    folder = tmp_path / "teaching"
    shutil.copytree(lacking_weights.TEACHING.parent, folder)
    items = load_items(folder / "questions.jsonl")
    few = [item for item in items if item.question.lower().startswith("why")][:14]
    (folder / "few.jsonl").write_text("\n".join(item.model_dump_json() for item in few))
    monkeypatch.setattr(lacking_weights, "WEIGHTS_FILE", tmp_path / "weights.json")
    lacking_weights.main([], folder / "few.jsonl")
    weights = json.loads((tmp_path / "weights.json").read_text())
    assert weights["cue why|"] > 0 > weights["holds all"]

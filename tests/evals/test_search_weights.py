import json

from evals import log_linear, search_weights
from evals.generated.writing import write_questions
from evals.questions import Item


def test_a_fit_learns_what_its_questions_ask_for(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(search_weights, "WEIGHTS_FILE", tmp_path / "weights.json")
    monkeypatch.setattr(log_linear, "MIN_TABLES", 3)
    search_weights.main([write_questions(tmp_path / "made", 16, 10, seed=5)], hold_out=False)
    weights = json.loads((tmp_path / "weights.json").read_text())
    assert weights["mean left|mean"] > 0 > weights[" left|cell name"]
    assert "made as fitted" in capsys.readouterr().out


def test_a_value_counts_as_the_gold_however_it_is_written():
    def is_gold(value, answer, **fields):
        item = Item(id="1", table="t.csv", question="?", answer=answer, **fields)
        return search_weights.answer_key(value) in set(search_weights.gold_keys(item))

    assert is_gold(5813.0, ["$5,813"])
    assert is_gold("1999-05-03", ["3 May 1999"])
    assert is_gold(["b", "A"], ["a", "B"])
    assert is_gold(12.5, [0.125], type="div")
    assert not is_gold(12.5, [0.125], type="none")
    assert not is_gold(1, True)

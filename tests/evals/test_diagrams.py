from pathlib import Path

from evals.diagrams import page


def test_the_diagrams_in_the_docs_are_those_of_the_code():
    assert (Path(__file__).parents[2] / "docs" / "graphs.md").read_text() == page()

from app.schemas.answers import Answer
from app.terminal import show_answer
from tests.support.client_replies import EXPLAINED, whole_answer


def test_the_terminal_shows_what_a_value_rests_on_and_no_labels(capsys):
    fields = EXPLAINED | {"status": "ambiguous", "clarify": "Which year?"}
    show_answer(Answer.model_validate(whole_answer(fields)))
    shown = capsys.readouterr().out
    assert shown.startswith("This is a forecast.\np-value: 0.003125\ntotal: 1,234,567 kg\nambiguous")
    for words in (
        "The North led.",
        "Assumed: 12 repeated rows were counted once. Otherwise: 127,508\n",
        "Assumed: The year starts in April.\n",
        "Is it for coffee? Rows: no 7, yes 3",
        "Which year?",
        "labels are left out",
    ):
        assert words in shown
    assert "Toaster" not in shown

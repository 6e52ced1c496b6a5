from app.schemas.answers import Answer
from app.terminal import show_answer
from tests.app.test_operation import command
from tests.support.client_replies import EXPLAINED, SALES, whole_answer
from tests.support.pupils import by_stage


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


def test_ask_explains_and_saves_the_whole_result(model, tmp_path):
    pairs = "df[['order']].merge(pd.DataFrame({'n': range(1200)}), how='cross')"
    model.script(by_stage(pandas=pairs, explanation="Each order is paired with each number."))
    options = ["--effort", "fast", "--explain", "--output", tmp_path / "pairs.csv"]
    shown = command("ask", SALES, "Pair each order with 0 to 1199.", *options, llm_base_url=model.base_url)
    assert "… and 11,950 more" in shown.stdout and "Each order is paired with each number." in shown.stdout
    [saved] = tmp_path.iterdir()
    assert saved.read_text().splitlines()[12_000:] == ["1010,1199"]


def test_an_output_that_cannot_be_written_is_an_error(model, tmp_path):
    own = tmp_path / "own.csv"
    own.write_text("a\n1\n")
    assert "would replace" in command("ask", own, "Why?", "--output", own).stderr
    model.script(by_stage(pandas="df[df['region'] == 'Atlantis']['revenue'].sum()"))
    options = ["--effort", "fast", "--output", tmp_path / "none.csv"]
    shown = command("ask", SALES, "What is the revenue in Atlantis?", *options, llm_base_url=model.base_url)
    assert (shown.returncode, "unanswerable" in shown.stdout, list(tmp_path.iterdir())) == (1, True, [own])
    assert "none.csv was not written. " in shown.stderr

import runpy
import shutil
from pathlib import Path

import pytest

from tests.support.client_replies import by_question
from tests.support.pupils import by_stage

EXAMPLE = Path(__file__).parents[2] / "examples" / "rag"
PRICE = "What is the delivery price for the Islands?"
VISITORS = "How many visitors did the Glasgow shop have in 2025?"
HOURS = "How many hours did the blender repairs take in total?"
STOCK = "What is the total quantity in stock from Oakline?"


def lookup(value, column, cell):
    sql = f"""SELECT SUM("{value}") FROM df WHERE "{column}" = '{cell}'"""
    return f"df[df[{column!r}] == {cell!r}][{value!r}].sum()", sql


PROGRAMS = {
    PRICE: lookup("Price", "Zone", "Islands"),
    VISITORS: lookup("Visitors 2025", "Shop", "Glasgow"),
    HOURS: lookup("hours", "appliance", "Blender"),
    STOCK: lookup("Quantity", "Supplier", "Oakline"),
}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(EXAMPLE / "documents", tmp_path / "documents")


@pytest.fixture
def ask(url, model, folder, monkeypatch, capsys):
    model.script(by_question(PROGRAMS))
    monkeypatch.setenv("TABLEWRIGHT_URL", url)
    monkeypatch.setenv("TABLEWRIGHT_API_KEY", "key-1")
    main = runpy.run_path(str(EXAMPLE / "rag.py"))["main"]

    def asked(*questions):
        main([*questions, "--folder", str(folder)])
        output = capsys.readouterr()
        asked.errors = output.err
        return [[line.strip() for line in block.splitlines()[1:]] for block in output.out.split("\n\n")[:-1]]

    return asked


def test_questions_about_tables_cite_their_document_and_cells(ask):
    assert ask(PRICE, HOURS, STOCK) == [
        ["£14 (verified)", "shipping.md, C4: £14.00"],
        ["5 hours (verified)", "repairs.csv, E3: 2.5", "repairs.csv, E5: 0.5", "repairs.csv, E7: 2"],
        ["270 (verified)", "operations.xlsx, Stock, C6:C7: 210; 60"],
    ]
    assert ask.errors == ""


def test_a_doubt_is_passed_on(ask, model):
    model.script(by_stage(pandas=PROGRAMS[VISITORS][0]))  # No other attempt confirms it.
    [(value, doubt, *_, cited)] = ask(VISITORS)
    assert (value, doubt[:6], cited) == ("31,600 (unverified)", "Doubt:", "annual-review.html, C5: 31,600")


def test_questions_about_prose_quote_it_without_a_model(ask, model):
    model.requests.clear()
    returns, bristol, *others = ask(
        "How many days do I have to return an item?", "Why did the Bristol shop close?", 'Zebras" OR *', "?"
    )
    assert "within 30 days" in returns[0] and returns[1] == "returns.txt"
    assert "burst pipe" in bristol[0] and bristol[1] == "annual-review.html"
    assert others == [["No answer was found in the documents."]] * 2
    assert model.requests == []


def test_the_stored_tables_follow_the_folder(ask, client, folder):
    def stored():
        tables = client.list_tables({"collection": str(folder.resolve())})
        return sorted((table.metadata["document"], table.id) for table in tables)

    ask("?")
    before = stored()
    ask("?")
    assert stored() == before and len(before) == 5

    shipping = folder / "shipping.md"
    shipping.write_bytes(shipping.read_bytes().replace(b"14.00", b"16.00"))
    (folder / "repairs.csv").unlink()
    (folder / "annual-review.html").write_text("<html><p>The figures have been withdrawn.</p></html>")
    (folder / "operations.xlsx").write_bytes(b"PK\x03\x04 damaged")
    (folder / "notes.md").write_text("# Notes\n\nApples, pears, plums\nFigs, dates, limes\n")
    assert ask(PRICE)[0][0] == "£16 (verified)"
    assert [document for document, _ in stored()] == ["shipping.md"]
    assert ask.errors.startswith("operations.xlsx is left out") and ask.errors.count("\n") == 1


def test_two_documents_that_fit_alike_give_no_verified_answer(ask, folder):
    (folder / "repairs-copy.csv").write_text((folder / "repairs.csv").read_text().replace("2.5", "3.5"))
    assert "(verified)" not in ask(HOURS)[0][0]

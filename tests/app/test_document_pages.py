"""A citation of a document says which page to turn to."""

from tablewright_client import Answer, _wording

from app.mcp.results import Citation
from app.schemas.evidence import Evidence
from tests.app.test_evidence_pages import ask, pages
from tests.tabular.test_pdf import PRICES, pdf, prose, ruled

OVERLEAF = [PRICES[0], ["Rug", "990", "1"], ["Mat", "9", "2"]]


def test_evidence_gives_the_page_of_each_range_and_row(service, model):
    content = pdf(prose(60, 150, 5), ruled(PRICES, 700), ruled(OVERLEAF, 120))
    (table,) = service.post("/v1/tables", files={"file": ("prices.pdf", content)}).json()["tables"]
    answer = ask(service, model, "df[df.Price > 400].Price.sum()", [{"id": table["id"]}])
    assert answer["value"] == 1410
    assert [(item["range"], item["page"]) for item in answer["evidence"]] == [("B2", 2), ("B5", 3)]
    assert [(row["row"], row["page"]) for row in pages(service, answer)[0]["rows"]] == [(2, 2), (5, 3)]
    assert Citation.of(Evidence(**answer["evidence"][1])).page == 3
    assert _wording.citations(Answer.model_validate(answer)) == ["prices, page 2: B2", "prices, page 3: B5"]

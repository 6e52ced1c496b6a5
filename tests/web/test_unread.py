from tests.support.table_files import zipped
from tests.tabular.test_declared import marked_xlsx


def test_the_page_names_hidden_sheets_and_skipped_files(visit, service):
    visitor = visit(service)
    visitor.open(zipped({"prices.xlsx": marked_xlsx(), "logo.png": b"\x89PNG"}), "all.zip")
    assert "Hidden sheets, read only when named: Secret" in visitor.text("#warnings")
    assert "logo.png: The file is a picture" in visitor.text("#warnings")

from tests.docs.reference import pages


def test_the_reference_pages_are_those_of_the_code():
    stale = [path.name for path, text in pages().items() if path.read_text() != text]
    assert stale == [], "Run `make docs`."

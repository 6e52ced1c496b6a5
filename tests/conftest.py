import os

import pytest

# Or every service would fetch it at its first upload.
os.environ["TABLEWRIGHT_EMBEDDING_MODEL"] = "none"


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


def pytest_collection_modifyitems(items):
    """Quick files go last, so that parallel workers finish together."""
    items.sort(key=lambda item: item.nodeid.startswith(("tests/graphs", "tests/llms", "tests/tabular")))

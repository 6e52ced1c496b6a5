from tests.graphs.smart.conftest import sales, statement  # noqa: F401

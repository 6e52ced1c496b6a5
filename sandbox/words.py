"""Long sets of names, written as running text so that they take a few lines."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())

"""Lays several examples out as one tree of tokens, so that what they start with is computed once.

Examples for one question differ only near their ends. Each token keeps the position that it has in its own
example and sees only its ancestors, so every result is what the example would give alone.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

# Attention costs the square of this, and is then still a small part of the whole.
PACK_TOKENS = 512


@dataclass
class Pack:
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    paths: list[list[int]] = field(default_factory=list)
    """For each example, where each of its tokens stands in `tokens`."""
    _children: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, example: Sequence[int]) -> None:
        path, parent = [], -1
        for position, token in enumerate(example):
            parent = self._children.setdefault((parent, token), len(self.tokens))
            if parent == len(self.tokens):
                self.tokens.append(token)
                self.positions.append(position)
            path.append(parent)
        self.paths.append(path)

    def shared_with(self, example: Sequence[int]) -> int:
        parent = -1
        for position, token in enumerate(example):
            if (parent, token) not in self._children:
                return position
            parent = self._children[parent, token]
        return len(example)


def packs_of(examples: Iterable[Sequence[int]], size: int = PACK_TOKENS) -> Iterator[Pack]:
    """In order. A pack may pass its size rather than part from an example that shares much with it."""
    pack = Pack()
    for example in examples:
        shared = pack.shared_with(example)
        room = 2 * size if 3 * shared > len(example) else size
        if pack.paths and len(pack.tokens) + len(example) - shared > room:
            yield pack
            pack = Pack()
        pack.add(example)
    if pack.paths:
        yield pack

"""An answer of several named results."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sandbox.failures import Unusable
from sandbox.protocol import MAX_PARTS
from sandbox.records import Part, RunResult

MAX_PARTS_BYTES = 3_000_000
_WITH_UNIT = re.compile(r"(.+?) ?\[([^\[\]]{1,24})\]", re.DOTALL)


@dataclass(frozen=True)
class NamedParts:
    """What a program's `named_parts({...})` gives. A name may end with its unit in square brackets."""

    results: Mapping[Any, Any]

    def render(self, render: Callable[[Any], RunResult]) -> RunResult:
        """One row if every part is a scalar. Otherwise the value is the first table, or the first list."""
        if not (isinstance(self.results, Mapping) and 0 < len(self.results) <= MAX_PARTS):
            raise Unusable(f"Named results are a dict of 1 to {MAX_PARTS} items.")
        rendered = [(name, render(value)) for name, value in self.results.items()]
        parts = [_part(str(name), result) for name, result in rendered]
        names = [part.name for part in parts]
        parts = [  # "Change [$]" beside "Change [%]" needs its unit.
            replace(part, name=str(title)) if names.count(part.name) > 1 else part
            for part, title in zip(parts, self.results, strict=True)
        ]
        results = [result for _, result in rendered]
        main = next((each for kind in ("table", "list") for each in results if each.type == kind), None)
        if main is None:
            row = {"columns": [part.name for part in parts], "rows": [[part.value for part in parts]]}
            main = results[0] if len(parts) == 1 else RunResult(row, "table", row_count=1)
        if len(json.dumps([part.value for part in parts])) > MAX_PARTS_BYTES:
            raise Unusable("The named results are too large together. Give one of them at a time.")
        return replace(main, parts=parts, truncated=any(result.truncated for result in results))


def _part(title: str, result: RunResult) -> Part:
    found = _WITH_UNIT.fullmatch(title)
    name, unit = found.groups() if found else (title, None)
    return Part(name, result.type, result.value, unit)

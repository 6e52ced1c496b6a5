"""What a check found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str
    fix: str | None = None

    def __str__(self) -> str:
        line = f"{self.state:<8} {self.name:<12} {self.detail}"
        return f"{line}\n{'':<21} Fix: {self.fix}" if self.fix else line

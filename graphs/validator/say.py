"""What a tuned validator has earned over one model's programs."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from graphs.validator.case import Case

Threshold = Annotated[float, Field(gt=0, lt=1)]


@dataclass(frozen=True)
class Say:
    threshold: Threshold
    """Above this doubt, it rejects by itself."""
    longest_program: int
    """In characters, of the right ones that it was measured on. Nothing is known of longer ones."""

    def covers(self, case: Case) -> bool:
        return len(case.code) <= self.longest_program

"""Says in plain words what one question is busy with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.schemas.progress import Progress

FINDING_TABLES = Progress(stage="tables", activity="Finding the tables")
READING_TABLES = Progress(stage="tables", activity="Reading the table")
WORKING = Progress(stage="steps", activity="Working on the question")

_WORDS_BY_NODE = {
    "explore": "Looking at the table",
    "route": "Choosing how to answer",
    "search": "Searching for a query",
    "confirm": "Checking the answer",
    "plan": "Making a plan",
    "code": "Writing a program",
    "probe": "Taking a closer look at the table",
    "run": "Running a program",
    "validate": "Checking the answer",
    "flatten": "Labelling the rows and columns",
    "understand": "Working out how the table is laid out",
    "reason": "Reasoning step by step",
    "verify": "Checking the reasoning",
    "revise": "Correcting the reasoning",
    "choose_tools": "Choosing other ways to answer",
    "first_answer": "Reading an answer from the table",
    "criticise": "Comparing the answers",
    "refine": "Trying other ways to answer",
    "label": "Reading and labelling the texts",
    "account": "Testing the assumptions",
    "explain": "Writing the explanation",
    "vote": "Choosing among the answers",
}


class Activity:
    def __init__(self, on_progress: Callable[[Progress], None] | None = None) -> None:
        self.current: Progress | None = None
        self._on_progress = on_progress
        self._nodes: list[str] = []

    def tell(self, progress: Progress) -> None:
        if progress != self.current:
            self.current = progress
            if self._on_progress:
                self._on_progress(progress)

    @contextmanager
    def step(self, node: str) -> Iterator[None]:
        """Steps may overlap, and two of them may be the same node."""
        self._nodes.append(node)
        self.current = None  # A node that follows itself has started anew.
        self._tell_steps()
        try:
            yield
        finally:
            self._nodes.remove(node)
            if self._nodes:
                self._tell_steps()

    def _tell_steps(self) -> None:
        known = dict.fromkeys(_WORDS_BY_NODE[node] for node in self._nodes if node in _WORDS_BY_NODE)
        first, *others = known or [WORKING.activity]
        activity = ", and ".join([first, *map(str.lower, others)])
        self.tell(Progress(stage="steps", activity=activity, nodes=self._nodes.copy()))

"""A scripted model that tells TableCritic's prompts apart, and a record of one run."""

from collections import defaultdict
from dataclasses import dataclass

from graphs.candidate import Candidate, Check, Program
from graphs.decide import decide
from graphs.journal import Journal
from tests.support.graph_runs import prompt_of
from tests.support.pupils import task_of
from tests.support.scripted_server import in_turn

TOWNS = "town,region,people\nAlba,North,3500\nBrill,North,1500\nCorve,South,900\nDunn,East,40\n"
TOTAL = "What is the total of people in the North region?"
TOTAL_PANDAS = "df[df['region'] == 'North']['people'].sum()"
TOTAL_SQL = "SELECT SUM(people) FROM df WHERE region = 'North'"
LOOKUP = "Which region is Corve in?"
LOOKUP_PANDAS = "df[df['town'] == 'Corve']['region'].item()"
LOOKUP_SQL = "SELECT region FROM df WHERE town = 'Corve'"
ACCEPT = "A: RIGHT"
REVISE = "A: WRONG, look at the region again."
ROUND = "refine vote criticise"

_TASKS = {
    "critic": "Judge each answer",
    "read": "Answer by reading",
    "select": "Cut the table down",
    "stepwise": "Split the question",
    "pandas": "Answer with a Python program",
    "sql": "Answer with one DuckDB",
}
# A small model's code prompts have a system message of their own, and no task.
_SYSTEMS = {"pandas": "one line of pandas", "sql": "one line of SQL"}


class Script:
    """Each keyword gives one kind of prompt its reply, or a tuple of replies in turn. Others fail."""

    def __init__(self, **replies):
        self._replies = {kind: in_turn(*(r if isinstance(r, tuple) else [r])) for kind, r in replies.items()}
        self.bodies = defaultdict(list)

    def __call__(self, body):
        kind = _kind_of(body)
        self.bodies[kind].append(body)
        return self._replies[kind](body)

    def prompts(self, kind):
        return [prompt_of(body) for body in self.bodies[kind]]


def _kind_of(body):
    kinds = [kind for kind, sign in _SYSTEMS.items() if sign in body["messages"][0]["content"]]
    [kind] = kinds or [kind for kind, opening in _TASKS.items() if task_of(body).startswith(opening)]
    return kind


def computed(route, value, code="df['people'].sum()", *checks):
    return Candidate("agent", route, value, "number", Program(route, code), code, checks=checks)


def mended_from_cells():
    """Earlier candidates whose values, programs and checks hold a cell that their writer never saw."""
    program, work = Program("pandas", "df[df.town == 'Corve QZX']"), "df[df.town == 'Corve']"
    return [
        Candidate("agent", "pandas", "QZX", "text", program, work),
        Candidate("agent", "pandas", "qzx!", "text", program, work, checks=(Check("filters", False, "QZX"),)),
    ]


@dataclass
class Run:
    journal: Journal
    candidates: list[Candidate]

    @property
    def chosen(self):
        return decide(self.candidates).chosen

    @property
    def status(self):
        return decide(self.candidates).status

    @property
    def values(self):
        return [candidate.value for candidate in self.candidates]

    @property
    def path(self):
        """The nodes after choosing the tools."""
        return " ".join(step.node for step in self.journal.steps if step.node != "choose_tools")

    @property
    def summaries(self):
        return "\n".join(step.summary for step in self.journal.steps)

    def kept(self, route):
        return [candidate for candidate in self.candidates if candidate.route == route]

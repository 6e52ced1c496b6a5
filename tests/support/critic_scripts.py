"""A scripted model that tells TableCritic's prompts apart, and a record of one run."""

from collections import defaultdict
from dataclasses import dataclass

from graphs.candidate import Candidate
from graphs.journal import Journal
from tests.support.graph_runs import prompt_of
from tests.support.scripted_server import in_turn

TOWNS = "town,region,people\nAlba,North,3500\nBrill,North,1500\nCorve,South,900\nDunn,East,40\n"
TOTAL = "What is the total of people in the North region?"
TOTAL_PANDAS = "df[df['region'] == 'North']['people'].sum()"
TOTAL_SQL = "SELECT SUM(people) FROM df WHERE region = 'North'"
LOOKUP = "Which region is Corve in?"
LOOKUP_PANDAS = "df[df['town'] == 'Corve']['region'].item()"
LOOKUP_SQL = "SELECT region FROM df WHERE town = 'Corve'"
ACCEPT = "Verdict: ACCEPT"

_SIGNS = {
    "critic": "You review",
    "select": "You cut a table",
    "stepwise": "Split the question",
    "pandas": "pandas",
    "sql": "DuckDB SELECT",
    "small_sql": "line of SQL",
}


class Script:
    """Each keyword gives one kind of prompt its reply, or a tuple of replies in turn. Others fail."""

    def __init__(self, **replies):
        self._replies = {kind: in_turn(*(r if isinstance(r, tuple) else [r])) for kind, r in replies.items()}
        self.bodies = defaultdict(list)

    def __call__(self, body):
        system = body["messages"][0]["content"]
        kind = next((kind for kind, sign in _SIGNS.items() if sign in system), "read").removeprefix("small_")
        self.bodies[kind].append(body)
        return self._replies[kind](body)

    def prompts(self, kind):
        return [prompt_of(body) for body in self.bodies[kind]]


@dataclass
class Run:
    journal: Journal
    chosen: Candidate | None
    status: str | None

    @property
    def path(self):
        """The nodes between choosing the tools and finishing."""
        fixed = ("explore", "choose_tools", "finish")
        return " ".join(step.node for step in self.journal.steps if step.node not in fixed)

    @property
    def summaries(self):
        return "\n".join(step.summary for step in self.journal.steps)

    def kept(self, route):
        return [candidate for candidate in self.journal.candidates if candidate.route == route]


def failed(candidate):
    return [check.name for check in candidate.failed_checks]

"""What one tenant can reach."""

from dataclasses import dataclass

from app.storage.answers import Answers
from app.storage.jobs import Jobs
from app.storage.open_tables import OpenTables
from app.storage.tables import Tables


@dataclass(frozen=True)
class Store:
    tables: Tables
    answers: Answers
    jobs: Jobs
    open_tables: OpenTables

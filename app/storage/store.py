"""What one tenant can reach."""

from dataclasses import dataclass

from app.storage.answers import Answers
from app.storage.approved import Approved
from app.storage.collections import Collections
from app.storage.jobs import Jobs
from app.storage.open_tables import OpenTables
from app.storage.stacks import Stacks
from app.storage.tables import Tables
from app.storage.vectors import Vectors


@dataclass(frozen=True)
class Store:
    tenant: str
    tables: Tables
    vectors: Vectors
    stacks: Stacks
    collections: Collections
    approved: Approved
    answers: Answers
    jobs: Jobs
    open_tables: OpenTables

"""Replies kept on disk, so that a repeated evaluation pays only for the prompts that changed."""

import hashlib
import json
import logging
import uuid
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from llms.records import Request
from llms.served_model import Outcome

_OUTCOME = TypeAdapter(Outcome)
_logger = logging.getLogger(__name__)


class ReplyCache:
    """A folder with a file per request, which several processes may share."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, model: str, thinking: bool | None, request: Request) -> Path:
        key = json.dumps([model, thinking, asdict(request)], sort_keys=True)
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def read(self, path: Path) -> Outcome | None:
        try:
            outcome = _OUTCOME.validate_json(path.read_bytes())
        except (OSError, ValidationError):
            return None
        return outcome if outcome.replies else None

    def write(self, path: Path, outcome: Outcome) -> None:
        partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial.write_text(json.dumps(asdict(outcome)), encoding="ascii")
            partial.replace(path)
        except OSError as error:
            _logger.warning("A reply could not be cached in %s: %s", self._folder, error)

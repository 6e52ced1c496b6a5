"""The rows behind an answer, a page at a time."""

from fastapi import APIRouter

router = APIRouter(tags=["answers"])

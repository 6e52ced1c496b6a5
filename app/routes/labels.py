"""The labels behind an answer, row by row."""

from fastapi import APIRouter

router = APIRouter(tags=["answers"])

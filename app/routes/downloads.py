"""An answer's whole result, as a file."""

from fastapi import APIRouter

router = APIRouter(tags=["answers"])

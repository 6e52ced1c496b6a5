"""A llama.cpp server that the service runs for itself."""

from llms.embedded.model import EmbeddedModel

__all__ = ["EmbeddedModel"]

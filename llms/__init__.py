"""Clients for OpenAI-compatible servers, budgets, and the embedded server."""

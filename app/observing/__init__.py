"""Logs, metrics and spans. None of them may hold a cell, a question or a key."""

"""Checks that hold a small model's program against the words of the question."""

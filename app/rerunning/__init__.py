"""Runs a program again on other tables, and notices where they have drifted from its own."""

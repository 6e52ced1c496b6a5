"""Checks in code on a program and its value."""

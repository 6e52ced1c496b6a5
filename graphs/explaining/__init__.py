"""Prose about an answer, with every figure in it checked against what was computed."""

"""Guides a small model to a program: a few plain columns, worked examples and a grammar."""

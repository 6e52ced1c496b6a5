"""Guides a small model to a program: a few plain columns and worked examples."""

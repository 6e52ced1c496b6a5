"""Turns files into tables, and describes tables for a model."""

"""Finds the tables in a grid, with their headers, row hierarchies, totals and notes."""

"""Seeded tables and questions with gold answers and programs, as training data."""

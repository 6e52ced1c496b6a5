"""Answers the questions of jobs."""

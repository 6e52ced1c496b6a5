"""Decides, for a whole column at a time, what its cells mean."""

"""SMART for a small model: code shortlists readings of the question, and the model picks one."""

"""The choices behind a value: those that its writer declared, and those that its run shows."""

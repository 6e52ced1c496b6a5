"""`tablewright doctor`."""

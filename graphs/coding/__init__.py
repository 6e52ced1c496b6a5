"""Gets programs from a model, mends them and runs them."""

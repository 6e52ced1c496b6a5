"""Whether an answer is right: each benchmark's own rule, and our conventions beside it."""

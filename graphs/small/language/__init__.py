"""All that depends on the language of a question. It gives hints: without them, less is checked."""

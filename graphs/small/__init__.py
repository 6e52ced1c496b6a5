"""All that exists for models too weak to write free code. Only `graphs.answering` imports it."""

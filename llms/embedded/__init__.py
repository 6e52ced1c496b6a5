"""A llama.cpp server that the service runs for itself."""

"""The LangGraph graphs that answer a question, and the checks on their answers."""

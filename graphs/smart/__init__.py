"""SMART: flatten the headers, understand, reason in a trace, verify."""

"""An answer's whole result, as a file."""

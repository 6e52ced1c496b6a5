"""Tables too large for memory: read piece by piece, and kept as Parquet."""

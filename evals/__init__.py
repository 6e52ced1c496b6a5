"""Benchmarks: accuracy on public question sets, table reading, and speed."""

"""Simpler methods on the same questions and model, to measure the service against."""

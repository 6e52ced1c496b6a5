"""Runs untrusted pandas and SQL under kernel-enforced isolation."""

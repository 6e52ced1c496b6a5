"""The multi-hop agent: explore, plan, code, run, validate."""

"""A search over typed queries, ranked by fitted weights. It calls no model, so it can check a small one."""

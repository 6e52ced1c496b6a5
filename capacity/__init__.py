"""What tenants share: the forked processes that do their work, and the slots that they take in turn."""

"""The bodies of requests and replies: the HTTP contract."""

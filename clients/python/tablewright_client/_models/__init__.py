"""The service's replies. Fields and values that are newer than this client are kept."""

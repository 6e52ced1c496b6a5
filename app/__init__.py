"""The service: settings, command line, HTTP routes and the store."""

"""One reader for each format. They find the cells; headers and types are decided later."""

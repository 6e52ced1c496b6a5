"""What is kept: records in SQLite or PostgreSQL, and files in the data folder or in S3.

Whatever is not a coroutine blocks: call it off the event loop.
"""

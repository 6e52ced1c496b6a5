"""Tells when a question asks about something that its table lacks, which a weak model would guess at."""

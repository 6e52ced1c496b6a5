"""Prompts for a model that can program, and reads slowly."""

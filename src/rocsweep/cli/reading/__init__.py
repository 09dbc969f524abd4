"""Predictions files as columns. Every row arrives as it was written, or is refused with its place and its text."""

"""Accumulators that take data batch by batch, merge, and are saved to files."""

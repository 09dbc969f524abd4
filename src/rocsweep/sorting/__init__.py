"""Rows in score order, and the tally of their weight at each distinct score."""

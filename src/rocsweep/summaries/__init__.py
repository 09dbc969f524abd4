"""The small summaries that metrics are functions of, and the ways to gather them from rows."""

"""Engines scan data and summarize it: in memory, partition by partition, or on a device."""

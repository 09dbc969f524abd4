"""The entry points that give many metrics from one pass: reports, groups and thresholds."""

"""From a value and its variance, or its replicates, to an interval."""

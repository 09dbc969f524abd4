"""How sure a metric is: intervals, tests and power."""

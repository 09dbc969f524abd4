"""How often the intervals hold the truth, by simulation. Run it with `python -m bench.coverage`."""

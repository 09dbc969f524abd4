"""Each file here has a list `STUDIES`."""

"""The definition of each metric, as a formula over summaries, and the catalogue that names them."""

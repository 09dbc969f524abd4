"""The bootstrap: who is drawn how often, and the summaries that follow."""

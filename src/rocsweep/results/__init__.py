"""What users get back: frozen objects that pickle, and print as tables in a terminal or a notebook."""

"""scikit-learn's metric functions: its names, signatures and conventions, on our summaries and formulas."""

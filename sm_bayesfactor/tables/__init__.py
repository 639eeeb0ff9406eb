"""Reporting tables: building them, adding Bayes factors to them, and styling them."""

"""Hypotheses about coefficients."""

"""Fitted statsmodels models, and hypotheses about their coefficients."""

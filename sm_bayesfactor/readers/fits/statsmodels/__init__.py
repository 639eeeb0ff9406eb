"""The fits of statsmodels."""

"""The mathematics, on arrays alone: no pandas, no statsmodels."""

"""Fitted models, with one reader for each library."""

"""Samples and count tables, reduced to what their statistics need."""

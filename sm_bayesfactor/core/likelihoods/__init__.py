"""Tests: the data reduced to a statistic, and the likelihood of the effect."""

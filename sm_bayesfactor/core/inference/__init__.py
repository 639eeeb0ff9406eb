"""Tests of linear hypotheses about a fit, whichever library made it."""

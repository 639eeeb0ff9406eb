"""Arrays, special functions, integrals, sums and searches, all in logs."""

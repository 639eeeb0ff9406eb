"""The reporting tables of other programs."""

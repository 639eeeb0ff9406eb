"""Count tables, given whole or counted from observations."""

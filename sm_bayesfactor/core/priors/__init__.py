"""What H1 expects of the effect."""

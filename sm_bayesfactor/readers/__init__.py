"""Foreign objects in, plain records out."""

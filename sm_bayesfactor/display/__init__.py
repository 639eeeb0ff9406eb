"""Text, HTML and plots, from plain values and core objects."""

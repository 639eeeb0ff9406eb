"""One file or folder for each question."""

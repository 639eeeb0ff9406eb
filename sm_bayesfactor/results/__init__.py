"""What users get back, and the record behind it."""

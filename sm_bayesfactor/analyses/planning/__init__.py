"""The chances of each verdict, before a study."""

"""Foreign objects in, Bayes factors out. Input is validated here, once."""

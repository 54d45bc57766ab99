"""Standard names and parsers. Dictionaries come as arguments."""

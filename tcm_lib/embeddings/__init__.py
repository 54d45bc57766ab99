"""Vectors for symptoms and herbs."""

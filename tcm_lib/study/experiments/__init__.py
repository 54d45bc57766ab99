"""What only the notebooks' experiments need. Nothing else in the package imports it."""

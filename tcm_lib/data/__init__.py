"""File readers, public sources and the starter corpus."""

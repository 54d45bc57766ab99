"""The members of the blend recommender."""

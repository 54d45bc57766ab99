"""The default recommender: `ensemble` weighs a kernel member and a network member."""

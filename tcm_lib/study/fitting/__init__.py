"""The units of work that are cached and sent to workers, and what runs them."""

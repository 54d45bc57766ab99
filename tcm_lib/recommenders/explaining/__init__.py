"""The parts of an answer that people can check."""

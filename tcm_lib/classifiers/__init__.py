"""Models from a formula's herbs to its efficacy. A new one takes a file and a line in this table."""

CLASSIFIERS: dict[str, str] = {}

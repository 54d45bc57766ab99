"""The steps behind the readers.

A file is loaded as sheets, and `choosing` gives each column of its table a role. `entries` joins
the rows of one case, `table_cases` or `record_cases` makes the cases, and `framing` the result.
"""

"""The words that show how a record is put together, from a table that a clinician can review."""

import re
from functools import cache

from tcm_lib.core.tables import read_table

NUMBER = "(?:[0-9]{1,3}|[一二三四五六七八九十廿卅○〇]{1,3})"


@cache
def cues(kind: str) -> re.Pattern[str]:
    """A pattern for the longest word of one row of the table."""
    [words] = (row["words"] for row in read_table("record_words.csv") if row["kind"] == kind)
    return re.compile("|".join(sorted(words.split(), key=len, reverse=True)))

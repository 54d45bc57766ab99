"""The words that show how a record is put together, from a table that a clinician can review."""

import re
from functools import cache

from tcm_lib.core.tables import read_table
from tcm_lib.text.herb_words import HAN

NUMBER = "(?:[0-9]{1,3}|[一二三四五六七八九十廿卅○〇]{1,3})"


@cache
def cues(kind: str) -> re.Pattern[str]:
    """Any wording of one row, the longest first. In the table, # is a number and @ a character."""
    [words] = (row["words"] for row in read_table("record_words.csv") if row["kind"] == kind)
    pattern = "|".join(sorted(words.split(), key=len, reverse=True))
    return re.compile(pattern.replace("#", NUMBER).replace("@", HAN))

"""The words that show how a record is put together, from a table that a clinician can review."""

import re
from collections.abc import Iterator
from functools import cache

from tcm_lib.core.tables import read_table
from tcm_lib.text.doses import read_number
from tcm_lib.text.herb_words import HAN, WORDS
from tcm_lib.text.phrases import any_of

NUMBER = "(?:[0-9]{1,3}|[一二三四五六七八九十廿卅○〇]{1,3})"
_DIGITS = str.maketrans("○〇一二三四五六七八九", "00123456789")
_NEAR = 20  # characters


@cache
def cues(kind: str) -> re.Pattern[str]:
    """Any wording of one row of the table, the longest first."""
    [words] = (row["words"] for row in read_table("record_words.csv") if row["kind"] == kind)
    return re.compile(expanded("|".join(sorted(words.split(), key=len, reverse=True))))


def expanded(pattern: str) -> str:
    """In the tables, # is a number, @ a Chinese character and {role} a word of herb_words.csv."""
    pattern = re.sub(r"{([a-z]+)}", lambda role: f"(?:{any_of(WORDS[role[1]])})", pattern)
    return pattern.replace("#", NUMBER).replace("@", HAN)


def number_in(written: str) -> float:
    """What a `NUMBER` or a decimal says. Old books write 49 as 四九."""
    digits = written.translate(_DIGITS)
    return float(digits) if digits.isascii() else read_number(re.sub("[○〇]", "", written)) or 0


def matches_near(pattern: re.Pattern[str], mark: str, text: str) -> Iterator[re.Match[str]]:
    """The matches of a slow pattern that always holds a mark which is quick to find."""
    reached = 0
    for found in re.finditer(mark, text):
        at = found.start()
        while at >= reached and (
            near := pattern.search(text, max(reached, at - _NEAR), at + 2 * _NEAR)
        ):
            if near.start() > at:
                break
            reached = near.end()
            yield near

"""Dates as records write them: 2020年3月2日, 2020-03-02, 3月2日, 三月初二日."""

import re
from typing import NamedTuple

from tcm_lib.text.doses import read_number


class Date(NamedTuple):
    """A part that is not written is None."""

    year: int | None
    month: int | None
    day: int | None

    def fits(self, other: "Date") -> bool:
        """Whether the two agree in every part that both give."""
        return all(a == b for a, b in zip(self, other, strict=True) if a and b)


_NUMBER = "(?:[0-9]{1,2}|[一二三四五六七八九十廿卅]{1,3})"
DATE = (
    rf"(?:(?:(?:\d{{4}}|\d\d) ?年 ?)?闰?(?:{_NUMBER}|[正冬腊]) ?月 ?)?初?{_NUMBER} ?[日号]"
    r"|\d{4}[-./]\d\d?[-./]\d\d?"
)
_PARTS = re.compile(r"[\d一二三四五六七八九十廿卅正冬腊]+")
_MONTHS = {"正": 1, "冬": 11, "腊": 12}


def read_date(written: str) -> Date:
    """The date in a text that matches `DATE`, or that is a month and a day, as in 3/15."""
    parts = [_MONTHS.get(part) or int(read_number(part) or 0) for part in _PARTS.findall(written)]
    *_, year, month, day = [None, None, None, *parts]
    return Date(year if year and year > 99 else None, month, day)

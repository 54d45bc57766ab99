"""When each row's visit took place, and in what order a patient's visits came."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from tcm_lib.core.visit_numbers import RETURN, visit_number
from tcm_lib.data.user_files.headed_table import Table
from tcm_lib.text.dates import DATE, Date, read_date
from tcm_lib.text.names import normalise

_NO_YEAR = 4  # a leap year that no record has
_EXCEL_EPOCH = datetime(1899, 12, 30)
_TIME = re.compile(r"T?(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?:Z|\+\d\d:?\d\d)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?")
_SAME_SITTING = timedelta(minutes=30)

Moments = list[datetime | None]


class Order(NamedTuple):
    """With a `problem`, the order cannot be relied on."""

    places: list[int]
    note: str = ""
    problem: str = ""


class Chronology:
    def __init__(self, table: Table) -> None:
        self._columns, self._count = table.having("visit"), len(table.rows)

    @cached_property
    def numbers(self) -> list[int | None]:
        """Each row's visit number."""
        for column in self._columns:
            numbers = {cell: visit_number(cell) for cell in set(column.cells)}
            if column.share(lambda cell: visit_number(cell) is not None) > 0.3:
                return [numbers[cell] for cell in column.cells]
        return [None] * self._count

    @cached_property
    def readings(self) -> list[Moments]:
        """Each row's time, in every way that fits the whole column: 3/4 is March or April."""
        for column in self._columns:
            values = column.values()
            if ways := _ways(set(values)):
                return [[way.get(value) for value in values] for way in ways]
        return [[None] * self._count]

    def date(self, place: int) -> Date | None:
        moment, *others = (reading[place] for reading in self.readings)
        if not moment or any(other != moment for other in others):
            return None
        return Date(None if moment.year == _NO_YEAR else moment.year, moment.month, moment.day)

    def days(self) -> list[list[str]]:
        """The columns' cells, with one spelling for all the times of a day."""
        spelt = []
        for values in (column.values() for column in self._columns):
            way = next(iter(_ways(set(values))), {})
            days = {cell: str(moment.date()) for cell, moment in way.items()}
            spelt.append([days.get(value, value) for value in values])
        return spelt

    def sittings(self, keys: Sequence[object]) -> list[int]:
        """Rows of one key are one sitting until half an hour passes between them."""
        moments, counts = self.readings[0], [0] * self._count
        last: dict[object, tuple[datetime, int]] = {}
        for moment, place in sorted((m, place) for place, m in enumerate(moments) if m):
            before, count = last.get(keys[place], (moment, 0))
            counts[place] = count + (moment - before > _SAME_SITTING)
            last[keys[place]] = moment, counts[place]
        for place in range(1, self._count):
            if not moments[place] and keys[place] == keys[place - 1]:
                counts[place] = counts[place - 1]
        return counts

    def order(self, places: list[int]) -> Order:
        """One patient's rows, oldest first: by date, else by visit number, else as written."""
        numbers, moments = self.numbers, self.readings[0]
        dated = [place for place in places if moments[place]]
        by_date = [
            sorted(dated, key=lambda p: (reading[p], numbers[p] != 1, numbers[p] or 0))
            for reading in self.readings
        ]
        doubt = self._doubt(dated, by_date)
        if len(dated) == len(places) and not doubt:
            return Order(by_date[0])
        if len({numbers[place] for place in places} - {None, RETURN}) == len(places):
            return Order(sorted(places, key=lambda place: numbers[place] or 0))
        if doubt:
            return Order(places, problem=f"the order of the visits is ambiguous: {doubt}")
        if not dated:
            is_reversed = numbers[places[-1]] == 1 and numbers[places[0]] not in (1, None)
            is_reversed = is_reversed and [numbers[place] for place in places].count(1) == 1
            return Order(places[::-1] if is_reversed else places)
        if dated in (by_date[0], by_date[0][::-1]):
            note = "a visit has no date, so the order of the rows says which came before"
            return Order(places if dated == by_date[0] else places[::-1], note)
        return Order(places, problem="the order of the visits is ambiguous: one has no date")

    def _doubt(self, dated: list[int], by_date: list[list[int]]) -> str:
        if any(order != by_date[0] for order in by_date):
            return "the dates may give the day or the month first; write the year first"
        moments = [moment for place in dated if (moment := self.readings[0][place])]
        if by_date[0] != dated and min(moments).year == _NO_YEAR:
            is_far = (max(moments) - min(moments)).days > 180
            return "the dates give no year" * is_far
        return ""


def _ways(cells: set[str]) -> list[dict[str, datetime]]:
    """The distinct readings that make dates of the most cells, within the fewest years."""
    first = {cell: moment for cell in cells if (moment := _moment(cell, "ymd"))}
    open_cells = [cell for cell in cells if not re.match(r"\d{4}", cell)]
    settled = {cell: first[cell] for cell in first.keys() - open_cells}
    ways = [first]
    for order in ("mdy", "dmy"):
        way = settled | {cell: moment for cell in open_cells if (moment := _moment(cell, order))}
        ways += [way] * (way not in ways)

    def merit(way: dict[str, datetime]) -> tuple[int, int]:
        return len(way), -len({moment.year for moment in way.values()})

    best = max(map(merit, ways))
    return [way for way in ways if way and merit(way) == best]


def _moment(cell: str, order: str) -> datetime | None:
    """`order` says what the parts are where a year of four digits does not."""
    text = normalise(cell[:40])
    with suppress(ValueError, OverflowError):
        if compact := _COMPACT.fullmatch(text):
            year, month, day, hour, minute, second = (int(n or 0) for n in compact.groups())
            return datetime(year, month, day, hour, minute, second)
        if re.fullmatch(r"[2-5]\d{4}(?:\.\d+)?", text):
            return _EXCEL_EPOCH + timedelta(days=float(text))
        clock = _TIME.search(text)
        hour, minute, second = (int(n or 0) for n in clock.groups()) if clock else (0, 0, 0)
        if half := re.search("(?i)(am|上午)|pm|下午", text):
            hour = hour % 12 + (0 if half[1] else 12)
        if date := _date(_TIME.sub(" ", text), order):
            day_begins = datetime(date.year or _NO_YEAR, date.month or 0, date.day or 0)
            return day_begins + timedelta(hours=hour, minutes=minute, seconds=second)
    return None


def _date(text: str, order: str) -> Date | None:
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 3 and len(numbers[0]) == 4:
        return Date(*map(int, numbers))
    if "月" in text and (written := re.search(DATE, text) or re.search(DATE, f"{text}日")):
        return read_date(written[0])
    if len(numbers) == 2 and re.search("[A-Za-z]{3}", text):  # 1 Mar 2024
        stamp = pd.to_datetime(text, errors="coerce")
        return None if pd.isna(stamp) else Date(stamp.year, stamp.month, stamp.day)
    if len(numbers) not in (2, 3):
        return None
    letters = order if len(numbers) == 3 else order.replace("y", "")
    parts = dict(zip(letters, map(int, numbers), strict=True))
    if (year := parts.get("y")) is not None and year < 100:
        year += 2000 if year < 50 else 1900
    return Date(year, parts["m"], parts["d"])

"""What reading did to the files. Nothing is dropped or changed without being counted here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import pandas as pd

from tcm_lib.data.user_files.headings import option
from tcm_lib.text.mentions import Status
from tcm_lib.text.names import Names

SHOWN = 10  # lines of each list in the printed report; the tables are complete
SUGGESTED = 500  # unknown names, commonest first, that are given suggestions
DROPPED = "dropped"


class UnusedHerb(NamedTuple):
    row: int
    herb: str
    dose: str
    reason: str


@dataclass
class Account:
    """Where the rows of one file went. In a book, a row is a visit and has its line's number."""

    source: str
    is_book: bool = False
    rows_read: int = 0
    rows: list[int] = field(default_factory=list)  # each case's row in the file
    columns: dict[str, list[str]] = field(default_factory=dict)  # headings, by what they gave
    remarks: list[str] = field(default_factory=list)  # on the file as a whole
    left_out: list[tuple[int, str]] = field(default_factory=list)
    notes: list[tuple[int, str]] = field(default_factory=list)  # about rows that were kept
    set_aside: list[UnusedHerb] = field(default_factory=list)


@dataclass(repr=False)
class Report:
    """Names are counted over all files by (kind, name), where kind is "herb" or "symptom"."""

    dictionaries: dict[str, Names]
    files: list[Account] = field(default_factory=list)
    duplicates: int = 0
    changed: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    unknown: Counter[tuple[str, str]] = field(default_factory=Counter)
    ambiguous: Counter[tuple[str, str]] = field(default_factory=Counter)
    absent: Counter[tuple[str, Status]] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)  # such as 三天, in a symptom cell

    @property
    def rows_read(self) -> int:
        return sum(file.rows_read for file in self.files)

    @property
    def rows(self) -> list[int]:
        return self._all(lambda file: file.rows)

    @property
    def left_out(self) -> list[tuple[int, str]]:
        return self._all(lambda file: file.left_out)

    @property
    def notes(self) -> list[tuple[int, str]]:
        return self._all(lambda file: file.notes)

    @property
    def set_aside(self) -> list[UnusedHerb]:
        return self._all(lambda file: file.set_aside)

    @property
    def denied(self) -> Counter[str]:
        return Counter({name: n for (name, why), n in self.absent.items() if why is Status.DENIED})

    @property
    def needs_attention(self) -> bool:
        routine = ("rows read", "cases kept", "duplicates among them", "names changed")
        return any(count for what, count in self.counts().items() if what not in routine)

    def counts(self) -> dict[str, int]:
        return {
            "rows read": self.rows_read,
            "cases kept": len(self.rows),
            "duplicates among them": self.duplicates,
            "rows left out": len(self.left_out),
            "herbs set aside": len(self.set_aside),
            "columns dropped": len(self._all(lambda file: file.columns.get(DROPPED, ()))),
            "notes": len(self.notes) + len(self._all(lambda file: file.remarks)),
            "names changed": len(self.changed),
            "unknown names": len(self.unknown),
            "ambiguous names": len(self.ambiguous),
        }

    def summary(self) -> str:
        counts = [f"{what} {n:,}" for what, n in self.counts().items() if n or what == "cases kept"]
        return f"{_some([file.source for file in self.files])}: {', '.join(counts)}."

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every detail. With `standard` filled in, the table of unknown names is an alias table."""
        changed = [(*names, count) for names, count in self.changed.most_common()]
        absent = [(name, count, str(why)) for (name, why), count in self.absent.most_common()]
        return {
            "summary": pd.DataFrame(self.counts().items(), columns=["item", "count"]),
            "columns": self._table(lambda file: file.columns.items(), "use", "headings"),
            "left out": self._table(lambda file: sorted(file.left_out), "row", "reason"),
            "set aside": self._table(lambda file: sorted(file.set_aside), *UnusedHerb._fields),
            "notes": self._table(
                lambda file: [*((None, remark) for remark in file.remarks), *sorted(file.notes)],
                "row",
                "note",
            ).astype({"row": "Int64"}),
            "changed names": pd.DataFrame(changed, columns=["kind", "written", "read as", "count"]),
            "unknown names": pd.DataFrame(
                self._doubtful(self.ambiguous, SUGGESTED) + self._doubtful(self.unknown, SUGGESTED),
                columns=["kind", "written", "standard", "count", "suggestions"],
            ),
            "denied symptoms": pd.DataFrame(absent, columns=["name", "count", "status"]),
            "not symptoms": pd.DataFrame(self.ignored.most_common(), columns=["written", "count"]),
        }

    def __repr__(self) -> str:
        def doubtful(names: Counter[tuple[str, str]]) -> list[str]:
            return [
                f"{kind} {name} x{count}" + (f" ({' or '.join(near)}?)" if near else "")
                for kind, name, _, count, near in self._doubtful(names, SHOWN)
            ]

        sections = {
            title + f" ({file.source})" * (len(self.files) > 1): items
            for file in self.files
            for title, items in _sections(file).items()
        } | {
            "Names changed": [f"{a} -> {b} x{n}" for (_, a, b), n in self.changed.most_common()],
            "Unknown names, kept as written": doubtful(self.unknown),
            "Ambiguous names, kept as written": doubtful(self.ambiguous),
            "Not present, so not counted": [
                f"{name} ({why}) x{n}" for (name, why), n in self.absent.most_common()
            ],
            "Not read as symptoms": [f"{text[:40]} x{n}" for text, n in self.ignored.most_common()],
        }
        lines = [self.summary()]
        for title, items in sections.items():
            lines += [f"{title}:"] * bool(items) + [f"  {item}" for item in items[:SHOWN]]
            lines += [f"  ... and {len(items) - SHOWN:,} more"] * (len(items) > SHOWN)
        return "\n".join(lines)

    def _all(self, items: Callable[[Account], Iterable]) -> list:
        return list(chain.from_iterable(map(items, self.files)))

    def _table(self, rows: Callable[[Account], Iterable[tuple]], *columns: str) -> pd.DataFrame:
        sourced = [(file.source, *row) for file in self.files for row in rows(file)]
        table = pd.DataFrame(sourced, columns=["file", *columns])
        return table if len(self.files) > 1 else table.drop(columns="file")

    def _doubtful(self, names: Counter[tuple[str, str]], suggested: int) -> list[tuple]:
        return [
            (kind, name, "", count, self.dictionaries[kind].suggest(name) if n < suggested else [])
            for n, ((kind, name), count) in enumerate(names.most_common())
        ]


def _sections(file: Account) -> dict[str, list[str]]:
    unit = "line" if file.is_book else "row"
    columns = [f"{use}: {_some(h)}" for use, h in file.columns.items() if use != DROPPED]
    if dropped := file.columns.get(DROPPED):
        advice = f"Keep one with {option('keep_columns')}."
        columns.append(f"{DROPPED}, as they may identify people: {_some(dropped, 50)}. {advice}")
    herbs: dict[tuple[int, str], list[str]] = defaultdict(list)
    for row, herb, dose, reason in sorted(file.set_aside, key=lambda unused: unused.row):
        herbs[row, reason].append(f"{herb} {dose}".strip())
    unused = [(row, f"{_some(names)} ({reason})") for (row, reason), names in herbs.items()]
    return {
        "Columns": columns,
        "Notes on the file": file.remarks,
        "Left out": _by_reason(file.left_out, unit),
        "Herbs set aside": _by_reason(unused, unit),
        "Kept, with a note": _by_reason(file.notes, unit),
    }


def _by_reason(rows: list[tuple[int, str]], unit: str) -> list[str]:
    numbers: dict[str, list[str]] = {}
    for number, reason in sorted(rows):
        numbers.setdefault(reason, []).append(str(number))
    return [f"{unit}{'s' * (len(n) > 1)} {_some(n)}: {reason}" for reason, n in numbers.items()]


def _some(items: list[str], most: int = SHOWN) -> str:
    return ", ".join(items[:most]) + (f", ... ({len(items):,} in all)" * (len(items) > most))

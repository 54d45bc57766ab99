"""What reading a file did to it. Nothing is dropped or changed without being counted here."""

from collections import Counter
from dataclasses import dataclass, field

import pandas as pd

from tcm_lib.text.names import Names

SHOWN = 10  # lines of each list in the printed report; the tables are complete
SUGGESTED = 500  # unknown names, commonest first, that are given suggestions


@dataclass(repr=False)
class Report:
    """Names are counted by (kind, name), where kind is "herb" or "symptom"."""

    source: str
    dictionaries: dict[str, Names]
    rows_read: int = 0
    rows: list[int] = field(default_factory=list)  # each case's row in the file
    duplicates: int = 0
    columns: dict[str, list[str]] = field(default_factory=dict)  # headings, by what they gave
    left_out: list[tuple[int, str]] = field(default_factory=list)
    notes: list[tuple[int, str]] = field(default_factory=list)  # about rows that were kept
    changed: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    unknown: Counter[tuple[str, str]] = field(default_factory=Counter)
    ambiguous: Counter[tuple[str, str]] = field(default_factory=Counter)
    denied: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)  # such as 三天, in a symptom cell

    @property
    def needs_attention(self) -> bool:
        return bool(self.left_out or self.notes or self.unknown or self.ambiguous)

    def counts(self) -> dict[str, int]:
        return {
            "rows read": self.rows_read,
            "cases kept": len(self.rows),
            "duplicates among them": self.duplicates,
            "rows left out": len(self.left_out),
            "notes": len(self.notes),
            "names changed": len(self.changed),
            "unknown names": len(self.unknown),
            "ambiguous names": len(self.ambiguous),
        }

    def summary(self) -> str:
        counts = [f"{what} {n:,}" for what, n in self.counts().items() if n or what == "cases kept"]
        return f"{self.source}: {', '.join(counts)}."

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every detail. With `standard` filled in, the table of unknown names is an alias table."""
        changed = [(*names, count) for names, count in self.changed.most_common()]
        return {
            "summary": pd.DataFrame(self.counts().items(), columns=["item", "count"]),
            "columns": pd.DataFrame(self.columns.items(), columns=["use", "headings"]),
            "left out": pd.DataFrame(sorted(self.left_out), columns=["row", "reason"]),
            "notes": pd.DataFrame(sorted(self.notes), columns=["row", "note"]),
            "changed names": pd.DataFrame(changed, columns=["kind", "written", "read as", "count"]),
            "unknown names": pd.DataFrame(
                self._doubtful(self.ambiguous, SUGGESTED) + self._doubtful(self.unknown, SUGGESTED),
                columns=["kind", "written", "standard", "count", "suggestions"],
            ),
            "denied symptoms": pd.DataFrame(self.denied.most_common(), columns=["name", "count"]),
            "not symptoms": pd.DataFrame(self.ignored.most_common(), columns=["written", "count"]),
        }

    def __repr__(self) -> str:
        def doubtful(names: Counter[tuple[str, str]]) -> list[str]:
            return [
                f"{kind} {name} x{count}" + (f" ({' or '.join(near)}?)" if near else "")
                for kind, name, _, count, near in self._doubtful(names, SHOWN)
            ]

        sections = {
            "Columns": [f"{use}: {_some(headings)}" for use, headings in self.columns.items()],
            "Left out": _by_reason(self.left_out),
            "Kept, with a note": _by_reason(self.notes),
            "Names changed": [f"{a} -> {b} x{n}" for (_, a, b), n in self.changed.most_common()],
            "Unknown names, kept as written": doubtful(self.unknown),
            "Ambiguous names, kept as written": doubtful(self.ambiguous),
            "Denied, so not counted": [f"{name} x{n}" for name, n in self.denied.most_common()],
            "Not read as symptoms": [f"{text[:40]} x{n}" for text, n in self.ignored.most_common()],
        }
        lines = [self.summary()]
        for title, items in sections.items():
            lines += [f"{title}:"] * bool(items) + [f"  {item}" for item in items[:SHOWN]]
            lines += [f"  ... and {len(items) - SHOWN:,} more"] * (len(items) > SHOWN)
        return "\n".join(lines)

    def _doubtful(self, names: Counter[tuple[str, str]], suggested: int) -> list[tuple]:
        return [
            (kind, name, "", count, self.dictionaries[kind].suggest(name) if n < suggested else [])
            for n, ((kind, name), count) in enumerate(names.most_common())
        ]


def _by_reason(rows: list[tuple[int, str]]) -> list[str]:
    numbers: dict[str, list[str]] = {}
    for number, reason in sorted(rows):
        numbers.setdefault(reason, []).append(str(number))
    return [f"row{'s' * (len(n) > 1)} {_some(n)}: {reason}" for reason, n in numbers.items()]


def _some(items: list[str]) -> str:
    return ", ".join(items[:SHOWN]) + (f", ... ({len(items):,} in all)" * (len(items) > SHOWN))

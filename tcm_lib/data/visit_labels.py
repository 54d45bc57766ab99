"""Model-labelled visits of `casebooks` and `best4sdt`. The table holds offsets and names, no text.

In the table, `|` separates names that are equally right. A herb is a standard name, or the offsets
of a name that has none, and it may be left out if its last alternative is empty. A finding is
`offsets:status:names`, with no name where the vocabulary has none.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tcm_lib.core.errors import unknown
from tcm_lib.core.tables import read_table
from tcm_lib.data.casebooks import as_record, best4sdt_cases, casebook
from tcm_lib.text.mentions import Status

PARTS = ("development", "aside")
_UNKNOWABLE = "unknowable"
_OFFSETS = re.compile(r"(\d+)-(\d+)")


class Finding(NamedTuple):
    span: tuple[int, int]
    status: Status
    names: frozenset[str]


class Label(NamedTuple):
    """One visit of `text`. It gives the herbs of `formulas`, less `removed`, and `herbs`."""

    source: str
    text: str
    visit: tuple[int, int]
    lines: range
    prescription: tuple[int, int]
    knowable: bool
    formulas: Sequence[str]
    removed: Sequence[str]
    herbs: Sequence[Sequence[str]]
    findings: Sequence[Finding]

    @property
    def present(self) -> list[Finding]:
        """The patient's symptoms and signs, once each."""
        present = (one for one in self.findings if one.status == Status.PRESENT)
        return list({one.names or one.span: one for one in present}.values())


def visit_labels(part: str) -> list[Label]:
    """The labels of one part, with those of one text together."""
    if part not in PARTS:
        raise unknown("part", part, PARTS)
    rows = [row for row in read_table("visit_labels.csv") if row["part"] == part]
    books = {title: casebook(title) for title in {r["source"] for r in rows if not r["case"]}}
    records = {str(number): as_record(case) for number, case in best4sdt_cases().items()}
    texts = (records[row["case"]] if row["case"] else books[row["source"]] for row in rows)
    return list(map(read_label, rows, texts))


def read_label(row: Mapping[str, str], text: str) -> Label:
    """One row of the table, with the text that its offsets count in."""
    visit = _span(row["visit"])
    first, last = (text.count("\n", 0, offset) + 1 for offset in visit)
    knowable = row["herbs"] != _UNKNOWABLE
    herbs = _OFFSETS.sub(lambda found: "".join(text[slice(*_span(found[0]))].split()), row["herbs"])
    findings = (one.split(":") for one in row["findings"].split(";") if one)
    return Label(
        row["source"],
        text,
        visit,
        range(first, last + 1),
        _span(row["prescription"]),
        knowable,
        row["formulas"].split(),
        row["removed"].split(),
        [herb.split("|") for herb in herbs.split() if knowable],
        [
            Finding(_span(span), Status(status), frozenset(names.split("|")) - {""})
            for span, status, names in findings
        ],
    )


def _span(offsets: str) -> tuple[int, int]:
    start, end = offsets.split("-")
    return int(start), int(end)

"""An answer as a DataFrame that shows its reasons and cautions, in a notebook or a terminal."""

import json
import unicodedata
from html import escape
from typing import Any, NamedTuple

import pandas as pd

NOTICE = "Research output, not clinical advice. It gives no doses. 仅供研究，不可用于诊疗。"
UNCALIBRATED = "This model's scores only rank the herbs. `tcm train` also calibrates them."
SHOWN = {"herb", "standard", "pinyin", "score", "probability", "safety", "driven_by"}
SHOWN |= {"nature", "flavours", "meridians"}
STATUSES = {
    "used": "Used",
    "changed": "Changed",
    "broadened": "Unknown to this model, so a broader name was used",
    "denied": "Denied, so not used",
    "resolved": "Resolved, so not used",
    "past": "Past, so not used",
    "someone else's": "Someone else's, so not used",
    "conditional": "Only possible, so not used",
    "quoted": "Only discussed, so not used",
    "unknown": "Unknown to this model",
    "ignored": "Not read as symptoms",
}


class Section(NamedTuple):
    title: str
    lines: list[str]


class Advice(pd.DataFrame):
    """A row per herb. `attrs` holds the symptoms, safety, formula, similar_cases and notes."""

    def __repr__(self) -> str:
        if not self._is_whole():
            return repr(pd.DataFrame(self))
        before, *after = (
            "\n".join([title, *(f"  {_printable(line)}" for line in lines)])
            for title, lines in self._sections()
        )
        return "\n\n".join([before, _aligned(self._cells("!")), *after])

    def _repr_html_(self) -> str:
        if not self._is_whole():
            return pd.DataFrame(self).to_html()
        before, *after = (
            f"<p><b>{title}</b><br>{'<br>'.join(map(escape, lines))}</p>"
            for title, lines in self._sections()
        )
        header, *rows = self._cells("⚠")
        table = _html_row(header, "th") + "".join(_html_row(row, "td") for row in rows)
        body = f"{before}<table>{table}</table>{''.join(after)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def as_json(self) -> str:
        """The whole answer, reasons and cautions included."""
        herbs = json.loads(self.to_json(orient="records", double_precision=4))
        return json.dumps({"herbs": herbs, **self.attrs}, ensure_ascii=False, indent=2)

    def reading(self) -> list[str]:
        """What became of each symptom."""
        return _symptom_lines(self.attrs["symptoms"])

    def _is_whole(self) -> bool:
        """Editing the table in place may take away what the display needs."""
        return "safety" in self.attrs and set(self.columns) >= SHOWN

    def _cells(self, mark: str) -> list[list[str]]:
        measure = "probability" if self["probability"].notna().all() else "score"
        rows = [
            [
                row["herb"] + f" ({row['standard']})" * (row["standard"] not in ("", row["herb"])),
                row["pinyin"],
                f"{row[measure]:.2f}" if measure == "probability" else f"{row[measure]:.3g}",
                mark if row["safety"] else "",
                " ".join(filter(None, [row["nature"], row["flavours"].replace(" ", "")])),
                row["meridians"],
                " ".join(row["driven_by"]),
            ]
            for row in self.to_dict("records")
        ]
        return [["herb", "pinyin", measure, "", "nature, flavour", "meridians", "driven by"], *rows]

    def _sections(self) -> list[Section]:
        flags = [f"{' + '.join(flag['herbs'])}: {flag['note']}" for flag in self.attrs["safety"]]
        cases = [
            f"{case['similarity']:.2f}  {' '.join(case['symptoms'])} → "
            + _marked(case["herbs"], case["safety"])
            for case in self.attrs["similar_cases"]
        ]
        sections = [
            Section("Symptoms", self.reading()),
            Section(
                "Safety",
                flags or ["Our tables flag none of these herbs. That does not show safety."],
            ),
            Section("Nearest classical formula", _formula_lines(self.attrs["formula"])),
            Section("Most similar training cases", cases),
            Section("Notes", self.attrs["notes"]),
        ]
        return [section for section in sections if section.lines]


def _symptom_lines(readings: list[dict[str, Any]]) -> list[str]:
    by_status: dict[str, list[str]] = {status: [] for status in STATUSES}
    for reading in readings:
        by_status[reading["status"]].append(describe(reading))
    lines = [f"{STATUSES[status]}: {', '.join(t)}" for status, t in by_status.items() if t]
    return lines or ["None named: the answer rests on the narrative."]


def describe(reading: dict[str, Any]) -> str:
    if reading["status"] in ("changed", "broadened"):
        return f"{reading['written']} → {reading['name']}"
    if reading["suggestions"]:
        return f"{reading['written']} (did you mean {' or '.join(reading['suggestions'])}?)"
    return reading["written"]


def _formula_lines(formula: dict[str, Any] | None) -> list[str]:
    if not formula:
        return []
    parts = {"shared": "Shared", "add": "Add (加)", "remove": "Remove (减)"}
    changes = [
        f"{label}: {_marked(formula[key], formula['safety'] if key == 'remove' else {})}"
        for key, label in parts.items()
        if formula[key]
    ]
    return [f"{formula['name']} ({formula['pinyin']}, from {formula['source']})", *changes]


def _marked(herbs: list[str], notes: dict[str, str]) -> str:
    """Herbs beyond the answer's own are flagged where they stand."""
    return " ".join(f"{herb}[{notes[herb]}]" if herb in notes else herb for herb in herbs)


def _html_row(cells: list[str], tag: str) -> str:
    style = "text-align:left;padding:.2em .6em"  # a widget gives its tables none
    inner = "".join(f'<{tag} style="{style}">{escape(cell)}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    padded = (
        [cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        for row in rows
    )
    return "\n".join(_printable("  ".join(row).rstrip()) for row in padded)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _printable(text: str) -> str:
    """A terminal obeys control characters, and a name may hold any."""
    return "".join(character if character.isprintable() else " " for character in text)

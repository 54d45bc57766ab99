"""Cells to standard names, with a tally of every change."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from tcm_lib.core.privacy import Unlisted
from tcm_lib.data.dictionaries import formula_herbs
from tcm_lib.data.reading.layouts import HerbCell
from tcm_lib.data.reading.patients import PRIVATE_NUMBER
from tcm_lib.data.reading.report import Report
from tcm_lib.text.composition import Ingredient, parse_composition
from tcm_lib.text.doses import read_dose
from tcm_lib.text.names import normalise
from tcm_lib.text.symptoms import Symptom, parse_symptoms

_BETWEEN_FORMULAS = re.compile(r"\s*[+、,;/]\s*|(?<=[汤散丸饮丹煎方])\s*[合 ]\s*")
_MODIFIED = re.compile(r"(?<=..)\(?(?:加减|加味|化裁|出入)\)?$")
_DIGITS = re.compile(r"\d\d\d\d")
_CALCULATION = re.compile(r"\s*=[ -~]+")  # whose numbers would pass for codes
_REMEMBERED_CELLS = 1 << 15


class Prescription(NamedTuple):
    ingredients: Sequence[Ingredient] = ()
    problem: str = ""  # why the row must be left out
    formula: str = ""
    note: str = ""


class Cleaner:
    """`masked` takes private details out of a text. Unknown names that it changes are dropped."""

    def __init__(self, report: Report, masked: Callable[[str], str]) -> None:
        self.report, self._masked = report, masked
        self.herb_names, self.symptom_names = (report.dictionaries[k] for k in ("herb", "symptom"))
        self.formulas = {
            name: [self.herb_names.standard(herb) or herb for herb in herbs]
            for name, herbs in formula_herbs().items()
        }
        self._ingredients: Counter[tuple[str, str, bool, str]] = Counter()
        self._findings: Counter[Symptom] = Counter()
        self._cell = lru_cache(_REMEMBERED_CELLS)(self._read_cell)
        self.formula = lru_cache(_REMEMBERED_CELLS)(self._read_formula)

    def is_one_herb(self, cell: str) -> bool:
        found = self._cell((cell, "", "", ""), ())
        return len(found.ingredients) <= 1 and not found.problem

    def prescription(self, cells: Sequence[HerbCell], previous: Sequence[str]) -> Prescription:
        parts = [self._cell(cell, ()) for cell in cells]
        if previous and any(part.problem for part in parts):
            parts = [self._cell(cell, tuple(previous)) for cell in cells]
        if len(parts) < 2:
            return parts[0] if parts else Prescription()
        ingredients, *remarks = zip(*parts, strict=True)
        return Prescription(
            [each for part in ingredients for each in part],
            *(next(filter(None, remark), "") for remark in remarks),
        )

    def herb_columns(self, ingredients: Sequence[Ingredient], row: int) -> list[list]:
        """Distinct herbs, and their doses, units and processing."""
        if not ingredients:
            return [[], [], [], []]
        herbs, written, doses, units, processing, known, *_ = zip(*ingredients, strict=True)
        if len(set(herbs)) < len(herbs):
            twice = next(herb for herb, count in Counter(herbs).items() if count > 1)
            self.report.notes.append((row, f"{twice} is listed twice; the first was kept"))
            first = {each.herb: each for each in reversed(ingredients)}
            return self.herb_columns([first[herb] for herb in dict.fromkeys(herbs)], row)
        self._ingredients.update(zip(written, herbs, known, processing, strict=True))
        if not all(known):
            herbs = tuple(h if k else Unlisted(h) for h, k in zip(herbs, known, strict=True))
        return [list(herbs), list(doses), list(units), list(processing)]

    def symptoms(self, cells: Sequence[str]) -> list[str]:
        self.report.ignored.update(filter(_CALCULATION.fullmatch, cells))
        written = "\n".join(cell for cell in cells if not _CALCULATION.fullmatch(cell))
        complaint = parse_symptoms(written, self.symptom_names)
        findings = [f for f in complaint.findings if f.known or not self._is_private(f.written)]
        self._findings.update(findings)
        self.report.ignored.update(complaint.ignored)
        present = (f.name if f.known else Unlisted(f.name) for f in findings if not f.negated)
        return list(dict.fromkeys(present))

    def close(self) -> None:
        """Enter the tallies in the report."""
        report = self.report
        names = []
        for (written, name, known, way), count in self._ingredients.items():
            if way and self.herb_names.standard(written) not in (None, name):
                written = f"{written}({way})"  # 甘草 alone would not have become 炙甘草
            names.append(("herb", written, name, known, count))
        for (name, written, known, negated), count in self._findings.items():
            if negated:
                report.denied[name] += count
            else:
                names.append(("symptom", written, name, known, count))
        for kind, written, name, known, count in names:
            if len(report.dictionaries[kind].candidates(name)) > 1:
                report.ambiguous[kind, name] += count
            elif not known:
                report.unknown[kind, name] += count
            elif written != name:
                report.changed[kind, self._masked(written), name] += count
        ignored, report.ignored = report.ignored, Counter()
        for text, count in ignored.items():
            report.ignored[self._masked(text)] += count

    def _is_private(self, written: str) -> bool:
        return self._masked(written) != written

    def _read_cell(self, cell: HerbCell, previous: tuple[str, ...]) -> Prescription:
        text, doses, units, processing = cell
        if _CALCULATION.fullmatch(text):
            return Prescription(problem="a spreadsheet calculation stands in place of herbs")
        if _DIGITS.search(text):  # a phone number would pass for a dose
            text = PRIVATE_NUMBER.sub(" ", normalise(text))
        found = parse_composition(text, self.herb_names, self.formulas, previous)
        if processing and len(found.ingredients) == 1:  # 甘草 and 炙 make 炙甘草
            processed = parse_composition(f"{text}({processing})", self.herb_names).ingredients
            herb = (processed or found.ingredients)[0].herb
            found = found._replace(ingredients=[found.ingredients[0]._replace(herb=herb)])
        ingredients = [i for i in found.ingredients if i.known or not self._is_private(i.written)]
        note = "a private detail was removed" * (len(ingredients) < len(found.ingredients))
        if doses or processing:
            ingredients, note = self._with_columns(ingredients, cell, note)
        problem = found.problem and self._masked(found.problem)
        return Prescription(ingredients, problem, found.formula, note)

    def _with_columns(
        self, ingredients: list[Ingredient], cell: HerbCell, note: str
    ) -> tuple[list[Ingredient], str]:
        count = len(ingredients)
        doses, units, processing = (_aligned(text, count) for text in cell[1:])
        if count and len(doses) != count and cell[1]:
            note = "the doses do not match the herbs in number, and were not used"
        doses, processing = (
            own if len(own) == count else [""] * count for own in (doses, processing)
        )
        units = units if len(units) == count else units * count if len(units) == 1 else [""] * count
        completed = []
        for each, written, unit, way in zip(ingredients, doses, units, processing, strict=True):
            dose, own_unit = _dose(written, unit) if written else (each.dose, each.unit)
            if written and dose is None:
                note = "a dose could not be read, and was left empty"
            way = self._masked(way) if way else each.processing
            completed.append(each._replace(dose=dose, unit=own_unit, processing=way))
        return completed, note

    def _read_formula(self, cell: str) -> str:
        names = _BETWEEN_FORMULAS.split(normalise(self._masked(cell)).strip("[]'\" "))
        return "+".join(filter(None, (_MODIFIED.sub("", name.strip("'\"《》")) for name in names)))


@lru_cache(_REMEMBERED_CELLS)
def _dose(written: str, unit: str) -> tuple[float | None, str]:
    """A dose's own unit wins over its column's."""
    written = normalise(written)[:40]
    if re.fullmatch(r"\d+(?:\.\d+)?[eE][+-]?\d\d?", written):
        written = f"{float(written):g}"
    own = read_dose(written)
    return (own if own and own.unit else read_dose(written + normalise(unit)) or own) or (None, "")


def _aligned(text: str, count: int) -> list[str]:
    """A cell that lists one value for each of `count` herbs, some perhaps empty."""
    if count == 1 or not text:
        return [text]
    text = text.strip("[]")
    for separator in ("、", r"[,，;；/|\n]", r"\s+", r"[、,，;；/|\s]+"):
        if len(parts := re.split(separator, text)) == count:
            return [re.sub("^(?:None|nan)$", "", part.strip(" '\"")) for part in parts]
    return [text]

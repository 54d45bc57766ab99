"""One file's herbs, symptoms and formulas under standard names, with a tally of every change."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from tcm_lib.core.rare_names import CODE, Unlisted
from tcm_lib.data.dictionaries import formula_herbs
from tcm_lib.data.user_files.accounts import Report, UnusedHerb
from tcm_lib.data.user_files.herb_cells import CALCULATION, PRIVATE_DETAIL, Unused
from tcm_lib.data.user_files.masking import Masker
from tcm_lib.data.writing import LIST_SEPARATOR
from tcm_lib.text.composition import Ingredient
from tcm_lib.text.mentions import Mention
from tcm_lib.text.names import normalise
from tcm_lib.text.symptoms import Symptom, parse_symptoms

_BETWEEN_FORMULAS = re.compile(r"\s*[+、,;/]\s*|(?<=[汤散丸饮丹煎方])\s*[合 ]\s*")
_MODIFIED = re.compile(r"(?<=..)\(?(?:加减|加味|化裁|出入)\)?$")


class Standardiser:
    """It writes to the report's latest file."""

    def __init__(self, report: Report, masker: Masker, is_prepared: bool = False) -> None:
        self._is_prepared = is_prepared
        self.report, self.account, self.masker = report, report.files[-1], masker
        self.symptom_names, self.herb_names = masker.clinical
        standard = lru_cache(None)(lambda herb: self.herb_names.standard(herb) or herb)
        self.formulas = {name: list(map(standard, own)) for name, own in formula_herbs().items()}
        self._ingredients: Counter[tuple[str, str, bool, str]] = Counter()
        self._findings: Counter[Symptom] = Counter()
        self._ignored: Counter[str] = Counter()
        self.formula = lru_cache(1 << 15)(self._read_formula)
        self._is_answer = lru_cache(1 << 15)(self._names_an_answer)

    def herb_columns(self, ingredients: Sequence[Ingredient], row: int) -> list[list]:
        """Distinct herbs, and their doses, units and processing."""
        if not ingredients:
            return [[], [], [], []]
        herbs, written, doses, units, processing, known, *_ = zip(*ingredients, strict=True)
        if len(set(herbs)) < len(herbs):
            return self.herb_columns(self.distinct(ingredients, [row] * len(herbs)), row)
        self._ingredients.update(zip(written, herbs, known, processing, strict=True))
        if not all(known):
            herbs = tuple(h if k else Unlisted(h) for h, k in zip(herbs, known, strict=True))
        return [list(herbs), list(doses), list(units), list(processing)]

    def distinct(self, ingredients: Sequence[Ingredient], rows: Sequence[int]) -> list[Ingredient]:
        first: dict[str, Ingredient] = {}
        for one, row in zip(ingredients, rows, strict=True):
            if one.herb in first:
                self.set_aside([(one, f"{one.herb} is listed twice; the first was kept")], row)
            first.setdefault(one.herb, one)
        return list(first.values())

    def set_aside(self, unused: Iterable[Unused], row: int) -> None:
        for one, reason in unused:
            dose = "" if one.dose is None else f"{one.dose:g}{one.unit}"
            self.account.set_aside.append(UnusedHerb(row, one.herb, dose, str(reason)))

    def symptoms(self, cells: Sequence[str], row: int) -> list[str]:
        written = "\n".join(cells)
        if "=" in written:
            self._ignored.update(filter(CALCULATION.fullmatch, cells))
            written = "\n".join(cell for cell in cells if not CALCULATION.fullmatch(cell))
        findings, ignored, doubtful = parse_symptoms(written, self.symptom_names)
        if not all(found.known for found in findings):
            findings = [
                found for found in findings if found.known or self._may_stay(found, written, row)
            ]
        if doubtful:
            note = (
                f"it is ambiguous whether {LIST_SEPARATOR.join(doubtful)} is present; not counted"
            )
            self.account.notes.append((row, self.masker.cell(note)))
        if ignored:
            self._ignored.update(ignored)
        # 脉浮紧 is tallied once, as both of its parts.
        whole = len({found.written for found in findings}) == len(findings)
        self._findings.update(findings if whole else _with_parts_joined(findings))
        present = (f.name if f.known else Unlisted(f.name) for f in findings if not f.negated)
        return list(dict.fromkeys(present))

    def present(self, mentions: Sequence[Mention]) -> list[str]:
        """The symptoms of a narrative."""
        self.report.absent.update((m.name, m.status) for m in mentions if m.negated)
        return list(dict.fromkeys(m.name for m in mentions if not m.negated))

    def close(self) -> None:
        """Enter the tallies in the report."""
        report, masked = self.report, self.masker.item
        names = []
        for (written, name, known, way), count in self._ingredients.items():
            if way and self.herb_names.standard(written) not in (None, name):
                written = f"{written}({way})"  # 甘草 alone would not have become 炙甘草
            names.append(("herb", written, name, known, count))
        for found, count in self._findings.items():
            if found.negated:
                report.absent[found.name, found.status] += count
            else:
                names.append(("symptom", found.written, found.name, found.known, count))
        for kind, written, name, known, count in names:
            if len(report.dictionaries[kind].candidates(name)) > 1:
                report.ambiguous[kind, name] += count
            elif not known:
                report.unknown[kind, name] += count
            elif written != name:
                report.changed[kind, self.masker.cell(written), name] += count
        for text, count in self._ignored.items():
            report.ignored[masked(text)] += count

    def _may_stay(self, unknown: Symptom, cell: str, row: int) -> bool:
        # Among Chinese words, Ann Lee is a name. A prepared cell may have been all English.
        is_foreign = unknown.written.isascii() and not (cell.isascii() or self._is_prepared)
        masked = (self.masker.text if is_foreign else self.masker.item)(unknown.written)
        if masked != unknown.written or self.masker.is_name(unknown.name):
            self.account.notes.append((row, PRIVATE_DETAIL))
            return False
        if self._is_answer(unknown.name):  # 麻黄汤证 gives the prescription away
            self._ignored[unknown.written] += 1
            return False
        return True

    def _names_an_answer(self, item: str) -> bool:
        from tcm_lib.text.narratives import is_answer  # a clean table starts faster without it

        return not CODE.fullmatch(item) and is_answer(item, self.herb_names, self.formulas)

    def _read_formula(self, cell: str) -> str:
        names = _BETWEEN_FORMULAS.split(normalise(self.masker.term(cell)).strip("[]'\" "))
        return "+".join(filter(None, (_MODIFIED.sub("", name.strip("'\"《》")) for name in names)))


def _with_parts_joined(findings: list[Symptom]) -> list[Symptom]:
    joined: list[Symptom] = []
    for _, group in groupby(findings, lambda found: (found.written, found.status, found.known)):
        first, *others = parts = list(group)
        names = LIST_SEPARATOR.join(dict.fromkeys(part.name for part in parts))
        joined += [first._replace(name=names)] if others and not first.negated else parts
    return joined

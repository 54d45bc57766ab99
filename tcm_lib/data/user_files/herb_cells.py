"""A table's prescription, from the cells that hold its herbs, doses, units and changes."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tcm_lib.data.user_files.entries import HerbCell
from tcm_lib.data.user_files.headed_table import plain_number
from tcm_lib.data.user_files.masking import Masker
from tcm_lib.data.writing import LIST_SEPARATOR
from tcm_lib.text.anonymising import MASK, PRIVATE_NUMBER
from tcm_lib.text.composition import Composition, Ingredient, Reason, SetAside, parse_composition
from tcm_lib.text.doses import read_dose
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.references import Earlier

CALCULATION = re.compile(r"\s*=[ -~]+")  # whose numbers would pass for codes
PRIVATE_DETAIL = "a private detail was removed"
_DIGITS = re.compile(r"\d\d\d\d")
_PACKED = re.compile(r"[$#^=:] ?(-?\d{1,5}(?:\.\d+)?) ?[@$#^] ?|\$(?=\d)")  # 黄芩$10.0@g
_PACKS = re.compile(r"(\d{1,4}(?:\.\d+)?) ?([袋盒瓶格次项])")  # a pharmacy's own units
_PACK_SIZE = re.compile(r"[(（\[【]?\d{1,4}(?:\.\d+)? ?[g克]/[袋包格][)）\]】]?")
_NOT_OF_HERBS = ("盒", "瓶", "次", "项")
_READY_MADE = ("丸", "散", "片", "丹", "膏")
_REMEMBERED_CELLS = 1 << 15

Unused = tuple[Ingredient, str]


class Prescription(NamedTuple):
    ingredients: Sequence[Ingredient] = ()
    set_aside: Sequence[Unused] = ()
    problem: str = ""  # why the row must be left out
    formula: str = ""
    expanded: str = ""
    note: str = ""


class HerbReader:
    def __init__(
        self, herbs: Names, formulas: Mapping[str, Sequence[str]], masker: Masker, is_prepared: bool
    ) -> None:
        self._is_prepared = is_prepared
        self._herbs, self._formulas, self._masker = herbs, formulas, masker
        self.cell = lru_cache(_REMEMBERED_CELLS)(self._read)

    def is_one_herb(self, text: str) -> bool:
        """Or one ready-made medicine, as a pharmacy lists it."""
        found = self.cell((text, "", "", ""))
        is_one = len(found.ingredients) + len(found.set_aside) <= 1 and not found.problem
        return is_one or (text.endswith(_READY_MADE) and text.isalpha())

    def prescription(
        self, cells: Sequence[HerbCell], changes: str = "", visits: tuple[Earlier, ...] = ()
    ) -> Prescription:
        if changes and not cells:  # then they change the last visit's herbs
            cells, changes = [(f"上方，{changes}", "", "", "")], ""
        parts = [self._read(cell, visits) if visits else self.cell(cell) for cell in cells]
        if len(parts) < 2:
            whole = parts[0] if parts else Prescription()
        else:
            ingredients, set_aside, problems, formulas, bases, notes = zip(*parts, strict=True)
            whole = Prescription(
                [each for part in ingredients for each in part],
                [each for part in set_aside for each in part],
                next(filter(None, problems), ""),
                formulas[0],  # one that comes later, such as 六一散, is an ingredient
                "+".join(dict.fromkeys(filter(None, bases))),
                next(filter(None, notes), ""),
            )
        return (
            self._changed(whole, changes)
            if changes and whole.ingredients and not whole.problem
            else whole
        )

    def _changed(self, base: Prescription, changes: str) -> Prescription:
        """Changes are read as those of a return visit are."""
        own: dict[str, Ingredient] = {}
        twice = [one for one in base.ingredients if own.setdefault(one.herb, one) is not one]
        earlier = Earlier(tuple(own.values()))
        read = self._read((f"上方，{changes}", "", "", ""), (earlier,))
        if read.problem and self._herbs.find(changes):
            return base._replace(problem=read.problem)
        if read.problem:
            return base._replace(note=f"the changes were not applied: {read.problem}")
        changed = [own.get(i.herb, i) if i.start == i.end else i for i in read.ingredients]
        given = {one.herb for one in changed}
        named = {one.herb for one, _ in read.set_aside}
        gone = [(one, Reason.REMOVED) for one in own.values() if one.herb not in given | named]
        return base._replace(
            ingredients=changed + [one for one in twice if one.herb in given],
            set_aside=[*base.set_aside, *read.set_aside, *gone],
            note=base.note or read.note,
        )

    def _read(self, cell: HerbCell, visits: tuple[Earlier, ...] = ()) -> Prescription:
        text, doses, _, processing = cell
        if CALCULATION.fullmatch(text):
            return Prescription(problem="a spreadsheet calculation stands in place of herbs")
        text = _PACK_SIZE.sub("", text) if doses and "/" in text else text
        found = parse_composition(_unpacked(text), self._herbs, self._formulas, visits=visits)
        if doses and not self._is_prepared and self._is_other_drug(cell, found):
            drug = Ingredient(normalise(text), text, None, "", "", False, 0, len(text))
            found = Composition([], set_aside=[SetAside(drug, Reason.OTHER_DRUG)])
        if self._is_prepared:
            found = self._as_listed(text, doses, found)
        problem = found.problem and self._masker.cell(found.problem)
        read = Prescription(
            found.ingredients, found.set_aside, problem, found.formula, found.expanded
        )
        if (
            processing and len(found.ingredients) == 1 and not self._is_prepared
        ):  # 甘草 and 炙 make 炙甘草
            processed = parse_composition(f"{text}({processing})", self._herbs).ingredients
            herb = (processed or found.ingredients)[0].herb
            read = read._replace(ingredients=[found.ingredients[0]._replace(herb=herb)])
        if len(doses) > 3 and not doses.isascii() and self._herbs.find(doses):
            read = self._with_named_doses(read, doses)
        elif doses or processing:
            read = self._with_columns(read, cell)
        if all(one.known for one in read.ingredients) and not read.set_aside:
            return read
        return self._without_people(read)

    def _is_other_drug(self, cell: HerbCell, found: Composition) -> bool:
        """A pharmacy's row for a patent medicine or a fee, which the unit or the name shows."""
        text, doses, units, _ = cell
        if not text.isalnum() or (not found.expanded and any(i.known for i in found.ingredients)):
            return False
        is_counted = (units or doses).endswith(_NOT_OF_HERBS)
        return is_counted or (bool(found.problem) and text.endswith(_READY_MADE))

    def _as_listed(self, text: str, doses: str, found: Composition) -> Composition:
        """In a prepared list each item is one herb, even one such as 蜜丸 that reads as more."""
        items = text.split(LIST_SEPARATOR)
        is_plain = all(map(str.isalpha, items)) and not any(
            re.search("[加去]|^[前上原].?方", item) for item in items if item not in self._herbs
        )
        is_aligned = bool(doses) and doses.count(LIST_SEPARATOR) + 1 == len(items)
        if len(found.ingredients) == len(items) and not found.problem:
            return found
        if not (is_plain and (is_aligned or sum(item in self._herbs for item in items) > 1)):
            return found
        names = [self._herbs.standard(item) or item for item in items]
        listed = zip(names, items, strict=True)
        return Composition(
            [Ingredient(n, w, None, "", "", n in self._herbs, 0, 0) for n, w in listed]
        )

    def _without_people(self, read: Prescription) -> Prescription:
        private = [one for one in read.ingredients if self._masker.is_private_herb(one)]
        hidden = [(one, PRIVATE_DETAIL) for one in private if one.dose is not None]
        return read._replace(
            ingredients=[one for one in read.ingredients if one not in private],
            set_aside=[
                (one._replace(herb=MASK) if self._masker.is_private_herb(one) else one, reason)
                for one, reason in [*read.set_aside, *hidden]
            ],
            note=PRIVATE_DETAIL if private else read.note,
        )

    def _with_named_doses(self, read: Prescription, doses: str) -> Prescription:
        """The cell of doses names its herbs again, so it need not follow their order."""
        weighed = parse_composition(_unpacked(doses), self._herbs)
        by_name = {one.herb: one for one in reversed(weighed.ingredients)}
        not_given = {one.herb for one, _ in weighed.set_aside} - by_name.keys()
        ingredients = [
            one._replace(dose=other.dose, unit=other.unit)
            if (other := by_name.pop(one.herb, None))
            else one
            for one in read.ingredients
            if one.herb not in not_given
        ]
        extra = [(one, "it has a dose, but is not among the herbs") for one in by_name.values()]
        return read._replace(
            ingredients=ingredients, set_aside=[*read.set_aside, *weighed.set_aside, *extra]
        )

    def _with_columns(self, read: Prescription, cell: HerbCell) -> Prescription:
        listed = [*((one, "") for one in read.ingredients), *read.set_aside]
        if read.set_aside:  # such a herb has its place among the doses too
            listed.sort(key=lambda pair: pair[0].start)
        count, note = len(listed), ""
        doses, units, processing = (_aligned(text, count) for text in cell[1:])
        if count and len(doses) != count and cell[1]:
            note = "the doses do not match the herbs in number, and were not used"
        doses, processing = (
            own if len(own) == count else [""] * count for own in (doses, processing)
        )
        units = units if len(units) == count else units * count if len(units) == 1 else [""] * count
        given, unused = [], []
        for (one, reason), written, unit, way in zip(listed, doses, units, processing, strict=True):
            dose, own_unit = _dose(written, unit) if written else (one.dose, one.unit)
            if written and dose is None and not reason:
                note = "a dose could not be read, and was left empty"
            elif written and dose is not None and dose <= 0:
                reason = reason or (Reason.REFUNDED if dose else Reason.ZERO_DOSE)
            way = self._masker.term(way) if way else one.processing
            one = one._replace(dose=dose, unit=own_unit, processing=way)
            if reason:
                unused.append((one, reason))
            else:
                given.append(one)
        return read._replace(ingredients=given, set_aside=unused, note=note)


def _unpacked(text: str) -> str:
    if "$" in text or "@" in text:
        text = _PACKED.sub(lambda packed: packed[1] or "", text)
    if _DIGITS.search(text):  # a phone number would pass for a dose
        text = PRIVATE_NUMBER.sub(" ", normalise(text))
    return text


@lru_cache(_REMEMBERED_CELLS)
def _dose(written: str, unit: str) -> tuple[float | None, str]:
    """A dose's own unit wins over its column's."""
    written, unit = plain_number(written[:40]), normalise(unit)
    sign = -1 if re.match(r"[-−] ?\d", written) else 1
    written = written.lstrip("-− ")
    own = read_dose(written)
    if not (own and own.unit):
        own = read_dose(written + unit) or own
    amount, own_unit = own or (None, "")
    if not own_unit and (packs := _PACKS.fullmatch(written) or _PACKS.fullmatch(written + unit)):
        amount, own_unit = float(packs[1]), packs[2]
    return (None, "") if amount is None else (sign * amount, own_unit)


def _aligned(text: str, count: int) -> list[str]:
    """A cell that lists one value for each of `count` herbs, some perhaps empty."""
    if count == 1 or not text:
        return [text]
    text = text.strip("[]")
    for separator in ("、", r"[;；/|\n]", r"[,，;；/|\n]", r"\s+", r"[、,，;；/|\s]+"):
        if len(parts := re.split(separator, text)) == count:
            return [re.sub("^(?:None|nan)$", "", part.strip(" '\"")) for part in parts]
    return [text]

"""Reads a prescription: herbs, doses, processing, and references to other prescriptions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

from tcm_lib.text.doses import Dose
from tcm_lib.text.herb_phrases import Ingredient, phrases, with_dose, with_note
from tcm_lib.text.herb_tokens import Kind
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.references import Earlier, References

LONGEST = 5000

_HAN = "\u3400-\u9fff"
_LETTER = "A-Za-zÀ-ǜ"
_NUMERAL = "0-9一二三四五六七八九十"
# A piece ends at a separator or after a dose. Pieces repeat from row to row, and are read once.
# Brackets stay with their herb, and a space with its number, its pinyin or its padded name (桂 枝).
_PIECE = re.compile(
    rf"""(?:
        [^\s,;、。/|+'"“”‘’()\[\]{{}}【】《》<>!?gG克钱]+
      | (?<![{_NUMERAL}])[gG克钱] | [gG克钱](?=[{_NUMERAL}半(\[\-~至到a-z])
      | 《\w{{1,20}}》 | (?<=\d),(?=\d{{1,2}}[ ]?g)
      | (?<=[^汤散丸饮方减])(?<!加味)\((?:[^()'"]|\([^()]{{0,80}}\)){{0,200}}\)
      | \(\w{{1,3}}\)(?=[{_HAN}])
      | (?<=\w)\[[^\[\]'"]{{0,80}}\]
      | [ ](?:(?<=\d\.[ ])(?=\d)|(?<=[\d\-~][ ])(?=[gG克钱两片枚\-~]|mg|ml)|(?<=[\-~][ ])(?=\d))
      | (?<=[{_LETTER}])[ '’](?=[{_LETTER}]) | (?<=\d)/(?=\d)
      | (?<=[{_HAN}])(?<![{_HAN}]{{2}})[ ]{{1,4}}(?=[{_HAN}](?![{_HAN}]))
    )+[gG克钱]?""",
    re.VERBOSE | re.DOTALL,
)
_CODE = re.compile(r"[A-Za-z]{0,8}[-_]?\d+(?:\.0)?")
_ONLY_CODES = re.compile(rf"\W*+(?:{_CODE.pattern}(?:\W++|$))++")


class Reason(StrEnum):
    REMOVED = "removed"
    CONDITIONAL = "conditional"
    EXTERNAL = "external"
    ZERO_DOSE = "zero dose"
    REFUNDED = "refunded"
    OTHER_DRUG = "other drug"
    COMMENTARY = "commentary"


class SetAside(NamedTuple):
    ingredient: Ingredient
    reason: Reason


class Composition(NamedTuple):
    """With a `problem`, the ingredients are not the whole prescription and must not be used."""

    ingredients: list[Ingredient]
    problem: str = ""
    formula: str = ""
    expanded: str = ""
    set_aside: Sequence[SetAside] = ()

    @property
    def herbs(self) -> list[str]:
        """The distinct herbs, in written order."""
        return list(dict.fromkeys([ingredient.herb for ingredient in self.ingredients]))


def parse_composition(
    text: str,
    herbs: Names,
    formulas: Mapping[str, Sequence[str]] = MappingProxyType({}),
    previous: Sequence[str] = (),
    visits: Sequence[Earlier] = (),
) -> Composition:
    """Reads one prescription. `formulas` resolves 桂枝汤加葛根, and `previous` 前方去大枣."""
    if len(text) > LONGEST:
        return Composition([], f"the prescription is longer than {LONGEST:,} characters")
    plain = normalise(text)
    if visits:
        previous = [one.herb for one in visits[-1].ingredients]
    if _ONLY_CODES.fullmatch(plain):
        return Composition([_coded(code, text, herbs) for code in _CODE.finditer(plain)])
    reader = _read(text, plain, herbs, ())
    # Most rows are plain lists, so formula names are looked for only in the others.
    if reader.references or not all(one.known for one in reader.found):
        named = tuple(name for name in formulas if name in plain)
        reader = _read(text, plain, herbs, named) if named else reader
    if reader.references is None:
        return Composition(reader.found)
    return Composition(*reader.references.resolve(reader.found, herbs, formulas, previous))


def _read(text: str, plain: str, herbs: Names, formulas: tuple[str, ...]) -> "_Reader":
    reader = _Reader(herbs)
    found, new, herb = reader.found, tuple.__new__, Kind.HERB
    for piece in _PIECE.finditer(plain):
        at, end = piece.span()
        for kind, value in phrases(text[at:end], herbs, formulas):
            if kind is herb and not reader.directions:  # the common case, kept free of calls
                found.append(new(Ingredient, (*value[:6], value[6] + at, value[7] + at)))
            else:
                reader.read(kind, value, at)
    reader.finish()
    return reader


def _coded(code: re.Match[str], text: str, herbs: Names) -> Ingredient:
    name = code[0].removesuffix(".0")  # a spreadsheet stores a lone 12 as 12.0
    written = text[code.start() : code.end()]
    return Ingredient(
        herbs.standard(name) or name, written, None, "", "", name in herbs, *code.span()
    )


@dataclass(slots=True)
class _Reader:
    """What carries over from one piece of a prescription to the next."""

    herbs: Names
    found: list[Ingredient] = field(default_factory=list)
    references: References | None = None
    directions: str = ""
    each: bool = False
    settled: int = 0  # ingredients before this index take no more doses
    closed: int = 0  # and those before this one take no more notes
    opening_dose: Dose | None = None

    def read(self, kind: Kind, value: Any, at: int) -> None:
        if kind in (Kind.HERB, Kind.FORMULA):
            value = value._replace(start=value.start + at, end=value.end + at)
        if kind is Kind.HERB:
            if self._counts_after_directions(value):
                self.found.append(value)
        elif kind is Kind.DOSE:
            self._dose(value)
        elif kind is Kind.NOTE:
            if len(self.found) > self.closed:
                self.found[-1] = with_note(self.found[-1], value, self.herbs)
        elif kind is Kind.EACH:
            self.each = True
        elif kind is Kind.DIRECTIONS:
            self.directions = value
            self.settled = self.closed = len(self.found)
        elif kind in (Kind.COLON, Kind.ADJUST):
            if self.references:
                self.references.note(kind, value, len(self.found))
        elif not self.directions or kind in (Kind.ADD, Kind.REMOVE):
            self.references = self.references or References()
            self.references.note(kind, value, len(self.found))
            self.settled = self.closed = len(self.found)

    def finish(self) -> None:
        """A number before the first herb shows that numbers lead: 9g 桂枝, or 1.桂枝 2.白芍."""
        if not (self.opening_dose and self.found):
            return
        doses = [Dose(one.dose, one.unit) for one in self.found]
        if not self.opening_dose.unit:
            doses = [dose if dose.unit else Dose(None, "") for dose in doses]
        elif doses[-1].amount is None:
            doses = [self.opening_dose, *doses[:-1]]
        for index, (amount, unit) in enumerate(doses):
            self.found[index] = self.found[index]._replace(dose=amount, unit=unit)

    def _counts_after_directions(self, one: Ingredient) -> bool:
        return one.dose is not None or (one.known and "忌" not in self.directions)

    def _dose(self, dose: Dose) -> None:
        found, each, self.each = self.found, self.each, False
        if len(found) == self.closed:
            if self.references:
                self.references.note(Kind.DOSE, dose, len(found))
            elif not (found or self.directions):
                self.opening_dose = dose
            return
        first = len(found) - 1
        while each and first > self.settled and found[first - 1].dose is None:
            first -= 1
        # One dose for 焦三仙 may be for each or for all three, so only 各 shares it out.
        if each or not (first and found[first - 1].start == found[first].start):
            found[first:] = [with_dose(one, dose) for one in found[first:]]
        self.settled = len(found)

"""Reads a prescription: herbs, doses, processing, and references to other prescriptions."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from tcm_lib.text.formula_names import formula_names
from tcm_lib.text.herb_items import Reason
from tcm_lib.text.herb_layout import mended
from tcm_lib.text.herb_phrases import Ingredient, is_directions, plain_ingredients, with_coatings
from tcm_lib.text.herb_pieces import pieces
from tcm_lib.text.herb_roles import Reader
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.references import Earlier, Resolver, SetAside, named

__all__ = ["Composition", "Earlier", "Ingredient", "Reason", "SetAside", "parse_composition"]

LONGEST = 5000

_CODE = re.compile(r"[A-Za-z]{0,8}[-_]?\d+(?:\.0)?")
_ONLY_CODES = re.compile(rf"\W*+(?:{_CODE.pattern}(?:\W++|$))++")


class Composition(NamedTuple):
    """With a `problem`, the ingredients are not the whole prescription and must not be used.

    `expanded` says where the herbs that are not written out come from. `set_aside` holds those
    that are written but not given.
    """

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
    """Reads one prescription. `formulas` resolves 桂枝汤加葛根.

    `visits`, oldest first, resolves 前方去大枣, 初诊方 and 3月2日方. For 前方 alone, the herb names
    of the `previous` prescription are enough.
    """
    if len(text) > LONGEST:
        return Composition([], f"the prescription is longer than {LONGEST:,} characters")
    plain = normalise(text)
    if _ONLY_CODES.fullmatch(plain):
        return Composition([_coded(code, text, herbs) for code in _CODE.finditer(plain)])
    if (ingredients := _plain_list(text, plain, herbs)) is not None:
        return Composition(with_coatings(ingredients, herbs))
    if previous and not visits:
        visits = [Earlier(tuple(named(previous, herbs)), number=-1)]  # it may not be the first
    whole, origins = mended(text, plain, herbs)
    reader = Reader(herbs, formula_names(formulas))
    items = reader.read(whole)
    for item in items if origins else ():
        item.ingredient = _as_written(item.ingredient, text, origins or [])
    found = Resolver(herbs, formulas, visits)
    found.resolve(items, reader.unstated)
    return Composition(
        with_coatings(found.given, herbs),
        next(iter(found.problems), ""),
        "+".join(dict.fromkeys(found.headings)),
        "+".join(dict.fromkeys(found.expanded)),
        tuple(found.set_aside),
    )


def _plain_list(text: str, plain: str, herbs: Names) -> list[Ingredient] | None:
    """Most prescriptions hold only known herbs, doses and directions, and are read at once."""
    spans = pieces(plain, herbs)
    read = [plain_ingredients(text[start:end], herbs) for start, end in spans]
    if None in read:
        count = read.index(None)
        if not (count and all(is_directions(plain[a:b], herbs) for a, b in spans[count:])):
            return None
    new = tuple.__new__
    return [
        new(Ingredient, (*one[:6], one[6] + at, one[7] + at))
        for (at, _), ingredients in zip(spans, read, strict=True)
        for one in ingredients or ()
    ]


def _as_written(one: Ingredient, text: str, origins: list[int]) -> Ingredient:
    start, end = origins[one.start], origins[one.end - 1] + 1
    return one._replace(written=text[start:end], start=start, end=end)


def _coded(code: re.Match[str], text: str, herbs: Names) -> Ingredient:
    name = code[0].removesuffix(".0")  # a spreadsheet stores a lone 12 as 12.0
    written = text[code.start() : code.end()]
    return Ingredient(
        herbs.standard(name) or name, written, None, "", "", name in herbs, *code.span()
    )

"""The three dictionaries that extraction needs, with any public additions."""

from collections.abc import Sequence
from typing import NamedTuple

from tcm_lib.data.dictionaries import formula_herbs, symptom_names
from tcm_lib.data.labelled_formulas import gbt
from tcm_lib.data.public_names import public_herb_names
from tcm_lib.text.formula_names import formula_names
from tcm_lib.text.names import Names


class Lexicon(NamedTuple):
    symptoms: Names
    herbs: Names
    formulas: dict[str, list[str]]


def lexicon(dictionaries: Sequence[str] = ()) -> Lexicon:
    """The shipped dictionaries, plus these sources' herb names. `gbt` also adds its formulas."""
    formulas = formula_herbs()
    if "gbt" in dictionaries:
        table = gbt()
        known = formula_names(formulas)
        public = zip(table["name"], table["herbs"], strict=True)
        formulas = {name: herbs for name, herbs in public if name not in known} | formulas
    return Lexicon(symptom_names(), public_herb_names(dictionaries), formulas)

"""Turns one short piece of a prescription into ingredients and instructions about them."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from tcm_lib.text import herb_words as words
from tcm_lib.text.doses import Dose, read_dose
from tcm_lib.text.herb_tokens import Kind, Token, tokens
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.whole_names import whole_names


class Ingredient(NamedTuple):
    """One herb of a prescription. `text[start:end]` is its name as written, without the dose.

    An unknown or ambiguous `herb` stays as written. The span is empty for a herb that comes from
    a named formula or from the previous prescription.
    """

    herb: str
    written: str
    dose: float | None
    unit: str
    processing: str
    known: bool
    start: int
    end: int


Phrase = tuple[Kind, Any]

_NOTES = words.PROCESSING | words.HANDLING | {"炭", "灰"}
_LONGEST_NOTE = max(map(len, _NOTES))
_LEADING = re.compile("生(?!晒)|熟|制|炙|炒|焦|炮|煨|酒|鲜|飞|朱|盐|姜(?=[连朴竹])")


@lru_cache(maxsize=2**16)
def phrases(written: str, herbs: Names, formulas: tuple[str, ...]) -> list[Phrase]:
    """Ingredients, with their own doses and notes, and whatever concerns their neighbours."""
    text = normalise(written)
    result: list[Phrase] = []
    open_ingredients: list[Ingredient] = []
    for token in [*whole_names(tokens(text, herbs, formulas), text), Token(Kind.FILLER, 0, 0)]:
        for kind, value in _read(token, text, written, herbs):
            if kind is Kind.NOTE and open_ingredients:
                open_ingredients = [with_note(one, value, herbs) for one in open_ingredients]
            elif kind is Kind.DOSE and len(open_ingredients) == 1:
                open_ingredients = [with_dose(open_ingredients[0], value)]
            else:
                if kind is Kind.EACH and len(open_ingredients) == 1:
                    open_ingredients = _uncontracted(open_ingredients[0], herbs)
                result += [(Kind.HERB, one) for one in open_ingredients]
                open_ingredients = value if kind is Kind.HERB else []
                if kind not in (Kind.HERB, Kind.FILLER):
                    result.append((kind, value))
    return result


def with_dose(ingredient: Ingredient, dose: Dose) -> Ingredient:
    """The first dose stands: a later one belongs to something else."""
    if ingredient.dose is not None:
        return ingredient
    return ingredient._replace(dose=dose.amount, unit=dose.unit)


def with_note(ingredient: Ingredient, note: str, herbs: Names) -> Ingredient:
    """Adds processing, and moves to the processed form where that is a herb of its own."""
    herb = ingredient.herb
    if ingredient.known and "生" not in note.replace("生姜", ""):
        bare = (herb, herb.removeprefix("生"))
        forms = (
            herbs.standard(name.format(stem))
            for processing, name in words.OWN_MONOGRAPHS
            if processing.search(note)
            for stem in (bare if name == "熟{}" else bare[:1])
        )
        herb = next((form for form in forms if form and form != herb), herb)
    return ingredient._replace(herb=herb, processing=f"{ingredient.processing} {note}".strip())


def _read(token: Token, text: str, written: str, herbs: Names) -> list[Phrase]:
    kind, start, end, value = token
    if kind is Kind.HERB:
        return [(kind, _ingredients(token, text, written, herbs))]
    if kind is Kind.UNKNOWN:
        name = text[start:end]
        return [
            (Kind.HERB, [Ingredient(name, written[start:end], None, "", "", False, start, end)])
        ]
    if kind is Kind.BRACKET:
        return _bracket(text[start + 1 : end - 1])
    if kind is Kind.FORMULA:
        name = text[start:end]
        return [(kind, Ingredient(name, written[start:end], None, "", "", False, start, end))]
    return [(kind, value or text[start:end])]


def _ingredients(token: Token, text: str, written: str, herbs: Names) -> list[Ingredient]:
    _, start, end, (first, last) = token
    bare = text[first:last]
    names = (bare,) if bare in herbs else words.CONTRACTIONS.get(bare) or (words.SHORT[bare],)
    notes = _notes(text[start:first], words.PROCESSING)
    notes += [form for form in [text[last:end]] if form in ("炭", "灰", "霜", "汁")]
    result = []
    for name in names:
        herb = herbs.standard(name) or name.replace(" ", "")
        one = Ingredient(herb, written[start:end], None, "", "", name in herbs, start, end)
        # An alias may carry processing that its standard name lacks: 生附, 酒军.
        if len(names) == 1 and (inner := _LEADING.match(bare)) and inner[0] not in herb:
            one = one._replace(processing=inner[0])
        result.append(with_note(one, " ".join(notes), herbs) if notes else one)
    return result


def _bracket(inside: str) -> list[Phrase]:
    """The processing in a bracket, and a dose that stands there on its own."""
    found: list[Phrase] = []
    if notes := _notes(re.sub("[不勿忌未]\\w{1,2}", " ", inside), _NOTES):
        found.append((Kind.NOTE, " ".join(notes)))
    for part in re.split("[,;、]", inside):
        if dose := read_dose(part.strip().removeprefix("各")[:30]):
            found += [(Kind.EACH, "各")] * part.strip().startswith("各") + [(Kind.DOSE, dose)]
    return found


def _notes(text: str, vocabulary: frozenset[str]) -> list[str]:
    """The vocabulary's words in a text, longest first. Other words there are not kept."""
    found, start = [], 0
    text = text.replace("生姜", "姜")
    while start < len(text):
        options = (text[start : start + length] for length in range(_LONGEST_NOTE, 0, -1))
        word = next((option for option in options if option in vocabulary), "")
        found += [word] if word else []
        start += len(word) or 1
    return found


def _uncontracted(one: Ingredient, herbs: Names) -> list[Ingredient]:
    """Before 各 an unknown word may be two herbs that share a beginning or an ending."""
    word = "" if one.known else one.herb
    lead = next((n for n in (3, 2, 1) if word[:n] in words.PROCESSING), 0)
    for note, rest in dict.fromkeys([("", word), (word[:lead], word[lead:])]):
        for pair in [(rest[:1] + rest[2:], rest[1:]), (rest[:-1], rest[:-2] + rest[-1:])]:
            names = [name for name in map(herbs.standard, pair) if name]
            if len(names) == 2:
                return [with_note(one._replace(herb=n, known=True), note, herbs) for n in names]
    return [one]

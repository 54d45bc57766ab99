"""Turns one short piece of a prescription into ingredients and instructions about them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from tcm_lib.text import herb_words as words
from tcm_lib.text.doses import PLAIN_DOSE, Dose, read_dose
from tcm_lib.text.herb_tokens import NO_FORMULAS, Kind, Token, tokens
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.whole_names import whole_names


class Ingredient(NamedTuple):
    """One herb of a prescription. `text[start:end]` is its name as written, without the dose.

    An unknown or ambiguous `herb` stays as written. The span is empty for a herb that comes from
    a named formula, an earlier prescription or a toxic coating.
    """

    herb: str
    written: str
    dose: float | None
    unit: str
    processing: str
    known: bool
    start: int
    end: int


class Phrase(NamedTuple):
    """The value of a herb is its ingredient. Where a token has no value, it is the text."""

    kind: Kind
    start: int
    end: int
    value: Any


COATING = "coating"
_NOTES = words.PROCESSING | words.HANDLING | words.WORDS["external"] | {"炭", "灰"}
# 不炒 is not frying, nor is 小包装 the wrapping of a herb.
_NO_PROCESSING = re.compile("|".join([r"[不勿忌未]\w{1,2}", *sorted(words.WORDS["product"])[::-1]]))
_LONGEST_NOTE = max(map(len, _NOTES))
_LEADING = re.compile("生(?!晒)|熟|制|炙|炒|焦|炮|煨|酒|鲜|飞|盐|姜(?=[连朴竹])")
_COATED = re.compile(
    rf"(?<![去山])({'|'.join(words.TOXIC_COATINGS)})(?![砂萸])(?=[^去]{{0,8}}[拌染炒制衣浸](?!.*去\1))"
)
_ENDS_IN_A_DOSE = re.compile(rf"([^\W\d一二三四五六七八九十]{{2,9}}?)({PLAIN_DOSE.pattern})")
_BEFORE_A_DOSE = (Kind.HERB, Kind.EACH)
_ITEM_NUMBERS = dict.fromkeys([*range(0x2460, 0x249C), *range(0x3220, 0x322A)], " ")  # ①, ⑴, ㈠


@lru_cache(maxsize=2**16)
def plain_ingredients(written: str, herbs: Names) -> list[Ingredient] | None:
    """The ingredients of a piece that holds only known herbs, each with its own dose and notes."""
    found: list[Ingredient] = []
    for kind, _, _, value in _phrases(written, herbs, NO_FORMULAS):
        is_own = len(found) == 1 or (len(found) > 1 and found[-2].start != found[-1].start)
        if kind is Kind.HERB and value.known and len(value.written) > 1:
            found.append(value)
        elif kind is Kind.NOTE and is_own and not is_external(value):
            found[-1] = with_note(found[-1], value, herbs)
        elif (
            kind in (Kind.DOSE, Kind.BRACKET_DOSE)
            and is_own
            and found[-1].dose is None
            and (value.amount or 0) > 0
        ):
            found[-1] = with_dose(found[-1], value)
        else:
            return None
    return found or None


@lru_cache(maxsize=2**16)
def phrases(written: str, herbs: Names, formulas: Names) -> list[Phrase]:
    """What a piece says, in order. Words that say nothing are left out."""
    return _phrases(written, herbs, formulas if formulas.find(written) else NO_FORMULAS)


@lru_cache(maxsize=2**16)
def _phrases(written: str, herbs: Names, formulas: Names) -> list[Phrase]:
    text = normalise(written.translate(_ITEM_NUMBERS))
    if (simple := _name_and_dose(written, text, herbs, formulas)) is not None:
        return simple
    result: list[Phrase] = []
    for token in whole_names(tokens(text, herbs, formulas), text):
        kind, start, end, value = token
        name = unknown(written[start:end], start)
        shares = kind is Kind.EACH or (kind is Kind.BRACKET and "各" in name.herb)
        if shares and result and result[-1].kind is Kind.UNKNOWN:
            result[-1:] = _uncontracted(result[-1], herbs)
        if kind is Kind.HERB:
            result += [Phrase(kind, start, end, one) for one in _herbs(token, name, herbs)]
        elif kind is Kind.FORMULA:
            standard = formulas.standard(name.herb) or name.herb
            result.append(Phrase(kind, start, end, name._replace(herb=standard)))
        elif kind is Kind.REFERENCE:
            result.append(Phrase(kind, start, end, (name, value)))
        elif kind in (Kind.UNKNOWN, Kind.DRUG):
            result.append(Phrase(kind, start, end, name))
        elif kind is Kind.BRACKET:
            inside = _bracket(text[start + 1 : end - 1], herbs)
            result += [Phrase(kind, start + 1, end - 1, value) for kind, value in inside]
        elif kind is not Kind.FILLER:
            result.append(Phrase(kind, start, end, value or name.herb))
    return result


def _name_and_dose(written: str, text: str, herbs: Names, formulas: Names) -> list[Phrase] | None:
    """Most pieces are a name, or a name and a dose. Each name is then read once, for all doses."""
    if len(text) > 1 and herbs.exactly(text) and not text.isascii():
        return [Phrase(Kind.HERB, 0, len(text), _named(written, 0, herbs))]
    if (parts := _ENDS_IN_A_DOSE.fullmatch(text)) and (dose := read_dose(parts[2])):
        name = _phrases(written[: parts.end(1)], herbs, formulas)
        if name and name[-1].kind in _BEFORE_A_DOSE and name[-1].end == parts.end(1):
            return [*name, Phrase(Kind.DOSE, *parts.span(2), dose)]
    return None


def is_directions(written: str, herbs: Names) -> bool:
    """Whether a piece only says how to cook or take the prescription."""
    is_vehicle = "汤" in written  # which may be a formula
    kinds = {phrase.kind for phrase in phrases(written, herbs, NO_FORMULAS)}
    return kinds == {Kind.DIRECTIONS} and not is_vehicle


def unknown(written: str, start: int = 0) -> Ingredient:
    return Ingredient(normalise(written), written, None, "", "", False, start, start + len(written))


def with_dose(ingredient: Ingredient, dose: Dose) -> Ingredient:
    return tuple.__new__(Ingredient, (*ingredient[:2], *dose, *ingredient[4:]))


def placed(ingredient: Ingredient, start: int, end: int) -> Ingredient:
    return tuple.__new__(Ingredient, (*ingredient[:6], start, end))


def with_note(ingredient: Ingredient, note: str, herbs: Names) -> Ingredient:
    """Adds processing, and moves to the processed form where that is a herb of its own."""
    herb, written, dose, unit, processing, known, start, end = ingredient
    herb = _processed_form(herb, note, herbs) if known else herb
    processing = f"{processing} {note}".strip().replace("𬊤", "燀")  # simplified to a rare glyph
    return Ingredient(herb, written, dose, unit, processing, known, start, end)


@lru_cache(maxsize=2**14)
def _processed_form(herb: str, note: str, herbs: Names) -> str:
    if "生" in note.replace("生姜", ""):
        return herb
    bare = (herb, herb.removeprefix("生"))
    forms = (
        herbs.standard(name.format(stem))
        for processing, name in words.OWN_MONOGRAPHS
        if processing.search(note)
        for stem in (bare if name == "熟{}" else bare[:1])
    )
    return next((form for form in forms if form and form != herb), herb)


def is_external(note: str) -> bool:
    return not words.WORDS["external"].isdisjoint(note.split())


def with_coatings(ingredients: list[Ingredient], herbs: Names) -> list[Ingredient]:
    """A toxic coating is an ingredient too, so that no list of herbs can lose it."""
    result = []
    for one in ingredients:
        result.append(one)
        for name in _coatings(one.processing) if one.processing else ():
            herb = herbs.standard(name) or name
            if all(herb != other.herb for other in [*ingredients, *result]):
                known = name in herbs
                result.append(Ingredient(herb, name, None, "", COATING, known, one.end, one.end))
    return result


@lru_cache(maxsize=2**10)
def _coatings(processing: str) -> list[str]:
    agents = [re.sub("拌炒?$|染$", "", note) for note in processing.split()]
    return [herb for agent in agents for herb in words.TOXIC_COATINGS.get(agent, ())]


def _named(written: str, start: int, herbs: Names) -> Ingredient:
    return tuple.__new__(Ingredient, (*_meaning(written, herbs), start, start + len(written)))


@lru_cache(maxsize=2**14)
def _meaning(written: str, herbs: Names) -> tuple[str, str, None, str, str, bool]:
    """An alias may carry processing that its standard name lacks: 生附, 酒军, 朱茯神."""
    name = normalise(written)
    herb = herbs.standard(name) or name
    inner = _LEADING.match(name)
    processing = inner[0] if inner and inner[0] not in herb else ""
    for agent in filter(name.startswith, words.TOXIC_COATINGS):
        rest = name.removeprefix(agent).lstrip("拌染")
        is_coated = rest != name and rest and (herbs.standard(rest) == herb or rest in herb)
        if is_coated and words.TOXIC_COATINGS[agent][0] not in herb:  # 朱砂根 is a plant
            processing = agent
    return herb, written, None, "", processing, name in herbs


def _herbs(token: Token, whole: Ingredient, herbs: Names) -> Iterator[Ingredient]:
    first, last = (position - token.start for position in token.value)
    prefix, bare, form = whole.herb[:first], whole.herb[first:last], whole.herb[last:]
    notes = _notes(prefix, words.PROCESSING) + [form] * (form in ("炭", "灰", "霜", "汁"))
    for name in (bare,) if bare in herbs else words.CONTRACTIONS.get(bare) or words.SHORT[bare]:
        herb, _, *meaning = _meaning(name, herbs)
        one = Ingredient._make((herb, whole.written, *meaning, whole.start, whole.end))
        yield with_note(one, " ".join(notes), herbs) if notes else one


def _bracket(inside: str, herbs: Names) -> Iterator[tuple[Kind, Any]]:
    """The processing and dose in a herb's bracket. One that names herbs is passed on to be read."""
    joined = re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", inside)
    if notes := _notes(_NO_PROCESSING.sub(" ", joined), _NOTES):
        yield Kind.NOTE, " ".join(notes)
    for part in re.split(r"(?<!\d),|,(?!\d{3})|[;、。]", joined):
        yield from _own_dose(part, herbs)
    if herbs.find(inside) or _has_short_name().search(inside):
        yield Kind.BRACKET, inside


@cache
def _has_short_name() -> re.Pattern[str]:
    return re.compile("|".join([*words.CONTRACTIONS, *(f"加{name}" for name in words.SHORT)]))


def _own_dose(part: str, herbs: Names) -> Iterator[tuple[Kind, Any]]:
    """In 砂仁三分拌炒四钱 the first dose is that of 砂仁, and only the second is the herb's own."""
    before, each = Token(Kind.FILLER, 0, 0), False
    for token in tokens(part, herbs, NO_FORMULAS):
        if token.kind is Kind.DOSE and (token.value.unit or token.end - token.start == len(part)):
            is_processed = before.kind is Kind.NOTE and part[before.end - 1] not in "切劈擘浸泡煮煎"
            if before.kind is Kind.FILLER or is_processed:
                yield from [(Kind.EACH, "各")] * each
                yield Kind.BRACKET_DOSE, token.value
        each = token.kind is Kind.EACH
        before = before if each or token.kind is Kind.FILLER else token


@lru_cache(maxsize=2**12)
def _notes(text: str, vocabulary: frozenset[str]) -> list[str]:
    """The vocabulary's words in a text, longest first, and any toxic coating."""
    found, start = [], 0
    text = text.replace("生姜", "姜")
    while start < len(text):
        options = (text[start : start + length] for length in range(_LONGEST_NOTE, 0, -1))
        word = next((option for option in options if option in vocabulary), "")
        # 朱 alone is a coating only straight before the name, and not in (代朱砂).
        found += [word] if word and not (word in "朱辰" and text[start + 1 :][:1] == "砂") else []
        start += len(word) or 1
    coated = [f"{agent}拌" for agent in _COATED.findall(text)]
    return found + [note for note in coated if _coatings(note)[0] not in _coatings(" ".join(found))]


def _uncontracted(phrase: Phrase, herbs: Names) -> list[Phrase]:
    """Before 各 an unknown word may be two herbs that share a beginning or an ending."""
    one = phrase.value
    lead = next((n for n in (3, 2, 1) if one.herb[:n] in words.PROCESSING), 0)
    for note, rest in dict.fromkeys([("", one.herb), (one.herb[:lead], one.herb[lead:])]):
        for pair in [(rest[:1] + rest[2:], rest[1:]), (rest[:-1], rest[:-2] + rest[-1:])]:
            names = [name for name in map(herbs.standard, pair) if name]
            if len(names) == 2:
                both = [with_note(one._replace(herb=n, known=True), note, herbs) for n in names]
                return [phrase._replace(kind=Kind.HERB, value=herb) for herb in both]
    return [phrase]

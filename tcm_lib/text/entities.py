"""Symptoms, herbs and formulas in free text: dictionaries, and a learned tagger if one is given."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from tcm_lib.text.composition import parse_composition
from tcm_lib.text.formula_names import formula_names
from tcm_lib.text.mentions import Mention, find_symptoms
from tcm_lib.text.names import Match, Names, normalise

KINDS = ("symptom", "herb", "formula")
_SENTENCE = re.compile(r"[^。\n]{1,200}")


class Span(NamedTuple):
    start: int
    end: int
    kind: str


class Entity(NamedTuple):
    """`names` are the standard names that the words stand for: none, if no dictionary has them."""

    start: int
    end: int
    kind: str
    written: str
    names: list[str]
    negated: bool


class SpanChooser(Protocol):
    """Such as the learned tagger: from sentences with their dictionary spans to the final spans."""

    def spans(self, sentences: Any, /) -> Iterable[list[Span]]: ...


def find_entities(
    text: str,
    symptoms: Names,
    herbs: Names,
    formulas: Mapping[str, Sequence[str]],
    tagger: SpanChooser | None = None,
) -> list[Entity]:
    """What a text names, in order. The tagger also finds names that no dictionary holds."""
    entities = []
    known_formulas = formula_names(formulas)
    sentences = list(_SENTENCE.finditer(normalise(text)))
    read = [(s[0], dictionary_spans(s[0], symptoms, herbs, known_formulas)) for s in sentences]
    chosen = tagger.spans(read) if tagger else (_longest(found) for _, found in read)
    for sentence, spans in zip(sentences, chosen, strict=True):
        words, offset = sentence[0], sentence.start()
        mentions = find_symptoms(words, symptoms)
        for start, end, kind in spans:
            inside = [m for m in mentions if kind == "symptom" and m.start < end and start < m.end]
            names = [mention.name for mention in inside]
            if kind == "herb":
                listed = parse_composition(words[start:end], herbs).ingredients
                names = [one.herb for one in listed if one.known]
            elif kind == "formula":
                bare = re.sub("加[减味]$", "", words[start:end])
                names = [name for name in re.split("[合、]", bare) if name in formulas]
                names = [bare] if bare in formulas else names
            negated = bool(inside) and all(mention.negated for mention in inside)
            start, end = start + offset, end + offset
            entities.append(Entity(start, end, kind, text[start:end], names, negated))
    return entities


def dictionary_spans(text: str, symptoms: Names, herbs: Names, formulas: Names) -> list[Span]:
    """Each dictionary's own matches, which may overlap."""
    matches: list[Sequence[Mention | Match]]
    matches = [find_symptoms(text, symptoms), herbs.find(text), formulas.find(text)]
    return [
        Span(match.start, match.end, kind)
        for kind, found in zip(KINDS, matches, strict=True)
        for match in found
    ]


def _longest(spans: Iterable[Span]) -> list[Span]:
    return disjoint(sorted(spans, key=lambda span: span.start - span.end))


def disjoint(best_first: Iterable[Span]) -> list[Span]:
    """The spans that overlap no better one, in the order of the text."""
    taken: set[int] = set()
    kept = []
    for span in best_first:
        if taken.isdisjoint(characters := range(span.start, span.end)):
            taken.update(characters)
            kept.append(span)
    return sorted(kept)

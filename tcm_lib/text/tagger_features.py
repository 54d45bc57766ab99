"""What the tagger's two models see: each character, and each candidate span as a whole."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tcm_lib.text.entities import KINDS, Span
from tcm_lib.text.names import Names

_HAN = "[\u3400-\u9fff]"
_FORMULA_AHEAD = re.compile(f"{_HAN}{{0,9}}?([汤散丸方饮丹煎膏]|颗粒|胶囊)")
_FORMULA_SHAPED = re.compile(
    rf"(?:(?<!{_HAN})|[用予以拟投服合察取选与和及])"
    rf"((?:(?![用予以拟投服察]){_HAN}){{2,9}}?[汤散丸饮丹煎方])"
)
_TOPIC_WEIGHT = 1.2  # the norm of a sentence's bag of character pairs


class Example(NamedTuple):
    """A normalised sentence, its marked spans, and what the dictionaries find in it."""

    text: str
    marked: list[Span]
    found: list[Span]


class Memory:
    """The words marked in training, each with its usual kind and how regularly it is marked."""

    def __init__(self, examples: Sequence[Example]) -> None:
        kinds: dict[str, Counter[str]] = defaultdict(Counter)
        for text, marked, _ in examples:
            for start, end, kind in marked:
                if end - start > 1:
                    kinds[text[start:end]][kind] += 1
        self._words = Names(dict.fromkeys(kinds, ()))
        met = Counter(match.name for text, _, _ in examples for match in self._words.find(text))
        self._habits = {}
        for word, counts in kinds.items():
            ((kind, count),) = counts.most_common(1)
            self._habits[word] = f"{kind} {min(2, 3 * count // max(met[word], 1))}"

    def find(self, text: str) -> list[Span]:
        found = self._words.find(text)
        return [Span(start, end, self._habits.get(name, "")) for start, end, name in found]


def tags(length: int, spans: Iterable[Span]) -> list[str]:
    """Each character begins (B), is inside (I), ends (E), is alone in (S) or is outside a span."""
    result = ["O"] * length
    for start, end, kind in spans:
        places = "S" if end - start == 1 else f"B{'I' * (end - start - 2)}E"
        result[start:end] = [f"{place}-{kind}" for place in places]
    return result


def character_features(text: str, found: list[Span], remembered: list[Span]) -> list[list[str]]:
    by_kind = [[span for span in found if span.kind == kind] for kind in KINDS]
    layers = [["O", *tags(len(text), spans), "O"] for spans in (*by_kind, remembered)]
    listing = [f"many {kind}" for kind, spans in zip(KINDS, by_kind, strict=True) if len(spans) > 2]
    padded = f"^^{text}$$"
    shapes = "".join(map(_shape, padded))
    rows = []
    for at in range(len(text)):
        window = padded[at : at + 5]
        row = ["bias", f"shape {shapes[at + 1 : at + 4]}", *listing]
        row += [f"{place} {character}" for place, character in enumerate(window)]
        row += [f"{place} {window[place : place + 2]}" for place in range(4)]
        for layer in layers:
            row += [f"{side} {tag}" for side, tag in enumerate(layer[at : at + 3]) if tag != "O"]
            if layer[at + 1] != "O":
                row.append(f"{layer[at + 1]} between {shapes[at + 1]}{shapes[at + 3]}")
        if ending := _FORMULA_AHEAD.match(text, at):
            row.append(f"{ending[1]} in {min(ending.end() - at, 7)}")
        rows.append(row)
    return rows


def _shape(character: str) -> str:
    if character.isalpha():
        return "a" if character.isascii() else "h"
    return "0" if character.isdigit() else character


def span_features(
    text: str, found: list[Span], remembered: list[Span]
) -> dict[Span, dict[str, float]]:
    """Every candidate span, with its words, its neighbours, its rivals and the sentence's topic."""
    candidates = _candidates(text, found, remembered)
    pairs = sorted({text[at : at + 2] for at in range(len(text) - 1)})
    features = {}
    for span, reasons in candidates.items():
        start, end, kind = span
        word = text[start:end]
        own = [*reasons, "+".join(sorted(reasons)), f"word {word}", f"length {len(word)}"]
        own += [f"first {word[0]}", f"last {word[-1]}", f"ends {word[-2:]}"]
        own += [f"before {text[max(0, start - reach) : start]}" for reach in (1, 2, 3)]
        own += [f"after {text[end : end + reach]}" for reach in (1, 2, 3)]
        own += [f"sentence {len(text) // 20}"]
        own += [
            f"rival {other.kind} {other.start <= start} {other.end >= end}"
            for other in candidates
            if other.start < end and start < other.end and other != span
        ]
        features[span] = {f"{kind}: {name}": 1.0 for name in own} | {
            f"{kind} topic {pair}": _TOPIC_WEIGHT / len(pairs) ** 0.5 for pair in pairs
        }
    return features


def _candidates(text: str, found: list[Span], remembered: list[Span]) -> dict[Span, list[str]]:
    reasons = defaultdict(list)
    for span in found:
        reasons[span].append("dictionary")
        if span.kind == "herb" and text[span.start - 1 : span.start].isalpha():
            reasons[span._replace(start=span.start - 1)].append("prefixed")
    for match in _FORMULA_SHAPED.finditer(text):
        reasons[Span(*match.span(1), "formula")].append("shape")
    for start, end, habit in remembered:
        if (kind := habit.partition(" ")[0]) in KINDS:
            reasons[Span(start, end, kind)].append(habit)
    for span, own in list(reasons.items()):
        if span.kind == "formula" and text.startswith(("加减", "加味"), span.end):
            reasons[span._replace(end=span.end + 2)] += [f"modified {reason}" for reason in own]
    return reasons

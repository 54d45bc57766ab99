"""A character CRF, which gives each plausible span of a sentence a probability."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pycrfsuite

from tcm_lib.text.entities import KINDS, Span

OTHER = "other"  # diagnoses, syndromes and therapies: rivals of our three kinds
_SETTINGS = {"c1": 0.0, "c2": 1.0, "max_iterations": 40}
_PLAUSIBLE = 0.02
_FORMULA_AHEAD = re.compile("[\u3400-\u9fff]{0,9}?([汤散丸方饮丹煎膏]|颗粒|胶囊)")

Characters = list[list[str]]


def tags(length: int, spans: Iterable[Span]) -> list[str]:
    """Each character begins (B), is inside (I), ends (E), is alone in (S) or is outside a span."""
    result = ["O"] * length
    for start, end, kind in spans:
        places = "S" if end - start == 1 else f"B{'I' * (end - start - 2)}E"
        result[start:end] = [f"{place}-{kind}" for place in places]
    return result


def character_features(text: str, found: list[Span], remembered: list[Span]) -> Characters:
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


def train_crf(sentences: Iterable[tuple[Characters, Sequence[Span]]]) -> bytes:
    trainer = pycrfsuite.Trainer(params=_SETTINGS, verbose=False)
    for characters, marked in sentences:
        spans = [span if span.kind in KINDS else span._replace(kind=OTHER) for span in marked]
        trainer.append(characters, tags(len(characters), spans))
    with TemporaryDirectory() as folder:
        trainer.train(str(path := Path(folder) / "crf"))
        return path.read_bytes()


def span_chances(model: bytes, characters: Characters) -> dict[Span, float]:
    """Each plausible span's probability, taken as that of its least likely character."""
    crf = pycrfsuite.Tagger()
    crf.open_inmemory(model)
    crf.set(characters)
    labels, length = set(crf.labels()), len(characters)

    def chance(tag: str, at: int) -> float:
        return crf.marginal(tag, at) if tag in labels else 0.0

    def spans(kind: str) -> Iterator[tuple[Span, float]]:
        for start in range(length):
            yield Span(start, start + 1, kind), chance(f"S-{kind}", start)
            so_far = chance(f"B-{kind}", start)
            for last in range(start + 1, length):
                if so_far < _PLAUSIBLE:
                    break
                yield Span(start, last + 1, kind), min(so_far, chance(f"E-{kind}", last))
                so_far = min(so_far, chance(f"I-{kind}", last))

    return {span: p for kind in (*KINDS, OTHER) for span, p in spans(kind) if p > _PLAUSIBLE}

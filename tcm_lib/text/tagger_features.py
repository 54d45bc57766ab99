"""A sentence's candidate spans, and what the judge and the ranker see of each."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tcm_lib.text.entities import KINDS, Span
from tcm_lib.text.herb_words import HAN
from tcm_lib.text.tagger_crf import OTHER
from tcm_lib.text.tagger_memory import Memory

_FORMULA_SHAPED = re.compile(
    rf"(?:(?<!{HAN})|[用予以拟投服合察取选与和及])"
    rf"((?:(?![用予以拟投服察]){HAN}){{2,9}}?[汤散丸饮丹煎方])"
)
# The judge's penalty is fixed, so a smaller value holds a feature's weight back more.
_OWN, _CHARACTER, _TOPIC = 0.85, 0.4, 1.0
_JUDGE_SHARE = 0.6


class Candidates(NamedTuple):
    """Spans that may overlap. Each has a CRF chance, wording for the judge, and ranker figures."""

    spans: list[Span]
    chances: np.ndarray
    wording: list[dict[str, float]]
    figures: np.ndarray


def candidates(
    text: str, found: list[Span], memory: Memory, chances: dict[Span, float]
) -> Candidates:
    reasons = _reasons(text, found, memory)
    spans = sorted({*reasons, *(span for span in chances if span.kind != OTHER)})
    others = [(span, chance) for span, chance in chances.items() if span.kind == OTHER]
    pairs = sorted({text[at : at + 2] for at in range(len(text) - 1)})
    wording, figures = [], []
    for span, evidence in zip(spans, memory.evidence(text, spans), strict=True):
        start, end, kind = span
        word, why = text[start:end], reasons.get(span, [])
        edges = text[start - 1 : start].isalpha(), text[end : end + 1].isalpha()
        own = [*why, "+".join(sorted(why)), f"word {word}", f"length {len(word)}"]
        own += [f"first {word[0]}", f"last {word[-1]}", f"begins {word[:2]}", f"ends {word[-2:]}"]
        own += [f"before {text[max(0, start - reach) : start]}" for reach in (1, 2, 3)]
        own += [f"after {text[end : end + reach]}" for reach in (1, 2, 3)]
        own += [f"sentence {len(text) // 20}", f"{edges}", f"{edges} {min(len(word), 7)}"]
        own += [
            f"rival {rival.kind} {rival.start <= start} {rival.end >= end}"
            for rival in reasons
            if _overlap(span, rival) and rival != span
        ]
        wording.append(
            {f"{kind}: {name}": _OWN for name in own}
            | {f"{kind} holds {character}": _CHARACTER for character in word}
            | {f"{kind} topic {pair}": _TOPIC / len(pairs) ** 0.5 for pair in pairs}
        )
        row = [KINDS.index(kind), len(word), len(text), start, len(text) - end, *edges]
        row += [text.count(word), word in text[:start], "dictionary" in why, "shape" in why]
        contested = sum(chance for other, chance in others if _overlap(span, other))
        elsewhere = sum(chance for _, chance in others) - contested
        figures.append([*row, contested, elsewhere, *evidence])
    own_chances = np.array([chances.get(span, 0) for span in spans])
    return Candidates(spans, own_chances, wording, np.array(figures))


def first_opinion(chances: np.ndarray, judged: np.ndarray) -> np.ndarray:
    return _JUDGE_SHARE * judged + (1 - _JUDGE_SHARE) * chances


def ranker_features(sentence: Candidates, judged: np.ndarray) -> np.ndarray:
    """Each span's figures, the first opinion of it, and that of its rivals and its neighbours."""
    opinion = first_opinion(sentence.chances, judged)
    start, end, kind = map(np.array, zip(*sentence.spans, strict=True))
    another = ~np.eye(len(opinion), dtype=bool)
    apart = (start[:, None] >= end) | (start >= end[:, None])
    holds = (start[:, None] <= start) & (end <= end[:, None]) & another
    fellow = apart & (kind[:, None] == kind)
    beside = fellow & (start[:, None] <= end + 1) & (start <= end[:, None] + 1)
    rival, *best = ((among * opinion).max(1) for among in (~apart & another, apart, beside))
    totals = [among @ opinion for among in (holds, holds.T, fellow, apart & ~fellow)]
    typical_fellow = fellow @ opinion**2 / (fellow @ opinion + 0.1)
    own = [sentence.figures, sentence.chances, judged, opinion]
    return np.column_stack([*own, rival, opinion - rival, *best, *totals, typical_fellow])


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _reasons(text: str, found: list[Span], memory: Memory) -> dict[Span, list[str]]:
    """The spans that are worth a look whatever the CRF thinks, and why."""
    reasons = defaultdict(list)
    for span in found:
        reasons[span].append("dictionary")
        if span.kind == "herb" and text[span.start - 1 : span.start].isalpha():
            reasons[span._replace(start=span.start - 1)].append("prefixed")
    for match in _FORMULA_SHAPED.finditer(text):
        reasons[Span(*match.span(1), "formula")].append("shape")
    for start, end, habit in memory.find(text):
        if (kind := habit.partition(" ")[0]) in KINDS:
            reasons[Span(start, end, kind)].append(habit)
    for span, own in list(reasons.items()):
        if span.kind == "formula" and text.startswith(("加减", "加味"), span.end):
            reasons[span._replace(end=span.end + 2)] += [f"modified {reason}" for reason in own]
    for span in memory.ever_marked(text):
        reasons[span].append("marked")
    return reasons

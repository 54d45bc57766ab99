"""Sentences of modern abstracts with their names marked, and the tagger learned from them."""

import re
from collections.abc import Sequence
from itertools import groupby

from tcm_lib.core.cache import cached
from tcm_lib.data.lexicon import lexicon
from tcm_lib.data.sources import fetch
from tcm_lib.text.entities import Span, dictionary_spans
from tcm_lib.text.formula_names import formula_names
from tcm_lib.text.names import normalise
from tcm_lib.text.tagger import Tagger, train_tagger
from tcm_lib.text.tagger_memory import Example

_KINDS = {"临床表现": "symptom", "中药": "herb", "方剂": "formula"}


def ner_tagger(dictionaries: Sequence[str] = ()) -> Tagger:
    """The tagger for `find_entities`. It has seen no sentence of the test set."""
    return cached(_learn, list(dictionaries))


def ner_sentences(part: str) -> list[tuple[str, list[Span]]]:
    """`train`, `dev` or `test`. Kinds other than our three keep their Chinese names."""
    lines = fetch("ner", f"medical.{part}").read_text(encoding="utf-8").split("\n")
    sentences = []
    for filled, rows in groupby(lines, bool):
        if filled:
            characters, tags = zip(*(row.rsplit(" ", 1) for row in rows), strict=True)
            kinds = [_KINDS.get(tag[2:], tag[2:]) for tag in tags]
            runs = re.finditer("BI*", "".join(tag[0] for tag in tags))
            spans = [Span(*run.span(), kinds[run.start()]) for run in runs]
            sentences.append((normalise("".join(characters)), spans))
    return sentences


def training_sentences() -> list[tuple[str, list[Span]]]:
    """The training and development sets, less the few sentences that the test set also has."""
    scored = {text for text, _ in ner_sentences("test")}
    sentences = ner_sentences("train") + ner_sentences("dev")
    return [(text, spans) for text, spans in sentences if text not in scored]


def _learn(dictionaries: Sequence[str]) -> Tagger:
    symptoms, herbs, formulas = lexicon(dictionaries)
    known = (symptoms, herbs, formula_names(formulas))
    return train_tagger(
        [
            Example(text, spans, dictionary_spans(text, *known))
            for text, spans in training_sentences()
        ]
    )

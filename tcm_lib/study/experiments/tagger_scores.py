"""How well names are recognised in the `ner` sentences, by exact span."""

from collections.abc import Sequence

import pandas as pd

from tcm_lib.data.lexicon import lexicon
from tcm_lib.data.ner import ner_sentences, ner_tagger
from tcm_lib.evaluation.extraction import exact_matches, score_table
from tcm_lib.text.entities import KINDS, Span, find_entities


def tagger_scores(dictionaries: Sequence[str] = ()) -> pd.DataFrame:
    """Precision, recall and F1 by kind of name, for the dictionaries alone and with the tagger."""
    known = lexicon(dictionaries)
    text, marked = as_one_text(ner_sentences("test"))
    methods = {"dictionaries": None, "dictionaries + tagger": ner_tagger(dictionaries)}
    tables = {}
    for method, tagger in methods.items():
        found = find_entities(text, *known, tagger)
        counts = {}
        for kind in KINDS:
            ours, theirs = (
                [(one.start, one.end) for one in each if one.kind == kind]
                for each in (found, marked)
            )
            counts[kind] = [exact_matches(ours, theirs)]
        tables[method] = score_table(counts)
    return pd.concat(tables, names=["method"])


def as_one_text(sentences: Sequence[tuple[str, list[Span]]]) -> tuple[str, list[Span]]:
    """One sentence a line: the tagger reads each alone, but is quicker on many at once."""
    text, marked = "", []
    for sentence, spans in sentences:
        marked += [Span(len(text) + start, len(text) + end, kind) for start, end, kind in spans]
        text += sentence + "\n"
    return text, marked

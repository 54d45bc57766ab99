"""How well names are recognised in the `ner` sentences, by exact span."""

from collections.abc import Sequence

import pandas as pd

from tcm_lib.data.lexicon import lexicon
from tcm_lib.data.ner import ner_sentences, ner_tagger
from tcm_lib.evaluation.extraction import Counts, exact_matches, score_table
from tcm_lib.text.entities import KINDS, find_entities


def tagger_scores(dictionaries: Sequence[str] = (), part: str = "test") -> pd.DataFrame:
    """Precision, recall and F1 by kind of name, for the dictionaries alone and with the tagger."""
    known, sentences = lexicon(dictionaries), ner_sentences(part)
    methods = {"dictionaries": None, "dictionaries + tagger": ner_tagger(dictionaries, part)}
    tables = {}
    for method, tagger in methods.items():
        counts: dict[str, list[Counts]] = {kind: [] for kind in KINDS}
        for text, marked in sentences:
            found = find_entities(text, *known, tagger)
            for kind in KINDS:
                ours, theirs = (
                    [(one.start, one.end) for one in each if one.kind == kind]
                    for each in (found, marked)
                )
                counts[kind].append(exact_matches(ours, theirs))
        tables[method] = score_table(counts)
    return pd.concat(tables, names=["method"])

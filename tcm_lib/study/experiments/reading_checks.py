"""What notebook 01 reports of reading: what cleaning removes, and how often extraction is wrong."""

from collections.abc import Sequence

import pandas as pd

from tcm_lib.data import case_sets, cleaning, starter
from tcm_lib.data.composition_check import composition_scores
from tcm_lib.data.lexicon import lexicon
from tcm_lib.data.practice_records import practice_records
from tcm_lib.evaluation.extraction import Counts, score_table
from tcm_lib.study.experiments.record_scores import record_scores
from tcm_lib.study.experiments.tagger_scores import tagger_scores
from tcm_lib.text.records import split_visits

PRACTICE_RECORDS = 600


def cleaned_public(sources: Sequence[str]) -> dict[str, cleaning.Cleaned]:
    return {"Dataset-A": case_sets.cleaned_a(sources), **case_sets.cleaned_b(sources)}


def read_practice_records(sources: Sequence[str]) -> tuple[cleaning.Cleaned, pd.DataFrame]:
    """Practice cases written out and read back: the cleaned result, and its scores."""
    truth, known = starter.practice_cases(PRACTICE_RECORDS), lexicon(sources)
    read_back = [split_visits(text, *known)[0] for text in practice_records(truth)]
    visits = cleaning.visit_table((str(n), visit) for n, visit in enumerate(read_back))
    matches = {
        kind: [
            Counts(len(set(found) & set(true)), len(found), len(true))
            for found, true in zip(visits[kind], truth[kind], strict=True)
        ]
        for kind in ("symptoms", "herbs")
    }
    return cleaning.clean(visits), score_table(matches)


def public_scores(sources: Sequence[str]) -> dict[str, pd.DataFrame]:
    """A table of scores for each kind of labelled text."""
    records, lists, abstracts = record_scores(sources), composition_scores(), tagger_scores(sources)
    herbs = lists[["herbs", "herb precision", "herb recall", "herb F1"]].tolist()
    doses = {"labelled": lists["doses"], "dose accuracy": lists["dose accuracy"]}
    columns = ["labelled", "precision", "recall", "F1"]
    return {
        "Records": records,
        "Compositions": pd.concat(
            [pd.DataFrame([herbs], ["herbs"], columns), pd.DataFrame([doses], ["doses"])]
        ),
        "Abstracts, dictionaries": abstracts.loc["dictionaries"].add_suffix("s", axis=0),
        "Abstracts, with tagger": abstracts.loc["dictionaries + tagger"].add_suffix("s", axis=0),
    }

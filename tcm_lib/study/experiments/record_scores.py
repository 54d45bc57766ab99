"""How well whole cases are extracted, against model-labelled records of `cemr`.

The labels cover each record's first visit: every distinct symptom that the patient has (tongue and
pulse aside), whether or not our dictionary knows it, and every herb written out in the
prescription. They hold record numbers and character offsets, and no text.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from tcm_lib.core.tables import read_table
from tcm_lib.data.case_sets import cemr_records
from tcm_lib.data.cleaning import signs
from tcm_lib.data.lexicon import Lexicon, lexicon
from tcm_lib.evaluation.extraction import Item, Span, overlap_matches, score_table
from tcm_lib.text.records import split_visits

KINDS = ("symptoms", "herbs")


def record_scores(dictionaries: Iterable[str] = ()) -> pd.DataFrame:
    """Precision, recall and F1 on the 100 evaluation records."""
    return score_labels(read_table("record_labels.csv"), lexicon(list(dictionaries)))


def score_labels(rows: Iterable[Mapping[str, str]], known: Lexicon) -> pd.DataFrame:
    records = cemr_records()
    counts = defaultdict(list)
    for row in rows:
        found = first_visit(records[int(row["record"])], known)
        for kind in KINDS:
            counts[kind].append(overlap_matches(list(found[kind].values()), items(row[kind])))
    return score_table(counts)


def first_visit(record: str, known: Lexicon) -> dict[str, dict[str, list[Span]]]:
    """Where each symptom and each written herb of the first visit stands, by standard name."""
    symptoms, herbs, left_aside = defaultdict(list), defaultdict(list), signs()
    for visit in split_visits(record, *known)[:1]:
        for found in visit.mentions:
            if not found.negated and found.name not in left_aside:
                symptoms[found.name].append((found.start, found.end))
        for one in visit.ingredients:
            if one.known and one.end > one.start:
                herbs[one.herb].append((one.start, one.end))
    return {"symptoms": symptoms, "herbs": herbs}


def items(cell: str) -> list[Item]:
    """`3-5 8-10/40-42` is two items, the second written in two places."""
    spans = ([span.split("-") for span in item.split("/")] for item in cell.split())
    return [[(int(start), int(end)) for start, end in item] for item in spans]

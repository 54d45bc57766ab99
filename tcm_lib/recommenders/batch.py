"""Answers for many cases at once: the herbs, their probabilities and every safety flag."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from tcm_lib.core.columns import with_lists
from tcm_lib.data.safety import safety_flags
from tcm_lib.evaluation.ranking import top_columns
from tcm_lib.recommenders.advice.answers import check_count, matcher_for, probabilities
from tcm_lib.recommenders.recommender import CHUNK, Recommender

NO_SYMPTOM = "the model knows none of its symptoms"


def recommend_many(model: Recommender, cases: pd.DataFrame, k: int = 10) -> pd.DataFrame:
    """A row per case. One that the model cannot read gets no herbs, and a `problem`."""
    check_count(k)
    cases = with_lists(cases, "symptoms")
    texts = cases["text"].fillna("") if "text" in cases else [""] * len(cases)
    keys = np.fromiter(zip(map(tuple, cases["symptoms"]), texts, strict=True), object)
    numbers, distinct = pd.factorize(keys)
    matcher, used, unknown = matcher_for(model), [], []
    for symptoms, _ in distinct:
        names = [matcher.own_name(name, symptoms) for name in symptoms]
        used.append(list(dict.fromkeys(filter(None, names))))
        unknown.append([given for given, name in zip(symptoms, names, strict=True) if not name])
    queries = pd.DataFrame({"symptoms": used, "text": [text for _, text in distinct]})
    herbs, values, problems = zip(*_ranked(model, queries, k), strict=True)
    measure = "probabilities" if "calibration" in model.state else "scores"
    flags = _flagger({herb for row in herbs for herb in row})
    answers = {"symptoms": used, "unknown": unknown, "herbs": herbs, measure: values}
    answers |= {"safety": list(map(flags, herbs)), "problem": problems}
    return pd.DataFrame(answers).iloc[numbers].reset_index(drop=True)


def _ranked(model: Recommender, queries: pd.DataFrame, k: int) -> Iterator[tuple[list, list, str]]:
    for start in range(0, len(queries), CHUNK):
        block = queries[start : start + CHUNK]
        [(herbs, scores)] = model.score_blocks(block)  # a DataFrame would lie column by column
        names = np.array(herbs, object)
        best = top_columns(scores, k)
        values = np.take_along_axis(scores, best, axis=1).astype(float)
        if "calibration" in model.state:
            values = probabilities(model, values)
        rows = zip(names[best].tolist(), values.round(4).tolist(), strict=True)
        for row, understood in zip(rows, model._understands(block), strict=True):
            yield (*row, "") if understood else ([], [], NO_SYMPTOM)


def _flagger(herbs: set[str]) -> Callable[[list[str]], str]:
    """Looks every flag up once, for all the herbs that any answer holds."""
    notes: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for flag in safety_flags(sorted(herbs)):
        notes[flag.herbs].append(flag.note)
    pairs = {key: found for key, found in notes.items() if len(key) == 2}
    own = {key[0]: f"{key[0]}: {', '.join(notes[key])}" for key in notes.keys() - pairs.keys()}
    opposed = {herb for pair in pairs for herb in pair}

    def flags(answer: list[str]) -> str:
        meeting = combinations(sorted(opposed.intersection(answer)), 2)
        found = [note for pair in meeting for note in pairs.get(pair, ())]
        return "; ".join([*found, *(own[herb] for herb in answer if herb in own)])

    return flags

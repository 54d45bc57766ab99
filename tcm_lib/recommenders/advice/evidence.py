"""Why a model answered as it did, and what its answer resembles."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tcm_lib.core.vocabulary import Vocabulary
from tcm_lib.data.dictionaries import herb_names, starter_rows
from tcm_lib.data.safety import safety_flags

SHOWN = 3  # drivers per herb, and similar cases
SMALLEST_EFFECT = 0.02  # as a share of the herb's score


class Fitted(Protocol):
    """What an explanation needs of a recommender."""

    @property
    def symptoms(self) -> Vocabulary: ...
    @property
    def herbs(self) -> Vocabulary: ...
    @property
    def state(self) -> dict[str, Any]: ...
    def scores(self, symptoms: pd.DataFrame) -> pd.DataFrame: ...
    def _understands(self, cases: pd.DataFrame) -> np.ndarray: ...


def drivers(model: Fitted, used: Mapping[str, str], text: str) -> pd.DataFrame:
    """How far each herb's score falls without each symptom. `used` maps names to their wording."""
    without = [
        ([other for other in used if other != name], text.replace(written, ""))
        for name, written in used.items()
    ]
    scores = model.scores(
        pd.DataFrame([(list(used), text), *without], columns=["symptoms", "text"])
    )
    return (scores.iloc[0] - scores.iloc[1:]).set_axis(list(used))


def strongest(effects: pd.Series, score: float) -> list[str]:
    """The symptoms that raise a herb's score most."""
    return effects[effects > SMALLEST_EFFECT * abs(score)].nlargest(SHOWN).index.tolist()


def similar_cases(model: Fitted, used: list[str]) -> list[dict[str, Any]]:
    """The distinct training cases whose symptoms overlap most with these, by Jaccard similarity."""
    symptoms, herbs = model.state["examples"]
    shared = symptoms @ model.symptoms.matrix([used]).toarray()[0]
    similarity = shared / np.maximum(symptoms.sum(axis=1) + len(used) - shared, 1)
    found: list[dict[str, Any]] = []
    for row in np.argsort(-similarity, kind="stable")[: min(np.count_nonzero(shared), 100)]:
        prescribed = [model.herbs.names[column] for column in herbs[[row]].indices]
        case = {
            "similarity": round(float(similarity[row]), 4),
            "symptoms": [model.symptoms.names[column] for column in symptoms[[row]].indices],
            "herbs": prescribed,
            "safety": _flagged(prescribed),
        }
        if case not in found:
            found.append(case)
        if len(found) == SHOWN:
            break
    return found


def nearest_formula(weights: Mapping[str, float]) -> dict[str, Any] | None:
    """The starter formula nearest to these weighted herbs, and what turns it into them (加减)."""
    meanings = {herb: set(herb_names().candidates(herb)) for herb in weights}
    offered: dict[str, float] = {}
    for herb, names in meanings.items():
        offered |= {name: max(weights[herb], offered.get(name, 0)) for name in names}
    total = sum(weights.values())

    def similarity(formula: dict[str, str]) -> float:
        herbs = formula["herbs"].split()
        shared = sum(offered.get(herb, 0) for herb in herbs)
        return shared / max(total + len(herbs) - shared, 1)

    best = max(starter_rows(), key=similarity)
    if not similarity(best):
        return None
    herbs = best["herbs"].split()
    return {key: best[key] for key in ("name", "pinyin", "source")} | {
        "shared": [herb for herb in herbs if herb in offered],
        "add": [herb for herb, names in meanings.items() if names.isdisjoint(herbs)],
        "remove": [herb for herb in herbs if herb not in offered],
        "safety": _flagged(herbs),
    }


def _flagged(herbs: list[str]) -> dict[str, str]:
    """The kinds of flag that each herb has, if any."""
    flags = safety_flags(herbs)
    kinds = {herb: dict.fromkeys(f.kind for f in flags if herb in f.herbs) for herb in herbs}
    return {herb: ", ".join(found) for herb, found in kinds.items() if found}

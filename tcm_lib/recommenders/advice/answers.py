"""Answers for people: any recommender's herbs, with reasons and cautions that can be checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tcm_lib.core.errors import InputError
from tcm_lib.data.dictionaries import herb_record
from tcm_lib.data.safety import safety_flags, safety_notes
from tcm_lib.evaluation.ranking import top_columns
from tcm_lib.recommenders.advice import evidence
from tcm_lib.recommenders.advice.display import NOTICE, UNCALIBRATED, Advice, describe
from tcm_lib.recommenders.advice.evidence import Fitted
from tcm_lib.recommenders.advice.matching import Matcher
from tcm_lib.text.cues import Status

MAX_SYMPTOMS, MAX_CHARACTERS = 200, 20_000
ABSENT = frozenset(Status) - {Status.PRESENT}
PROPERTIES = ("english", "nature", "flavours", "meridians", "category")


def recommend(model: Fitted, symptoms: str | Sequence[str], k: int = 10) -> Advice:
    """The k best herbs for a list of symptoms or a sentence."""
    check_count(k)
    if isinstance(symptoms, pd.Series):
        symptoms = symptoms.tolist()
    readings, text = _read(model, symptoms)
    used = {reading["name"]: reading["written"] for reading in readings if reading["name"]}
    case = pd.DataFrame({"symptoms": [list(used)], "text": [text]})
    if not model._understands(case)[0]:
        raise InputError(_refusal(model, readings))

    scores = model.scores(case)
    best = scores.iloc[0, top_columns(scores.to_numpy(), k)[0]]
    herbs, chances = best.index.tolist(), probabilities(model, best.to_numpy())
    effects, notes = evidence.drivers(model, used, text), safety_notes(herbs)
    advice = Advice(
        {
            "herb": herb,
            "score": float(score),
            "probability": float(chance),
            **_properties(herb),
            "driven_by": evidence.strongest(effects[herb], score),
            "safety": notes[herb],
        }
        for herb, score, chance in zip(herbs, best, chances, strict=True)
    )
    weights = dict(zip(herbs, np.nan_to_num(chances, nan=1).tolist(), strict=True))
    advice.attrs = {
        "symptoms": readings,
        "safety": [flag._asdict() for flag in safety_flags(herbs)],
        "formula": evidence.nearest_formula(weights),
        "similar_cases": evidence.similar_cases(model, list(used)),
        "notes": [UNCALIBRATED, NOTICE] if np.isnan(chances).any() else [NOTICE],
    }
    return advice


def probabilities(model: Fitted, scores: np.ndarray) -> np.ndarray:
    """How often herbs with these scores were prescribed in held-out cases. NaN if not measured."""
    if "calibration" not in model.state:
        return np.full(scores.shape, np.nan)
    return np.interp(scores, *model.state["calibration"])


def matcher_for(model: Fitted) -> Matcher:
    commonest = np.argsort(-model.state["examples"][0].sum(axis=0), kind="stable")
    return Matcher(model.symptoms.names[column] for column in commonest)


def check_count(k: int) -> None:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number of at least 1, not {k!r}.")


def _read(model: Fitted, symptoms: str | Sequence[str]) -> tuple[list[dict[str, Any]], str]:
    if not isinstance(symptoms, str | list | tuple | set | frozenset | np.ndarray) or any(
        isinstance(item, list | tuple) for item in symptoms
    ):
        raise InputError("Give one case, as a list of symptoms or a sentence. `rank` takes many.")
    text = symptoms if isinstance(symptoms, str) else "，".join(map(str, symptoms))
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A case may have {MAX_CHARACTERS:,} characters, not {len(text):,}.")
    matcher = matcher_for(model)
    readings = matcher.read(symptoms)
    if (count := sum(reading.status != "ignored" for reading in readings)) > MAX_SYMPTOMS:
        raise InputError(f"A case may have {MAX_SYMPTOMS} symptoms, not {count:,}.")
    return [
        reading._asdict()
        | {"suggestions": matcher.suggest(reading.written) if reading.status == "unknown" else []}
        for reading in readings
    ], text


def _refusal(model: Fitted, readings: list[dict[str, Any]]) -> str:
    examples = f"It knows {' '.join(list(matcher_for(model).vocabulary)[:5])}, for example."
    if unused := [describe(one) for one in readings if one["status"] not in ABSENT]:
        return f"The model knows none of these symptoms: {', '.join(unused):.300}. {examples}"
    return f"Give the model at least one symptom that is present. {examples}"


def _properties(herb: str) -> dict[str, str]:
    if record := herb_record(herb):
        return {"standard": record["name"]} | {key: record[key] for key in ("pinyin", *PROPERTIES)}
    from pypinyin import lazy_pinyin

    pinyin = " ".join(lazy_pinyin(herb, errors="ignore"))
    return {"standard": "", "pinyin": pinyin} | dict.fromkeys(PROPERTIES, "")

"""From extracted visits to cases, with a count of what each step removes."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from tcm_lib.core.columns import independent
from tcm_lib.core.tables import read_table
from tcm_lib.text.records import NO_PRESCRIPTION, Visit

COLUMNS = ["symptoms", "herbs", "formula", "text", "group"]
FEWEST_SYMPTOMS = 3  # besides tongue and pulse signs
FEWEST_HERBS, MOST_HERBS = 2, 30
MOST_UNKNOWN = 0.25  # share of a prescription's names


class Cleaned(NamedTuple):
    cases: pd.DataFrame
    steps: pd.DataFrame  # by step: visits removed, and visits left

    @property
    def checksum(self) -> str:
        """Changes with any case, so two runs can tell whether they had the same data."""
        rows = json.dumps(self.cases[COLUMNS].to_numpy().tolist())
        return hashlib.sha256(rows.encode()).hexdigest()


def signs() -> set[str]:
    """The standard names of tongue and pulse signs."""
    return {row["name"] for row in read_table("symptoms.csv") if row["kind"] != "symptom"}


def visit_table(visits: Iterable[tuple[str, Visit]]) -> pd.DataFrame:
    """A row for each (group, visit). Herbs in no dictionary are counted, and not listed."""
    rows = [
        (
            visit.symptoms,
            list(dict.fromkeys(one.herb for one in visit.ingredients if one.known)),
            visit.formula,
            visit.text,
            group,
            visit.problem,
            sum(not one.known for one in visit.ingredients),
        )
        for group, visit in visits
    ]
    return pd.DataFrame(rows, columns=[*COLUMNS, "problem", "unknown"])


def clean(visits: pd.DataFrame) -> Cleaned:
    """Drops the incomplete, anomalous and repeated rows of a `visit_table`, as PRDAGE does."""
    known_signs = signs()
    herbs = visits["herbs"].map(len)
    symptoms = visits["symptoms"].map(lambda names: len(set(names) - known_signs))
    faults = {
        "No prescription": visits["problem"] == NO_PRESCRIPTION,
        "Herbs not stated in full": visits["problem"] != "",
        f"Over {MOST_UNKNOWN:.0%} unknown herbs": (
            visits["unknown"] > MOST_UNKNOWN * (herbs + visits["unknown"])
        ),
        f"Under {FEWEST_HERBS} or over {MOST_HERBS} herbs": ~herbs.between(
            FEWEST_HERBS, MOST_HERBS
        ),
        f"Under {FEWEST_SYMPTOMS} symptoms": symptoms < FEWEST_SYMPTOMS,
    }
    result = Cleaned(visits[COLUMNS], _step("Visits found", 0, len(visits)))
    for step, fault in faults.items():
        result = without(result, step, fault[result.cases.index])
    kept = result.cases
    content = pd.DataFrame({name: kept[name].map(frozenset) for name in ("symptoms", "herbs")})
    result = without(result, "Duplicates", content.duplicated() | kept["text"].duplicated())
    return result._replace(cases=independent(result.cases.reset_index(drop=True)))


def without(cleaned: Cleaned, step: str, unwanted: pd.Series) -> Cleaned:
    """One more cleaning step."""
    cases = cleaned.cases[~unwanted.astype(bool)]
    counts = _step(step, len(cleaned.cases) - len(cases), len(cases))
    return Cleaned(cases, pd.concat([cleaned.steps, counts]))


def _step(name: str, removed: int, left: int) -> pd.DataFrame:
    return pd.DataFrame({"removed": removed, "left": left}, index=pd.Index([name], name="step"))

"""How much of a test set its training set gives away."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from tcm_lib.core.batches import merge_rows
from tcm_lib.core.columns import with_lists
from tcm_lib.core.errors import InputError
from tcm_lib.core.model import State
from tcm_lib.data.coded import is_coded, is_nearly_coded, read_coded
from tcm_lib.evaluation.near_copies import has_near_copy
from tcm_lib.evaluation.ranking import evaluate
from tcm_lib.recommenders.popularity import Popularity
from tcm_lib.recommenders.recommender import Recommender

Cases: TypeAlias = pd.DataFrame | str | Path
METRICS = ("P@1", "P@5", "R@10", "F1@10", "R@20")
FINDINGS = {
    "duplicate": "identical to a training case",
    "near_duplicate": "nearly identical to a training case",
    "shared_symptoms": "same symptom set as a training case",
    "shared_herbs": "same herb set as a training case",
    "unseen_symptom": "has a symptom unseen in training",
    "no_known_symptom": "has no symptom seen in training",
    "unseen_herb": "has a herb unseen in training",
}
NAMES_SHOWN = 10


class Lookup(Recommender):
    """The herbs of the training cases with exactly these symptoms, then the commonest herbs."""

    def _learn(self, cases: pd.DataFrame) -> State:
        merged = merge_rows(map(frozenset, cases["symptoms"]), self.herbs.matrix(cases["herbs"]))
        return {"sets": cases["symptoms"].iloc[merged.rows].tolist(), "shares": merged.targets}

    @cached_property
    def _rows(self) -> dict[frozenset[str], int]:
        return {frozenset(names): row for row, names in enumerate(self.state["sets"])}

    def _understands(self, cases: pd.DataFrame) -> np.ndarray:
        return np.array([frozenset(names) in self._rows for names in cases["symptoms"]], bool)

    def _score(self, cases: pd.DataFrame) -> np.ndarray:
        shares = self.state["shares"][[self._rows[frozenset(s)] for s in cases["symptoms"]]]
        return shares.toarray() + 1e-4 * self.base_rates  # base rates only break ties


@dataclass(frozen=True, repr=False)
class Audit:
    cases: pd.DataFrame  # a row per test case, under its own index, and a column per finding
    training_size: int
    unseen_symptoms: list[str]  # commonest first
    unseen_herbs: list[str]
    scores: pd.DataFrame  # of popularity and lookup

    @property
    def duplicates(self) -> int:
        """Test cases with the symptoms and the herbs of a training case, in any order."""
        return int(self.cases["duplicate"].sum())

    @property
    def near_duplicates(self) -> int:
        """Other test cases whose names have a Jaccard similarity of 0.8 to a training case's."""
        return int(self.cases["near_duplicate"].sum())

    @property
    def shared_symptom_sets(self) -> int:
        """Test cases with the symptoms of a training case, whatever the herbs."""
        return int(self.cases["shared_symptoms"].sum())

    def summary(self) -> pd.DataFrame:
        """The number and the share of test cases with each finding."""
        table = pd.DataFrame({"cases": self.cases.sum(), "share": self.cases.mean()})
        return table.rename(FINDINGS).rename_axis("finding")

    def __repr__(self) -> str:
        lines = [f"{self.training_size:,} training cases and {len(self.cases):,} test cases.", ""]
        for finding, count, share in self.summary().itertuples():
            lines.append(f"{count:>8,} {share:>7.1%}  {finding}")
        lines.append("")
        for kind, names in {"symptoms": self.unseen_symptoms, "herbs": self.unseen_herbs}.items():
            more = ", ..." if len(names) > NAMES_SHOWN else ""
            shown = ", ".join(names[:NAMES_SHOWN]) or "none"
            lines.append(f"Unseen {kind} ({len(names):,}): {shown}{more}")
        scores = self.scores.rename_axis(None).to_string(float_format="%.4f")
        return "\n".join([*lines, "", "Scores without a model:", scores])


def audit(train: Cases, test: Cases) -> Audit:
    """Find the test cases that training gives away, and what can be scored without learning.

    Each side is a table of cases, a file that `read_cases` opens, or an id-coded text file.
    """
    train, test = _read(train), _read(test)
    known, new = with_lists(train, "symptoms", "herbs"), with_lists(test, "symptoms", "herbs")
    known_sets, new_sets = _sets(known), _sets(new)
    found = {"duplicate": new_sets["case"].isin(set(known_sets["case"]))}
    others = new_sets["case"][~found["duplicate"]]
    near = has_near_copy(_tagged(others), _tagged(known_sets["case"].drop_duplicates()))
    found["near_duplicate"] = pd.Series(near, others.index).reindex(new.index, fill_value=False)
    for kind in ("symptoms", "herbs"):
        found[f"shared_{kind}"] = new_sets[kind].isin(set(known_sets[kind]) - {frozenset()})
    symptoms, herbs = (set(chain.from_iterable(known[kind])) for kind in ("symptoms", "herbs"))
    found["unseen_symptom"] = ~new["symptoms"].map(symptoms.issuperset)
    found["no_known_symptom"] = new["symptoms"].map(symptoms.isdisjoint)
    found["unseen_herb"] = ~new["herbs"].map(herbs.issuperset)
    return Audit(
        pd.DataFrame(found).set_axis(test.index),
        len(known),
        _unseen(new["symptoms"], symptoms),
        _unseen(new["herbs"], herbs),
        _free_scores(known, new[new["herbs"].map(bool)]),
    )


def _read(cases: Cases) -> pd.DataFrame:
    if not isinstance(cases, str | Path):
        return cases
    if is_coded(Path(cases)):
        return read_coded(Path(cases))
    from tcm_lib.data.readers import read_cases

    try:
        return read_cases(cases)
    except InputError as error:
        if not is_nearly_coded(Path(cases)):
            raise
        raise InputError(
            f"{error} If it is id-coded, keep only lines of symptom ids, one tab, then herb ids, "
            "or put the headings 'symptoms' and 'herbs' over its two columns."
        ) from None


def _sets(cases: pd.DataFrame) -> dict[str, pd.Series]:
    sets = {kind: cases[kind].map(frozenset) for kind in ("symptoms", "herbs")}
    return sets | {"case": pd.Series(list(zip(*sets.values(), strict=True)))}


def _tagged(cases: pd.Series) -> list[list[str]]:
    """A case's names in one list, in which symptom 7 differs from herb 7."""
    return [[*(f"s{s}" for s in symptoms), *(f"h{h}" for h in herbs)] for symptoms, herbs in cases]


def _unseen(lists: pd.Series, seen: set[str]) -> list[str]:
    names = pd.Series([name for name in chain.from_iterable(lists) if name not in seen], dtype=str)
    return names.value_counts().index.tolist()


def _free_scores(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    if test.empty:
        raise InputError("No test case has any herbs.")
    runs = {
        name: evaluate(model.fit(train).rank(test), test)
        for name, model in {"popularity": Popularity(), "lookup": Lookup()}.items()
    }
    scores = [[run[metric] for metric in METRICS] for run in runs.values()]
    return pd.DataFrame(scores, pd.Index(runs, name="model"), list(METRICS))

"""The cases that a run trains and tests recommenders on."""

import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from tcm_lib.core.cache import cached
from tcm_lib.core.grouping import groups
from tcm_lib.data import benchmarks, starter
from tcm_lib.data.case_sets import dataset_a, dataset_b
from tcm_lib.evaluation.splits import split
from tcm_lib.study.params import Params

TEST_SHARE = 0.3  # as in the PRDAGE paper
UNSEEN_SHARE = 0.1  # of the starter corpus's formulas


class CaseSet(NamedTuple):
    name: str
    train: pd.DataFrame
    tests: dict[str, pd.DataFrame]  # the first is drawn from the same source as `train`

    @property
    def test(self) -> pd.DataFrame:
        return next(iter(self.tests.values()))


def case_sets(params: Params) -> list[CaseSet]:
    """The main set first."""
    if params.corpus == "starter":
        return [_practice_set(params.practice_cases)]
    train, test = _split_by_patient(dataset_a(params.dictionaries))
    benchmark_train, benchmark_test = benchmarks.smgcn()
    return [
        CaseSet("Dataset-A", train, {"Dataset-A": test, **dataset_b(params.dictionaries)}),
        CaseSet("Benchmark", benchmark_train, {"Benchmark": benchmark_test}),
    ]


def _split_by_patient(cases: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A record's side follows from its number, so no dictionary edit moves it into the test set."""
    drawn = cases["group"].map(lambda record: zlib.crc32(record.encode()) % 10 < 10 * TEST_SHARE)
    held = drawn.groupby(groups(cases)).transform("all")
    return cases[~held], cases[held]


def _practice_set(count: int) -> CaseSet:
    """Cases of a formula met in training are far easier, so the two kinds are scored apart."""
    cases = cached(starter.practice_cases, count, 0)
    formulas = np.random.default_rng(0).permutation(sorted(set(cases["formula"])))
    withheld = cases["formula"].isin(formulas[: round(UNSEEN_SHARE * len(formulas))])
    train, rest = split(cases[~withheld], TEST_SHARE)
    test = pd.concat([rest, cases[withheld]])
    seen = test["formula"].isin(train["formula"])
    return CaseSet(
        "Practice cases", train, {"Seen formulas": test[seen], "Unseen formulas": test[~seen]}
    )

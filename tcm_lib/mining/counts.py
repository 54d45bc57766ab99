"""What is prescribed, how much of it, and of what kind. Repeated prescriptions all count."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import chain

import numpy as np
import pandas as pd

from tcm_lib.core.errors import unknown
from tcm_lib.core.grouping import Groups
from tcm_lib.core.rare_names import MIN_PATIENTS
from tcm_lib.data.dictionaries import herb_record
from tcm_lib.data.user_files.headings import role_of

UNKNOWN, OTHERS, NOT_GIVEN = "未知", "其余", "未填写"
ASPECTS = ("nature", "flavours", "meridians", "category")
MOST_GROUPS = 12
_NOT_FOR_GROUPING = ("symptoms", "herbs", "doses", "units", "processing", "text", "group")


def frequencies(cases: pd.DataFrame, column: str = "herbs") -> pd.DataFrame:
    """How many cases hold each name, and what share of all cases that is."""
    counts = Counter(chain.from_iterable(map(dict.fromkeys, cases[column])))
    table = pd.DataFrame(counts.most_common(), columns=[column.removesuffix("s"), "count"])
    return table.assign(share=table["count"] / len(cases))


def dose_summary(cases: pd.DataFrame) -> pd.DataFrame:
    """A row per herb and unit, commonest first. Units are never converted or pooled."""
    given = pd.DataFrame(
        {
            name: list(chain.from_iterable(cases[f"{name}s"])) if "doses" in cases else []
            for name in ("herb", "unit", "dose")
        }
    ).astype({"dose": float})
    doses = given.dropna(subset="dose").groupby(["herb", "unit"], sort=False)["dose"]
    table = doses.agg(count="size", mean="mean", least="min", median="median", most="max")
    table.insert(3, "lower quartile", doses.quantile(0.25))
    table.insert(5, "upper quartile", doses.quantile(0.75))
    return table.sort_values("count", ascending=False, kind="stable").reset_index()


def profile(cases: pd.DataFrame) -> pd.DataFrame:
    """Uses of herbs by nature, flavour, meridian and efficacy class.

    A herb with two flavours counts under both, and 微寒 counts as 寒. Shares sum to 1 in an aspect.
    """
    uses: Counter[tuple[str, str]] = Counter()
    herbs: Counter[tuple[str, str]] = Counter()
    for herb, count, _ in frequencies(cases).itertuples(index=False):
        record = herb_record(herb) or {}
        for aspect in ASPECTS:
            values = record.get(aspect, "").split() or [UNKNOWN]
            if aspect in ("nature", "flavours"):
                values = [value.lstrip("微大") for value in values]
            for value in dict.fromkeys(values):
                uses[aspect, value] += count
                herbs[aspect, value] += 1
    rows = [(*key, herbs[key], count) for key, count in uses.most_common()]
    rows.sort(key=lambda row: ASPECTS.index(row[0]))
    table = pd.DataFrame(rows, columns=["aspect", "property", "distinct herbs", "count"])
    return table.assign(share=table["count"] / table.groupby("aspect")["count"].transform("sum"))


def subgroups(cases: pd.DataFrame, column: str) -> dict[str, pd.DataFrame]:
    """The cases by a column's value, largest first. Numbers such as ages are put in four bands.

    Values with under five patients are pooled: they say little, and could point to a person.
    A case with several syndromes or treatments counts under each.
    """
    choices = [name for name in cases.columns if name not in _NOT_FOR_GROUPING]
    if column not in choices:
        raise unknown("column to group by", column, choices)
    values = cases[column].reset_index(drop=True).astype(object).fillna("").astype(str).str.strip()
    values = values.replace("", NOT_GIVEN)
    numbers = pd.to_numeric(values.str.rstrip("岁歲"), errors="coerce").replace(np.inf, np.nan)
    bands = []
    if numbers.nunique() > MOST_GROUPS and numbers.count() >= 0.9 * (values != NOT_GIVEN).sum():
        for _, band in numbers.groupby(pd.qcut(numbers, 4, duplicates="drop"), observed=True):
            bands.append(f"{band.min():g}–{band.max():g}")
            values[band.index] = bands[-1]
    if role_of(column) in ("syndrome", "treatment", "diagnosis"):
        values = values.str.split(r"\s*[、，,；;]\s*").map(dict.fromkeys).map(list).explode()
    sizes = values.value_counts()
    patients = pd.Series(Groups(cases).patients[values.index]).groupby(values.to_numpy()).nunique()
    large = [value for value in sizes.index if patients[value] >= MIN_PATIENTS][:MOST_GROUPS]
    kept = [value for value in dict.fromkeys(bands + large) if value in large]
    groups = {value: values.index[values == value] for value in kept}
    if len(rest := values.index[~values.isin(kept)].unique()):
        groups[OTHERS] = rest
    return {value: cases.iloc[rows] for value, rows in groups.items()}


def syndrome_column(cases: pd.DataFrame) -> str:
    """The heading of the standard syndromes, else the written ones, else the diagnosis, or ""."""
    patterns = ("^syndrome$", "[证證][型候]|辨[证證]|syndrome", "[诊診][断斷]|病名|diagnosis")
    return next((c for p in patterns for c in cases if re.search(p, c.lower())), "")


def for_each(
    groups: dict[str, pd.DataFrame], analysis: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    """One analysis of every subgroup, stacked under the columns `subgroup` and `cases`."""
    tables = {(name, len(cases)): analysis(cases) for name, cases in groups.items()}
    stacked = pd.concat(tables, names=["subgroup", "cases"])
    return stacked.reset_index(["subgroup", "cases"]).reset_index(drop=True)

"""What is prescribed, how much of it, and of what kind. Repeated prescriptions all count."""

from collections import Counter
from collections.abc import Callable
from itertools import chain

import numpy as np
import pandas as pd

from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.privacy import MIN_PATIENTS
from tcm_lib.data.dictionaries import herb_record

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
    """The cases by a column's value, largest first. Numbers such as ages are put in bands.

    Values with under five cases are pooled: they say little, and could point to a person.
    """
    choices = [name for name in cases.columns if name not in _NOT_FOR_GROUPING]
    if column not in choices:
        raise unknown("column to group by", column, choices)
    values = cases[column].fillna("").astype(str).str.strip()
    numbers = pd.to_numeric(values.str.rstrip("岁歲"), errors="coerce")
    numbers = numbers.where(np.isfinite(numbers))
    banded = numbers.nunique() > MOST_GROUPS and numbers.count() >= 0.9 * (values != "").sum()
    if banded:
        bands = numbers.groupby(pd.qcut(numbers, 4, duplicates="drop"), observed=True)
        values = (
            bands.transform("min")
            .combine(bands.transform("max"), "{:g}–{:g}".format)
            .where(numbers.notna(), values)
        )
    sizes = values.replace("", NOT_GIVEN).value_counts()
    kept = sizes[sizes >= MIN_PATIENTS].index[:MOST_GROUPS]
    if kept.empty:
        raise InputError(
            f"No value of '{column}' has {MIN_PATIENTS} cases. Group by another column."
        )
    values = values.replace("", NOT_GIVEN)
    groups = {value: cases[values == value] for value in kept}
    if banded:
        groups = dict(
            sorted(groups.items(), key=lambda item: numbers[item[1].index].fillna(np.inf).min())
        )
    rest = cases[~values.isin(kept)]
    return groups | ({OTHERS: rest} if len(rest) else {})


def for_each(
    groups: dict[str, pd.DataFrame], analysis: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    """One analysis of every subgroup, stacked under the columns `subgroup` and `cases`."""
    tables = {(name, len(cases)): analysis(cases) for name, cases in groups.items()}
    stacked = pd.concat(tables, names=["subgroup", "cases"])
    return stacked.reset_index(["subgroup", "cases"]).reset_index(drop=True)

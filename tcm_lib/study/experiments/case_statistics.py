"""What a set of cases holds: its size, and how often each name occurs."""

from collections.abc import Mapping

import pandas as pd
from matplotlib import pyplot
from matplotlib.figure import Figure

from tcm_lib.data.cleaning import signs
from tcm_lib.study import plots
from tcm_lib.study.glosses import english

_COLUMNS = ("symptoms", "herbs")
_NAMED = 12
_NONE = pd.Series([], dtype=object)  # a user's file may have no symptoms


def describe(sets: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each set: its cases, its distinct names, and the names in an average case."""
    known_signs, rows = signs(), {}
    for name, cases in sets.items():
        symptoms, herbs = (cases.get(kind, _NONE).explode().dropna() for kind in _COLUMNS)
        rows[name] = {
            "cases": len(cases),
            "symptoms": symptoms.nunique(),
            "herbs": herbs.nunique(),
            "symptoms per case": symptoms.count() / len(cases),
            "besides tongue and pulse": (~symptoms.isin(known_signs)).sum() / len(cases),
            "herbs per case": herbs.count() / len(cases),
            "share with a formula": (cases["formula"] != "").mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("data")


def frequencies(sets: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each name's rank and number of cases, by `data` and `kind`."""
    tables = []
    for name, cases in sets.items():
        for kind in _COLUMNS:
            counts = (
                cases.get(kind, _NONE).explode().value_counts().rename("cases").rename_axis("name")
            )
            ranks = range(1, len(counts) + 1)
            tables.append(counts.reset_index().assign(data=name, kind=kind, rank=ranks))
    return pd.concat(tables, ignore_index=True)[["data", "kind", "rank", "name", "cases"]]


def plot_frequencies(table: pd.DataFrame) -> Figure:
    """For each kind of name: every set's whole curve, and the first set's commonest names."""
    figure, axes = pyplot.subplots(2, 2, figsize=(10, 6), width_ratios=[3, 2])
    palette = plots.colours(table["data"])
    main = next(iter(palette))
    for (curves, bars), kind in zip(axes, _COLUMNS, strict=True):
        rows = table[table["kind"] == kind]
        for name, own in rows.groupby("data", sort=False):
            curves.plot(own["rank"], own["cases"], color=palette[name], label=name)
        curves.set(title=f"All {kind}", xlabel="Rank", ylabel="Cases (log scale)", yscale="log")
        commonest = rows[rows["data"] == main].head(_NAMED).iloc[::-1]
        labels = [f"{english(name)} {name}" for name in commonest["name"]]
        bars.barh(labels, commonest["cases"], color=palette[main])
        bars.set(title=f"Commonest in {main}", xlabel="Cases")
        bars.grid(axis="y", visible=False)
    axes[0, 0].legend()
    return figure

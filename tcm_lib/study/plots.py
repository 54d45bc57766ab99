"""The study's style, and the plots that several notebooks share."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib import font_manager, pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, NullFormatter
from noto_cjk_sans_otc import FONT_PATH

PALETTE = sns.color_palette("colorblind").as_hex()
GREY = "#8a8a8a"
BASELINES = ("popularity", "frequency")
METRIC_NAMES = {"P": "Precision@K", "R": "Recall@K", "F1": "F1@K"}


def use_style() -> None:
    """A plain theme whose font covers Chinese. Labels are never read as TeX."""
    font_manager.fontManager.addfont(str(FONT_PATH))
    known = {font.name for font in font_manager.fontManager.ttflist if "Noto Sans CJK" in font.name}
    fonts = sorted(known, key=lambda name: name != "Noto Sans CJK SC")[:1] + ["DejaVu Sans"]
    sns.set_theme(
        context="paper",
        style="whitegrid",
        palette=PALETTE,
        font_scale=1.1,
        rc={
            "font.family": fonts,
            "text.parse_math": False,
            "figure.constrained_layout.use": True,
            "figure.constrained_layout.wspace": 0.05,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "grid.color": "#e8e8e8",
            "legend.frameon": False,
        },
    )


def plain_log_ticks(figure: Figure) -> None:
    """Matplotlib writes the ticks of a log axis in TeX, which the style turns off."""
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        if axis.get_scale() == "log":
            if isinstance(axis.get_major_formatter(), LogFormatter):
                axis.set_major_formatter("{x:,g}")
            axis.set_minor_formatter(NullFormatter())


def colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour per label, with grey kept for the baseline."""
    labels = list(dict.fromkeys(labels))
    bright = [PALETTE[number] for number in (0, 1, 2, 3, 4, 5, 9, 6, 8)]  # the palest last
    others = [label for label in labels if label not in BASELINES]
    return {
        label: bright[others.index(label) % len(bright)] if label in others else GREY
        for label in labels
    }


def stack(tables: Mapping[str, pd.DataFrame], column: str = "data") -> pd.DataFrame:
    """Tidy tables one under another, with their labels in a new first column."""
    return pd.concat(tables, names=[column]).reset_index(column).reset_index(drop=True)


def intervals(
    table: pd.DataFrame, label: str = "model", panel: str = "metric", axis: str = ""
) -> Figure:
    """Dots with error bars, from `low`, `high` and either `value` or `effect`."""
    value = "effect" if "effect" in table else "value"
    labels, panels = list(table[label].unique()), list(table.groupby(panel, sort=False))
    size = (1.8 + 2.3 * len(panels), 1.0 + 0.32 * len(labels))
    figure, axes = pyplot.subplots(1, len(panels), figsize=size, sharey=True, squeeze=False)
    palette = dict.fromkeys(labels, PALETTE[0]) if value == "effect" else colours(labels)
    for ax, (title, rows) in zip(axes[0], panels, strict=True):
        heights, shades = rows[label].map(labels.index), rows[label].map(palette).tolist()
        ax.hlines(heights, rows["low"], rows["high"], colors=shades, linewidth=2)
        ax.scatter(rows[value], heights, c=shades, zorder=3)
        if value == "effect":
            ax.axvline(0, color="black", linewidth=0.8)
        ax.set(title=title, xlabel=axis, ylim=(len(labels) - 0.5, -0.5))
        ax.set_yticks(range(len(labels)), labels)
        ax.locator_params(axis="x", nbins=4)
    return figure


def bands(ax: Axes, table: pd.DataFrame, x: str, hue: str = "model", **labels: Any) -> None:
    """A line per `hue` through `value`, shaded from `low` to `high`."""
    for name, colour in colours(table[hue]).items():
        rows = table[table[hue] == name]
        ax.plot(rows[x], rows["value"], color=colour, label=name)
        ax.fill_between(rows[x], rows["low"], rows["high"], color=colour, alpha=0.15, linewidth=0)
    ax.set(**{"xlabel": x} | labels)


def curves_over_k(table: pd.DataFrame) -> Figure:
    """A row of panels per `data` and a column per metric, from stacked `Comparison.curves`."""
    sets, metrics = table["data"].unique(), table["metric"].unique()
    size = (3.1 * len(metrics), 0.5 + 2.3 * len(sets))
    figure, axes = pyplot.subplots(len(sets), len(metrics), figsize=size, squeeze=False)
    cells = table.groupby(["data", "metric"], sort=False)
    for ax, ((data, metric), rows) in zip(axes.flat, cells, strict=True):
        bands(ax, rows, "K", title=data, ylabel=METRIC_NAMES[metric], xticks=[1, 5, 10, 15, 20])
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure

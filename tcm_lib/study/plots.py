"""The study's style, plots of scores, maps of vectors, and diagrams."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import font_manager, pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.ticker import LogFormatter, NullFormatter
from matplotlib.transforms import Bbox
from noto_cjk_sans_otc import FONT_PATH

PALETTE = sns.color_palette("colorblind").as_hex()
GREY = "#8a8a8a"
BASELINES = ("popularity", "frequency")
METRIC_NAMES = {"P": "Precision@K", "R": "Recall@K", "F1": "F1@K"}
BOX_WIDTH, BOX_HEIGHT = 0.8, 0.62  # in cells of the grid
DOT = 4  # across, in points
GAP = DOT / 2 + 0.5
SIDES = [
    ((0, GAP), "center", "bottom"),
    ((0, -GAP), "center", "top"),
    ((GAP, 0), "left", "center"),
    ((-GAP, 0), "right", "center"),
]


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


def in_style(plot: Callable[..., Figure], table: pd.DataFrame, **options: Any) -> Figure:
    """The plot in this style, which leaves the user's own as it is. A notebook shows it once."""
    with pyplot.rc_context():
        use_style()
        figure = plot(table, **options)
        figure.draw_without_rendering()  # ticks are made late, and would take the other style
    pyplot.close(figure)
    return figure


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


def sweep(summary: pd.DataFrame) -> Figure:
    """A row per combination of settings, from a sweep's summary."""
    rows = (
        summary["model"]
        + ": "
        + summary["settings"]
        + summary["chosen"].map(["", " ★"].__getitem__)
    )
    shades = summary["model"].map(colours(summary["model"])).tolist()
    figure, ax = pyplot.subplots(figsize=(4.5 + 0.07 * rows.str.len().max(), 1 + 0.3 * len(rows)))
    ax.hlines(summary.index, summary["low"], summary["high"], colors=shades, linewidth=2)
    ax.scatter(summary["value"], summary.index, c=shades, zorder=3)
    ax.set_yticks(summary.index, rows)
    label = f"{summary['metric'].iloc[0]}: the mean and the range of the folds"
    ax.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5))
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


def flatten(vectors: pd.DataFrame) -> pd.DataFrame:
    """x and y for each row by t-SNE, which keeps neighbours close and distorts all else."""
    from sklearn.manifold import TSNE

    perplexity = min(20, (len(vectors) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, metric="cosine", max_iter=500, random_state=0)
    return pd.DataFrame(tsne.fit_transform(vectors.to_numpy()), vectors.index, ["x", "y"])


def maps(panels: Mapping[str, tuple[pd.DataFrame, str]], palette: Mapping[str, str]) -> Figure:
    """A map per title, from its points and the column that colours them."""
    figure, axes = pyplot.subplots(1, len(panels), figsize=(5.5 * len(panels), 5.8), squeeze=False)
    for ax, (title, (points, hue)) in zip(axes[0], panels.items(), strict=True):
        for name, colour in palette.items():
            if len(rows := points[points[hue] == name]):
                ax.scatter(rows["x"], rows["y"], s=DOT**2, color=colour, label=name, linewidth=0)
        ax.set(title=title, xticks=[], yticks=[])
        ax.spines[:].set_visible(False)
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, handletextpad=0)
    figure.draw_without_rendering()  # only the final layout shows where there is room
    for ax, (points, _) in zip(axes[0], panels.values(), strict=True):
        _name_dots(ax, points[["x", "y"]])
    return figure


def _name_dots(ax: Axes, points: pd.DataFrame) -> None:
    """Earlier rows get their names first, on a side where they cover no dot and no other name."""
    radius = DOT / 2 * ax.figure.dpi / 72
    taken = [Bbox([xy - radius, xy + radius]) for xy in ax.transData.transform(points.to_numpy())]
    for name, x, y in points.itertuples():
        for offset, across, down in SIDES:
            style: dict[str, Any] = {"ha": across, "va": down, "size": 7, "in_layout": False}
            text = ax.annotate(str(name), (x, y), offset, textcoords="offset points", **style)
            if not (box := text.get_window_extent()).count_overlaps(taken):
                taken.append(box.padded(radius / 2))
                break
            text.remove()


def diagram(
    boxes: Mapping[str, tuple[float, float, int]], arrows: Iterable[tuple[str, str]]
) -> Figure:
    """`boxes` maps a text to its column, row and colour number. Arrows name boxes by first line."""
    width, height = (max(place[axis] for place in boxes.values()) + 1 for axis in (0, 1))
    figure, ax = pyplot.subplots(figsize=(2.05 * width, 1.0 * height))
    ax.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    ax.axis("off")
    drawn = {}
    for text, (x, y, colour) in boxes.items():
        corner, shade = (x - BOX_WIDTH / 2, y - BOX_HEIGHT / 2), PALETTE[colour]
        box = FancyBboxPatch(
            corner, BOX_WIDTH, BOX_HEIGHT, "square,pad=0", fc=f"{shade}22", ec=shade
        )
        drawn[text.partition("\n")[0]] = (x, y), ax.add_patch(box)
        ax.text(x, y, text, ha="center", va="center", size=8.5)
    for start, end in arrows:
        (tail, source), (head, target) = drawn[start], drawn[end]
        style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 10, "color": "#444444"}
        ax.add_patch(FancyArrowPatch(tail, head, patchA=source, patchB=target, **style))
    return figure


def bars(table: pd.DataFrame, x: str, **labels: str) -> Figure:
    """A panel per `data`, and at each `x` a bar per `model` with its interval."""
    panels, palette = table.groupby("data", sort=False), colours(table["model"])
    size = (4 * len(panels), 2.9)
    figure, axes = pyplot.subplots(1, len(panels), figsize=size, sharey=True, squeeze=False)
    for ax, (data, rows) in zip(axes[0], panels, strict=True):
        kinds, width = rows[x].unique(), 0.8 / len(palette)
        for number, (model, colour) in enumerate(palette.items()):
            own = rows[rows["model"] == model]
            errors = (own[["low", "high"]].T - own["value"]).abs().to_numpy()
            places = np.arange(len(kinds)) + (number + 0.5) * width - 0.4
            ax.bar(places, own["value"], width, yerr=errors, color=colour, label=model)
        ax.set(title=data, xticks=range(len(kinds)), xticklabels=kinds, **labels)
        ax.grid(False, axis="x")
        ax.label_outer()
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure

"""Pictures that are not plots of scores: maps of vectors, and diagrams of boxes and arrows."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.transforms import Bbox

from tcm_lib.study.plots import PALETTE

BOX_WIDTH, BOX_HEIGHT = 0.8, 0.62  # in cells of the grid
DOT = 4  # across, in points
GAP = DOT / 2 + 0.5
SIDES = [
    ((0, GAP), "center", "bottom"),
    ((0, -GAP), "center", "top"),
    ((GAP, 0), "left", "center"),
    ((-GAP, 0), "right", "center"),
]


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

"""Pictures that are not plots of scores: maps of vectors, and diagrams of boxes and arrows."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from tcm_lib.study.plots import PALETTE

BOX_WIDTH, BOX_HEIGHT = 0.8, 0.62  # in cells of the grid


def flatten(vectors: pd.DataFrame) -> pd.DataFrame:
    """x and y for each row by t-SNE, which keeps neighbours close and distorts all else."""
    from sklearn.manifold import TSNE

    perplexity = min(20, (len(vectors) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, metric="cosine", max_iter=500, random_state=0)
    return pd.DataFrame(tsne.fit_transform(vectors.to_numpy()), vectors.index, ["x", "y"])


def draw_map(ax: Axes, points: pd.DataFrame, hue: str, palette: Mapping[str, str]) -> None:
    """Dots coloured by a column. Earlier rows get their names first, where there is room."""
    for name, colour in palette.items():
        if len(rows := points[points[hue] == name]):
            ax.scatter(rows["x"], rows["y"], s=16, color=colour, label=name, linewidth=0)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, handletextpad=0)
    taken: list = []
    for name, x, y in points[["x", "y"]].itertuples():
        text = ax.annotate(
            str(name), (x, y), (0, 3), textcoords="offset points", ha="center", size=7
        )
        text.set_in_layout(False)
        if (box := text.get_window_extent()).count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)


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

"""Figures of prescription patterns, sized for a journal's page."""

import networkx as nx
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.cluster.hierarchy import dendrogram

from tcm_lib.mining.counts import ASPECTS
from tcm_lib.mining.translations import Wording
from tcm_lib.study.plots import GREY, PALETTE, colours

PAGE_WIDTH = 7.0  # inches
MOST_EDGES, MOST_RULES = 80, 20


def frequency_chart(table: pd.DataFrame, words: Wording, top: int = 30) -> Figure:
    """From `frequencies`, of herbs or symptoms. The number beside a bar is its count."""
    shown = table.head(top)
    figure, ax = _rows_figure(len(shown))
    _bars(ax, [words.name(name) for name in shown.iloc[:, 0]], shown, PALETTE[0])
    ax.set_xlabel(words.label("share of prescriptions (%)"))
    return figure


def dose_chart(table: pd.DataFrame, words: Wording, top: int = 30) -> Figure:
    """Median, quartiles and range, in the one unit that the file uses most."""
    unit = table.groupby("unit")["count"].sum().idxmax()
    shown = table[table["unit"] == unit].head(top)
    figure, ax = _rows_figure(len(shown))
    rows = range(len(shown))
    ax.hlines(rows, shown["least"], shown["most"], color=GREY, linewidth=1)
    ax.hlines(rows, shown["lower quartile"], shown["upper quartile"], PALETTE[0], linewidth=5)
    ax.plot(shown["median"], rows, "o", color="white", markeredgecolor="black", markersize=4.5)
    _name_rows(ax, [f"{words.name(h)} (n={n})" for h, n in shown[["herb", "count"]].to_numpy()])
    ax.set(xlabel=f"{words.label('dose')} ({unit or words('unit not given')})", xlim=(0, None))
    return figure


def profile_chart(table: pd.DataFrame, words: Wording) -> Figure:
    figure, axes = pyplot.subplots(2, 2, figsize=(PAGE_WIDTH, 6.6), height_ratios=[1, 2.3])
    for ax, aspect, colour, letter in zip(axes.flat, ASPECTS, PALETTE, "ABCD", strict=False):
        rows = table[table["aspect"] == aspect]
        _bars(ax, [words.label(value) for value in rows["property"]], rows, colour)
        ax.set_title(f"{letter}  {words.label(aspect)}", loc="left")
        ax.set_xlabel(words.label("share of uses (%)"))
    return figure


def rules_chart(rules: pd.DataFrame, words: Wording) -> Figure:
    shown = rules.head(MOST_RULES)
    if shown.empty:
        return _empty(words)
    figure, axes = pyplot.subplots(1, 3, figsize=(PAGE_WIDTH, 1 + 0.2 * len(shown)), sharey=True)
    for ax, measure, colour in zip(axes, ("support", "confidence", "lift"), PALETTE, strict=False):
        ax.barh(range(len(shown)), shown[measure], color=colour, height=0.7)
        ax.set_xlabel(words.label(measure))
        ax.grid(axis="y", visible=False)
    axes[2].axvline(1, color="black", linewidth=0.8)
    pairs = zip(shown["if"], shown["then"], strict=True)
    _name_rows(axes[0], [f"{words.name(given)} → {words.name(then)}" for given, then in pairs])
    return figure


def tree_chart(
    herbs: list[str], tree: np.ndarray, clusters: pd.DataFrame, words: Wording
) -> Figure:
    if len(herbs) < 2:
        return _empty(words)
    colour_of = _cluster_colours(clusters)
    links = [colour_of[herb] for herb in herbs]
    for left, right in tree[:, :2].astype(int):
        links.append(links[left] if links[left] == links[right] else GREY)
    figure, ax = _rows_figure(len(herbs))
    labels = [words.name(herb) for herb in herbs]
    dendrogram(tree, ax=ax, labels=labels, orientation="right", link_color_func=links.__getitem__)
    ax.tick_params(axis="y", labelsize=9)
    ax.grid(axis="y", visible=False)
    ax.set_xlabel(words.label("Jaccard distance"))
    return figure


def network_chart(edges: pd.DataFrame, clusters: pd.DataFrame, words: Wording) -> Figure:
    """The heaviest edges. Herbs stand on a circle by cluster, so no label hides another."""
    shown = edges.head(MOST_EDGES)
    if shown.empty:
        return _empty(words)
    graph = nx.from_pandas_edgelist(shown, edge_attr="weight")
    colour_of = _cluster_colours(clusters)
    herbs = [herb for herb in colour_of | dict.fromkeys(graph) if herb in graph]
    places = nx.circular_layout(herbs)
    strengths = np.array([graph.degree(herb, weight="weight") for herb in herbs])
    weights = np.array([weight for *_, weight in graph.edges(data="weight")])
    figure, ax = pyplot.subplots(figsize=(5.6, 5.8))
    scale = 4 / weights.max()
    nx.draw_networkx_edges(graph, places, ax=ax, width=weights * scale, edge_color=GREY, alpha=0.4)
    sizes = 40 + 400 * strengths / strengths.max()
    shades = [colour_of.get(herb, GREY) for herb in herbs]
    across, up = np.array([places[herb] for herb in herbs]).T
    ax.scatter(across, up, s=sizes, c=shades, zorder=3)
    for herb, (x, y) in places.items():
        turn = np.degrees(np.arctan2(y, x)) + 180 * (x < 0)
        label = ax.text(1.12 * x, 1.12 * y, words.name(herb), size=9, va="center")
        label.set(ha="right" if x < 0 else "left", rotation=turn, rotation_mode="anchor")
    marks = sorted({weights.min(), weights.max()})
    lines = [Line2D([], [], color=GREY, alpha=0.4, linewidth=mark * scale) for mark in marks]
    title = words.label("times prescribed together")
    figure.legend(lines, map(str, marks), title=title, loc="outside upper center", ncols=2)
    reach = 1.35 if words.language == "zh" else 1.6  # room for the names
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set_axis_off()
    return figure


def subgroup_chart(table: pd.DataFrame, words: Wording) -> Figure:
    """From `for_each(groups, frequencies)`: the commonest herbs' shares in each subgroup."""
    herbs = table.groupby("herb", sort=False)["count"].sum().nlargest(25).index
    sizes = table.groupby("subgroup", sort=False)["cases"].first()
    shares = table.pivot(index="herb", columns="subgroup", values="share").loc[herbs, sizes.index]
    width = min(PAGE_WIDTH, 2.5 + 0.6 * len(sizes))
    figure, ax = pyplot.subplots(figsize=(width, 1.6 + 0.2 * len(herbs)))
    sns.heatmap(
        100 * shares.fillna(0),
        ax=ax,
        cmap="Blues",
        annot=True,
        fmt=".0f",
        annot_kws={"size": 8},
        yticklabels=[words.name(herb) for herb in herbs],
        xticklabels=[f"{words(name)[:24]} (n={size})" for name, size in sizes.items()],
        cbar_kws={"label": words.label("share of prescriptions (%)")},
    )
    pyplot.setp(ax.get_xticklabels(), rotation=40, ha="right", rotation_mode="anchor")
    ax.set(xlabel="", ylabel="")
    return figure


def _rows_figure(rows: int) -> tuple[Figure, Axes]:
    return pyplot.subplots(figsize=(4.6, 0.9 + 0.18 * rows))


def _bars(ax: Axes, names: list[str], table: pd.DataFrame, colour: str) -> None:
    bars = ax.barh(range(len(names)), 100 * table["share"], color=colour, height=0.7)
    ax.bar_label(bars, table["count"].tolist(), padding=2, size=8)
    ax.margins(x=0.14)
    _name_rows(ax, names)


def _name_rows(ax: Axes, names: list[str]) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(axis="y", visible=False)


def _cluster_colours(clusters: pd.DataFrame) -> dict[str, str]:
    shades = colours(clusters["cluster"])
    return {herb: shades[number] for number, herbs in clusters.to_numpy() for herb in herbs}


def _empty(words: Wording) -> Figure:
    figure = pyplot.figure(figsize=(4.6, 0.8))
    figure.text(0.5, 0.5, words.label("nothing passes the thresholds"), ha="center")
    return figure

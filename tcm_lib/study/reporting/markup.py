"""Text and tables as Markdown, LaTeX and HTML, with cells that stay text."""

import base64
import re
from pathlib import Path
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt

STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;max-width:70rem;margin:2rem auto;padding:0 1rem}"
    "img{max-width:min(100%,56rem)}table{border-collapse:collapse;font-size:14px;display:block;"
    "overflow-x:auto}td,th{border-bottom:1px solid #ddd;padding:.3rem .6rem;text-align:left}"
)
LATEX_NAMES = {"\\": "textbackslash", "^": "textasciicircum", "~": "textasciitilde"}


class Markup(str):
    """Markdown of our own, which a table leaves as it is."""

    __slots__ = ()


def escaped(cell: Any) -> str:
    if isinstance(cell, Markup):
        return cell
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", _plain(cell))


def markdown_table(table: pd.DataFrame) -> str:
    header, *body = ([escaped(cell) for cell in row] for row in _rows(table))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def latex_table(table: pd.DataFrame) -> str:
    """For the booktabs package."""

    def literal(match: re.Match[str]) -> str:
        return f"\\{LATEX_NAMES[match[0]]}{{}}" if match[0] in LATEX_NAMES else f"\\{match[0]}"

    header, *body = (
        " & ".join(re.sub(r"[\\^~&%$#_{}]", literal, _plain(cell)) for cell in row) + r" \\"
        for row in _rows(table)
    )
    begin = rf"\begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}"
    return "\n".join(
        [begin, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    )


def html_page(markdown: str, images: dict[str, Path]) -> str:
    """One self-contained page: images are embedded, and links lead to `figures`."""
    body = MarkdownIt("js-default").render(markdown)

    def embedded(match: re.Match[str]) -> str:
        content = base64.b64encode(images[match[1]].read_bytes()).decode()
        return f'<img src="data:image/png;base64,{content}"'

    body = re.sub(r'<img src="(\w+\.png)"', embedded, body)
    body = re.sub(r'<a href="(?=\w+\.\w+")', '<a href="figures/', body)
    head = f'<meta charset="utf-8"><title>Report</title><style>{STYLE}</style>'
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}</body></html>\n'


def _rows(table: pd.DataFrame) -> list[Any]:
    return [table.columns, *table.itertuples(index=False)]


def _plain(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        whole = abs(cell) >= 100 or (cell.is_integer() and cell > 1)
        return f"{cell:,.{0 if whole else 4 if abs(cell) <= 1 else 2}f}"
    return " ".join(str(cell).split())

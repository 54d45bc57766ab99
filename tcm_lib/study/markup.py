"""Text and tables as Markdown, LaTeX and HTML, with cells that stay text."""

import base64
import re
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;max-width:70rem;margin:2rem auto;padding:0 1rem}"
    "img{max-width:min(100%,56rem)}table{border-collapse:collapse;font-size:14px;display:block;"
    "overflow-x:auto}td,th{border-bottom:1px solid #ddd;padding:.3rem .6rem;text-align:left}"
)
LATEX = {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


class Markup(str):
    """Markdown of our own, which a table leaves as it is."""

    __slots__ = ()


class Bold(str):
    """Text that a table sets in bold."""

    __slots__ = ()


class PaperTable(NamedTuple):
    """A table with its note. A notebook shows it, and `print` gives its Markdown."""

    cells: pd.DataFrame
    note: str

    def markdown(self) -> str:
        return f"{markdown_table(self.cells)}\n\n{escaped(self.note)}\n"

    def latex(self) -> str:
        """For the booktabs package."""
        caption = rf"\caption{{{_latex(self.note)}}}"
        parts = [r"\begin{table}", r"\centering", caption, latex_table(self.cells), r"\end{table}"]
        return "\n".join(parts) + "\n"

    def __repr__(self) -> str:
        return self.markdown()

    def _repr_markdown_(self) -> str:
        return self.markdown()


def escaped(cell: Any) -> str:
    if isinstance(cell, Markup):
        return cell
    if isinstance(cell, Bold):
        return f"**{escaped(str(cell))}**"
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", _plain(cell))


def markdown_table(table: pd.DataFrame) -> str:
    header, *body = ([escaped(cell) for cell in row] for row in _rows(table))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def latex_table(table: pd.DataFrame) -> str:
    """For the booktabs package."""
    header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in _rows(table))
    begin = rf"\begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}"
    return "\n".join(
        [begin, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    )


def html_page(markdown: str, images: dict[str, Path]) -> str:
    """One self-contained page: images are embedded, and links lead to `figures`."""
    from markdown_it import MarkdownIt

    body = MarkdownIt("js-default").render(markdown)

    def embedded(match: re.Match[str]) -> str:
        content = base64.b64encode(images[match[1]].read_bytes()).decode()
        return f'<img src="data:image/png;base64,{content}"'

    body = re.sub(r'<img src="(\w+\.png)"', embedded, body)
    body = re.sub(r'<a href="(?=\w+\.\w+")', '<a href="figures/', body)
    head = f'<meta charset="utf-8"><title>Report</title><style>{STYLE}</style>'
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}</body></html>\n'


def _latex(cell: Any) -> str:
    text = re.sub(r"[\\^~<>|±&%$#_{}]", lambda m: LATEX.get(m[0], f"\\{m[0]}"), _plain(cell))
    text = re.sub(r"^[\[*]", r"{\g<0>}", text)  # the line break above would take it as an option
    text = re.sub(r"(?<=\d)\*+$", r"\\rlap{$^{\g<0>}$}", text)  # so that the numbers stay in line
    return rf"\textbf{{{text}}}" if isinstance(cell, Bold) else text


def _rows(table: pd.DataFrame) -> list[Any]:
    return [table.columns, *table.itertuples(index=False)]


def _plain(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        whole = abs(cell) >= 100 or (cell.is_integer() and cell > 1)
        return f"{cell:,.{0 if whole else 4 if abs(cell) <= 1 else 2}f}"
    return " ".join(str(cell).split())

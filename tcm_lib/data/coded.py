"""The field's id-coded text files, in which every symptom and herb is a number."""

import re
from codecs import BOM_UTF8
from pathlib import Path

import pandas as pd

from tcm_lib.core.errors import InputError

ONLY_CODES = re.compile(rb"\s*\d[\d\s]*")
CODES_AND_MARKS = re.compile(rb'[\s",;]*\d[\d\s",;]*')
KINDS = ("symptoms", "herbs")


def is_coded(path: Path) -> bool:
    """Whether the file's first line holds nothing but numbers and white space."""
    return any(map(ONLY_CODES.fullmatch, _first_lines(path)[:1]))


def is_nearly_coded(path: Path) -> bool:
    """Whether some early line holds only numbers, though perhaps quoted or under a title."""
    return any(map(CODES_AND_MARKS.fullmatch, _first_lines(path)))


def _first_lines(path: Path) -> list[bytes]:
    if not path.is_file():
        return []
    with path.open("rb") as file:
        return file.read(4096).removeprefix(BOM_UTF8).lstrip().splitlines()


def read_coded(path: Path) -> pd.DataFrame:
    """Cases from SMGCN's layout or PTM's.

    SMGCN's is one file, with a tab between a case's symptoms and its herbs. PTM's is two files with
    a line per case, whose names differ only in `symptoms` and `herbs`. Either may be given.
    """
    kind = next((kind for kind in KINDS if kind in path.name), None)
    pair = [path.with_name(path.name.replace(kind, other)) for other in KINDS] if kind else []
    if pair and all(file.is_file() for file in pair):
        symptoms, herbs = map(_lines, pair)
        if len(symptoms) != len(herbs):
            raise InputError(
                f"{pair[0]} has {len(symptoms):,} lines and {pair[1]} has {len(herbs):,}. "
                "Both need one line per case."
            )
        rows = list(zip(symptoms, herbs, strict=True))
    else:
        numbered = enumerate(_lines(path), start=1)
        rows = [_halves(line, f"{path}, line {n}") for n, line in numbered if line.strip()]
    return pd.DataFrame([[_codes(cell) for cell in row] for row in rows], columns=list(KINDS))


def _lines(path: Path) -> list[bytes]:
    lines = path.read_bytes().removeprefix(BOM_UTF8).rstrip().splitlines()
    for number, line in enumerate(lines, start=1):
        if line.strip() and not ONLY_CODES.fullmatch(line):
            raise InputError(f"{path}, line {number}: an id-coded file holds only whole numbers.")
    return lines


def _halves(line: bytes, place: str) -> tuple[bytes, bytes]:
    halves = line.rstrip().split(b"\t")
    if len(halves) != 2:
        raise InputError(
            f"{place}: expected symptom ids, one tab, then herb ids. If the two are in separate "
            "files, name them alike, as in train_symptoms.txt and train_herbs.txt."
        )
    return halves[0], halves[1]


def _codes(cell: bytes) -> list[str]:
    return [code.lstrip("0") or "0" for code in cell.decode().split()]

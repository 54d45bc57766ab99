"""The field's two id-coded benchmarks, with their published names and splits."""

import pandas as pd

from tcm_lib.core.columns import independent
from tcm_lib.data.sources import fetch


def smgcn() -> tuple[pd.DataFrame, pd.DataFrame]:
    """22,917 training and 3,443 test prescriptions (Jin et al., ICDE 2020)."""
    symptoms, herbs = smgcn_names("sym"), smgcn_names("herb")

    def read(part: str) -> pd.DataFrame:
        left, right = zip(*(row.split("\t") for row in _lines("smgcn", f"{part}.txt")), strict=True)
        return _cases(_decode(left, symptoms), _decode(right, herbs))

    return read("train"), read("test")


def smgcn_names(kind: str) -> dict[int, str]:
    """The benchmark's names by id, for `sym` or `herb`."""
    rows = (line.rsplit(maxsplit=1) for line in _lines("smgcn", f"{kind}_mapping.txt"))
    return {int(code): name for name, code in rows}


def ptm() -> tuple[pd.DataFrame, pd.DataFrame]:
    """28,746 and 5,019 prescriptions (Yao et al., TKDE 2018). They hold every `smgcn` test case."""
    symptoms = dict(enumerate(_lines("ptm", "symptom_contains.txt")))
    herbs = dict(enumerate(_lines("ptm", "herbs_contains.txt")))

    def read(part: str) -> pd.DataFrame:
        return _cases(
            _decode(_lines("ptm", f"pre_symptoms_{part}.txt"), symptoms),
            _decode(_lines("ptm", f"pre_herbs_{part}.txt"), herbs),
        )

    return read("train"), read("test")


def _lines(source: str, file: str) -> tuple[str, ...]:
    return tuple(fetch(source, file).read_text(encoding="utf-8-sig").splitlines())


def _decode(rows: tuple[str, ...], names: dict[int, str]) -> list[list[str]]:
    return [[names[int(code)] for code in row.split()] for row in rows]


def _cases(symptoms: list[list[str]], herbs: list[list[str]]) -> pd.DataFrame:
    return independent(pd.DataFrame({"symptoms": symptoms, "herbs": herbs, "formula": ""}))

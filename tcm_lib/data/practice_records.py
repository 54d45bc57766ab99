"""Practice cases written out as free-text records, with the faults that real ones have."""

import random

import pandas as pd

from tcm_lib.core.tables import read_table

_OPENINGS = ["王左。", "某右。", "患者李春兰，女，42岁。", "赵某，男，三十岁。"]
_FAULT = 0.04  # the chance of each: no prescription, an unstated change, illegible herbs
_ALIAS = 0.4


def practice_records(cases: pd.DataFrame) -> list[str]:
    """One record for each case. Names are often aliases, and herbs run together with doses."""
    draw = random.Random(0)
    rows = [*read_table("symptoms.csv"), *read_table("herbs.csv")]
    aliases = {row["name"]: row["aliases"].split()[:2] for row in rows}

    def written(name: str) -> str:
        return draw.choice(aliases[name]) if aliases.get(name) and draw.random() < _ALIAS else name

    records = []
    for symptoms, herbs, formula in cases[["symptoms", "herbs", "formula"]].to_numpy():
        doses = draw.choice([["二钱", "三钱", "钱半"], ["6克", "9克", "12克"]])
        listed = "".join(written(herb) + draw.choice(doses) for herb in herbs)
        treatment = draw.choices(
            [
                f"治以{formula}法。\n{listed}",
                "姑拟调理。",
                f"宜{formula}加减。",
                f"处方：{written(herbs[0])}三钱、某甲草三钱、{written(herbs[-1])}二钱、某乙根二钱",
            ],
            weights=[1 - 3 * _FAULT, _FAULT, _FAULT, _FAULT],
        )[0]
        records.append(f"{draw.choice(_OPENINGS)}{'，'.join(map(written, symptoms))}。{treatment}")
    return records

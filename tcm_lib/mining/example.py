"""An invented clinic spreadsheet, as untidy as a real one, for trying the tools without data."""

from pathlib import Path

import numpy as np
import pandas as pd

from tcm_lib.data.starter import formulas, practice_cases
from tcm_lib.data.writing import write_workbook

SYNDROMES = {"解表": "表证", "清热": "里热证", "补益": "虚证", "温里": "里寒证", "祛湿": "湿证"}
SPELLINGS = {
    "金银花": "银花",
    "苦杏仁": "杏仁",
    "生地黄": "生地",
    "熟地黄": "熟地",
    "牡丹皮": "丹皮",
    "茯苓": "云苓",
    "大枣": "红枣",
    "黄芪": "黃耆",
    "白术": "炒白朮",
    "炙甘草": "甘草(炙)",
    "发热": "发烧",
    "头痛": "头疼",
}
_COUNTED = {"生姜": "3片", "大枣": "4枚"}


def write_example(path: Path, size: int = 300, seed: int = 0) -> Path:
    """Practice cases with aliases, invented patients and random doses, and a few faulty rows."""
    rng = np.random.default_rng(seed)
    syndromes = formulas().set_index("name")["labels"].str[0].map(SYNDROMES)
    cases = practice_cases(4 * size, seed)
    cases = cases.assign(syndrome=cases["formula"].map(syndromes)).dropna().head(size)

    def spelt(name: str) -> str:
        return SPELLINGS.get(name, name) if rng.random() < 0.4 else name

    def dosed(herb: str) -> str:
        grams = [3, 6, 9, 10, 12, 15][sum(map(ord, herb)) % 4 + rng.integers(3)]
        return spelt(herb) + _COUNTED.get(herb, f"{grams}{rng.choice(['g', 'g', '克'])}")

    rows: list[list[object]] = []
    for number, (symptoms, herbs, formula, syndrome) in enumerate(cases.to_numpy(), start=1):
        patient = int(rng.integers(size))
        person = [f"示例{patient:03}", "男女"[patient % 2], 18 + patient * 7 % 60]
        between = str(rng.choice(["、", "，", " ", "；"]))
        written = [between.join(map(spelt, symptoms)), formula, between.join(map(dosed, herbs))]
        rows.append([number, *person, syndrome, *written])
    rows[4][-1] = f"{rows[4][-1]} 某某草10g"
    rows[11][-1] = f"{rows[11][-1]} 伏令9g"
    rows[17][-1] = f"{rows[17][-1]} 贝母6g"
    rows[23][-3] = f"{rows[23][-3]}，否认胸痛"
    rows[30][-1] = ""
    rows[41][-1] = "某某汤加减"
    header = ["序号", "姓名", "性别", "年龄", "证型", " 临床表现", "方名", "处方 "]
    gap = [""] * len(header)
    table = pd.DataFrame([gap, header, *rows[:50], gap, *rows[50:]])
    notes = pd.DataFrame({"说明": ["Invented from the starter corpus. 虚构数据，剂量为随机数。"]})
    titled = table.set_axis(["门诊处方登记表（示例）", *[""] * (len(header) - 1)], axis=1)
    write_workbook({"说明": notes, "处方": titled}, path)
    return path

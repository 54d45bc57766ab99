"""Real records as text: eleven old case books, and the modern cases of `best4sdt`."""

import json

from tcm_lib.data.sources import fetch, registry

_FILED = ("证型", "治则治法", "药物组成及用量", "随症加减", "煎服方法")


def casebook_files() -> dict[str, str]:
    """Each book's file by its title."""
    files = (entry["file"] for entry in registry()["casebooks"]["files"])
    return {file.partition("-")[2].removesuffix(".txt"): file for file in files}


def casebook(title: str) -> str:
    """The whole book as transcribed, with its hard line wraps and chapter tags."""
    return fetch("casebooks", casebook_files().get(title, title)).read_text(encoding="gb18030")


def best4sdt_cases() -> dict[int, dict[str, str]]:
    """Each case by its id: its `narrative`, and the fields that a clinic would file."""
    cases = {}
    for row in json.loads(fetch("best4sdt", "TCM_SDT.json").read_bytes()):
        fields = dict(field.partition("：")[::2] for field in row["output"])
        filed = {label: fields[label] for label in _FILED if label in fields}
        narrative = row["instruction"].replace(r"\n", "\n")  # some line breaks are escaped twice
        cases[row["id"]] = {"narrative": narrative, **filed}
    return cases


def as_record(case: dict[str, str]) -> str:
    """A `best4sdt` case as its narrative, then one labelled line for each field."""
    labelled = (f"{label}：{case[label]}" for label in _FILED if label in case)
    return "\n".join([case["narrative"], *labelled])

"""What four public sources say about herbs, in the wording of the shipped table."""

import json
import re
from collections import defaultdict
from functools import cache

import pandas as pd

from tcm_lib.data.sources import fetch
from tcm_lib.text.names import normalise

Record = dict[str, str]

_FIELDS = {
    "nature": re.compile("[微大]?[寒热温凉平]"),
    "flavours": re.compile("微?[酸苦甘辛咸淡涩]"),
    "meridians": re.compile("心包|三焦|大肠|小肠|膀胱|[肺脾胃肝肾心胆]"),
    "toxicity": re.compile("[大小无]毒|有毒"),
}
_KDHR_TYPOS = str.maketrans("干甜辣湿沮暖冷", "甘甘辛温温温寒")
_CHINESE = {
    **{"minor ": "微", "slightly toxic": "小毒", "slightly ": "微", "extremely toxic": "大毒"},
    **{"extremely ": "大", "extreme ": "大", "toxic": "有毒", "cold": "寒", "hot": "热"},
    **{"warm": "温", "cool": "凉", "mild": "平", "neutral": "平", "sour": "酸", "bitter": "苦"},
    **{"sweet": "甘", "pungent": "辛", "salty": "咸", "astringent": "涩", "punkery": "涩"},
    **{"lung": "肺", "spleen": "脾", "stomach": "胃", "liver": "肝", "kidney": "肾"},
    **{"heart": "心", "gallbladder": "胆", "bladder": "膀胱", "large intestine": "大肠"},
    **{"small intestine": "小肠", "pericardium": "心包", "cardiovascular": "心包"},
    **{"triple burner": "三焦", "three end": "三焦"},
}
_ENGLISH = re.compile("|".join(_CHINESE))


@cache
def public_records() -> dict[str, dict[str, Record]]:
    """Nature, flavours, meridians and toxicity by source and herb, the most trusted source first.

    A field that the source does not give is empty.
    """
    texts = {"gbt": _gbt(), "tcm-mkg": _mkg(), "herbiv": _herbiv(), "kdhr": _kdhr()}
    return {
        source: {normalise(name).strip(): _record(text) for name, text in entries.items()}
        for source, entries in texts.items()
    }


def gbt_herbs() -> list[dict[str, str]]:
    return [herb["attributes"] for herb in json.loads(fetch("gbt", "herbs.json").read_bytes())]


def mkg_herbs() -> pd.DataFrame:
    return _table("tcm-mkg", "Chinese_herbal_pieces.tsv")


def _record(text: str) -> Record:
    return {
        field: " ".join(dict.fromkeys(pattern.findall(text))) for field, pattern in _FIELDS.items()
    }


def _table(source: str, file: str) -> pd.DataFrame:
    separator = "\t" if file.endswith(".tsv") else ","
    return pd.read_csv(fetch(source, file), sep=separator, dtype=str, na_filter=False)


def _translated(english: str) -> str:
    return _ENGLISH.sub(lambda word: _CHINESE[word[0]], english.lower())


def _gbt() -> dict[str, str]:
    texts: dict[str, str] = defaultdict(str)
    for herb in gbt_herbs():
        texts[herb["name_cn"]] = texts[herb["name_cn"]] or herb["property_cn"] + herb["meridian_cn"]
    return texts


def _mkg() -> dict[str, str]:
    facts = _table("tcm-mkg", "CHP_Medicinal_properties.tsv")
    texts: dict[str, str] = defaultdict(str)
    for code, fact in zip(facts["CHP_ID"], facts["Medicinal_properties"], strict=True):
        texts[code] += fact + ";"
    herbs = mkg_herbs()[["CHP_ID", "Chinese_herbal_pieces"]]
    return {name: _translated(texts[code]) for code, name in herbs.to_numpy()}


def _herbiv() -> dict[str, str]:
    herbs = _table("herbiv", "HerbiV_tcm.csv")[["cn_name", "Properties", "Meridians", "Toxicity"]]
    return {name: _translated(";".join(facts)) for name, *facts in herbs.to_numpy() if any(facts)}


def _kdhr() -> dict[str, str]:
    labels: dict[str, str] = {}
    for file in ("herbID.csv", "flavorID.csv", "channel_tropismID.csv"):
        labels |= dict(_table("kdhr", file).iloc[:, :2].to_numpy())
    texts: dict[str, str] = defaultdict(str)
    for file in ("herbTOflavor.csv", "herbTOchannelTropism.csv"):
        for herb, fact in _table("kdhr", file)[[":START_ID", ":END_ID"]].to_numpy():
            texts[labels[herb]] += labels[fact].translate(_KDHR_TYPOS) + ";"
    return texts

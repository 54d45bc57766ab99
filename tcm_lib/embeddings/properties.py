"""The 23 real properties of a herb: toxicity, five natures, five flavours and twelve meridians.

A property is 1 where it holds, 0.5 where the source says 微 or 小, and 2 where it says 大. By the
classical convention 淡 counts as slightly 甘, and 涩 as slightly 酸.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import herb_names
from tcm_lib.data.public_herbs import Record, public_records
from tcm_lib.data.public_names import public_herb_names
from tcm_lib.text.names import Names

Source = Literal["shipped", "public"]
GROUPS = {
    "toxicity": ["毒"],
    "nature": [*"寒热温凉平"],
    "flavours": [*"酸苦甘辛咸"],
    "meridians": [*"肺脾胃肝肾心胆", "心包", "大肠", "小肠", "膀胱", "三焦"],
}
PROPERTIES = [name for names in GROUPS.values() for name in names]

_GRADED = {
    **{name: (name, 1.0) for name in PROPERTIES},
    **{"微" + name: (name, 0.5) for name in GROUPS["nature"] + GROUPS["flavours"]},
    **{"大" + name: (name, 2.0) for name in GROUPS["nature"]},
    **{"小毒": ("毒", 0.5), "有毒": ("毒", 1.0), "大毒": ("毒", 2.0), "无毒": ("毒", 0.0)},
    **{"淡": ("甘", 0.5), "微淡": ("甘", 0.5), "涩": ("酸", 0.5), "微涩": ("酸", 0.5)},
}


def graded(record: Mapping[str, str]) -> list[float]:
    """One herb's 23 numbers, from words such as {"nature": "微寒", "flavours": "辛 苦", ...}."""
    values = dict.fromkeys(PROPERTIES, 0.0)
    for word in " ".join(record[group] for group in GROUPS).split():
        name, grade = _GRADED[word]
        values[name] = max(values[name], grade)
    return list(values.values())


def shipped_properties() -> pd.DataFrame:
    """The model-labelled table, with a row for each name and unambiguous alias."""
    records = {row["name"]: row for row in read_table("herbs.csv")}
    return _table(_with_aliases(records, herb_names()))


def public_properties() -> pd.DataFrame:
    """The public sources merged, with a row for each name and unambiguous alias.

    Each group comes from the most trusted source that gives it, and toxicity is the highest that
    any gives. The shipped table lends its aliases, and no values.
    """
    return _table(_public_merge())


def property_table(source: Source | Literal["none"] = "shipped") -> pd.DataFrame:
    """The shipped or the public table, or one without rows."""
    if source == "none":
        return _table({})
    return public_properties() if source == "public" else shipped_properties()


def herb_attributes(herbs: list[str], source: Source) -> np.ndarray:
    """A 0/1 row per herb, as KDHR and KGETM take them. A herb with no record is all zero."""
    return (property_table(source).reindex(herbs) > 0).to_numpy(np.float32)


def coverage(table: pd.DataFrame, herbs: Iterable[str]) -> pd.Series:
    """How many of these herbs have each group of properties, and all three (`complete`)."""
    rows = table.reindex(list(dict.fromkeys(herbs)), fill_value=0.0)
    has = pd.DataFrame({group: rows[GROUPS[group]].any(axis=1) for group in list(GROUPS)[1:]})
    return pd.Series({"herbs": len(rows), **has.sum(), "complete": has.all(axis=1).sum()})


def agreement() -> pd.DataFrame:
    """How the shipped table agrees with each public source, on the standard names both give.

    `same` is the share of herbs with the same properties, grades aside, and `overlap` their mean
    Jaccard index. Toxicity is compared only where the source calls a herb toxic.
    """
    ours = shipped_properties().loc[list(herb_names())] > 0
    rows = []
    for source, records in public_records().items():
        theirs = _table({name: records[name] for name in ours.index if name in records}) > 0
        for group, columns in GROUPS.items():
            given = theirs.loc[theirs[columns].any(axis=1), columns]
            mine = ours.loc[given.index, columns]
            jaccard = (given & mine).sum(axis=1) / (given | mine).sum(axis=1)
            if len(given):
                rows.append((source, group, len(given), (jaccard == 1).mean(), jaccard.mean()))
    return pd.DataFrame(rows, columns=["source", "group", "herbs", "same", "overlap"])


def _table(records: Mapping[str, Record]) -> pd.DataFrame:
    rows = [graded(record) for record in records.values()]
    return pd.DataFrame(rows, index=pd.Index(list(records), name="herb"), columns=PROPERTIES)


def _with_aliases(records: dict[str, Record], names: Names) -> dict[str, Record]:
    standard = {alias: names.standard(alias) or "" for alias in names.spellings}
    return records | {alias: records[name] for alias, name in standard.items() if name in records}


@cache
def _public_merge() -> dict[str, Record]:
    names = public_herb_names()
    found: dict[str, list[Record]] = defaultdict(list)
    listed = [entry for records in public_records().values() for entry in records.items()]
    # Records under a herb's standard name come before those under its aliases.
    for name, record in sorted(listed, key=lambda entry: names.standard(entry[0]) != entry[0]):
        found[names.standard(name) or name].append(record)
    merged = {name: _merged(records) for name, records in found.items()}
    merged = _with_aliases(merged, names)
    return {name: record for name, record in merged.items() if any(record.values())}


def _merged(records: list[Record]) -> Record:
    first = {group: next((r[group] for r in records if r[group]), "") for group in GROUPS}
    return first | {"toxicity": " ".join(record["toxicity"] for record in records).strip()}

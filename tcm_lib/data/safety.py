"""Traditional safety flags from the model-labelled tables. No flag is no proof of safety."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import herb_names, herb_record
from tcm_lib.text.composition import parse_composition

_TOXIC = {"大毒": "very toxic", "有毒": "toxic", "小毒": "slightly toxic"}
_PREGNANCY = {"禁用": "forbidden in pregnancy", "慎用": "caution in pregnancy"}
_MOSTLY_USED_PROCESSED = {"附子", "半夏", "川乌", "草乌", "天南星", "白附子"}


class Flag(NamedTuple):
    """`kind` is toxic, pregnancy, 十八反, 十九畏 or unknown. `herbs` are named as given."""

    kind: str
    herbs: tuple[str, ...]
    note: str


class _Meaning(NamedTuple):
    records: list[dict[str, str]]  # of each herb the name may mean
    raw_forms: list[dict[str, str]]
    namesakes: list[dict[str, str]]  # of the herbs whose names an unknown name holds
    is_known: bool
    is_raw: bool


def safety_flags(herbs: Iterable[str]) -> list[Flag]:
    """Every flag for these herbs, alone and in pairs. An ambiguous name gets each candidate's."""
    names = list(dict.fromkeys(herbs))
    flags = [flag for name in names for flag in _own_flags(name)]
    opposed = [(name, sides) for name in names if (sides := _sides(name))]
    for (first, sides), (second, others) in combinations(opposed, 2):
        rules = {rule for rule, row, side in sides if (rule, row, not side) in others}
        flags += [
            Flag(rule, (first, second), f"{first} is incompatible with {second} ({rule})")
            for rule in sorted(rules)
        ]
    return flags


def safety_notes(herbs: Iterable[str]) -> dict[str, str]:
    """One table cell for each herb. It is empty only for a full record with nothing to flag."""
    notes: dict[str, list[str]] = {name: [] for name in herbs}
    for flag in safety_flags(notes):
        for name in flag.herbs:
            others = [other for other in flag.herbs if other != name]
            notes[name].append(f"{flag.kind} with {others[0]}" if others else flag.note)
    return {name: "; ".join(parts) for name, parts in notes.items()}


def _own_flags(name: str) -> Iterator[Flag]:
    meaning = _meaning(name)
    if note := _worst(meaning, "toxicity", _TOXIC):
        yield Flag("toxic", (name,), f"{note}, and more so raw (生)" if meaning.is_raw else note)
    if note := _worst(meaning, "pregnancy", _PREGNANCY):
        yield Flag("pregnancy", (name,), note)
    if not meaning.is_known:
        yield Flag("unknown", (name,), "unknown: no safety record")
    elif gaps := [c for c in ("toxicity", "pregnancy") if not all(r[c] for r in meaning.records)]:
        yield Flag("unknown", (name,), f"unknown: no {' or '.join(gaps)} record")


def _worst(meaning: _Meaning, column: str, levels: dict[str, str]) -> str:
    """The gravest level among the candidates, or else among their raw forms or namesakes."""
    for records in (meaning.records, meaning.raw_forms, meaning.namesakes * (levels is _TOXIC)):
        for level, english in levels.items():
            if found := [record["name"] for record in records if record[column] == level]:
                if records is meaning.raw_forms:
                    return f"made from {found[0]}, {english} ({level})"
                if records is not meaning.records:
                    return f"named like {found[0]}, {english} ({level})"
                which = "" if len(found) == len(records) else f" as {found[0]}"
                return f"{english} ({level}){which}"
    return ""


@lru_cache(maxsize=2**14)
def _meaning(name: str) -> _Meaning:
    names = herb_names()
    parts = parse_composition(name, names).ingredients
    written = [name, *(part.herb for part in parts)]
    herbs = dict.fromkeys(herb for one in written for herb in names.candidates(one))
    records = [record for record in map(herb_record, herbs) if record]
    is_known = name in names or (bool(parts) and all(part.known for part in parts))
    held = [] if is_known else [h for one in names.find(name) for h in names.candidates(one.name)]
    return _Meaning(
        records,
        [raw for record in records if (raw := herb_record(record["base"]))],
        [record for record in map(herb_record, held) if record],
        is_known,
        is_raw=any("生" in p.processing for p in parts) and bool(_MOSTLY_USED_PROCESSED & {*herbs}),
    )


def _sides(name: str) -> set[tuple[str, int, bool]]:
    meaning = _meaning(name)
    records = meaning.records + meaning.raw_forms
    return {side for record in records for side in _incompatible().get(record["name"], ())}


@cache
def _incompatible() -> dict[str, list[tuple[str, int, bool]]]:
    """For each herb, the rule, row and side of every pairing that it is in."""
    sides = defaultdict(list)
    for number, row in enumerate(read_table("incompatible.csv")):
        for column in ("herbs", "opposed"):
            for herb in row[column].split():
                sides[herb].append((row["rule"], number, column == "opposed"))
    return sides

"""Syndromes (证型) and treatments (治法) under their standard names.

Syndromes are listed. So are the common treatments, and the others are built from listed parts:
two methods (清热 + 化痰), or an action and its object (温养 + 肝肾). A method is listed, or is
a verb and a noun. An action is listed, or is two verbs.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from ahocorasick_rs import AhoCorasick

from tcm_lib.core.tables import read_table
from tcm_lib.text.names import Match, longest_finder, normalise
from tcm_lib.text.spotting import CHINESE

_LABEL = re.compile(
    r"[【\[]?(?:[中西]医|主要?|[兼次])?(?:辨?证[型候]?|治[法则疗]|立法|功[效用能])\w{0,4}[】\]:]+"
)
# Numbering and codes. They are dropped only from a cell that also has words.
_CODE = re.compile(
    r"(?<![A-Za-z\d])(?:[A-Z]{1,4}\d{2}[\dA-Z.]*|(?:\d\d?|[A-J])(?![^.、):,;\s])\.?)"
    r"|\b[一二三四五六七八九十](?![^.、):,;\s])\.?"
)
_SEPARATOR = re.compile(r"[,、;。/|+\n\r\t'\"“”\[\]【】]|(?<![!-~]) | (?![!-~])")
_ASIDE = re.compile(r"[():—]|(?<![!-~])-")
_NOTHING = re.compile(r"暂?无|不详|未知|待[查定]|\W*")
_SYNDROME = re.compile(
    r"(?:(?:中医)?辨证?[为属系]|[此证症病][属系为乃是]|诊断?为|考虑为?|[属系乃]"
    r"|兼[有见夹]?|伴有?|[夹挟]有?)*+"
    r"(.*?)(?:之?[证症]候?型?|型|之[象候]|为[主患])*"
)
_AND = re.compile(r"(?:兼[有见夹]?|伴有?|合并|[夹挟](?!杂)有?|[与及]|并(?![病重]))(?=.)")
_TREATMENT = re.compile(
    r"(?:(?:治疗?|[方法])?[姑先再后继仍急]?(?:[宜当拟予]以?|[佐兼辅参]?以|采?用)|[佐兼])*+"
    r"(.*?)(?:之?法|之[剂品]|为[主治法先要宜辅]|治之|主之|并[用进施]|等)*"
)
_LONGEST_ITEM = 40
_MOST_PASSES = 5


def read_syndromes(cell: str) -> list[str]:
    """The syndromes of a cell. An unknown one stays as written, and ends in 证 like the others."""
    return list(_read(cell, _syndromes_in))


def read_treatments(cell: str) -> list[str]:
    """The treatments of a cell. An unknown one stays as written."""
    return list(_read(cell, _treatments_in))


def is_treatment(item: str) -> bool:
    """Whether a short item opens with a method of treatment, as 清热 and 养血润肤 do."""
    opening = _respelt(normalise(item))[:2]
    return opening in _parts("method") or opening in _parts("action")


def find_syndromes(text: str) -> list[Match]:
    """The known syndromes in running text."""
    finder, names = _syndrome_finder()
    found = finder.find_matches_as_indexes(_respelt(normalise(text)))
    return [Match(start, end, names[index]) for index, start, end in found]


def find_treatments(text: str) -> list[Match]:
    """The known treatments in running text. One method alone counts only as in 佐以化痰。"""
    plain = _respelt(normalise(text))
    found: list[Match] = []
    start = 0
    while (opening := _treatment_opening().search(plain, start)) is not None:
        run = list(_treatments_from(plain, opening.start()))
        start = run[-1].end if run else opening.start() + 1
        before, after = plain[opening.start() - 1 : opening.start()], plain[start : start + 1]
        if start - opening.start() > 2 or (before in set("以宜拟") and not after.isalpha()):
            found += run
    return found


_Reader = Callable[[str], tuple[list[str], bool]]  # an item's names, and whether any is known


@lru_cache(maxsize=1 << 14)
def _read(cell: str, read_item: _Reader) -> tuple[str, ...]:
    """Read until nothing changes, so that a prepared file reads back as it was written."""
    names = _read_once(cell, read_item)
    for _ in range(_MOST_PASSES):
        if names == (names := _read_once("、".join(names), read_item)):
            break
    return names


def _read_once(cell: str, read_item: _Reader) -> tuple[str, ...]:
    cell = normalise(re.sub("[①-⑳]", ",", cell))
    names: list[str] = []
    if has_words := CHINESE.search(cell):
        cell = _CODE.sub(" ", _LABEL.sub(",", cell))
    for item in _SEPARATOR.split(cell):
        parts = [part.strip(" .?") for part in _ASIDE.split(item)]
        read = [read_item(part) for part in parts if not _NOTHING.fullmatch(part)]
        # Beside a known name, an unknown aside is a disease or a remark: 胃脘痛(脾胃虚寒证).
        any_known = any(known for _, known in read)
        names += [name for found, known in read if known or not any_known for name in found]
    return tuple(name for name in dict.fromkeys(names) if not (has_words and _CODE.match(name)))


def _syndromes_in(item: str) -> tuple[list[str], bool]:
    stem = _stem(item, _SYNDROME)
    if names := _known_syndromes(_respelt(stem)):
        return names, True
    if len(parts := _AND.split(stem)) > 1:
        read = [_syndromes_in(part) for part in parts]
        return [name for names, _ in read for name in names], any(known for _, known in read)
    if _NOTHING.fullmatch(stem):
        return [], False
    return [stem if re.search("[!-~病]$|^同[前上]$", stem) else f"{stem}证"], False


@lru_cache(maxsize=1 << 12)
def _known_syndromes(stem: str) -> list[str]:
    """The names that make up the whole stem, if some do: 肝郁脾虚湿热内蕴."""
    if name := _syndromes().get(stem):
        return [name]
    for cut in range(len(stem) - 2, 1, -1) if len(stem) <= _LONGEST_ITEM else ():
        name, rest = _syndromes().get(stem[:cut]), stem[cut:].lstrip("证型")
        if name and len(rest) > 1 and (others := _known_syndromes(rest)):
            return [name, *others]
    return []


def _treatments_in(item: str) -> tuple[list[str], bool]:
    stem = item if item in _treatments() else _stem(item, _TREATMENT)
    run = list(_treatments_from(_respelt(stem), 0))
    if run and run[-1].end == len(stem):
        return [found.name for found in run], True
    if len(parts := re.split("(?:[佐兼辅]以|[兼佐与及])(?=..)", stem)) > 1:
        read = [_treatments_in(part) for part in parts]
        if any(known for _, known in read):
            return [name for names, _ in read for name in names], True
    return [] if _NOTHING.fullmatch(stem) else [stem], False


def _treatments_from(text: str, start: int) -> Iterator[Match]:
    """The treatments that follow one another from here. A last, odd method joins the one before."""
    while name := _treatment(text[start : start + 4]):
        end = start + 4
        if _is_method(odd := text[end : end + 2]) and not _treatment(text[end : end + 4]):
            name, end = name + odd, end + 2
        yield Match(start, end, name)
        start = end
    if _is_method(method := text[start : start + 2]) or _is_action(method):
        yield Match(start, start + 2, method)


@lru_cache(maxsize=1 << 14)
def _treatment(written: str) -> str | None:
    if name := _treatments().get(written):
        return name
    first, second = halves = written[:2], written[2:]
    methods = _parts("method")
    if first in methods and second in methods:
        return "".join(sorted(halves, key=methods.__getitem__))
    is_built = all(_is_method(half) or _is_action(half) for half in halves)
    return written if is_built or (_is_action(first) and second in _parts("object")) else None


def _is_method(word: str) -> bool:
    return word in _parts("method") or (word[:1] in _parts("verb") and word[1:] in _parts("noun"))


def _is_action(word: str) -> bool:
    return word in _parts("action") or (word[:1] in _parts("verb") and word[1:] in _parts("verb"))


def _stem(item: str, frame: re.Pattern[str]) -> str:
    found = frame.fullmatch(item) if len(item) <= _LONGEST_ITEM else None
    return found[1].strip(" .?") if found else item


def _respelt(text: str) -> str:
    for variant, standard in _spellings():
        text = text.replace(variant, standard)
    return text


@cache
def _syndromes() -> dict[str, str]:
    """Every way to write each syndrome, without its 证."""
    rows = read_table("syndromes.csv")
    listed = {
        written.removesuffix("证"): row["name"]
        for row in rows
        for written in [row["name"], *row["aliases"].split()]
    }
    reworded: dict[str, str] = {}
    for endings in _rows("ending"):
        ending = re.compile(f"(.+?)(?:{'|'.join(endings)})")
        for written, name in listed.items():
            if found := ending.fullmatch(written):
                for other in endings:
                    reworded.setdefault(found[1] + other, name)
    return _either_way_round(reworded | listed)


@cache
def _syndrome_finder() -> tuple[AhoCorasick, list[str]]:
    # 太阳 and 气分 name a syndrome only with their 证, and so does a single character.
    names = {f"{stem}证": name for stem, name in _syndromes().items()}
    places = _parts("place")
    names |= {stem: name for stem, name in _syndromes().items() if stem[1:] and stem not in places}
    return longest_finder(names), list(names.values())


@cache
def _treatments() -> dict[str, str]:
    rows = read_table("treatments.csv")
    return _either_way_round(
        {written: row["name"] for row in rows for written in [row["name"], *row["aliases"].split()]}
    )


@cache
def _treatment_opening() -> re.Pattern[str]:
    halves = {*_parts("method"), *_parts("action"), *(written[:2] for written in _treatments())}
    first, second = ("".join(set(column)) for column in zip(*halves, strict=True))
    verbs, nouns = "".join(_parts("verb")), "".join(_parts("noun"))
    return re.compile(f"[{first}{verbs}][{second}{verbs}{nouns}]")


def _either_way_round(names: dict[str, str]) -> dict[str, str]:
    """健脾益气 is 益气健脾, unless both are listed."""
    return {w[2:] + w[:2]: name for w, name in names.items() if len(w) == 4} | names


@cache
def _spellings() -> list[tuple[str, str]]:
    return [(other, standard) for standard, *others in _rows("spelling") for other in others]


@cache
def _parts(kind: str) -> dict[str, int]:
    """Each with its place in the table, where what treats a cause precedes what eases a symptom."""
    return {word: n for n, word in enumerate(word for row in _rows(kind) for word in row)}


def _rows(kind: str) -> list[list[str]]:
    return [row["words"].split() for row in read_table("term_parts.csv") if row["kind"] == kind]

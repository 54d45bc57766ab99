"""What a column holds, going by its heading.

A row of headings.csv joins one word each of its `start`, `middle` and `end`, where `-` stands for
nothing and `*` for anything. A heading that is spelt out wins, and then the first row with a `*`.
"""

import re
from functools import cache, lru_cache
from itertools import product

from tcm_lib.core.tables import read_table
from tcm_lib.text.names import normalise

HERB_ROLES = ("herbs", "more herbs", "marked herbs")
SYMPTOM_ROLES = ("symptoms", "more symptoms", "tongue", "coating", "pulse", "marked symptoms")
CHANGE_ROLES = ("changes", "additions", "removals")
NUMBER_ROLES = ("group", "identity", "patient number", "registration")  # of a patient, best first
PATIENT_ROLES = ("chosen patient", *NUMBER_ROLES, "patient")
PRIVATE_ROLES = ("identity", "patient", "contact", "phone", "birth")
# The columns that the readers make, in the order in which they stand.
OURS = ("symptoms", "herbs", "formula", "doses", "units", "processing", "text", "group")

_NOTE = re.compile(r"[(\[【][^)\]】]*[)\]】]")
_COUNTER = re.compile(
    r"(?<=\D)(?:\d+|[一二三四五六七八九十]+)$|^第[\d一二三四五六七八九十]+[味个]?"
)
_LONGEST_HEADING = 60


def plain(heading: str) -> str:
    """A heading without its case, script, spaces and punctuation."""
    return re.sub(r"[\s_\-.:*'\"]+", "", normalise(heading)).lower()


@lru_cache(maxsize=4096)
def role_of(heading: str) -> str:
    """A role of headings.csv, or "". 中药2, "Herbs (g)" and 症状/symptoms all have one."""
    if len(heading) > _LONGEST_HEADING:
        return ""
    return spelt_role(heading) or next(
        (role for pattern, role in _open_headings() if pattern.fullmatch(family(heading))), ""
    )


@lru_cache(maxsize=4096)
def spelt_role(heading: str) -> str:
    """The role of a heading that the table spells out. Only these show where a header is."""
    if len(heading) > _LONGEST_HEADING:
        return ""
    bare = _NOTE.sub("", normalise(heading))
    languages = re.fullmatch(r"([\u4e00-\u9fff]+)[\s/]+[A-Za-z ]+", bare.strip())
    spellings = (bare, bare.rpartition(".")[2], languages[1] if languages else "")
    return next(filter(None, (_spelt_headings().get(family(s)) for s in spellings)), "")


def family(heading: str) -> str:
    """What 中药1 and 中药2 have in common."""
    return _COUNTER.sub("", plain(_NOTE.sub("", normalise(heading))))


def is_called(heading: str, name: str) -> bool:
    """Whether a user's name for a column means this one. 药 stands for 药1, 药2 and so on."""
    return 0 < len(heading) < 200 and plain(name) in (plain(heading), family(heading))


def unit_of(heading: str) -> str:
    """The unit in a heading such as 剂量(g)."""
    match = re.search(r"[(\[/:]\s*([mk]?g|毫?克|钱|两)\s*[)\]]?$", normalise(heading).lower())
    return match[1] if match else ""


def option(name: str) -> str:
    """An option as a message names it."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"


@cache
def _spelt_headings() -> dict[str, str]:
    return {
        "".join(words).replace("*", ""): role
        for role, parts in reversed(_rows())
        for words in product(*parts)
    }


@cache
def _open_headings() -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile("".join(f"(?:{'|'.join(words)})" for words in parts).replace("*", ".*")), role)
        for role, parts in _rows()
        if ["*"] in parts
    ]


def _rows() -> list[tuple[str, list[list[str]]]]:
    parts = ("start", "middle", "end")
    return [
        (row["role"], [[word.strip("-") for word in row[part].split()] for part in parts])
        for row in read_table("headings.csv")
    ]

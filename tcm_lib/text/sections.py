"""The labelled sections of a record. A section's role decides what its text can yield."""

import re
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from tcm_lib.core.tables import read_table


class Role(StrEnum):
    UNLABELLED = ""
    COMPLAINT = "complaint"
    HISTORY = "history"  # of the present illness
    PAST = "past"
    FAMILY = "family"
    TESTS = "tests"
    DIAGNOSIS = "diagnosis"
    WESTERN_DIAGNOSIS = "western diagnosis"
    SYNDROME = "syndrome"
    TREATMENT = "treatment"
    PRESCRIPTION = "prescription"
    EXTERNAL = "external"
    OTHER_THERAPY = "other therapy"
    ADVICE = "advice"
    OUTCOME = "outcome"
    COMMENTARY = "commentary"
    PERSON = "person"


class Section(NamedTuple):
    """The label is text[start:body], and what it heads is text[body:end]."""

    role: Role
    start: int
    body: int
    end: int


# These may go on until the next visit. Any other ends with the line on which its text stands.
_LONG = (Role.PRESCRIPTION, Role.EXTERNAL, Role.COMMENTARY)
_LEAD_IN = 3  # the group of the pattern that holds one
_UNTIL_A_VISIT = re.compile(r".*?(?=\n[初复再\d一二三四五六七八九十]{1,3}诊[:( ])", re.DOTALL)
_FILLED_LINE = re.compile(r"\s*[^\n]*")


def find_sections(text: str) -> list[Section]:
    """Sections that cover the whole of a normalised text, in order."""
    labels = list(_label_pattern().finditer(text))
    starts = [*(label.start() for label in labels), len(text)]
    sections = [Section(Role.UNLABELLED, 0, 0, starts[0])]
    for label, limit in zip(labels, starts[1:], strict=True):
        role = role_of_label(label[label.lastindex or 0])
        extent = (_UNTIL_A_VISIT if role in _LONG else _FILLED_LINE).match(text, label.end(), limit)
        end = extent.end() if extent else limit
        sections.append(Section(role, label.start(), label.end(), end))
        sections.append(Section(Role.UNLABELLED, end, end, limit))
    return [section for section in sections if text[section.start : section.end].strip()]


def label_at(text: str, start: int = 0) -> Role:
    """The role of the label here. A lead-in without a colon is only part of a sentence."""
    label = _label_pattern().match(text, start)
    is_label = label and (label.lastindex != _LEAD_IN or label[0].endswith(":"))
    return role_of_label(label[label.lastindex or 0]) if label and is_label else Role.UNLABELLED


def role_of_label(label: str) -> Role:
    """The role of a normalised label on its own, such as a column's heading."""
    return _roles().get(re.sub(r"[\W_]", "", label).lower(), Role.UNLABELLED)


@cache
def _roles() -> dict[str, Role]:
    rows = read_table("sections.csv")
    return {w: Role(r["role"]) for r in rows for w in f"{r['labels']} {r['lead_ins']}".split()}


@cache
def _label_pattern() -> re.Pattern[str]:
    """A label has brackets or a colon, or opens a line before a space. A lead-in needs neither."""
    words = sorted(_roles(), key=len, reverse=True)
    lead_ins = {word for row in read_table("sections.csv") for word in row["lead_ins"].split()}
    spaced = "|".join(" {0,4}".join(word) for word in words)
    label = rf"({spaced})(?: ?\(?[\d一二三四五]\)?)? {{0,4}}"
    apart = r"(?<![^\W\d克剂帖付g])"
    forms = [
        rf"(?:[【\[〔<]|(?<![^\n。])\() ?{label}[】\]〕>)]:?",
        rf"{apart}{label}:",
        rf"{apart}({'|'.join(word for word in words if word in lead_ins)})[:,]?",
        rf"^({'|'.join(word for word in words if len(word) > 1)})(?:[ \t]|$)",
    ]
    firsts = "".join({word[0] for word in words})
    quick = rf"(?:{apart}(?=[{firsts}(])|(?=[【\[〔<]))"  # rules out most places at once
    return re.compile(f"{quick}(?:{'|'.join(forms)})", re.MULTILINE | re.IGNORECASE)

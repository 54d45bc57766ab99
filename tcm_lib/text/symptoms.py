"""A symptom cell or a typed sentence, read into standard names.

It is read as any text is. A cell only adds its unknown items, which may be symptoms too.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from tcm_lib.core.tables import read_table
from tcm_lib.text.anonymising import anonymise
from tcm_lib.text.cues import Status
from tcm_lib.text.mentions import judge, needs_no_context
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.phrases import any_of, spelled_out
from tcm_lib.text.spotting import CHINESE, LONGEST_NAME
from tcm_lib.text.syndromes import find_treatments


class Symptom(NamedTuple):
    """An unknown symptom keeps its written form as its name."""

    name: str
    written: str
    known: bool = True
    status: Status = Status.PRESENT

    @property
    def negated(self) -> bool:
        return self.status is not Status.PRESENT


class Complaint(NamedTuple):
    """What a cell says, in order, and the stretches of it that name no symptom.

    `ambiguous` names the symptoms left out by a cue that may not cover them: 咳嗽 in 无发热、咳嗽.
    """

    findings: list[Symptom]
    ignored: list[str]
    ambiguous: tuple[str, ...] = ()

    @property
    def symptoms(self) -> list[str]:
        """The distinct symptoms that are present, unknown ones included."""
        return list(dict.fromkeys(found.name for found in self.findings if not found.negated))

    @property
    def negated(self) -> list[str]:
        return list(dict.fromkeys(found.name for found in self.findings if found.negated))

    @property
    def unknown(self) -> list[str]:
        present = (found for found in self.findings if not found.negated)
        return list(dict.fromkeys(found.name for found in present if not found.known))


_ITEMS = re.compile(r"[,;、。\n]")
# A clinic names its own remedies after what they treat: 失眠方, 咳喘合剂.
_OWN_REMEDY = re.compile(
    r"(?<![^,;、。\n])(?:(?![服用予投吃喝如似喜欲])[\u3400-\u9fff\d]){2,8}"
    r"(?:合剂|冲剂|胶囊|口服液|糖浆|(?<![上下前后左右地定])方|(?<![茶米开热菜肉睾])[汤丸])"
    r"(?:加[减味]|化裁|证)?(?![^,;、。\n])"
)
_MAY_NAME_SOMEONE = re.compile(r"[岁男女某姓患]|病[人者]|先生|\d{4}")


def parse_symptoms(text: str, symptoms: Names) -> Complaint:
    """Read a list or a sentence in Chinese, pinyin or English."""
    text = normalise(text)
    # Most cells only list names, and a name wins over every cue and label.
    items = [item for item in _ITEMS.split(text) if item]
    listed = [_listed(item, symptoms) for item in items]
    if all(listed):
        return Complaint(list(filter(None, listed)), [])
    if remedies := [name for name in _OWN_REMEDY.findall(text) if not _listed(name, symptoms)]:
        rest = _OWN_REMEDY.sub(lambda found: "" if found[0] in remedies else found[0], text)
        complaint = parse_symptoms(rest, symptoms)
        return complaint._replace(ignored=complaint.ignored + remedies)
    if _MAY_NAME_SOMEONE.search(text) and CHINESE.search(text):
        return _read(anonymise(text, clinical=[symptoms]), symptoms)
    whole = Complaint([], [])
    for item in items:
        if len(items) == 1 or not (part := _apart(item, symptoms)):
            return _read(text, symptoms)
        whole.findings.extend(part.findings)
        whole.ignored.extend(part.ignored)
    return whole


@lru_cache(maxsize=1 << 14)
def _apart(item: str, symptoms: Names) -> Complaint | None:
    """Items such as 舌红苔黄 come again in many cells, and are read once."""
    return _read(item, symptoms) if needs_no_context(item, symptoms) else None


def _read(text: str, symptoms: Names) -> Complaint:
    findings, ignored, ambiguous = [], [], []
    for offset, found, status, doubtful in judge(text, symptoms):
        name = found.name or text[offset + found.start : offset + found.end]
        if found.name or _may_be_a_symptom(name, found.written, text[offset - 1 : offset]):
            findings.append(Symptom(name, found.written, bool(found.name), status))
            ambiguous += [name] * doubtful
        else:
            ignored.append(found.written)
    return Complaint(findings, ignored, tuple(ambiguous))


@lru_cache(maxsize=1 << 16)
def _listed(item: str, symptoms: Names) -> Symptom | None:
    name = symptoms.standard(item)
    return Symptom(name, item.strip()) if name else None


def _may_be_a_symptom(name: str, written: str, before: str) -> bool:
    """An aside in brackets is none, nor is the value after a label: T:38.5."""
    if not name or before == "(":
        return False
    if CHINESE.search(name):
        return len(written) <= LONGEST_NAME and not _is_other_talk(written)
    return not (before == ":" and name[0].isdigit()) and not _is_other_talk(name)


@lru_cache(maxsize=1 << 14)
def _is_other_talk(written: str) -> bool:
    return bool(_no_symptom().search(f"^{written}$") or find_treatments(written))


@cache
def _no_symptom() -> re.Pattern[str]:
    rows = read_table("non_symptoms.csv")
    return re.compile(any_of(re.escape(w) for row in rows for w in spelled_out(row["words"])))

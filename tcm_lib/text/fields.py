"""What a visit says besides its findings and herbs: sex, age, date, diagnosis and assessment."""

import re

from tcm_lib.text.dates import DATE, Date, read_date
from tcm_lib.text.record_words import NUMBER, cues, number_in
from tcm_lib.text.sections import Role
from tcm_lib.text.syndromes import find_syndromes, find_treatments, read_syndromes, read_treatments
from tcm_lib.text.visits import Draft

_INTRODUCTION = 60  # characters in which a record says whom it is about
_LONGEST_ENTRY = 30  # a longer one is an argument, not a name
_STATED_SEX = re.compile(r"(?:^|(?<=[\W某×x\d]))([男女])性?(?=[\W\d患]|$)|(?<=岁)的?小?([男女])")
_AGE = re.compile(
    rf"(?<![\d.])(\d{{1,2}}\.\d|{NUMBER}) ?(?:周?岁(?![时后起前以那]|开始)(半)?)"
    rf"|(?:年龄:? ?|(?<![\d一二三四五六七八九十数多上去今前昔])年[方甫已]?)({NUMBER})(?=[,。 (]|$)"
    rf"|^[^,。\n]{{1,8}}\(({NUMBER})\)",
    re.MULTILINE,
)
_MONTHS = re.compile(rf"[男女]性?[ ,]+({NUMBER}) ?个?月龄?(?=[,。 ]|$)", re.MULTILINE)
_QUALIFIED = re.compile(r"[(—,;]|-+(?=\D)| +(?:证属|证型|辨证|辨为)")
_REASONS = re.compile("^[脉舌苔此其按因诊左右六]|脉[象来搏]|[也矣之]")
_ASSESSMENT = re.compile(rf"(?<![非不])(?:{cues('assessment').pattern})([^。\n]{{2,30}})")
_DATE = re.compile(DATE)


def sex_of(text: str, draft: Draft) -> str:
    """Stated, or else shown by how the patient is named: 王左, 李氏, 某某之妻."""
    first_finding = draft.start + min((m.start for m in draft.mentions), default=_INTRODUCTION)
    opening = _introduction(text, draft)
    if stated := _STATED_SEX.search(opening):
        return stated[1] or stated[2]
    name = re.split(r"[,。患]|(?<=\S) (?!\()", text[draft.start : first_finding])[0][:16]
    shown = [
        (word.end(), sex)
        for sex, kind in (("男", "male"), ("女", "female"))
        for word in cues(kind).finditer(name)
        if word.start() and not name[word.end() :].strip(" )")[:1].isalpha()
    ]
    return max(shown)[1] if shown else ""


def age_of(text: str, draft: Draft) -> float | None:
    """In years. Old books write 49 as (四九). A rough age such as 五十余 is not taken."""
    opening = _introduction(text, draft)
    if months := _MONTHS.search(opening):
        return round(number_in(months[1]) / 12, 2)
    if not (found := _AGE.search(opening)):
        return None
    if not found[4] and re.search("[一二三四五六七八九]{2}", found[0]):  # 六七岁 is six or seven
        return None
    age = number_in(found[1] or found[3] or found[4]) + 0.5 * bool(found[2])
    return age if 0 < age < 120 else None


def date_of(text: str, draft: Draft) -> Date | None:
    """A date that heads the visit, or is said to be the day of a consultation."""
    for found in _DATE.finditer(text, draft.start, min(draft.cut, draft.start + 2 * _INTRODUCTION)):
        around = text[max(draft.start, found.start() - 6) : found.end() + 4]
        if "诊" in around or (
            found.start() - draft.start < _INTRODUCTION and not re.search("生|[起始]", around)
        ):
            return read_date(found[0])
    return None


def diagnosis_of(text: str, draft: Draft) -> str:
    """The traditional diagnosis, or failing that the Western one, without its syndrome."""
    entries = [
        *_entries(text, draft, Role.DIAGNOSIS),
        *_entries(text, draft, Role.WESTERN_DIAGNOSIS),
    ]
    names = (_QUALIFIED.split(entry)[0].strip(" 。,;") for entry in entries)
    return next(
        (name for name in names if 0 < len(name) <= _LONGEST_ENTRY and not _REASONS.search(name)),
        "",
    )


def syndromes_of(text: str, draft: Draft) -> tuple[str, ...]:
    entries = _entries(text, draft, Role.SYNDROME)
    names = [
        name for entry in entries if len(entry) <= _LONGEST_ENTRY for name in read_syndromes(entry)
    ]
    if not names:
        stated = _ASSESSMENT.findall(text, draft.start, draft.prescribed)
        entries += [*_entries(text, draft, Role.DIAGNOSIS), *stated]
        names = [found.name for entry in entries for found in find_syndromes(entry)]
    return tuple(dict.fromkeys(names))


def treatments_of(text: str, draft: Draft) -> tuple[str, ...]:
    entries = _entries(text, draft, Role.TREATMENT)
    names = [
        name for entry in entries if len(entry) <= _LONGEST_ENTRY for name in read_treatments(entry)
    ]
    names = [
        name for name in names if not re.search("[汤丸之剂药]|加[减味]", name) and len(name) < 9
    ]
    if not names:
        names = [found.name for found in find_treatments(text[draft.cut : draft.prescribed])]
    return tuple(dict.fromkeys(names))


def _introduction(text: str, draft: Draft) -> str:
    stated = [text[s.start : s.end] for s in draft.sections if s.role is Role.PERSON]
    return "\n".join([text[draft.start : min(draft.cut, draft.start + _INTRODUCTION)], *stated])


def _entries(text: str, draft: Draft, role: Role) -> list[str]:
    """The first sentence under each label of this role, short of any remedy."""
    limit, own = draft.prescribed, [section for section in draft.sections if section.role is role]
    spans = ((s.body, min(s.end, limit) if s.body <= limit else s.end) for s in own)
    return [text[start:end].strip().partition("。")[0] for start, end in spans]

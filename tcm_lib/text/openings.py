"""How a paragraph shows that it opens a case, a patient's record, a visit or a commentary."""

import re
from enum import Enum
from typing import NamedTuple

from tcm_lib.text.dates import DATE
from tcm_lib.text.doses import read_number
from tcm_lib.text.privacy import PLAIN_SURNAME, SEX_OR_AGE, SURNAME
from tcm_lib.text.record_words import HAN, NUMBER


class Opens(Enum):
    CHAPTER = "chapter"
    CASE = "case"
    PATIENT = "patient"
    VISIT = "visit"
    COMMENTARY = "commentary"


class Opening(NamedTuple):
    start: int
    opens: Opens
    number: int | None = None  # of a visit, where its label gives one


_CASE = (
    rf"[【\[(]?(?:(?:医案|病案|验案|案例|病例|治验|案|例) ?{NUMBER}(?![\d剂克g])|第{NUMBER}[案例])"
    rf"|{HAN}{{2,16}}(?:证其{NUMBER}|[汤丸散导]证)(?:\({HAN}{{1,10}}\))?$"
)
_YEAR = "[甲乙丙丁戊己庚辛壬癸][子丑寅卯辰巳午未申酉戌亥]年?"
_DAY = rf"(?:{_YEAR}[ ,]?)?(?:{DATE}|初{NUMBER}(?= ))"
_NAME = "[\u3400-\u9fff×xX*·]"
_SEX = "(?:[左右男女幼童孩妇氏妪媪翁姓]|某{1,2}|先生|小姐|女士|夫人|太太)"
_AGE = rf"(?:{NUMBER}(?:岁|个月)?|{_SEX}|稚)"
_NO_NAME = "(?![又复覆接按另加上右附方再或若])"
_PATIENT = "|".join(
    [
        r"姓 ?名|病者[: ]|患者:|[左右]。",
        rf"(?:患者|病人|患儿)?{_NAME}{{0,5}}[ ,、(]+{SEX_OR_AGE}",
        rf"(?:患者|病人|患儿){SEX_OR_AGE}",
        rf"{HAN}{{0,4}}{SURNAME}[×xX*某]{{1,2}}",
        rf"(?:某|{SURNAME}){_SEX}?[。,](?<![又复],)|{SURNAME}姓",
        rf"{PLAIN_SURNAME}{_SEX}|{HAN}{{1,3}},(?:某|{PLAIN_SURNAME}){_SEX}?。",
        # Old books set the name off by a space or a bracket, perhaps after the home town.
        rf"{_NO_NAME}(?:{HAN}{{1,3}} ?(?={SURNAME}))?{HAN}{_SEX}?(?: (?![ ,。])| ?\({_AGE}[),])",
        rf"{SURNAME}{_SEX}?\({HAN}{{2,3}}(?<![钱两分])[),]",
    ]
)
_NUMBERED_VISIT = rf"[【\[(]?(?:第?(?P<number>{NUMBER}|[初首])次?|[复覆再次又]) ?诊(?![其得脉之视断查])"
_VISIT = (
    rf"(?:{_DAY})?[ ,:(]?{_NUMBERED_VISIT}|{_DAY}(?:[:,。( ]|$)|(?:[复覆接转]方|[又复覆])[:,。( ]"
    rf"|又 ?(?:{_DAY}|{NUMBER}诊)"
)
_COMMENTARY = rf"{HAN}{{1,3}}(?:按|注|评|批)[: ]|按,|{PLAIN_SURNAME}{HAN}{{1,2}}曰|{HAN}{{2,4}}曰:"
_OPENINGS = [
    (Opens.CASE, re.compile(_CASE, re.MULTILINE)),
    (Opens.PATIENT, re.compile(rf"{_DAY}[ ,。]+(?!{_NUMBERED_VISIT})(?:{_PATIENT})")),
    (Opens.VISIT, re.compile(_VISIT, re.MULTILINE)),
    (Opens.COMMENTARY, re.compile(_COMMENTARY)),
    (Opens.PATIENT, re.compile(rf"(?:\(?{NUMBER}[.、)] ?)?(?:{_PATIENT})")),
]
# Inside a paragraph only the surest marks count.
_VISIT_WITHIN = re.compile(
    rf"(?:(?<=[。 ;)])(?:{DATE})?[ ,]?|(?=[【\[]|{NUMBER}诊(?:[:(]|{DATE}))(?<![\d一二三四五六七八九十日]))"
    rf"{_NUMBERED_VISIT}(?![方后时])"
)


def opening_at(text: str, start: int) -> Opening | None:
    """What the paragraph that starts here opens, if anything."""
    for opens, pattern in _OPENINGS:
        if found := pattern.match(text, start):
            return Opening(start, opens, _visit_number(found) if opens is Opens.VISIT else None)
    return None


def visits_within(text: str) -> list[Opening]:
    """Visit labels that stand inside a paragraph."""
    found = _VISIT_WITHIN.finditer(text)
    return [Opening(label.start(), Opens.VISIT, _visit_number(label)) for label in found]


def _visit_number(label: re.Match[str]) -> int | None:
    if not (written := label["number"]):
        return None
    return 1 if written in "初首" else int(read_number(written) or 0) or None

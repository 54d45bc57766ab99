"""How a paragraph shows that it opens a case, a patient's record, a visit or a commentary."""

import re
from enum import Enum
from typing import NamedTuple

from tcm_lib.text.dates import DATE
from tcm_lib.text.doses import read_number
from tcm_lib.text.herb_words import HAN
from tcm_lib.text.name_shapes import PLAIN_SURNAME, SEX_OR_AGE, SURNAME
from tcm_lib.text.record_words import NUMBER
from tcm_lib.text.sections import Role, label_at


class Opens(Enum):
    CHAPTER = "chapter"
    ESSAY = "essay"  # a chapter that holds no case
    CASE = "case"
    PATIENT = "patient"
    VISIT = "visit"
    DAY = "day"  # a date alone, which may also head the first visit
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
_SOMEONE = (
    rf"(?:^|(?<=[治有诊,:\n]))一{HAN}{{0,2}}(?:人|士|妇|女|男|儿|孩|僧|老|少年|童|妪|媪|叟|仆|生,|室女)"
    rf"|(?<![母子])之(?:[长次幼少]?[子女媳]|[妻母父妇室孙内妾])(?:[,患病]|年)|氏[子妇女患]|,年[近逾约甫方]?{NUMBER}"
)
_NO_NAME = "(?![又复覆接按另加上右附方再或若])"
_PATIENT = "|".join(
    [
        r"姓 *名|病者[: ]|患者:|[左右]。",
        rf"(?:患者|病人|患儿)?{_NAME}{{0,5}}[ ,、(]+{SEX_OR_AGE}",
        rf"(?:患者|病人|患儿){SEX_OR_AGE}",
        rf"{HAN}{{0,4}}{SURNAME}[×xX*某]{{1,2}}",
        rf"(?:某|{SURNAME}){_SEX}?[。,](?<![又复],)|{SURNAME}姓",
        rf"{PLAIN_SURNAME}{_SEX}|{HAN}{{1,3}},(?:某|{PLAIN_SURNAME}){_SEX}?。",
        # Old books set the name off by a space or a bracket, perhaps after the home town.
        rf"{_NO_NAME}(?:{HAN}{{1,3}} ?(?={SURNAME}))?{HAN}{_SEX}?(?: (?![ ,。])| ?\({_AGE}[),])",
        rf"{SURNAME}{_SEX}?\({HAN}{{2,3}}(?<![钱两分])[),]",
        # A story says whom it is about in its first words: 王某治一妇…, 一人年四十…
        rf"(?:[^,。:\n]{{0,10}}[,:]|[^,。:\n]{{0,8}})(?:{_SOMEONE})",
        rf"{SURNAME}{HAN}{{1,3}}(?<![医误调主法而以所能不可])治(?![之以宜法疗当])",
        rf"{SURNAME}{HAN}{{1,5}},?(?<![所之])患(?![处者部])",
    ]
)
_NUMBERED_VISIT = (
    rf"[【\[(]?(?:第?(?P<number>{NUMBER}|[初首])次?|[复覆再次又]) ?诊(?![其得脉之视断查方])"
)
_VISIT = (
    rf"(?:{_DAY})?[ ,:(]?{_NUMBERED_VISIT}|{_DAY}诊(?![得其])|(?:[复覆接转]方|[又复覆])(?![^:,。( \n])"
    rf"|又 ?(?:{_DAY}|{NUMBER}诊)"
)
_COMMENTARY = rf"{HAN}{{1,3}}(?:按|注|评|批)[: ]|按,|{PLAIN_SURNAME}{HAN}{{1,2}}曰|{HAN}{{2,4}}曰:"
_OPENINGS = [
    (Opens.CASE, re.compile(_CASE, re.MULTILINE)),
    (Opens.PATIENT, re.compile(rf"{_DAY}[ ,。]+(?!{_NUMBERED_VISIT})(?:{_PATIENT})")),
    (Opens.VISIT, re.compile(_VISIT)),
    (Opens.DAY, re.compile(rf"{_DAY}(?:[:,。( ]|$)", re.MULTILINE)),
    (Opens.COMMENTARY, re.compile(rf"(?:{_COMMENTARY})(?![^,。]{{0,4}}(?:{_SOMEONE}))")),
    (Opens.PATIENT, re.compile(rf"(?:\(?{NUMBER}[.、)] ?)?(?:{_PATIENT})")),
]
# Inside a paragraph only the surest marks count.
_VISIT_WITHIN = re.compile(
    rf"(?:(?<=[。 ;)])(?:{DATE})?[ ,]?|(?=[【\[]|{NUMBER}诊(?:[:(]|{DATE}))(?<![\d一二三四五六七八九十日]))"
    rf"{_NUMBERED_VISIT}(?![后时])|(?<=。)(?:{DATE})诊[:,]"
)


def opening_at(text: str, start: int) -> Opening | None:
    """What the paragraph that starts here opens, if anything."""
    # 四诊 is the four examinations, and also the fourth visit.
    role = (
        Role.UNLABELLED if re.match(r"四诊\W", text[start : start + 3]) else label_at(text, start)
    )
    if role not in (Role.UNLABELLED, Role.PERSON, Role.COMMENTARY):
        return None
    for opens, pattern in _OPENINGS:
        if found := pattern.match(text, start):
            return Opening(start, opens, _visit_number(found) if opens is Opens.VISIT else None)
    return None


def is_label(text: str, start: int) -> bool:
    """Whether a visit's label is set off from what follows. 次诊又见便泻 may be a commentator's."""
    found = re.compile(_VISIT).match(text, start)
    return bool(found) and not re.fullmatch(
        f"诊{HAN}", text[found.end() - 1 : found.end() + 1] if found else ""
    )


def visits_within(text: str) -> list[Opening]:
    """Visit labels that stand inside a paragraph."""
    found = _VISIT_WITHIN.finditer(text)
    return [Opening(label.start(), Opens.VISIT, _visit_number(label)) for label in found]


def _visit_number(label: re.Match[str]) -> int | None:
    if not (written := label["number"]):
        return None
    return (
        1
        if written in "初首"
        else int(read_number(written.replace("○", "十").replace("〇", "十")) or 0) or None
    )

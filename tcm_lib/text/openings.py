"""How a paragraph shows that it opens a case, a patient's record, a visit or a commentary."""

import re
from enum import Enum
from functools import cache
from typing import NamedTuple

from tcm_lib.core.tables import read_table
from tcm_lib.text.dates import DATE
from tcm_lib.text.name_shapes import PLAIN_SURNAME, SEX_OR_AGE, SURNAME
from tcm_lib.text.record_words import NUMBER, expanded, matches_near, number_in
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


_VISIT = r"[【\[(]?(?:第?(?:#|[初首])次?|[复覆再次又]) ?诊(?![其得脉之视断查方])"
# What the table's patterns may name in braces.
_PARTS = {
    "count": r"(?:\(?#[.、)] ?)?",
    "day": (
        "(?:[甲乙丙丁戊己庚辛壬癸][子丑寅卯辰巳午未申酉戌亥]年?[ ,]?)?"
        f"(?:{DATE}|(?:闰?(?:#|[正冬腊])月#|(?:闰?(?:#|[正冬腊])月)?[初廿]#)(?=[早晚]?[ :]))"
    ),
    "name": "[\u3400-\u9fff×xX*·]{0,5}",
    "plain surname": PLAIN_SURNAME,
    "sex or age": SEX_OR_AGE,
    "someone": (
        r"(?:(?:^|(?<=[治有诊,:\n]))一@{0,2}(?:[人士妇女男儿孩僧老童妪媪叟仆]|少年|生,)"
        "|(?<![母子])之(?:[长次幼少]?[子女媳]|[妻母父妇室孙内妾])[,患病年]"
        "|氏[子妇女患]|,年[近逾约甫方]?#)"
    ),
    "surname": SURNAME,
    "title": "(?:[左右男女幼童孩妇氏妪媪翁姓]|某{1,2}|先生|小姐|女士|夫人|太太)",
    "visit": _VISIT,
}
# Inside a paragraph only the surest marks count.
_AFTER_A_PAUSE = rf"(?<=[。 ;)])(?:{DATE})?[ ,]?"
_MARKED = rf"(?<![\d一二三四五六七八九十日])(?=[【\[]|#诊(?:[:(]|{DATE}))"
_VISIT_WITHIN = re.compile(
    expanded(rf"(?:{_AFTER_A_PAUSE}|{_MARKED}){_VISIT}(?![后时])|(?<=。)(?:{DATE})诊(?=[:,])")
)
_VISIT_NUMBER = re.compile(f"({NUMBER}|[初首])次? ?诊")


def opening_at(text: str, start: int) -> Opening | None:
    """What the paragraph that starts here opens. The table's first row that fits decides."""
    is_labelled = label_at(text, start) not in (Role.UNLABELLED, Role.PERSON, Role.COMMENTARY)
    if is_labelled and not re.match(r"四诊\W", text[start : start + 3]):  # also the fourth visit
        return None
    for opens, pattern in _patterns():
        if found := pattern.match(text, start):
            return Opening(start, opens, _number(found[0]) if opens is Opens.VISIT else None)
    return None


def is_set_off(text: str, start: int) -> bool:
    """Whether a visit's label stands apart. 次诊又见便泻 may be a commentator's words."""
    return not re.match(r"[^:,。( \n]{0,3}诊[\u3400-\u9fff]", text[start : start + 5])


def visits_within(text: str) -> list[Opening]:
    """Visit labels that stand inside a paragraph."""
    labels = matches_near(_VISIT_WITHIN, "诊", text)
    return [Opening(label.start(), Opens.VISIT, _number(label[0])) for label in labels]


@cache
def _patterns() -> list[tuple[Opens, re.Pattern[str]]]:
    def compiled(pattern: str) -> re.Pattern[str]:
        whole = re.sub(r"\{([a-z ]+)\}", lambda part: _PARTS[part[1]], pattern)
        return re.compile(expanded(whole), re.MULTILINE)

    return [(Opens(row["opens"]), compiled(row["pattern"])) for row in read_table("openings.csv")]


def _number(label: str) -> int | None:
    if not (found := _VISIT_NUMBER.search(label)):
        return None
    return 1 if found[1] in "初首" else int(number_in(found[1])) or None

"""The words that open a record and say whom it is about: 常州瞿某某之长媳，…

Old records name people in too many ways for patterns to list, so the whole introduction goes.
"""

import re
from collections.abc import Sequence

from tcm_lib.text.names import Names, normalise
from tcm_lib.text.privacy import PLAIN_SURNAME, SEX_OR_AGE, SURNAME, replace_spans

_LONGEST = 80
_CLAUSE = re.compile(r"[\u3400-\u9fff]+")
_BODY = "[肝脾肺肾心胃胆阴阳气血风寒暑湿燥火热温营卫经络虚实内外伏头面身口咽喉胸腰手足]"
_CLINICAL = re.compile(
    rf"{_BODY}[{_BODY[1:-1]}亏伤弱盛郁滞逆]|[病患](?![者人儿])|[症证脉舌苔邪痰痛疼咳嗽喘呕吐泻痢疟"
    r"肿胀"
    "臂腿膝肩耳鼻眼齿喉咽乳腰胸颈肢恙疮疡痈疽疹痘痧晕眩悸汗渴闷麻痹痒溏瘀腹脘胁溲尿]|[产胎][前后]|"
    "怀[孕妊胎]|妊娠|[月经][经事水]|"
    "[白带][带下]|[大小]便|发[热烧]|恶[寒风]|饮食|情志|[失不][眠寐]|乏力|素[有体禀]|主诉|[偶新外]感"
)
_HARMLESS = re.compile(
    rf"{SEX_OR_AGE}[一二三四五六七八九十余岁旬]*|[正冬腊一二三四五六七八九十]{{1,2}}月|"
    "初?[一二三四五六七八九十廿]{1,3}日|[初一]?诊$|^[男女左右]$|^(?:患者|病[者人名因]|原因|辨证)$"
)
_SOMEONE = re.compile(
    rf"^{SURNAME}|{PLAIN_SURNAME}|[兄弟侄姪甥婿媳妻郎君翁公嫂仆友]|夫人|[之令乃长次幼][子女孙室]|"
    r"宝宝"
)
_THEN_SEX_OR_AGE = re.compile(rf"[ ,、(]+{SEX_OR_AGE}")
_FULL_NAME = re.compile(rf"(?={PLAIN_SURNAME}([\u3400-\u9fff]{{2}}))")


def without_introduction(text: str, clinical: Sequence[Names] = ()) -> tuple[str, set[str]]:
    """The text with 某 for what precedes the first clinical word, and the given names met there."""
    plain = normalise(text[:_LONGEST])
    spans = []
    for clause in _CLAUSE.finditer(plain):
        onset = _CLINICAL.search(plain, *clause.span())
        start, end = clause.start(), onset.start() if onset else clause.end()
        if harmless := _HARMLESS.search(plain[start:end]):
            end = start + harmless.start()
        introduced = end - start in (2, 3, 4) and _THEN_SEX_OR_AGE.match(plain, end)
        if introduced or (end - start > bool(onset) and _SOMEONE.search(plain[start:end])):
            spans.append((start, end))
        if onset:
            break
    given = {name for start, end in spans for name in _FULL_NAME.findall(plain, start, end)}
    return replace_spans(text, spans, "某"), {name for name in given if not _SOMEONE.search(name)}

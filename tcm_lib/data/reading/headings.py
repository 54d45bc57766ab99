"""What a column holds, going by its heading."""

import re
from functools import lru_cache

from tcm_lib.text.names import normalise

_NUMBER = "(?:编号|编码|序号|号码?|id|no|number|code)"
_PERSON = "(?:患者|病人|病患|患儿|就诊人|受试者|patient|subject)"
# The first pattern that matches a whole heading, without case, spaces or notes, gives its role.
_ROLES = {
    "symptoms": "(?:中医|临床|主要|患者)?(?:症状|症候)(?:体征|表现|描述|名称|列表)?"
    "|主[症证]|临床表现|刻下症?|刻诊|现症见?|症见|四诊(?:信息|资料|摘要)?"
    "|(?:main)?symptom(?:s|list|names?)?"
    "|signsandsymptoms|symptomsandsigns|clinical(?:manifestation|feature|presentation)s?",
    "more symptoms": "主诉|[兼次][症证]状?|(?:伴随|次要|其他)症状|体征|舌脉象?|signs"
    "|(?:chief)?complaints?|(?:other|secondary)symptoms",
    "indications": "主治(?:症状|病[症证])?|适应[症证]|indications?",
    "tongue": "舌[象像质诊色体]?|tongue(?:body)?",
    "coating": "舌?苔[色质]?|(?:tongue)?coating",
    "pulse": "脉[象像诊]?|pulse",
    "herbs": "(?:中药|药物|处方|方剂|方药)(?:组成|处方|内容|明细|列表|药物|用药|中药)?"
    "|组成|组方|用药|药味|药方|方剂|方药|(?:中药|药物|药品|药材|饮片|草药)(?:名称?)?|药名?|中草药|成分"
    "|(?:herb|drug|medicine|ingredient)(?:s|list|names?)?|prescriptions?"
    "|(?:prescription)?composition|rx",
    "more herbs": "[君臣佐使]药|佐使药",
    "changes": "(?:随[症证]|药物)?加减|modifications?",
    "doses": "(?:中药|药物|单味|单剂)?(?:剂量|用量)|药?量|克数|dos(?:e|age)s?|amount",
    "units": "(?:剂量|用量)?单位|(?:dose)?units?",
    "processing": "炮制(?:方法)?|脚注|processing",
    "formula": "方名|(?:方剂|处方)名称?|主方|选方|基础方|代表方|formulas?(?:name)?",
    "labels": "(?:功效|功能|方剂)?(?:分类|类别)|功[效能用]|标签|labels?|efficacy(?:class)?|class"
    "|categor(?:y|ies)|functions?",
    "text": "(?:医案|病案|病历|病例)(?:原文|内容|全文|记录|正文|文本)|医案|病案|病历"
    "|原文|正文|文本|内容|现病史|病情(?:描述)?|texts?|narrative|record",
    "group": "group",
    "patient number": f"{_PERSON}{_NUMBER}|病[历案]{_NUMBER}|档案号|登记号|pid|mrn",
    "identity": ".*(?:身份证|证件|护照|[医社]保卡?号|idcard|identity|passport|nationalid).*"
    "|idnumber|ssn",
    "patient": f"{_PERSON}?(?:姓名|名字)|{_PERSON}(?:名称?|name)?|(?:full|first|last|sur)name",
    "name": "name|名称",
    "visit number": f"(?:门诊|住院|就诊卡){_NUMBER}",
    "contact": ".*(?:电话|手机|联系|[住地]址|邮箱|微信|家属|监护|出生|生日|工作单位"
    "|phone|mobile|address|email|contact|birth).*|tel|qq|dob|(?!.*[医师]).*姓名.*",
    "case": f"(?:病例|医案|案例|处方|方剂|就诊|记录){_NUMBER}"
    f"|(?:case|record|prescription|formula|rx|visit){_NUMBER}|编号|id|case|病例",
    "serial": "序号|no|#|index|number",
    "visit": "诊次|就诊次数|(?:就诊|处方|开方|门诊)?(?:日期|时间)|visit(?:date)?|date",
    "detail": "性别|年龄|证[型候]|辨证|(?:[中西]医)?诊断|病名|疗效"
    "|sex|gender|age|syndrome|diagnosis|outcome",
}
_PATTERN = re.compile("|".join(f"({pattern})" for pattern in _ROLES.values()))
_NOTE = re.compile(r"[(\[【][^)\]】]*[)\]】]")
_COUNTER = re.compile(
    r"(?<=\D)(?:\d+|[一二三四五六七八九十]+)$|^第[\d一二三四五六七八九十]+[味个]?"
)
_LONGEST_HEADING = 60

PATIENT_ROLES = ("group", "patient number", "identity", "patient", "visit number")  # best first


def plain(heading: str) -> str:
    """A heading without its case, script, spaces and punctuation."""
    return re.sub(r"[\s_\-.:*'\"]+", "", normalise(heading)).lower()


@lru_cache(maxsize=4096)
def role_of(heading: str) -> str:
    """One of the roles above, or "". 中药2, "Herbs (g)" and 症状/symptoms all have one."""
    if len(heading) > _LONGEST_HEADING:
        return ""
    bare = _NOTE.sub("", normalise(heading))
    languages = re.fullmatch(r"([\u4e00-\u9fff]+)[\s/]+[A-Za-z ]+", bare.strip())
    for spelling in (bare, bare.rpartition(".")[2], languages[1] if languages else ""):
        if match := _PATTERN.fullmatch(family(spelling)):
            return list(_ROLES)[(match.lastindex or 1) - 1]
    return ""


def family(heading: str) -> str:
    """What 中药1 and 中药2 have in common."""
    return _COUNTER.sub("", plain(_NOTE.sub("", normalise(heading))))


def unit_of(heading: str) -> str:
    """The unit in a heading such as 剂量(g)."""
    match = re.search(r"[(\[/:]\s*(g|mg|克|钱|两)\s*[)\]]?$", normalise(heading).lower())
    return match[1] if match else ""

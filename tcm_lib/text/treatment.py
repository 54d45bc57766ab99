"""Where a record stops describing the patient and starts to treat."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tcm_lib.text.names import Names

CLAUSE = re.compile(r"[^,。;!?:\n “”\"]{1,200}:?")
_LABEL = re.compile(
    r"(?:辨证立法|治疗?(?:[法则]|原则|方法)?|疗法|立法|[处拟药]方|方[药剂用]|[用中]药|"
    r"[内外][服治用]):"
)
_VERB = (
    "[清养补益温健疏平化祛散宣理和滋润泻泄利通降活凉解扶培育调固"
    "安止消开熄息潜柔舒燥渗涤豁镇敛软排托透肃畅生行逐攻壮导]"
)
_OBJECT = (
    "[热肺肝脾胃肾心气血阴阳痰湿风寒表络中营卫火毒瘀郁逆经咳喘痛"
    "神窍津液燥暑邪水土木肠便滞积食肿结坚脓胎精正浊淋胆筋]"
)
_METHOD = f"(?:{_VERB}{_OBJECT}|{_VERB}{_VERB}|[甘辛苦酸芳][温凉寒平香])"  # 清热, 疏散, 辛凉
_REMEDY = f"(?=.{{0,16}}(?:[汤丸散饮煎丹剂法药方、]|{_METHOD}))"
_ADVERBS = "[余予愚我姑先再仍急速暂兹今现遂乃即因故爰当须亟且只勉更改易复又总法治的为之令嘱]{0,4}"
_STATEMENT = re.compile(
    rf"""
    ^{_ADVERBS}(?: 宜(?![兴昌宾春邑都]) | [拟议仿] | 治[以宜当拟从用] | [方药法][用以取拟宗]
                 | 处[以方] | [授予投疏进与]以 | [书立订疏]方 | 为[疏拟处立定书] | [与用予]:
                 | [与用投疏进宗师予](?![曰谓云]){_REMEDY}
                 | [以佐兼参]{{0,2}}(?:{_VERB}{_OBJECT}){{2}} )
  | ^[余予愚我]?[姑先再仍急速暂兹今遂乃即爰当法治亟勉]{{1,3}}[以从守步](?![为致后来前][^法方]|前$)
  | ^(?:[法理]?[当应须]|[姑先再急暂亟]){{1,2}}(?:{_METHOD}|从)
  | (?:主之|[以法汤散丸].{{0,12}}治之|主治|为治|为法|加减|加味|出入|化裁|增损|[前原][法方]|之剂
      |[一之]法|为[先要主宜])$
  | 治[以宜] | 法[当宜] | [姑宜]拟 | [前原上]方[加去减增]
    """,
    re.VERBOSE,
)
# What others, or an earlier visit, gave is history: it neither ends the complaint nor answers it.
_EARLIER = re.compile(
    r"""
    [前某他众诸群时庸中西延请更一数姓]医 | ^医 | 医[者家生以用投与作谓进治曰云] | [外幼专疡内儿]科
  | [曾经][经服用以投予进] | 自[服用购行] | 有[用进] | [误屡迭叠历杂遍频][服用投进与予以经治]
  | [已久多常连][服投进] | (?:昨|^前)[日曾]?[进投用服拟与予以] | ^服 | [前上原]方[服连各]
  | [诊日][进投服]
  | [服进投].{0,20}[后来]$ | [药剂]后 | [不无罔未少鲜乏][见获能得]?[效应验] | [益更反][剧甚]
    """,
    re.VERBOSE,
)
_HISTORY_FIELD = re.compile(r"(?:原因|病因|病史):[^\n:]*$")
_VISIT_LABEL = re.compile(r"(?:[诊日]:|[日又],)\s?[两三连]?$")
_FIRST_PERSON = re.compile("[余予愚我][用以投与疏]")
# Soups, testicles and thirst end in the same characters as formulas do.
_NAME = r"(?:(?![用以与予投服])[\u3400-\u9fff]){2,12}?(?<![茶米开热姜药睾扬饮嗜喜])"
_DECOCTION = "(?:汤|丸|煎|饮子)(?![水药剂代饮])"
_POWDER = "(?<![消发疏解表宣四涣渴引欲多思冷痰停水])[散饮丹](?=加|主之|治之|合|去|$)"
_SOURCES = "仲景|仲师|东垣|景岳|丹溪|河间|鞠通|局方|大剂|小剂|轻剂|重剂"
_GIVEN_FORMULA = re.compile(f"[用以与予投服进宜拟仿]{_NAME}{_DECOCTION}")
_FORMULA = re.compile(
    rf"(?:[用以与予投服进宜拟仿]{{1,2}}|(?<![\u3400-\u9fff]))(?:{_SOURCES})?+"
    f"({_NAME}(?:{_DECOCTION}|{_POWDER}))"
)


def is_statement(clause: str) -> bool:
    """Whether a clause says how to treat."""
    return bool(_LABEL.search(clause) or _STATEMENT.search(clause))


def first_statement(text: str, start: int, end: int, formulas: Names) -> int:
    """Where this visit's first treatment statement begins, or `end`.

    Each clause is judged by itself and by what precedes it, so no later edit moves the answer.
    """
    for found in CLAUSE.finditer(text, start, end):
        clause = found[0]
        if label := _LABEL.search(clause):
            return found.start() + label.start()
        treats = _STATEMENT.search(clause) or _GIVEN_FORMULA.search(clause) or formulas.find(clause)
        if treats and not _EARLIER.search(clause) and not is_earlier(text, found.start()):
            return found.start()
    return end


def is_earlier(text: str, start: int) -> bool:
    """Whether what leads up to this treatment makes it someone else's, or an earlier visit's."""
    before = text[max(0, start - 200) : start]
    if text[start : start + 1] in "进投" and _VISIT_LABEL.search(before[-4:]):
        return True  # 二诊：进某某汤，… reports what was taken since the last visit
    clauses = re.split("[,;:]", re.split("[。\n]", before[-30:])[-1])
    lead_in = clauses[-1]
    if _FIRST_PERSON.search(lead_in + text[start : start + 2]):
        return False
    if len(lead_in) <= 3 and len(clauses) > 1 and not re.search("[余予愚我遂乃改]", lead_in):
        # Only another physician, not a failure, carries over from the clause before.
        lead_in = f"{clauses[-2]},{lead_in}" if re.search("[医科]", clauses[-2]) else lead_in
    return bool(_EARLIER.search(lead_in) or _HISTORY_FIELD.search(before))


def formula_spans(text: str, formulas: Names) -> Iterator[tuple[int, int]]:
    """Known formula names, and what look like others."""
    yield from (match[:2] for match in formulas.find(text))
    yield from (match.span(1) for match in _FORMULA.finditer(text))


def formula_names(names: Iterable[str]) -> Names:
    return _formula_names(tuple(names))


@lru_cache(maxsize=8)
def _formula_names(names: tuple[str, ...]) -> Names:
    return Names(dict.fromkeys(names, ()))

"""Where a record stops describing the patient and starts to treat."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tcm_lib.text.names import Names

CLAUSE = re.compile(r"[^,。;!?:\n “”\"]+:?")
_LABEL = re.compile(
    r"(?:辨证立法|治疗?(?:[法则]|原则|方法)?|疗法|[立治]法|[处拟药]方|方[药剂用]|[用中]药|"
    r"[内外][服治用])\s?:"
)
_VERB = (
    "[清养补益温健疏平化祛散宣理和滋润泻泄利通降活凉解扶培育调固"
    "安止消开熄息潜柔舒燥渗涤豁镇敛软排托透肃畅生行逐攻壮导]"
)
_OBJECT = (
    "[热肺肝脾胃肾心气血阴阳痰湿风寒表络中营卫火毒瘀郁逆经咳喘痛"
    "神窍津液燥暑邪水土木肠便滞积食肿结坚脓胎精正浊淋胆筋]"
)
_ADVERB = (
    "(?:[余予愚我]|[姑先再仍急速暂兹今现遂乃即因故爰当须拟亟且只勉更改易复又总法治的为之]){0,4}"
)
_STATEMENT = re.compile(
    "|".join(
        [
            rf"^{_ADVERB}(?:[宜拟议仿宗师投予疏进]|治[以宜当拟从用法之]|[方药法][用以取拟宗]|"
            r"处[以方]|"
            rf"[与用](?=.{{0,16}}(?:[汤丸散饮煎丹剂法药方、]|{_VERB}{_OBJECT}))|[与用]:|"
            r"授以|书方|立方|订方|为[疏拟处立定书])"
            r"(?<![余予愚我]师)(?<!宗(?=室))(?<!予(?=[曰谓诊视往至云以思问见察切按观友族之于在因]|"
            r"$))(?<!进(?=[食餐入院行]))(?<!师(?=[曰诊云母]))",
            r"^[余予愚我]?[姑先再仍急速暂兹今遂乃即爰当法治亟勉]{1,3}[以从守步](?![为致后来前]"
            r"[^法方]|前$)",
            rf"^(?:[法理]?[当应须]|[姑先再急暂亟]){{1,2}}(?:{_VERB}|[甘辛苦酸芳]|从)",
            rf"^{_ADVERB}[以佐兼参]{{0,2}}(?:{_VERB}{_OBJECT}){{2}}",
            r"(?:主之|治之|主治|为治|为法|加减|加味|出入|化裁|增损|调治|[前原][法方]|之剂|"
            r"[一之]法|为[先要主宜])$",
            r"治[以宜]|法[当宜]|[姑宜]拟|[前原上]方[加去减增]",
        ]
    )
)
# What others, or an earlier visit, gave is history: it neither ends the complaint nor answers it.
_EARLIER = re.compile(
    r"[前某他众诸群时庸中西延请更一]医|^医|医[者家生以用投与作谓进治曰云]|曾[经服用以投予进]|"
    r"自[服用购行]|"
    r"[误屡迭叠历杂遍频][服用投进与予以经治]|[已久多常连][服投进]|^[昨前][日曾]?[进投用服拟与予以]|"
    r"^[前昨]?服|"
    r"[前上原]方[服连]|[服进投].{0,20}[以之]?[后来]$|[药剂]后|[不无罔未少鲜乏][见获]?[效应验]"
)
_FORMULA_ENDING = re.compile(
    r"(?:[用以与予投服进宜拟仿]{1,2}|^)((?:(?![用以与予投服])[\u3400-\u9fff]){2,12}?(?<!"
    r"[茶米开热姜药睾扬饮嗜喜])(?:汤|丸|煎|饮子|[散饮丹](?=加|主之|治之|合|去|"
    r"$)(?<![消发疏解表宣四涣渴引欲多思热冷喜痰停水][散饮])))(?![水药剂代饮])"
)


_GIVEN_FORMULA = re.compile(
    "[用以与予投服进宜拟仿].{2,12}(?<![茶米开热姜药睾扬饮嗜喜])[汤丸煎](?![水药饮])"
)


def is_earlier(text: str, start: int, end: int) -> bool:
    """Whether the treatment at text[start:end] was someone else's, or had already failed."""
    clauses = re.split("[,;:]", re.split("[。\n]", text[max(0, start - 30) : start])[-1])
    lead_in = clauses[-1]
    if len(lead_in) <= 3 and len(clauses) > 1 and not re.search("[余予愚我遂乃改]", lead_in):
        lead_in = f"{clauses[-2]},{lead_in}"
    return bool(_EARLIER.search(lead_in) and not re.search("[余予愚我][用以投与疏]", lead_in))


def is_statement(clause: str) -> bool:
    """Whether a clause says how to treat."""
    return bool(_LABEL.search(clause) or _STATEMENT.search(clause))


def first_statement(text: str, start: int, end: int, formulas: Names) -> int:
    """Where this visit's first treatment statement begins, or `end`.

    Each clause is judged by itself and by what precedes it, so no later edit moves the answer.
    """
    for clause in CLAUSE.finditer(text, start, end):
        if label := _LABEL.search(clause[0]):
            return clause.start() + label.start()
        if (
            _treats(clause[0], formulas)
            and not _EARLIER.search(clause[0])
            and not is_earlier(text, *clause.span())
        ):
            return clause.start()
    return end


def _treats(clause: str, formulas: Names) -> bool:
    return bool(_STATEMENT.search(clause) or formulas.find(clause) or _GIVEN_FORMULA.search(clause))


def formula_spans(text: str, formulas: Names) -> Iterator[tuple[int, int]]:
    """Known formula names, and what look like others."""
    yield from (match[:2] for match in formulas.find(text))
    yield from (match.span(1) for match in _FORMULA_ENDING.finditer(text))


def formula_names(names: Iterable[str]) -> Names:
    return _formula_names(tuple(names))


@lru_cache(maxsize=8)
def _formula_names(names: tuple[str, ...]) -> Names:
    return Names(dict.fromkeys(names, ()))

"""Doses as prescriptions write them: 9g, 15-30克, 三钱, 钱半, 一两五钱, 十二枚."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple


class Dose(NamedTuple):
    """An amount in the unit written. Old weights varied, so they are never turned into grams."""

    amount: float | None
    unit: str

    @property
    def is_weight(self) -> bool:
        return self.unit == "g" or self.unit in _WEIGHTS


_DIGITS = dict(zip("一二三四五六七八九壹贰叁肆伍陆柒捌玖", [*range(1, 10)] * 2, strict=True))
_DIGITS |= {"两": 2, "乙": 1}
_TENS = {"十": 10, "拾": 10, "廿": 20, "卅": 30, "百": 100}
_METRIC = {
    **dict.fromkeys(["g", "gm", "gram", "grams", "克", "公克"], (1.0, "g")),
    **dict.fromkeys(["mg", "毫克"], (0.001, "g")),
    **dict.fromkeys(["kg", "千克", "公斤"], (1000.0, "g")),
    **dict.fromkeys(["ml", "毫升"], (1.0, "ml")),
}
_WEIGHTS = {"斤": 160, "两": 10, "钱": 1, "铢": 10 / 24, "字": 0.25, "分": 0.1, "厘": 0.01}
_VOLUMES = {"石": 1000, "斗": 100, "升": 10, "合": 1}
_COUNTS = "枚片个粒只条根茎段节寸尺张角朵对具把握撮束扎"
_COUNTS += "匙杯盏碗盅滴支枝块颗包丸头挺团瓣料叶荚介裹丛株件圈瓢袋掬瓶"

_THOUSANDS = r"[1-9]\d{0,2},\d{3}(?:\.\d{1,3})?"
_ARABIC = (
    rf"(?:\d{{1,4}}/\d{{1,2}}|{_THOUSANDS}|(?<![\d.])[1-9] \d(?=g|克)"  # a scan may break 10 in two
    r"|[lI]?\d[\dO]{0,5}(?:(?:\. ?|,)\d{1,4})?|l(?:O|\. ?\d)?(?=g|克)|\.\d{1,3})"
)
_CHINESE = (
    f"(?:(?!百合|八角[茴莲枫])[{''.join(_DIGITS).replace('两', '')}{''.join(_TENS)}]{{1,5}}|两|半)"
)
_NUMBER = f"(?:{_ARABIC}|{_CHINESE})"
_TO = " ?(?:[-~—–―至到或]{1,2}) ?"
_LATIN_UNIT = "(?i:grams?|gm|[mk]?g|ml)(?![a-zA-Z])"
_MEASURE = f"(?!分钟|合欢|石[膏斛决韦菖榴莲])[{''.join(_WEIGHTS)}{''.join(_VOLUMES)}]"
_SIZE = r"方寸匕?|(?<=\d)[\u4e00-\u9fff]{1,3}大$"  # 1鸡子大
_UNIT = f"(?:{_LATIN_UNIT}|[公毫千]?克|公斤|毫升|钱匕|{_MEASURE}|[酒茶汤]?[{_COUNTS}]|{_SIZE})"
_AMOUNT = re.compile(
    f"(?:(?P<number>{_NUMBER})[ @]?[大小中]?(?P<unit>{_UNIT})|(?P<one>[钱两]|方寸匕))"
    f"(?P<rest>(?:{_NUMBER}{_MEASURE}){{0,3}})(?P<half>半|(?<=[钱两])五)?[匕许]?"
)
_PART = re.compile(f"({_NUMBER})({_MEASURE})")
_RANGE = re.compile(f"(.+?){_TO}(.+)")
_PACKS = r"(?:/[袋包])? ?[x×*] ?(\d{1,2}) ?[袋包]"
_VAGUE = "等分|等份|等量|少许|适量|少量|不拘多少|不以多少|若干|酌量|一半"
_VAGUE += "|[尺寸]许|数[滴片枚茎粒]|如[^如]{1,4}大"
_OPENER = rf"[{''.join(_DIGITS)}{''.join(_TENS)}\d.lI半钱方等少适不若酌如尺寸数]"
_LONGEST = re.compile(
    rf"(?={_OPENER})(?:{_VAGUE}|(?:{_NUMBER}|[钱两]|方寸匕)"
    rf"(?:{_NUMBER}|{_UNIT}|{_TO}|[ @大小中匕许]){{0,9}}(?:{_PACKS})?)"
)
_START = re.compile(_OPENER)
_BARE = re.compile(_ARABIC)
_BARE_NUMBER = re.compile(_NUMBER)
_HALF_NAME = "半[夏枝边硫贝]"
_RUNS_INTO_A_WORD = re.compile(f"{_HALF_NAME}|五[加味灵倍]")
# The commonest doses, which can be read in one way only.
PLAIN_DOSE = re.compile(
    r"(?:[1-9]\d{0,2}|\d{1,2}\. ?\d)[g克]"
    rf"|(?:[一二三四五六七八九]?钱|[一二三四五六七八九]两)(?!{_HALF_NAME})半"
    r"|[一二三四五六七八九](?:两(?:[一二三四五六八]钱)?|钱(?:[一二三四五六八]分)?)"
    r"|(?:[一二三四五六七八九十]{1,3}|[1-9]\d?)[分厘枚片个张条茎粒尺角]"
)


def find_doses(
    text: str, start: int = 0, end: int | None = None
) -> Iterator[tuple[int, int, Dose]]:
    """The doses with a unit in a normalised text, left to right, each with its start and end."""
    end = len(text) if end is None else end
    while found := _LONGEST.search(text, start, end):
        first = found.start()
        start = first + 1
        whole = found if end >= len(text) else _LONGEST.match(text, first) or found
        for length, dose in reversed(_readings(whole[0])):
            stop = first + length
            if dose.unit and stop <= end and not _RUNS_INTO_A_WORD.match(text, stop - 1):
                if length > 1:
                    yield first, (start := stop), dose
                break


def possible_doses(text: str) -> list[tuple[int, int, Dose]]:
    """Every stretch that may be a dose: 一钱半夏 holds 一钱, 一钱半, 钱半 and others."""
    return [
        (found.start(), found.start() + length, dose)
        for opener in _START.finditer(text)
        if (found := _LONGEST.match(text, opener.start()))
        for length, dose in _readings(found[0])
    ]


@lru_cache(maxsize=2**14)
def _readings(text: str) -> list[tuple[int, Dose]]:
    return [(n, dose) for n in range(1, len(text) + 1) if (dose := read_dose(text[:n]))]


def is_clipped(text: str) -> bool:
    """钱 for 一钱, or 二钱五 for 二钱五分. Either may also begin a name, as in 二钱五加皮."""
    return text in ("钱", "两") or text.endswith("五")


@lru_cache(maxsize=2**14)
def read_dose(text: str) -> Dose | None:
    """The dose that this whole text states. A range gives its middle."""
    if re.fullmatch(_VAGUE, text):
        return Dose(None, "")
    if text[:1] == "-" and text[1:2].isdigit():  # a refund
        return _times(read_dose(text[1:]), -1)
    if packs := re.fullmatch(f"(.+?){_PACKS}", text):
        return _times(_single(packs[1]), int(packs[2]))
    if not (ends := _RANGE.fullmatch(text)):
        return _single(text)
    high = _single(ends[2])
    low = Dose(read_number(ends[1]), "") if _BARE_NUMBER.fullmatch(ends[1]) else _single(ends[1])
    if not (low and high) or low == (None, ""):
        return None
    if low.amount is None or high.amount is None or low.unit not in ("", high.unit):
        return Dose(None, "")
    return Dose(round((low.amount + high.amount) / 2, 6), high.unit)


def _times(dose: Dose | None, factor: int) -> Dose | None:
    return dose._replace(amount=round(dose.amount * factor, 6)) if dose and dose.amount else dose


def _single(text: str) -> Dose | None:
    if _BARE.fullmatch(text):
        return Dose(read_number(text), "")
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    amount = read_number(found["number"]) if found["number"] else 1.0
    if amount is None:
        return None
    unit = last = (found["unit"] or found["one"]).lower()
    scale = _WEIGHTS if unit in _WEIGHTS else _VOLUMES
    for number, part in _PART.findall(found["rest"]):
        if last not in scale or scale.get(part, scale[last]) >= scale[last]:
            return None
        # 分 straight after 两 is the older quarter of a 两, not a tenth of a 钱.
        share = 0.25 if (last, part) == ("两", "分") else scale[part] / scale[unit]
        amount, last = amount + (read_number(number) or 0) * share, part
    if found["half"]:
        amount += 0.5 if last == unit else 0.5 * scale[last] / scale[unit]
    factor, unit = _METRIC.get(unit, (1.0, unit))
    return Dose(round(amount * factor, 6), unit)


def read_number(text: str) -> float | None:
    if text == "半":
        return 0.5
    if text[0] not in _DIGITS and text[0] not in _TENS:
        text = text.replace(",", "") if re.fullmatch(_THOUSANDS, text) else text
        # Scanning turns 1 into l or I, and 0 into O.
        top, _, bottom = text.translate(str.maketrans("lIO,", "110.", " ")).partition("/")
        return float(top) / float(bottom or 1) if float(bottom or 1) else None
    total, digits = 0.0, []
    for character in text:
        if character in _DIGITS:
            digits.append(_DIGITS[character])
        # Two digits in a row are a range (二三钱), which only neighbours can be.
        if len(digits) > 2 or (len(digits) == 2 and digits[1] != digits[0] + 1):
            return None
        if character in _TENS:
            total += _TENS[character] * (sum(digits) / len(digits) if digits else 1)
            digits = []
    return total + (sum(digits) / len(digits) if digits else 0)

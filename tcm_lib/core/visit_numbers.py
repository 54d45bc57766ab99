"""The number of a visit, as tables write it."""

import re
import unicodedata

RETURN = 0  # the number of a 复诊, which is some visit after the first
_UNITS = ["", *"一二三四五六七八九"]
_NUMERALS = {
    f"{_UNITS[n // 10] * (n >= 20)}{'十' * (n >= 10)}{_UNITS[n % 10]}": n for n in range(1, 100)
}
_NUMBER = r"(\d{1,3}|[一二三四五六七八九十]{1,3})"
_NUMBERED = re.compile(rf"(?:第|v|visit ?)?{_NUMBER}(?:\.0)? ?次?(?:就?[诊診])?")
_NTH_RETURN = re.compile(rf"[复復複覆][诊診] ?{_NUMBER}|第?{_NUMBER}次[复復複覆][诊診]")
_FIRST, _RETURN = re.compile("[初首][诊診]|首次"), re.compile("[复復複覆再][诊診]")


def visit_number(cell: object) -> int | None:
    """3 for 三诊, V3 or 第二次复诊, `RETURN` for 复诊, and None for anything else."""
    text = unicodedata.normalize("NFKC", str(cell)).strip().lower()
    if numbered := _NUMBERED.fullmatch(text):
        return _value(numbered[1]) or None
    if nth := _NTH_RETURN.fullmatch(text):
        return _value(nth[1] or nth[2]) + 1
    return 1 if _FIRST.fullmatch(text) else RETURN if _RETURN.fullmatch(text) else None


def _value(written: str) -> int:
    return int(written) if written.isdecimal() else _NUMERALS.get(written, 0)

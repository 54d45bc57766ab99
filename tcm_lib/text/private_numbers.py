"""Phone, identity, card and record numbers, messaging accounts, e-mail and birth dates."""

import re
from collections.abc import Iterator

_GAP = "[ .·_–—-]{0,3}"
# What is private by its shape alone, in any normalised cell. No list of doses or codes fits it.
PRIVATE_NUMBER = re.compile(
    rf"""
    (?=[\d+(A-Z]) (?<!\d)(?<!\d\.) (?:
        (?:\(?\+?(?:00)?86\)?{_GAP})? 1[3-9]\d {_GAP} [\d*]{{4}} {_GAP} \d{{4}}         # mobile
      | (?:\(0\d{{2,3}}\)\ ?|0\d{{2,3}}[ .-]) \d{{3,4}}[ .-]?\d{{4}}                    # landline
      | \d{{6}}{_GAP}(?:(?:19|20)\d\d{_GAP}\d\d{_GAP}\d\d|\*{{8}}){_GAP}\d{{3}}[\dxX]   # identity
      | \d{{15,19}} | [3-6]\d{{3}}(?:[ .-]\d{{4}}){{3}}(?:[ .-]?\d{{1,3}})?             # card
      | [A-Z][12]\d{{8}}(?<![PMC]\d{{9}}) | 09\d\d-?\d{{3}}-?\d{{3}}                    # Taiwan
      | \+\d{{1,3}}(?:[ .()-]{{0,2}}\d){{8,12}}                                         # abroad
    )(?!\d)
    | (?<![\w.+-])[\w.+-]{{1,64}}\ ?@\ ?[\w-]{{1,64}}(?:\ ?[.。]\ ?[a-zA-Z]{{2,12}}|\.\w+){{0,4}}
    """,
    re.ASCII | re.VERBOSE,
)
# In a narrative any long number goes, unless it is a date or a measurement.
_LONG_NUMBER = re.compile(
    r"""
    (?<![\w.])(?!(?:19|20)\d\d(?:[-./]\d\d?[-./]\d|[01]\d[0-3]\d(?!\d)|-(?:19|20)\d\d(?!\d)))
    (?: 1\ ?[3-9](?:[ .-]?\d){9} | [A-Za-z_-]{0,12}\d{7,}(?<!000)[xX]?
      | [2-9]\d{3}[ -]\d{4}(?<!00) | \d(?:\ \d){6,} )
    (?!\d|\.\d|\ ?(?:[/%×^个单拷]|[mu]?[gl]\b|I?U|cop))
    | [〇零幺一二三四五六七八九]{7,}
    """,
    re.ASCII | re.VERBOSE,
)
_DIGIT = r"[\d〇零幺一二三四五六七八九十廿卅]"
_SEVEN_DIGITS = re.compile(rf"{_DIGIT}(?:[ .*()·_–—-]{{0,8}}{_DIGIT}){{6}}")
_DAY = rf"初?{_DIGIT}{{1,3}} ?[日号]?"
_BIRTH_DATE = (
    rf"{_DIGIT}{{2,4}} ?年 ?(?:[农阴]历)?(?:(?:{_DIGIT}{{1,2}}|[正冬腊]) ?月份? ?(?:{_DAY})?)?"
    rf"|\d{{1,4}}[-./ ] ?\d\d?(?:[-./ ] ?\d{{1,4}})?|{_DIGIT}{{1,2}}月{_DAY}|\d{{4,8}}"
)
_BORN = re.compile(r"生(?<=[\d年月日号 出]生)(?:(?<=出生)|人|于|(?!\w))")
_DATE_BEFORE_BORN = re.compile(rf"({_BIRTH_DATE}) ?出?$")
# The value that follows each kind of cue word.
VALUES = {
    "number": re.compile(
        r"[号码卡为是即 \t:#(]{0,6}(?:No\.)?"
        r"([\w+(](?:[\w.*/()+-]| (?=\d{3})){2,40}(?<![(./-])(?<!\D\)))(?![\w年])",
        re.ASCII,
    ),
    "birth": re.compile(rf"(?<![发产]生于)[为是在 \t:(]{{0,4}}(?:[公农阳阴]历)?({_BIRTH_DATE})"),
}


def number_spans(text: str) -> Iterator[tuple[int, int]]:
    """The private numbers of a normalised narrative that need no cue word before them."""
    if "@" in text or _SEVEN_DIGITS.search(text):
        for shape in (PRIVATE_NUMBER, _LONG_NUMBER):
            yield from (found.span() for found in shape.finditer(text))
    for born in _BORN.finditer(text) if "生" in text else ():
        if date := _DATE_BEFORE_BORN.search(text, max(0, born.start() - 24), born.start()):
            yield date.span(1)

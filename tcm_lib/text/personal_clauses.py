"""The parts of one clause that say who someone is, where they live or where they work.

Every word that we know is first replaced by a mark for its kind, so that no rule can take it.
What is left is unknown. In a clause about people or places that holds no finding, all of that is
private. Beside a finding, only what a cue points at or what is shaped like a name is.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from tcm_lib.core.tables import read_table
from tcm_lib.text.name_shapes import DOUBLE_SURNAME, FOREIGN, GIVEN, PLAIN_SURNAME, SURNAME
from tcm_lib.text.names import Names, longest_finder
from tcm_lib.text.sections import role_of_label

Span = tuple[int, int]

# Control characters, which no rule takes for part of a word.
CLINICAL, KEPT, SEX, AGE = map(chr, range(14, 18))
RELATIVE, TITLE, PATIENT, ARRIVAL, FIELD, WORKPLACE, JOB = map(chr, range(18, 25))
_MARKS = {
    "clinical": CLINICAL,
    "ordinary": KEPT,
    "number": KEPT,
    "birth": KEPT,
    "relative": RELATIVE,
    "title": TITLE,
    "patient": PATIENT,
    "field": FIELD,
    "workplace": WORKPLACE,
    "job": JOB,
    "arrival": ARRIVAL,
    "part of a name": "",  # only keeps a shorter word from being marked
}
_MEASURES = {"age": AGE, "sex": SEX, "result": CLINICAL}
_COUNT = r"(?:\d[\d.]{0,7}|[一二三四五六七八九十廿卅两半数]{1,3})"
_MEASURE = re.compile(
    r"(?=[\d一二三四五六七八九十廿卅两半数年近约男女左右甲乙丙丁戊己庚辛壬癸正冬腊案例初])(?:"
    rf"(?P<age>(?:年[近逾约甫方已]?|[近约])?{_COUNT} ?[余多]?周?[岁旬]|年[近逾约甫方已]?{_COUNT})"
    r"|(?P<sex>[男女]性|(?<![\d一两])[男女](?![^\W\d年一二三四五六七八九十])|[左右](?!\w))"
    rf"|(?P<result>{_COUNT} ?(?:[munpμ]?(?:g|mol|I?U)/[a-zA-Z]+|mmHg|℃))"
    r"|\d{4}[-./]\d\d?[-./]\d\d?|[甲乙丙丁戊己庚辛壬癸][子丑寅卯辰巳午未申酉戌亥]"
    rf"|(?:{_COUNT}|[正冬腊])月初?{_COUNT}[日号]?|[案例] ?{_COUNT}"
    rf"|初?{_COUNT} ?[个余多]?(?:[年月周天日次诊克钱片粒度%]|小时|m?[gl]|/\d+))"
)
_LABEL = re.compile(r"(?:\w{2,8}|\w {1,4}\w)(?= ?[:】\]])")


class Context(NamedTuple):
    opens_the_text: bool = False
    followed_by: str = ""  # SEX or AGE, where the next clause opens with one


@cache
def words(kind: str) -> list[str]:
    rows = _rows()
    listed = [word for row in rows if row["kind"] == kind for word in row["words"].split()]
    # A form pads its short labels: 姓  名.
    padded = [word for word in listed if kind == "field" and len(word) == 2]
    return listed + [(" " * gap).join(word) for word in padded for gap in range(1, 5)]


def marked(clause: str, clinical: tuple[Names, ...]) -> str:
    """The clause with each character of a known word replaced by the mark of its kind."""
    finder, marks = _known_words()
    found = [
        (*measure.span(), _MEASURES.get(measure.lastgroup or "", KEPT))
        for measure in _MEASURE.finditer(clause)
    ]
    labels = _LABEL.finditer(clause) if ":" in clause or "】" in clause or "]" in clause else ()
    found += [(*label.span(), KEPT) for label in labels if role_of_label(label[0])]
    hits = finder.find_matches_as_indexes(clause)
    found += [(start, end, marks[index]) for index, start, end in hits if marks[index]]
    return _painted(clause, [*found, *_dictionary_words(clause, clinical)])


def _dictionary_words(clause: str, clinical: tuple[Names, ...]) -> Iterator[tuple[int, int, str]]:
    for dictionary in clinical:
        yield from ((start, end, CLINICAL) for start, end, _ in dictionary.find(clause))


def _painted(text: str, marks: list[tuple[int, int, str]]) -> str:
    for start, end, mark in marks:
        text = text[:start] + mark * (end - start) + text[end:]
    return text


@lru_cache(maxsize=1 << 14)
def personal_spans(clause: str, context: Context, clinical: tuple[Names, ...]) -> tuple[Span, ...]:
    """Where a normalised clause names a person, a home or a workplace."""
    text = marked(clause, ())
    spans = _spans(text, context)
    names = list(_introduced(clause, text, context))
    if not (spans or names) or not (covered := list(_dictionary_words(clause, clinical))):
        return (*spans, *names)
    # A clinical word that holds the surname or runs past the name shows that it is none.
    names = [
        (start, end)
        for start, end in names
        if not any(first <= start < last or first < end < last for first, last, _ in covered)
    ]
    return (*_spans(_painted(text, covered), context), *names)


def _introduced(clause: str, text: str, context: Context) -> Iterator[Span]:
    """Beside a sure cue, a given name may be a herb or a channel: 患者张远志."""
    for name in _rules().full_name.finditer(clause):
        start, end = name.span(1)
        before, after = text[:start].rstrip(": "), text[end:].lstrip() + context.followed_by
        is_pointed_at = before.endswith((PATIENT, RELATIVE, FIELD))
        is_alone = not before or before[-1] in words("preposition")
        is_followed = after.startswith((SEX, ARRIVAL, TITLE))
        if text[start] == clause[start] and (is_pointed_at or (is_alone and is_followed)):
            yield start, end


def _spans(text: str, context: Context) -> tuple[Span, ...]:
    text += context.followed_by
    rules = _rules()
    if not rules.worth_reading.search(text):
        return ()
    found = list(rules.name_alone.finditer(text))
    for cue in rules.by_cue.keys() & text:
        for rule in rules.by_cue[cue]:
            found += rule.finditer(text)
    if context.opens_the_text and (opening := rules.opening_name.match(text)):
        found.append(opening)
    spans = [match.span(match.lastindex or 0) for match in found]
    if CLINICAL not in text:
        for part in rules.personal_part.finditer(text):
            spans += unknown_spans(text, *part.span())
    return tuple(spans)


def unknown_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """The stretches of a marked text that hold no known word."""
    return (found.span() for found in _rules().unknown.finditer(text, start, end))


@cache
def _rows() -> list[dict[str, str]]:
    return read_table("privacy_words.csv")


@cache
def _known_words() -> tuple[AhoCorasick, list[str]]:
    marks = {word: mark for kind, mark in _MARKS.items() for word in words(kind)}
    return longest_finder(marks), list(marks.values())


class _Rules(NamedTuple):
    """Patterns over a marked clause. Where one has groups, the group that matches is private."""

    worth_reading: re.Pattern[str]
    name_alone: re.Pattern[str]
    by_cue: dict[str, list[re.Pattern[str]]]  # tried only in a clause with this mark or character
    opening_name: re.Pattern[str]
    full_name: re.Pattern[str]
    personal_part: re.Pattern[str]
    unknown: re.Pattern[str]


@cache
def _rules() -> _Rules:
    prepositions = "".join(words("preposition"))
    short_words = prepositions + "".join(words("short word"))
    # Words of one character stay unmarked, since names hold them too: 于有才.
    short = f"[{short_words}]"
    letter = r"(?:[^\W\d_]|[×*·•])"
    unknown_letter = rf"(?:[^\W\d_{short_words}]|[×*·•])"
    unknown = rf"(?:[^\W{short_words}]|[×*·•])"
    opens = rf"(?<![^\W\d{prepositions}])"
    closes = rf"(?=[^\w{CLINICAL}]|{short}|\d|$)"
    pause = r"[ \t、:(]{0,3}"

    latin = r"[A-Z][a-zA-Z]{1,20}(?:[ -][A-Z][a-zA-Z]{1,20}){1,3}|[A-Z][a-z]{2,20}"
    # Proof enough beside any cue. Beside a relative or a title, any unknown word is enough.
    likely_name = _either(
        f"{DOUBLE_SURNAME}{letter}{unknown_letter}?",
        f"{SURNAME}{GIVEN}{{2}}",
        f"{FOREIGN}{{3,10}}",
        f"{PLAIN_SURNAME}(?:{letter}?{unknown_letter}{closes}|{GIVEN}{unknown_letter}(?={CLINICAL})|{GIVEN}?)",
        f"(?!{short}){SURNAME}{GIVEN}{unknown_letter}?{closes}",
        f"[小老阿]{PLAIN_SURNAME}",
        rf"(?:{latin})(?! ?[\d(+-]){closes}",
    )
    stranger = f"{unknown_letter}{{1,8}}"
    name_then_person = _either(
        rf"({likely_name})[君翁兄氏]?的?[ (]?(?=[{RELATIVE}{TITLE}])",
        rf"{opens}(?<!{CLINICAL})({stranger})的?\(?(?=[{RELATIVE}{TITLE}])",
        rf"(?<![\w{KEPT}])({SURNAME})(?={TITLE})",
    )
    name_then_age = rf"({likely_name})[君翁兄氏]?{pause}[{SEX}{AGE}{ARRIVAL}]"
    value = rf"[^{CLINICAL}{KEPT}{ARRIVAL}{JOB}{SEX}{AGE}{FIELD}{RELATIVE}{PATIENT}]"
    house = r"[\dA-Z号院楼栋幢座单元室层-]"
    pointed_at = [
        (PATIENT, rf"{PATIENT}{pause}[叫是为]?({likely_name})"),
        (PATIENT, rf"{PATIENT}((?!{short}){SURNAME}{GIVEN}{{1,2}})(?={CLINICAL})"),
        (PATIENT, rf"{PATIENT}: ?({unknown_letter}{{2,4}})(?=[ ({SEX}{AGE}]|$)"),
        (RELATIVE, rf"{RELATIVE}{pause}[叫是为]?({likely_name}|{stranger}{closes})"),
        (RELATIVE + TITLE, name_then_person),
        (TITLE, f"{TITLE}: ?({likely_name})"),
        (SEX + AGE + ARRIVAL, name_then_age),
        (FIELD, rf"{FIELD}[ \t:是为在于]*+({value}{{0,60}}(?:{unknown}|(?<=\w)\w(?=$| )))"),
        (WORKPLACE, rf"((?:[^\W{prepositions}]|(?<={unknown})[和同经为]){{2,20}})(?={WORKPLACE})"),
        (WORKPLACE, rf"{WORKPLACE}([\dA-Z]{{1,4}}(?:[号楼栋幢座单室]|-\d){house}{{0,20}})"),
        (JOB, rf"[在于]({unknown}\w{{1,19}})(?={JOB})"),
    ]

    name_alone = _either(
        f"{PLAIN_SURNAME}{GIVEN}{{2}}|{DOUBLE_SURNAME}{GIVEN}{{1,2}}",  # 王建国
        f"{opens}{PLAIN_SURNAME}{GIVEN}{closes}",  # 由张伟
        f"^ ?(?!{short}){SURNAME}{GIVEN}{{2}}$",  # 高秀英, as a whole clause
    )
    hidden = rf"(?:(?:某{{1,2}}|[×*xX]{{1,2}}(?![\da-z]))(?:{GIVEN}(?!\w))?|(?=[姓氏]))"
    shaped = [
        ("某×*xX姓氏", rf"(?:{PLAIN_SURNAME}{{1,3}}|(?<!\w)(?!{short}){SURNAME}){hidden}"),  # 高某
        ("某×*xX姓氏", rf"(?<!\w){SURNAME}{hidden}(?=[姓氏]|\W|$)(?!{TITLE}|{WORKPLACE})"),  # 于某
        ("姓名", rf"(?<=姓){SURNAME}(?:名{letter}{{1,2}})?|(?<=^名){GIVEN}{{1,2}}$"),
        ("君翁", f"{opens}{PLAIN_SURNAME}{unknown_letter}{{0,2}}(?=[君翁])"),
        ("·•", rf"{stranger}(?:[·•]{stranger}){{1,3}}(?<![a-zA-Z])"),  # 买买提·艾力
        ("MD", rf"\b(?:Mrs?|Ms|Miss|Dr)\.? ({latin})"),
        ("住", rf"(?:^ ?|(?<={SEX}))住(\w{{1,60}}{unknown})"),
        ("号弄组", rf"[^\W{prepositions}]{{0,24}}[路街巷弄村]{_COUNT}[号弄组]{house}{{0,20}}"),
    ]
    opening_name = _either(
        rf"({likely_name})(?:(?={short}|{GIVEN})|(?![^\W\d]))",
        rf"({SURNAME})(?=[ (幼童妇妪翁{SEX}]|$)",
    )

    address = f"[{''.join(words('address'))}]"
    place = _either(
        rf"\w\w(?:[省市县]|{address}(?:\w{{1,8}}{address}|[\d人]|\w?\w?$))", *words("place"), FIELD
    )
    personal_part = _either(
        f"^(?=.*{place}){PATIENT}*[^{PATIENT}{WORKPLACE}{JOB}]*",  # 河北保定人
        f"^.*[{RELATIVE}{TITLE}]",  # 轿夫之子
        f"(?<={RELATIVE})[^{TITLE}{PATIENT}]+",  # 族兄云帆
        rf"^[^{AGE}{SEX}]{{1,24}}(?={SEX}\W*$)",  # 淦云帆，男
        rf"^\W*{SURNAME}\w{{0,3}}(?={AGE}$)",  # 储二牛，年四十
    )
    well = rf"[^\W\d{''.join(words('ailment'))}]"
    full_name = _either(
        f"(?:{DOUBLE_SURNAME}|{PLAIN_SURNAME}){well}(?!{short}){well}", f"{DOUBLE_SURNAME}{well}"
    )
    by_cue: dict[str, list[re.Pattern[str]]] = {}
    for cues, rule in [*pointed_at, *shaped]:
        for cue in cues:
            by_cue.setdefault(cue, []).append(re.compile(rule))
    return _Rules(
        re.compile(r"[^\W某]"),
        re.compile(name_alone),
        by_cue,
        re.compile(rf"[^\w{CLINICAL}]{{0,8}}(?:\d{{1,4}}[^\w{CLINICAL}]{{1,2}})?{opening_name}"),
        re.compile(f"(?=({full_name}))"),
        re.compile(personal_part),
        re.compile(rf"{unknown}(?:[\w×*·•. -]*{unknown})?"),
    )


def _either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"

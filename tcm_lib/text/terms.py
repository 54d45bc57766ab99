"""Where a text names herbs, formulas and earlier prescriptions, and which of them go together."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tcm_lib.text import herb_words as words
from tcm_lib.text.doses import find_doses
from tcm_lib.text.herb_tokens import REFERENCE
from tcm_lib.text.herb_words import HAN
from tcm_lib.text.names import Names
from tcm_lib.text.paragraphs import Form, Page, find_herbs
from tcm_lib.text.phrases import any_of
from tcm_lib.text.record_words import NUMBER, cues, matches_near


class Term(NamedTuple):
    start: int
    end: int
    name: str
    is_herb: bool  # or else it stands for a whole prescription


BRACKET = re.compile(r"\([^()\n]{0,60}\)")
_COURSE = rf"{NUMBER}余?[剂帖贴付服]|调理|[治服与]之|服[后下]|不[应效愈]"
_ITEM = rf"(?: 、)?(?:(?![以而之等辈则为也矣数水煎]|{_COURSE}){HAN}){{1,5}}"
MORE_ITEMS = re.compile(
    rf"(?:(?:、|,?再?(?:加(?![重剧甚减味])|去(?![渣滓皮心积其者])|合)){_ITEM})+"
)
_ONLY_ITEMS = re.compile(rf"{MORE_ITEMS.pattern}(?:、|,?[加去合]){HAN}{{0,2}}")
_ONE_COMMENT = re.compile(rf"(?![之等]){HAN}{{2,8}}[,;]")
_GIVING = "用以与予投服进宜拟仿"
# Soups, testicles and thirst end in the same characters as formulas do.
_FORMULA_LIKE = re.compile(
    rf"""
    (?: (?<=[{_GIVING}]) | (?<!{HAN}) ) (?:仲景|仲师|东垣|景岳|丹溪|河间|局方|[大小轻重]剂)?+
    ( (?:(?![用以与予投服宜拟之其者为而则此]){HAN}){{2,9}}?
      (?<![茶米开热姜药睾扬饮嗜喜煎水滚沸白成蜜糊泛法此作])
      (?: (?:汤|丸|饮子) (?![水药剂代饮下送调方])
        | (?<![消发疏解表宣四涣渴引欲多思冷痰停清温辛耗]) [散饮丹煎]
          (?= [加合去(] | [主治]之 | {NUMBER}[剂帖服钱两]
            | (?<!煎) (?: [与服投]之 | [而渐始顿][愈痊安止] | ,?(?:{NUMBER}余?|数)[剂帖服] ) ) ) )
  | (?<=[用与予投服])
    ( (?:(?![用以与予投服之而]){HAN}){{2,7}}? (?<![消发疏解表宣清温辛耗冷热米茶]) [散丹] ) (?!{HAN})
    """,
    re.VERBOSE,
)
_STEM = re.compile(
    rf"(?:{any_of(words.WORDS['formula stem'])})(?=[加去合料、]|(?:{NUMBER}余?|数)[剂帖贴])"
)
# A count of herbs, and the size of a pill.
_NO_HERB = re.compile(f"(?<=[药上右共前])五味(?!子)|{HAN}{{1,2}}[豆子米实]大(?!{HAN})")
_JOINS_A_FORMULA = re.compile("[加去减合增易换、及并兼同和与中 ]|^$")
_CHANGES_A_DOSE = re.compile("[加增减改][至为到量用半]|[重倍易换改]")
_BREAK = re.compile(r"[!?:\n]|。(?![克\d])")
_LONGEST_GAP = 90
_LONGEST_STRANGER = 6  # characters of unknown herbs between two known ones
_LONGEST_NOTE = 30


class Terms:
    """All positions are in the page's text."""

    def __init__(self, page: Page, herbs: Names, formulas: Names) -> None:
        self.page, self.text = page, page.text
        self._doses = [dose[:2] for dose in find_doses(self.text)]
        found = [Term(*match, True) for match in find_herbs(self.text, herbs)]
        found = [term for term in found if not _NO_HERB.match(self.text, term.start)]
        found += [*_formulas(self.text, herbs, formulas), *_references(self.text)]
        self._terms: list[Term] = []
        for term in sorted(found, key=lambda term: (term.start, -term.end)):
            if not self._terms or term.start >= self._terms[-1].end:  # 桂枝汤 holds no 桂枝
                self._terms.append(term)

    def within(self, start: int, end: int) -> list[Term]:
        return self._terms[bisect_left(self._terms, (start,)) : bisect_left(self._terms, (end,))]

    def next_dose(self, position: int) -> tuple[int, int]:
        index = bisect_left(self._doses, (position,))
        return self._doses[index] if index < len(self._doses) else (len(self.text) + 1,) * 2

    def has_dose(self, start: int, end: int) -> bool:
        return self.next_dose(start)[0] < end

    def after_dose(self, position: int, limit: int) -> int:
        """Past the dose, brackets and handling of the name that ends here."""
        before = self.text[max(0, position - _LONGEST_NOTE) : position]
        if before.rfind("(") > before.rfind(")"):
            position = self.text.find(")", position, position + _LONGEST_NOTE) + 1 or position
        end = position
        while position < end + 3:
            if (dose := self.next_dose(position))[0] == position:
                end = position = dose[1]
            elif word := _tail().match(self.text, position, limit):
                position = word.end()
                end = end if word[0] in ", " else position
            else:
                break
        return min(end, limit)

    def is_dosed_herb(self, term: Term) -> bool:
        return term.is_herb and self.has_dose(term.end, self.after_dose(term.end, term.end + 99))

    def runs(self, start: int, end: int) -> Iterator[list[Term]]:
        """Terms with little but doses, handling and words of change between them."""
        run: list[Term] = []
        for term in self.within(start, end):
            if run and not self._go_together(run[-1], term):
                yield run
                run = []
            run.append(term)
        if run:
            yield run

    def _go_together(self, first: Term, second: Term) -> bool:
        gap = self.text[first.end : second.start]
        if len(gap) > _LONGEST_GAP or cues("external").search(gap):
            return False
        if ("," in gap and cues("further").search(gap)) or cues("apart").search(gap):
            return False
        if gap.rfind("(") > gap.rfind(")") or ")" in gap.partition("(")[0]:
            gap = re.sub(r"^[^(]*\)|\([^)]*$", " ", gap)  # one of the two stands in a bracket
        if self.page.paragraph(first.start).form is Form.LIST and not re.search("[。\n;]", gap):
            return "," not in gap or not cues("condition").search(gap)
        is_related = (
            (first.is_herb and second.is_herb)
            or _JOINS_A_FORMULA.search(gap)
            or _CHANGES_A_DOSE.match(self.text, second.end)
            or self.has_dose(second.end, second.end + 2)
        )
        return bool(is_related) and _is_bridged(gap)


@lru_cache(maxsize=8)
def with_contractions(herbs: Names) -> Names:
    """A finder that also knows the words for several herbs, such as 赤白芍."""
    return herbs.extended(Names(dict.fromkeys(words.CONTRACTIONS, ())))


def without_doses(text: str) -> str:
    """The text without its brackets and doses."""
    text = BRACKET.sub("", text)
    for start, end, _ in reversed(list(find_doses(text))):
        text = text[:start] + text[end:]
    return text


@cache
def handling() -> re.Pattern[str]:
    """Any word that belongs to a herb list without being a herb."""
    known = words.PROCESSING | words.GRADES | words.FORMS | words.HANDLING | words.UNSTATED
    others = rf"分[二三两]次|{cues('change').pattern}|[引各及与和内中、,;./ \t\d]"
    return re.compile(f"{any_of(known)}|{others}")


@cache
def purpose() -> re.Pattern[str]:
    """How the words begin that say what a herb is for: 以降逆, 清肺."""
    method, target = (f"(?:{cues(kind).pattern})" for kind in ("method", "target"))
    return re.compile(f"{cues('purpose').pattern}|{method}(?:其|{method}|{HAN}?{target})")


@cache
def _tail() -> re.Pattern[str]:
    known = (words.PROCESSING | words.FORMS | words.HANDLING | words.UNSTATED) - {*"入下调先"}
    changes = "[加增减改][至为到]|加[重倍量]|减半|减去(?=[,。])"
    return re.compile(f"{BRACKET.pattern}|{any_of(known)}|{changes}|[各, ]")


@lru_cache(maxsize=1 << 14)
def _is_bridged(gap: str) -> bool:
    """Whether so little stands between two names that they belong to one remedy."""
    bare, change = without_doses(gap), cues("change").pattern
    if _ONLY_ITEMS.fullmatch(bare):
        return True
    if _ONE_COMMENT.fullmatch(bare) and purpose().match(bare):
        return not cues("time passes").search(bare)
    if len(bare) < 16 and cues("role").search(bare):
        return not _BREAK.search(bare)
    rest = re.sub(f"[。:\n ]{{1,3}}(?:{change})|(?:{change}|内)[:\n]{{1,2}}", "", bare)
    if _BREAK.search(rest) or cues("condition").search(bare):
        return False
    rest = handling().sub("", rest)
    allowed = 3 if "," in bare else _LONGEST_STRANGER
    if bare != gap:  # a dose shows that an unknown word is a herb
        allowed += 2 if "," in bare else 2 + _LONGEST_STRANGER
    return len(rest) <= allowed and not re.search("[以之者也而则不]", rest)


def _formulas(text: str, herbs: Names, formulas: Names) -> Iterator[Term]:
    """Known formulas, and what look like others."""
    ends = set()
    for start, end, name in formulas.find(text):
        # Without its 汤, 补中益气 is an aim, unless it is given or changed.
        is_whole = text[end - 1] in "汤散丸丹膏饮煎子方" or re.match(
            "[汤散丸加去合]", text[end : end + 1]
        )
        if is_whole or (start and text[start - 1] in "用与投服合"):
            ends.add(end)
            yield Term(start, end, name, False)
    for stem in _STEM.finditer(text):
        lead = text[max(stem.start() - 1, 0) : stem.start()]
        if not lead.isalpha() or lead in f"{_GIVING}合剂":  # 滋阴四物 is another formula
            yield Term(*stem.span(), stem[0], False)
    for word in matches_near(_FORMULA_LIKE, "[汤丸散饮丹煎]", text):
        start, end = word.span(word.lastindex or 0)
        name = text[start:end]
        # Herbs that run on into a pill's name stay herbs, but 天外桂枝汤 is not 桂枝汤.
        is_run = len(herbs.find(name)) > 2 or any(dose[0] for dose in find_doses(name))
        if not is_run and (end not in ends or (start and text[start - 1] in _GIVING)):
            yield Term(start, end, name, False)


def _references(text: str) -> Iterator[Term]:
    """前法 and 同前 may speak of a method or of symptoms, so they need a verb or a change."""
    for word in matches_near(cues("this formula"), "[此是斯本该]|方中", text):
        yield Term(*word.span(), word[0], False)
    for word in matches_near(REFERENCE, "[方同照]|[前原][法药剂]|如前", text):
        start, end = word.span()
        before, after = text[max(start - 3, 0) : start], text[end : end + 1]
        is_sure = re.search("方(?![云谓愈止安能得退])|^[照同].{1,8}[加去]$", word[0] + after)
        is_given = re.search("[用以与予投服]$|方药?:?$", before) and after not in ("后", "来")
        if is_sure or (is_given and "法" not in word[0]):
            yield Term(start, end, word[0], False)

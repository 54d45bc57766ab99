"""Every remedy that a record names, and whether it was given. Reading one is the parser's job."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from enum import Enum, IntEnum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from tcm_lib.text import herb_words as words
from tcm_lib.text.doses import find_doses
from tcm_lib.text.names import Names
from tcm_lib.text.paragraphs import Form, Page, find_herbs
from tcm_lib.text.phrases import any_of
from tcm_lib.text.herb_tokens import REFERENCE
from tcm_lib.text.herb_words import HAN
from tcm_lib.text.record_words import NUMBER, cues
from tcm_lib.text.sections import Role, Section


class Detail(IntEnum):
    """How fully a remedy is written. The fullest of a visit is its prescription."""

    NAMED = 0  # 桂枝汤, 前方
    IN_PROSE = 1
    DOSED = 2
    SET_OUT = 3  # on lines of its own, or under a label


class Remedy(NamedTuple):
    start: int
    end: int
    detail: Detail
    herbs: tuple[str, ...]  # as far as the dictionary knows them
    aside: str = ""  # why it was not given at this visit
    spelt: "Remedy | None" = None  # the list that gives a named formula's herbs further on


class _Kind(Enum):
    HERB = auto()
    BASE = auto()  # a formula, or an earlier prescription


class _Term(NamedTuple):
    start: int
    end: int
    kind: _Kind
    name: str


EARLIER, EXTERNAL = "an earlier treatment", "external"
CONDITIONAL, DISCUSSED = "conditional", "only discussed"
_BY_ROLE = {
    Role.HISTORY: EARLIER,
    Role.PAST: EARLIER,
    Role.FAMILY: EARLIER,
    Role.EXTERNAL: EXTERNAL,
    Role.OTHER_THERAPY: "another therapy",
    Role.ADVICE: CONDITIONAL,
    Role.COMMENTARY: DISCUSSED,
}
# 此方 is the patient's last prescription, or else the formula that the chapter is about.
THIS_FORMULA = re.compile("(?<=[用以与予投服制拟疏])[此是斯本该][方汤丸散]|(?<=[将于即按就])方中")
# 前法 and 同前 may speak of a method or of the symptoms, so they need a verb or a change beside them.
_SURELY_REFERS = re.compile("方(?![云谓])|^[照同].{1,8}[加去]$")
# Soups, testicles and thirst end in the same characters as formulas do.
_FORMULA_LIKE = re.compile(
    rf"(?:(?<=[用以与予投服进宜拟仿])|(?<!{HAN}))(?:仲景|仲师|东垣|景岳|丹溪|河间|局方|[大小轻重]剂)?+"
    rf"((?:(?![用以与予投服宜拟之其者为而则此])[\u3400-\u9fff]){{2,9}}?(?<![茶米开热姜药睾扬饮嗜喜煎水滚沸白成蜜糊泛法此作])"
    r"(?:(?:汤|丸|饮子)(?![水药剂代饮下送调方])"
    rf"|(?<![消发疏解表宣四涣渴引欲多思冷痰停清温辛耗])[散饮丹煎](?=加|主之|治之|合|去|\(|{NUMBER}[剂帖服钱两])))"
    rf"|(?<=[用与予投服])((?:(?![用以与予投服之而]){HAN}){{2,7}}?(?<![消发疏解表宣清温辛耗冷热米茶])[散丹])(?!{HAN})"
)
_ASIDE = re.compile(r"\([^()\n]{0,60}\)")
_CHANGE = "[再另更仍并]?(?:[加去减合增易换改倍除](?:[入用去为至]|重|量)?)|重用|其中|余药"
_OPENS_A_CHANGE = re.compile("[再另更仍]?(?:加(?![味减])|去|减(?!味))")
_UNKNOWN_BASE = re.compile(
    rf"((?:(?![用以与予投服宜拟仿加去]){HAN}){{0,8}})(?:加(?![重剧甚之减味])|去(?![皮心白]))(?:{HAN}|、){{0,5}}$"
)
_NO_BASE = re.compile("^.?$|[者甚则时多少痛重后剂帖再另更仍可酌]$")
_PLAIN_CLAUSE = re.compile(rf"(?<=,)(?:(?![加去减易换者]){HAN})*[之煎服色用末丸](?:(?![加去]){HAN})*(?=,)")
_ITEM = rf"(?:(?![以而之等辈则为也矣])(?!{NUMBER}余?[剂帖贴付服]|[数水煎]|调理|[治服与]之){HAN}){{1,5}}"
_MORE_ITEMS = re.compile(rf"(?:(?:、|,?再?(?:加(?![重剧甚减味])|去(?![渣滓皮心])|合)){_ITEM})+")
_ONLY_ITEMS = re.compile(rf"{_MORE_ITEMS.pattern}(?:、|,?[加去合]){HAN}{{0,2}}")
_LINK = re.compile("(?<=,)(?:[为又更且并兼少稍即乃]{1,2}(?=加)|[又再更并兼][用以将]|[以将](?!水))|[少稍]佐以?")
_TAKEN_ALONE = re.compile(f"(?:{HAN}{{0,5}},)?{HAN}{{0,4}}(?:[煎煮][汤粥服水饮汁]|[服饮]之|送服|[调冲]服)")
_ITEMS_BEFORE = re.compile(rf"(?:(?:\({HAN}{{1,3}}\))?(?:(?![用以与予投服加去如佐]){HAN}){{1,3}}(?:\({HAN}{{1,3}}\))?、)+{HAN}?$")
_HEADING = re.compile(rf"(?![前上原]){HAN}{{0,6}}方(?:用|如下)?:\s?")
_GOES_ON = re.compile(rf"[。:\n ]{{1,3}}(?:{_CHANGE})|(?:{_CHANGE}|内)[:\n]")
_BREAK = re.compile(r"[!?:\n]|。(?![克\d])")
_EXPLAINS = re.compile("[以之者也而则不]")
_LONGEST_GAP = 90
_LONGEST_STRANGER = 6  # characters of unknown herbs between two known ones
_REACH = 40  # of a cue


class Finder:
    """All positions are in the page's text."""

    def __init__(self, page: Page, herbs: Names, formulas: Names) -> None:
        self.page, self.text, self.formulas = page, page.text, formulas
        self._doses = [dose[:2] for dose in find_doses(self.text)]
        self._terms = _terms(self.text, herbs, formulas)

    def remedies(self, sections: list[Section]) -> Iterator[Remedy]:
        """Those in a run of sections, in order."""
        reached, last = sections[0].start, ""
        for section in sections:
            for chain in self._chains(section.body, section.end):
                if chain[-1].end > reached and (remedy := self._remedy(chain, section, reached)):
                    # What goes into a wash or a plaster is listed until the sentence ends.
                    goes_on = last == EXTERNAL and not re.search("[。\n]|内服", self.text[reached : remedy.start])
                    last = EXTERNAL if goes_on else self._why_aside(remedy, section, reached)
                    yield remedy._replace(aside=last)
                    reached = remedy.end

    def dosed_herbs(self) -> Iterator[tuple[int, str]]:
        """Where each herb stands that has a dose, whatever it belongs to."""
        for start, end, kind, name in self._terms:
            if kind is _Kind.HERB and self._has_dose(end, self._after_dose(end, len(self.text))):
                yield start, name

    def starts_at(self, position: int) -> bool:
        """Whether a herb is named here, or nearly."""
        index = bisect_left(self._terms, (position,))
        return index < len(self._terms) and self._terms[index].start < position + 3

    def is_change(self, remedy: Remedy) -> bool:
        """Whether a remedy only adds to or takes from one that it does not name."""
        return bool(_OPENS_A_CHANGE.match(self.text, remedy.start))

    def written(self, remedy: Remedy) -> str:
        """The remedy as written, with commas in place of any remarks among its herbs."""
        written, start = self.page.written[remedy.start : remedy.end], remedy.start
        for role in cues("role").finditer(self.text, start, remedy.end):
            before = self._terms[bisect_left(self._terms, (role.start(),)) - 1]
            first = self._after_dose(before.end, role.start()) if before.start >= start else role.start()
            last = role.end() + bool(re.match("[、,]以", self.text[role.end() : role.end() + 2])) * 2
            written = written[: first - start] + "，" * (last - first) + written[last - start :]
        for link in _LINK.finditer(self.text, start, remedy.end):
            written = written[: link.start() - start] + "，" * len(link[0]) + written[link.end() - start :]
        for clause in _PLAIN_CLAUSE.finditer(self.text, start, remedy.end):
            first, last = clause.span()
            named = bisect_left(self._terms, (first,)) < bisect_left(self._terms, (last,))
            if not (named or self._has_dose(first, last) or _handling().fullmatch(clause[0]) or remedy.detail is Detail.SET_OUT):
                written = written[: first - start] + "，" * (last - first) + written[last - start :]
        return written

    def _chains(self, start: int, end: int) -> Iterator[list[_Term]]:
        """Runs of names with little but doses, handling and words of change between them."""
        chain: list[_Term] = []
        for term in self._terms[bisect_left(self._terms, (start,)) : bisect_left(self._terms, (end,))]:
            if chain and not self._joins(chain[-1], term):
                yield chain
                chain = []
            chain.append(term)
        if chain:
            yield chain

    def _joins(self, before: _Term, term: _Term) -> bool:
        gap = self.text[before.end : term.start]
        if len(gap) > _LONGEST_GAP or cues("external").search(gap):
            return False
        paragraph = self.page.paragraph(before.start)
        if gap.rfind("(") > gap.rfind(")") or ")" in gap.partition("(")[0]:
            gap = re.sub(r"^[^(]*\)|\([^)]*$", " ", gap)  # one of the two stands in a bracket
        if paragraph.form is Form.LIST and not re.search("[。\n;]", gap):
            return not cues("condition").search(gap) or "," not in gap
        is_changed = re.match("[加增减改][至为到量用半]|[重倍]|[易换改]", self.text[term.end : term.end + 2]) or self._has_dose(term.end, term.end + 2)
        if _Kind.BASE in (before.kind, term.kind) and not (is_changed or re.search("[加去减合增易换、及并兼同和与中]| |^$", gap)):
            return False
        return _is_bridged(gap)

    def _remedy(self, chain: list[_Term], section: Section, reached: int) -> Remedy | None:
        text, paragraph = self.text, self.page.paragraph(chain[0].start)
        opening = max(paragraph.start, section.body, reached)
        start, end = chain[0].start, self._after_dose(chain[-1].end, section.end)
        herbs = tuple(dict.fromkeys(term.name for term in chain if term.kind is _Kind.HERB))
        if chain[0].kind is _Kind.HERB and (items := _ITEMS_BEFORE.search(text, max(opening, start - 120), start)):
            start = items.start()
        if heading := _HEADING.match(text, opening, start):
            opening = heading.end()
        lead = text[opening:start]
        labelled = bool(heading) or (section.role is Role.PRESCRIPTION and not text[section.body : opening].strip())
        leads = len(lead) < _REACH and not re.search("[,。:;]|[用以与予投服宜拟]", _bare(lead))
        is_first = leads and (labelled or opening == paragraph.start)
        is_dosed = self._has_dose(start, end)
        is_named = any(term.kind is _Kind.BASE for term in chain[:2]) and (len(herbs) < 3 or chain[0].kind is _Kind.BASE)
        closes = len(rest := text[end : self.page.paragraph(end).end]) < 14 and "," not in rest
        if is_first and (labelled or paragraph.form is Form.LIST or (closes and (is_named or len(herbs) > 2))):
            start = opening + len(lead) - len(lead.lstrip())
            detail = Detail.SET_OUT if len(herbs) > 1 or not is_named else Detail.NAMED
            end = self._after_items(end, section.end)
            return Remedy(start, self._list_end(end, is_dosed, section.end), detail, herbs)
        if chain[0].kind is _Kind.HERB and (change := _UNKNOWN_BASE.search(lead[-14:])):
            # What stands before 加 is a formula, unless it is a condition or nothing at all.
            base = change[1] if not _NO_BASE.search(change[1]) else ""
            start -= len(change[0]) - len(change[1]) * (not base)
            end = self._list_end(self._after_items(end, section.end), is_dosed, section.end)
            return Remedy(start, end, Detail.NAMED, herbs)
        is_taken = _TAKEN_ALONE.match(text, end) and re.search(f"[用以与予投服]{HAN}{{0,2}}$", lead)
        if not (is_named or is_dosed or is_taken or len(herbs) > 2 or text.count("、", start, self._after_items(end, section.end)) > 2 or (len(herbs) == 2 and _is_led_into(lead))):
            return None
        start = self._before_first(opening, start) if chain[0].kind is _Kind.HERB else start
        end = self._after_items(end, section.end)
        if is_dosed and herbs and not is_named:
            if len(herbs) > 1 and not rest.strip("。 "):
                return Remedy(start, end, Detail.SET_OUT, herbs)
            return Remedy(start, self._list_end(end, True, section.end), Detail.DOSED, herbs)
        return Remedy(start, end, Detail.NAMED if is_named else Detail.IN_PROSE, herbs)

    def _why_aside(self, remedy: Remedy, section: Section, reached: int) -> str:
        start, end, detail, herbs, *_ = remedy
        lead = re.split("[。\n!?]", self.text[max(reached, section.body, start - _REACH) : start])[-1]
        trail = re.split("[\n!?]", self.text[end : min(end + _REACH, section.end)])[0]
        clause, sentence = re.split("[,;]", lead)[-1], trail.lstrip("。").partition("。")[0]
        opening = clause + self.text[start : start + 6]
        if section.role is Role.EXTERNAL or cues("external").search(opening):
            return EXTERNAL
        if cues("external").search(sentence) and not re.search("另|外[用以]|外.[^,。]{2}|并|兼|再|^[敷搽贴洗用]", sentence):
            return EXTERNAL
        if detail is Detail.SET_OUT and not cues("condition").match(opening):
            return DISCUSSED if cues("explanation").match(opening) else ""
        if section.role in _BY_ROLE and not (section.role is Role.HISTORY and _AUTHOR.search(lead)):
            return _BY_ROLE[section.role]
        is_reference = THIS_FORMULA.match(self.text, start) or REFERENCE.match(self.text, start)
        if is_earlier(lead + self.text[start : start + 2], trail):
            return EARLIER
        if cues("refusal").search(clause[-6:]) or (cues("explanation").search(clause or opening) and not is_reference) or _QUOTED.search(lead):
            return DISCUSSED
        if cues("condition").search(lead[-16:] if re.search("[加去]", clause[-3:]) else opening[:-4]):
            return CONDITIONAL
        is_given = detail >= Detail.DOSED or section.role is Role.PRESCRIPTION or len(herbs) > 4 or not clause.strip(" ”:")
        is_given = is_given or _is_led_into(clause) or bool(cues("role").search(self.text, start, end + 3)) or bool(_AUTHOR.search(clause)) or bool(cues("given").search(self.text[end - 2 : end + 6]))
        is_given = is_given or bool(is_reference and re.search("[方药守照同仍]$|^$", clause)) or bool(herbs and detail is Detail.NAMED)
        is_generic = cues("generic").search(lead) and detail is not Detail.DOSED and not _AUTHOR.search(clause)
        return "" if is_given and not is_generic else DISCUSSED

    def _has_dose(self, start: int, end: int) -> bool:
        index = bisect_left(self._doses, (start,))
        return index < len(self._doses) and self._doses[index][0] < end

    def _after_dose(self, position: int, limit: int) -> int:
        """Past the dose, brackets and handling of the name that ends here."""
        text, end = self.text, position
        if text.rfind("(", max(0, position - 30), position) > text.rfind(")", max(0, position - 30), position):
            end = position = text.find(")", position, position + _REACH) + 1 or position
        for _ in range(8):
            index = bisect_left(self._doses, (position,))
            if index < len(self._doses) and self._doses[index][0] == position:
                end = position = self._doses[index][1]
            elif found := _tail().match(text, position, limit):
                position = found.end()
                end = position if found[0] not in ", " else end
            else:
                break
        return min(end, limit)

    def _before_first(self, opening: int, start: int) -> int:
        """Back over the first name's processing."""
        lead = self.text[max(opening, start - 24) : start]
        found = _lead().search(lead)
        return start - len(found[0]) if found else start

    def _after_items(self, end: int, limit: int) -> int:
        """Past listed names and changes that we do not know, without which the herbs would be wrong."""
        found = _MORE_ITEMS.match(self.text, end, limit)
        return self._after_dose(found.end(), limit) if found else end

    def _list_end(self, end: int, is_dosed: bool, limit: int) -> int:
        """A list takes in the unknown herbs that close it: dosed ones, if the others are dosed."""
        limit = min(limit, self.page.paragraph(end).end)
        if not is_dosed:
            found = _UNDOSED_REST.match(self.text, end, limit)
            return found.end() if found else end
        while (index := bisect_right(self._doses, (end,))) < len(self._doses):
            first, last = self._doses[index]
            if last > limit or not _DOSED_STRANGER.fullmatch(self.text, end, first):
                break
            end = self._after_dose(last, limit)
        return end


_PHYSICIAN = re.compile(f"(?<![中就求延请行国名])医{HAN}{{0,3}}[用以与投进]")
_QUOTED = re.compile("(?:》|经|仲景|仲师|古人|[书论匮])(?:有?[云曰谓]|所谓)[^;]{0,30}$")
_AUTHOR = re.compile("[余予愚我仆][^医,]{0,3}[用以投与疏拟改]|(?:遂|乃|因|急|爰|今)[改为]?[用以投与予疏拟]|为[疏拟立]")
_UNDOSED_REST = re.compile(rf"(?:[ 、]*(?!{HAN}{{0,6}}(?:[法为蜜糊泛胶肉汤]丸|[服熬煎外])){HAN}{{1,7}}(?:{_ASIDE.pattern})?){{1,4}}?(?=。?$)", re.MULTILINE)
_DOSED_STRANGER = re.compile(
    rf"[ ,、;]*(?![以用]?水|[煎煮每分共日上右服连清蜜为研开])(?:{HAN} ?){{1,8}}(?:{_ASIDE.pattern})?(?:\([^()\n]{{0,16}})?"
)


def is_earlier(lead: str, trail: str) -> bool:
    """Whether the words around a treatment make it another physician's, or an earlier visit's."""
    clause = re.split("[,;:](?=.{4})", lead)[-1]
    if _PHYSICIAN.search(clause) or cues("other physician").search(clause) or cues("earlier").search(clause):
        return True
    if _AUTHOR.search(clause):
        return False
    *_, since = others = cues("other physician").split(lead)
    if len(others) > 1 and not any(cues(kind).search(since) for kind in ("failure", "arrival")):
        return not _AUTHOR.search(since) and (len(since) < 12 or not re.search("[余予愚]|[改今现]", since))
    return bool(cues("failure").search(trail.partition("。")[0][:20]))


def _is_led_into(clause: str) -> bool:
    return bool(cues("giving").search(clause[-7:]))


@lru_cache(maxsize=8)
def with_contractions(herbs: Names) -> Names:
    """A finder that also knows the words for several herbs, such as 赤白芍."""
    return herbs.extended(Names(dict.fromkeys(words.CONTRACTIONS, ())))


def _terms(text: str, herbs: Names, formulas: Names) -> list[_Term]:
    """Herbs, formulas and references. The 桂枝 of 桂枝汤 is no herb."""
    found = [_Term(*name[:2], _Kind.HERB, name.name) for name in find_herbs(text, herbs)]
    known = [_Term(*name[:2], _Kind.BASE, name.name) for name in formulas.find(text)]
    # Without its 汤, 补中益气 is a formula only where it is given or changed. Elsewhere it is an aim.
    known = [t for t in known if re.search("[汤散丸丹膏饮煎子方][^加去合]?$|[加去合]$", text[t.start : t.end + 1]) or text[t.start - 1 : t.start] in ("用", "与", "投", "服")]
    known += [_Term(*word.span(), _Kind.BASE, word[0]) for word in _references(text)]
    ends = {term.end for term in known}
    for word in _FORMULA_LIKE.finditer(text):
        start, end = word.span(word.lastindex or 0)
        # Herbs that run on into a pill's name stay herbs, but 天外桂枝汤 is not 桂枝汤.
        is_run = len(herbs.find(name := text[start:end])) > 2 or (name[0] not in "一二三四五六七八九十" and next(find_doses(name), None))
        if not is_run and (end not in ends or text[start - 1 : start] in "用以与予投服进宜拟仿"):
            known.append(_Term(start, end, _Kind.BASE, name))
    terms: list[_Term] = []
    for term in sorted([*found, *known], key=lambda term: (term.start, -term.end)):
        if not terms or term.start >= terms[-1].end:
            terms.append(term)
    return terms


def _references(text: str) -> Iterator[re.Match[str]]:
    yield from THIS_FORMULA.finditer(text)
    for word in REFERENCE.finditer(text):
        start, end = word.span()
        if _SURELY_REFERS.search(text[start : end + 1]) or re.search("[用以与予投服]$|方药?:?$", text[max(start - 3, 0) : start]) and "法" not in word[0] and text[end : end + 1] not in ("后", "来"):
            yield word


@cache
def _handling() -> re.Pattern[str]:
    known = any_of(words.PROCESSING, words.GRADES, words.FORMS, words.HANDLING, words.UNSTATED)
    return re.compile(rf"引|分[二三两]次|{known}|{_CHANGE}|[各及与和内中、,;./ \t\d]")


@cache
def _tail() -> re.Pattern[str]:
    known = any_of(words.PROCESSING, words.FORMS, words.HANDLING - {"入", "下", "调", "先"}, words.UNSTATED)
    return re.compile(rf"{_ASIDE.pattern}|{known}|[加增减改][至为到]|加[重倍量]|减半|[各, ]")


@cache
def _lead() -> re.Pattern[str]:
    prefixes = f"(?:{any_of(words.PROCESSING, words.GRADES)}){{0,3}}"
    return re.compile(rf"[加去]?{prefixes}$")


def _bare(text: str) -> str:
    """The text without its brackets and doses."""
    text = _ASIDE.sub("", text)
    for start, end, _ in reversed(list(find_doses(text))):
        text = text[:start] + text[end:]
    return text


@lru_cache(maxsize=1 << 14)
def _is_bridged(gap: str) -> bool:
    """Whether so little stands between two names that they belong to one remedy."""
    bare = _bare(gap)
    if _ONLY_ITEMS.fullmatch(bare):
        return True
    if cues("role").search(bare) and len(bare) < 16 and not _BREAK.search(bare):
        return True
    if _BREAK.search(_GOES_ON.sub("", bare)) or cues("condition").search(bare):
        return False
    rest = _handling().sub("", _GOES_ON.sub("", bare))
    is_dosed = len(bare) < len(_ASIDE.sub("", gap)) or "(" in gap
    allowed = 2 * _LONGEST_STRANGER if is_dosed and "," not in bare else 3 if "," in bare else _LONGEST_STRANGER
    return len(rest) <= allowed + is_dosed * 2 and not _EXPLAINS.search(rest)

"""Goes through a prescription's phrases, and gives each name its dose and its part in the whole."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum, auto
from itertools import takewhile

from tcm_lib.text.dates import Date
from tcm_lib.text.doses import Dose
from tcm_lib.text.herb_layout import PIECE
from tcm_lib.text.herb_phrases import (
    Ingredient,
    Phrase,
    is_external,
    phrases,
    unknown,
    with_dose,
    with_note,
)
from tcm_lib.text.herb_tokens import Kind
from tcm_lib.text.herb_words import WORDS
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.sections import Role


class Reason(StrEnum):
    """Why a herb that a prescription names is not given."""

    REMOVED = "removed"
    CONDITIONAL = "conditional"
    EXTERNAL = "external"
    ZERO_DOSE = "zero dose"
    REFUNDED = "refunded"
    OTHER_DRUG = "other drug"
    PROCESSING = "used in processing"
    COMMENTARY = "commentary"


class Step(Enum):
    LISTED = auto()
    ADDED = auto()
    REMOVED = auto()
    ADJUSTED = auto()
    EXCHANGED = auto()  # either side of 易, until the earlier prescription shows which one goes


@dataclass(slots=True, eq=False)
class Item:
    """A herb, a formula or a reference."""

    kind: Kind
    ingredient: Ingredient
    step: Step = Step.LISTED
    reason: Reason | None = None
    block: int = 0  # a colon or a full stop begins the next
    cue: str = ""  # the word that gave it its step
    target: Date | int | None = None
    partner: "Item | None" = None
    needs_dose: bool = False  # in prose, only a dose makes a word an ingredient
    has_bracket_dose: bool = False


class _Pause(IntEnum):
    ITEM = auto()
    CLAUSE = auto()
    SENTENCE = auto()
    SECTION = auto()


_NAMES = (Kind.HERB, Kind.UNKNOWN, Kind.FORMULA, Kind.DRUG)
_CHANGES = (Kind.ADD, Kind.REMOVE, Kind.REPLACE, Kind.ADJUST, Kind.OPTIONAL)
_BASES = (Kind.FORMULA, Kind.REFERENCE, Kind.REST)
_SECTIONS = {
    Role.PRESCRIPTION: None,
    Role.ADVICE: None,
    Role.EXTERNAL: Reason.EXTERNAL,
    Role.OTHER_THERAPY: Reason.OTHER_DRUG,
    Role.COMMENTARY: Reason.COMMENTARY,
}
_FORMULA_ENDINGS = "汤丸散饮煎"
_ALTERNATIVE = re.compile("[或如若倘无代]|可[加用]|一[方作本法]|者,?加")
_CO_PROCESSED = re.compile("[同拌炒制煮浸蒸打捣炙煎研泡]")
_PROSE = re.compile("[服煎调次日每取为至]")
_INTRODUCING = (*(word for word in WORDS["adding"] if "加" in word), *WORDS["serving"])
_AFTER_THE_LIST = "。"
_MOST_IN_A_TABLET = 0.025  # grams, of an unknown name; no herb is weighed out so finely
_LONGEST_NAME, _REACH = 7, 16


@dataclass(slots=True)
class Reader:
    """What carries over from one phrase of a prescription to the next."""

    herbs: Names
    formulas: Names
    items: list[Item] = field(default_factory=list)
    unstated: str = ""  # 加减, which promises changes
    _bracketed: list[Item] = field(default_factory=list)
    _step: Step = Step.LISTED
    _cue: str = ""
    _scope: Reason | None = None
    _scope_end: _Pause = _Pause.ITEM
    _outer_scope: Reason | None = None
    _directions: str = ""
    _block: int = 0
    _each: bool = False
    _opening_dose: Dose | None = None
    # Where in `items` begin those that may still share a dose, that may still take a dose or a
    # note, that are prepared together, and that stand in this clause and in this sentence.
    _undosed: int = 0
    _open: int = 0
    _group: int = 0
    _clause: int = 0
    _sentence: int = 0

    def read(self, text: str, at: int = 0) -> list[Item]:
        self._read(text, at)
        if not at:  # in a bracket, a leading dose is that of the herb before the bracket
            self._shift_leading_doses()
        items = sorted(self.items + self._bracketed, key=lambda item: item.ingredient.start)
        dosed = [item for item in items if item.ingredient.dose is not None]
        is_dosed = 2 * len(dosed) > sum(item.kind is Kind.HERB for item in items)
        return [item for item in items if _settle(item, is_dosed)]

    def _read(self, text: str, at: int) -> None:
        found = list(self._phrases(text, at))
        for index, phrase in enumerate(found):
            before = found[max(0, index - _REACH) : index][::-1]
            after = found[index + 1 : index + _REACH]
            if phrase.kind is Kind.BRACKET:
                self._bracket(text[phrase.start - at : phrase.end - at], phrase.start)
            elif phrase.kind in _NAMES:
                self._name(phrase, before, after)
            elif phrase.kind in _CHANGES:
                self._change(phrase, after)
            else:
                self._instruction(phrase, before, after)

    def _phrases(self, text: str, at: int) -> Iterator[Phrase]:
        plain, reached = normalise(text), 0
        for piece in PIECE.finditer(plain):
            if gap := plain[reached : piece.start()]:
                yield Phrase(Kind.BREAK, at + reached, at + piece.start(), gap)
            first, reached = piece.span()
            for kind, start, end, value in phrases(text[first:reached], self.herbs, self.formulas):
                yield Phrase(kind, at + first + start, at + first + end, value)

    def _instruction(self, phrase: Phrase, before: list[Phrase], after: list[Phrase]) -> None:
        value = phrase.value
        match phrase.kind:
            case Kind.DOSE | Kind.BRACKET_DOSE:
                self._dose(value, phrase.kind is Kind.BRACKET_DOSE)
            case Kind.NOTE if self._stands_for_a_herb(before, after):
                self._name(phrase._replace(kind=Kind.UNKNOWN, value=unknown(value)), before, after)
            case Kind.NOTE:
                self._note(value)
            case Kind.EACH:
                self._each = True
            case Kind.BREAK:
                self._break(value, before)
            case Kind.REFERENCE if _kind(before) is Kind.REMOVE:  # 停用上方
                self._step = Step.LISTED
            case Kind.REFERENCE | Kind.REST:
                name, target = value if phrase.kind is Kind.REFERENCE else (unknown(value), None)
                self._step = Step.ADDED if _kind(before) is Kind.ADD else Step.LISTED
                self._directions = ""
                self._append(phrase._replace(value=name)).target = target
                self._close()
            case Kind.UNSTATED:
                self.unstated = self.unstated or value
                self._pause(_Pause.SENTENCE)
            case Kind.DIRECTIONS:
                self._directions, self._step = value, Step.LISTED
                self._close()
                if re.search("服|代茶", value):
                    self._group = len(self.items)
            case Kind.OR:
                self._set_aside(Reason.CONDITIONAL, _Pause.ITEM)
            case Kind.APART:
                self._group, self._step = len(self.items), Step.LISTED
            case Kind.EXTERNAL:
                self._external(after)
            case Kind.COMMENTARY:
                self._close()
                self._set_aside(Reason.COMMENTARY, _Pause.SECTION)
            case Kind.LABEL if _kind(before) is not Kind.EXTERNAL:
                self._pause(_Pause.SECTION)
                self._directions = "用法" if value is Role.ADVICE else ""
                end = _Pause.SECTION if value in _SECTIONS else _Pause.SENTENCE
                self._set_aside(_SECTIONS.get(value, Reason.COMMENTARY), end)

    def _name(self, phrase: Phrase, before: list[Phrase], after: list[Phrase]) -> None:
        if phrase.kind is Kind.UNKNOWN:
            if _kind(after) in _CHANGES and phrase.value.herb[0] in WORDS["stating"]:
                return self._close()  # 因咳加杏仁 gives a reason, and no condition
            if self._is_condition(phrase.value.herb, before, after):
                self._set_aside(Reason.CONDITIONAL, _Pause.SENTENCE)
                return self._close()
            if _kind(before) is Kind.REMOVE and not any(i.kind in _BASES for i in self.items[:9]):
                self._step = Step.LISTED  # this 去 says what to trim off a herb: 去外层粗皮
                if not self.herbs.find(phrase.value.herb):
                    self._open = self._undosed = max(0, len(self.items) - 1)
                    return None
            if not self.items and _kind(after) in (Kind.ADD, Kind.REMOVE, Kind.UNSTATED):
                phrase = self._as_formula(phrase)
        elif phrase.kind is Kind.DRUG and phrase.value.herb in WORDS["drug opening"]:
            return None
        if (
            len(self.items) == self._sentence > self._group + 1 and not self._scope
        ):  # a new sentence
            self._group = len(self.items)
        item = self._append(phrase)
        if self._directions and len(self.items) > 1:
            beside = (_kind(before), _kind(after))
            in_prose = Kind.UNKNOWN in beside or Kind.DIRECTIONS in beside
            is_doubtful = phrase.kind is Kind.UNKNOWN or "忌" in self._directions
            in_prose |= phrase.kind is Kind.FORMULA
            is_doubtful |= in_prose and item.step in (Step.LISTED, Step.ADJUSTED)
            item.needs_dose = is_doubtful and not (before and before[0].value in _INTRODUCING)
        return None

    def _append(self, phrase: Phrase) -> Item:
        one = phrase.value._replace(start=phrase.start, end=phrase.end)
        item = Item(phrase.kind, one, self._step, self._scope, self._block, self._cue)
        if self._step is Step.EXCHANGED:
            item.partner, self._step = self.items[-1], Step.ADDED
        self.items.append(item)
        return item

    def _as_formula(self, phrase: Phrase) -> Phrase:
        """What is changed must be a formula, even without its ending: 四君子加陈皮."""
        word = phrase.value.herb
        names = {self.formulas.standard(word + ending) for ending in _FORMULA_ENDINGS} - {None}
        name = self.formulas.standard(word + "汤") or (names.pop() if len(names) == 1 else word)
        return phrase._replace(kind=Kind.FORMULA, value=phrase.value._replace(herb=name))

    def _is_condition(self, word: str, before: list[Phrase], after: list[Phrase]) -> bool:
        """Whether unknown words say when a change applies: 咳甚加, 痰多者加, 若便秘,加."""
        in_directions = self._directions not in ("", _AFTER_THE_LIST)
        wording = list(takewhile(lambda one: _is_wording(one, in_directions), after))
        words = [word, *(one.value.herb for one in wording if one.kind is Kind.UNKNOWN)]
        following = after[len(wording) :]
        supposes = word.startswith(tuple(WORDS["supposing"]))
        if _kind(following) in (Kind.HERB, Kind.FORMULA, Kind.REFERENCE):  # 如无人参,用党参
            return supposes and (len(word) == 1 or not wording)
        if _kind(following) not in _CHANGES:
            return False
        if supposes or words[-1].endswith(("者", "时", "则")):
            return True
        # Without such a mark the words may be an unknown herb, so they must open a clause.
        changes = following[0].kind in (Kind.ADD, Kind.OPTIONAL)
        changes |= following[0].kind is Kind.REMOVE and _kind(following[1:]) is Kind.HERB
        if not (changes and self.items) or _kind(before) in _CHANGES or word[0] in WORDS["stating"]:
            return False
        is_close = all(one.kind is not Kind.BREAK for one in wording)
        if self.items[-1].ingredient.dose is not None:
            return is_close or not in_directions
        return is_close and (_kind(before) is not Kind.BREAK or _is_clause(before[0]))

    def _change(self, phrase: Phrase, after: list[Phrase]) -> None:
        kind, word = phrase.kind, phrase.value
        if kind is Kind.ADJUST and _kind(after) not in _NAMES:
            return self._adjust(word, _kind(after) is Kind.DOSE)
        if word == "为" and self._cue not in WORDS["replacing"]:  # it counts only in 改生姜为干姜
            return None
        if kind is Kind.REPLACE:
            self._replace(word, _kind(after) is Kind.FORMULA)
        else:
            steps = {Kind.REMOVE: Step.REMOVED, Kind.ADJUST: Step.ADJUSTED}
            self._step = steps.get(kind, Step.ADDED)
        if kind is Kind.OPTIONAL:
            self._set_aside(Reason.CONDITIONAL, _Pause.SENTENCE)
        self._cue = word
        return self._close()

    def _adjust(self, word: str, has_dose: bool) -> None:
        """The word follows its herb: 黄芪加至30g."""
        for item in self.items[self._undosed :] if self._each else self._last_word():
            item.step, item.cue = Step.ADJUSTED, word
            if has_dose:  # 黄芪15g加至30g
                item.ingredient = with_dose(item.ingredient, Dose(None, ""))
        self._step = Step.LISTED

    def _replace(self, word: str, by_formula: bool) -> None:
        clause = self.items[max(self._open, self._clause) :]
        if clause and clause[-1].kind is not Kind.FORMULA:
            # In 桂枝、生姜易肉桂、干姜, the first herb is left without a partner, and is reported.
            herbs = [item for item in clause if item.kind is Kind.HERB]
            others = [i for i in herbs if i.step is Step.LISTED and i.ingredient.dose is None]
            for item in [*others, clause[-1]]:
                item.step, item.cue = Step.EXCHANGED, word
            self._step = Step.EXCHANGED
        elif by_formula:  # 前方无效,改用四逆汤
            for item in self.items:
                if item.kind in _BASES and item.step is Step.LISTED:
                    item.reason = Reason.COMMENTARY
        elif self._step is Step.REMOVED:  # 去白芍,易赤芍
            self._step = Step.ADDED
        else:
            self._block += 1

    def _dose(self, dose: Dose, is_bracketed: bool) -> None:
        items, each, self._each = self.items, self._each, False
        if len(items) == self._open:
            if not (items or self._directions or is_bracketed):
                self._opening_dose = dose
            return
        first = len(items) - 1
        while each and first > self._undosed and items[first - 1].ingredient.dose is None:
            first -= 1
        self._undosed = len(items)
        # One dose for 焦三仙 may be for each or for all three, so only 各 shares it out.
        if not each and len(self._last_word()) > 1:
            for item in self._last_word():
                item.needs_dose = False
            return
        for item in items[first:]:
            one = item.ingredient
            if one.dose is None or (item.has_bracket_dose and not is_bracketed and dose.unit):
                if one.dose and dose.amount and dose.unit in ("袋", "包"):  # (10g/袋) 3袋
                    dose = Dose(round(one.dose * dose.amount, 6), one.unit)
                item.ingredient, item.has_bracket_dose = with_dose(one, dose), is_bracketed
        self._stop_removing()

    def _stop_removing(self) -> None:
        """In 去大枣,黄芪30g the second herb stays: nobody weighs a herb to leave it out."""
        *earlier, last = self.items[-2:]
        follows_another = self._open < len(self.items) - 1
        if last.step is Step.REMOVED and follows_another and earlier[0].ingredient.dose is None:
            last.step = self._step = Step.LISTED

    def _stands_for_a_herb(self, before: list[Phrase], after: list[Phrase]) -> bool:
        """Processing with a dose of its own is all that is left of a name: 清炙 (三钱)."""
        is_apart = _kind(before) is Kind.BREAK and _kind(after) is Kind.BREAK
        is_dosed = _kind(after[1:]) is Kind.BRACKET_DOSE
        return is_apart and is_dosed and all(item.ingredient.dose for item in self.items[-1:])

    def _note(self, note: str) -> None:
        for item in self._last_word():
            item.ingredient = with_note(item.ingredient, note, self.herbs)
            item.reason = Reason.EXTERNAL if is_external(note) else item.reason

    def _last_word(self) -> list[Item]:
        """The herbs of the last name, if it is still open. 赤白芍 has two."""
        recent = self.items[max(self._open, len(self.items) - 4) :]
        return [item for item in recent if item.ingredient.start == recent[-1].ingredient.start]

    def _bracket(self, inside: str, at: int) -> None:
        """Herbs in a bracket change or spell out a formula, or else concern the herb before."""
        plain, items = normalise(inside), Reader(self.herbs, self.formulas).read(inside, at)
        if self._is_list(plain, items):
            self._pause(_Pause.SENTENCE)
            self._read(inside, at)
            self._pause(_Pause.SENTENCE)
            return
        for item in items:
            is_added = item.step is Step.ADDED and item.kind is Kind.HERB
            is_name = item.kind is not Kind.UNKNOWN or self.herbs.find(item.ingredient.herb)
            if is_added or (is_name and item.ingredient.dose is not None):
                item.reason = _why_bracketed(plain, is_added) or item.reason or self._scope
                self._bracketed.append(item)

    def _is_list(self, bracket: str, items: list[Item]) -> bool:
        if re.match(r"\s*(?:或|一[方作本法])", bracket):
            return False
        several = len(items) > 1 and not _CO_PROCESSED.search(bracket)
        dosed = sum(item.ingredient.dose is not None for item in items)
        if not self.items or self.items[-1].kind in _BASES:
            return several or dosed > 1 or any(item.step is not Step.LISTED for item in items)
        return several and dosed > 1 and all(item.ingredient.known for item in items)

    def _external(self, after: list[Phrase]) -> None:
        """外洗 concerns the herbs that follow it in its sentence, or else those before it."""
        gap = after[0].value if _kind(after) is Kind.BREAK else ""
        following = after[bool(gap) :][:3]
        leads = _kind(following) in _NAMES and any(one.kind is Kind.HERB for one in following)
        if ":" in gap or _kind(after) is Kind.LABEL or (leads and not re.search("[,。;]", gap)):
            self._pause(_Pause.SECTION)
            self._set_aside(Reason.EXTERNAL, _Pause.SECTION)
            return
        for item in self.items[self._group :]:
            item.reason = item.reason or Reason.EXTERNAL
        self._directions, self._group = "外用", len(self.items)
        self._close()

    def _break(self, gap: str, before: list[Phrase]) -> None:
        goes_on = self._scope or _kind(before) in (*_CHANGES, Kind.HERB, Kind.UNKNOWN)
        if gap.strip() == ":" and goes_on:  # 去:大枣, 白术:9g
            return
        self._block += "\n" in gap
        self._pause(_pause_of(gap))
        if "。" in gap and (self._directions or any(i.ingredient.dose for i in self.items[-1:])):
            self._directions = _AFTER_THE_LIST

    def _pause(self, pause: _Pause) -> None:
        if pause >= self._scope_end:
            self._scope = self._outer_scope = self._outer_scope if pause < _Pause.SECTION else None
        if pause >= _Pause.CLAUSE:
            self._clause = len(self.items)
        if pause >= _Pause.SENTENCE:
            self._step, self._cue, self._block = Step.LISTED, "", self._block + 1
            self._directions = self._directions.replace("忌", "用法")
            if len(self.items) > self._sentence + 1:  # some books put a stop after every herb
                self._sentence = len(self.items)
        if pause is _Pause.SECTION:
            self._group = len(self.items)
            self._close()

    def _set_aside(self, reason: Reason | None, until: _Pause) -> None:
        if until is _Pause.SECTION:
            self._scope = self._outer_scope = reason
        elif not self._scope:
            self._scope, self._scope_end = reason, until

    def _close(self) -> None:
        self._undosed = self._open = len(self.items)
        self._each = False

    def _shift_leading_doses(self) -> None:
        """A number before the first herb shows that numbers lead: 9g 桂枝, or 1 桂枝 2 白芍."""
        if not (self._opening_dose and self.items):
            return
        doses = [Dose(item.ingredient.dose, item.ingredient.unit) for item in self.items]
        if not self._opening_dose.unit:
            doses = [dose if dose.unit else Dose(None, "") for dose in doses]
        elif doses[-1].amount is None:
            doses = [self._opening_dose, *doses[:-1]]
        for item, dose in zip(self.items, doses, strict=True):
            item.ingredient = with_dose(item.ingredient, dose)


def _why_bracketed(bracket: str, is_added: bool) -> Reason | None:
    if _ALTERNATIVE.search(bracket):
        return Reason.CONDITIONAL
    if _CO_PROCESSED.search(bracket):
        return Reason.PROCESSING
    if is_added:
        return None if re.match("[另再]?加", bracket) else Reason.CONDITIONAL
    return Reason.COMMENTARY


def _settle(item: Item, list_is_dosed: bool) -> bool:
    """Gives an item the reason that its name or dose calls for. False if it is only prose."""
    one = item.ingredient
    dose = Dose(one.dose, one.unit)
    if item.kind is Kind.DRUG or (item.kind is Kind.UNKNOWN and _is_tablet(one.herb, dose)):
        item.reason = item.reason or Reason.OTHER_DRUG
    elif one.dose is None:
        if item.needs_dose or (item.reason and item.kind is not Kind.HERB):
            return False
        is_name = 1 < len(one.herb) <= _LONGEST_NAME or one.herb.isascii()
        if item.kind is Kind.UNKNOWN and list_is_dosed and not is_name and not one.processing:
            item.reason = Reason.COMMENTARY
    elif one.dose <= 0:
        item.reason = Reason.REFUNDED if one.dose else Reason.ZERO_DOSE
    elif item.needs_dose and item.kind is Kind.UNKNOWN:
        is_name = dose.is_weight and len(one.herb) > 1 and not _PROSE.search(one.herb)
        item.reason = item.reason if is_name else Reason.COMMENTARY
    return True


def _is_tablet(name: str, dose: Dose) -> bool:
    """An unknown 片 is a sliced herb only if it is weighed as one."""
    is_weighed = dose.is_weight and (dose.unit != "g" or (dose.amount or 0) >= 3)
    if dose.unit == "g" and 0 < (dose.amount or 0) <= _MOST_IN_A_TABLET:
        return True
    return name.endswith("颗粒") or (
        len(name) > 3 - bool(dose.unit) and name[-1] == "片" and not is_weighed
    )


def _kind(neighbours: list[Phrase]) -> Kind | None:
    return neighbours[0].kind if neighbours else None


def _is_wording(phrase: Phrase, in_directions: bool) -> bool:
    """Whether a phrase may stand inside a condition."""
    if phrase.kind is Kind.BREAK:
        return ":" in phrase.value or _pause_of(phrase.value) < _Pause.SENTENCE
    if phrase.kind is Kind.DIRECTIONS:
        return not in_directions
    return phrase.kind in (Kind.UNKNOWN, Kind.NOTE, Kind.OR, Kind.BRACKET) or phrase.value == "为"


def _is_clause(gap: Phrase) -> bool:
    return _pause_of(gap.value) >= _Pause.CLAUSE


def _pause_of(gap: str) -> _Pause:
    if re.search("[。;:!?)]", gap):
        return _Pause.SENTENCE
    return _Pause.CLAUSE if "," in gap else _Pause.ITEM

"""Goes through a prescription's phrases, and gives each name its dose and its part in the whole."""

import re
from dataclasses import dataclass, field

from tcm_lib.text.doses import Dose
from tcm_lib.text.herb_clauses import CHANGES, Pause, is_condition, kind_of, pause_of
from tcm_lib.text.herb_items import (
    CO_PROCESSED,
    Item,
    Reason,
    Step,
    settled,
    shift_doses,
    why_bracketed,
)
from tcm_lib.text.herb_phrases import (
    Phrase,
    is_external,
    phrases,
    placed,
    unknown,
    with_dose,
    with_note,
)
from tcm_lib.text.herb_pieces import pieces
from tcm_lib.text.herb_tokens import Kind
from tcm_lib.text.herb_words import WORDS
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.sections import Role

_NAMES = (Kind.HERB, Kind.UNKNOWN, Kind.FORMULA, Kind.DRUG)
_BASES = (Kind.FORMULA, Kind.REFERENCE, Kind.REST)
_SECTIONS = {
    Role.PRESCRIPTION: None,
    Role.ADVICE: None,
    Role.EXTERNAL: Reason.EXTERNAL,
    Role.OTHER_THERAPY: Reason.OTHER_DRUG,
    Role.COMMENTARY: Reason.COMMENTARY,
}
_FORMULA_ENDINGS = "汤丸散饮煎"
_INTRODUCING = (*(word for word in WORDS["adding"] if "加" in word), *WORDS["serving"])
_AFTER_THE_LIST = "。"
_REACH = 16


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
    _scope_end: Pause = Pause.ITEM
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
        if self._opening_dose and not at:  # in a bracket, it is the dose of the herb before
            shift_doses(self.items, self._opening_dose)
        return settled(self.items + self._bracketed)

    def _read(self, text: str, at: int) -> None:
        found = self._phrases(text, at)
        for index, phrase in enumerate(found):
            if phrase.kind is Kind.DOSE or phrase.kind is Kind.BRACKET_DOSE:
                self._dose(phrase.value, phrase.kind is Kind.BRACKET_DOSE)
                continue
            if phrase.kind is Kind.HERB and not self._directions:
                self._list(phrase)
                continue
            before = found[max(0, index - _REACH) : index][::-1]
            after = found[index + 1 : index + _REACH]
            if phrase.kind is Kind.BRACKET:
                self._bracket(text[phrase.start - at : phrase.end - at], phrase.start)
            elif phrase.kind in _NAMES:
                self._name(phrase, before, after)
            elif phrase.kind in CHANGES:
                self._change(phrase, after)
            else:
                self._instruction(phrase, before, after)

    def _phrases(self, text: str, at: int) -> list[Phrase]:
        plain, reached, found, new = normalise(text), 0, [], tuple.__new__
        for first, last in pieces(plain, self.herbs):
            if first > reached:
                found.append(Phrase(Kind.BREAK, at + reached, at + first, plain[reached:first]))
            shift, reached = at + first, last
            for kind, start, end, value in phrases(text[first:last], self.herbs, self.formulas):
                found.append(new(Phrase, (kind, shift + start, shift + end, value)))
        return found

    def _instruction(self, phrase: Phrase, before: list[Phrase], after: list[Phrase]) -> None:
        value = phrase.value
        match phrase.kind:
            case Kind.NOTE if self._stands_for_a_herb(before, after):
                self._name(phrase._replace(kind=Kind.UNKNOWN, value=unknown(value)), before, after)
            case Kind.NOTE:
                self._note(value)
            case Kind.EACH:
                self._each = True
            case Kind.BREAK:
                self._break(value, before)
            case Kind.REFERENCE if kind_of(before) is Kind.REMOVE:  # 停用上方
                self._step = Step.LISTED
            case Kind.REFERENCE | Kind.REST:
                name, target = value if phrase.kind is Kind.REFERENCE else (unknown(value), None)
                self._step = Step.ADDED if kind_of(before) is Kind.ADD else Step.LISTED
                self._directions = ""
                self._append(phrase._replace(value=name)).target = target
                self._close()
            case Kind.UNSTATED:
                self.unstated = self.unstated or value
                self._pause(Pause.SENTENCE)
            case Kind.DIRECTIONS:
                self._directions, self._step = value, Step.LISTED
                self._close()
                if re.search("服|代茶", value):
                    self._group = len(self.items)
            case Kind.OR:
                self._set_aside(Reason.CONDITIONAL, Pause.ITEM)
            case Kind.APART:
                self._group, self._step = len(self.items), Step.LISTED
            case Kind.EXTERNAL:
                self._external(after)
            case Kind.COMMENTARY:
                self._close()
                self._set_aside(Reason.COMMENTARY, Pause.SECTION)
            case Kind.LABEL if kind_of(before) is not Kind.EXTERNAL:
                self._pause(Pause.SECTION)
                self._directions = "用法" if value is Role.ADVICE else ""
                end = Pause.SECTION if value in _SECTIONS else Pause.SENTENCE
                self._set_aside(_SECTIONS.get(value, Reason.COMMENTARY), end)

    def _name(self, phrase: Phrase, before: list[Phrase], after: list[Phrase]) -> None:
        if phrase.kind is Kind.UNKNOWN:
            if kind_of(after) in CHANGES and phrase.value.herb[0] in WORDS["stating"]:
                return self._close()  # 因咳加杏仁 gives a reason, and no condition
            last = self.items[-1].ingredient if self.items else None
            in_directions = self._directions not in ("", _AFTER_THE_LIST)
            if is_condition(phrase.value.herb, before, after, last, in_directions):
                self._set_aside(Reason.CONDITIONAL, Pause.SENTENCE)
                return self._close()
            has_own_dose = kind_of(after) is Kind.DOSE and (not last or last.dose is not None)
            may_trim = kind_of(before) is Kind.REMOVE and not has_own_dose
            if may_trim and not any(item.kind in _BASES for item in self.items[:9]):
                self._step = Step.LISTED  # this 去 says what to trim off a herb: 去外层粗皮
                if not self.herbs.find(phrase.value.herb):
                    self._open = self._undosed = max(0, len(self.items) - 1)
                    return None
            is_changed = not self.items and kind_of(after) in (Kind.ADD, Kind.REMOVE, Kind.UNSTATED)
            word = phrase.value.herb
            is_stem = word in WORDS["formula stem"] or (word[2:] and f"{word}汤" in self.formulas)
            if is_changed or is_stem:
                phrase = self._as_formula(phrase)
        elif phrase.kind is Kind.DRUG and phrase.value.herb in WORDS["drug opening"]:
            return None
        item = self._list(phrase)
        if self._directions and len(self.items) > 1:
            beside = (kind_of(before), kind_of(after))
            in_prose = Kind.UNKNOWN in beside or Kind.DIRECTIONS in beside
            is_doubtful = phrase.kind is Kind.UNKNOWN or "忌" in self._directions
            in_prose |= phrase.kind is Kind.FORMULA
            is_doubtful |= in_prose and item.step in (Step.LISTED, Step.ADJUSTED)
            item.needs_dose = is_doubtful and not (before and before[0].value in _INTRODUCING)
        return None

    def _list(self, phrase: Phrase) -> Item:
        opens_a_sentence = len(self.items) == self._sentence > self._group + 1
        if opens_a_sentence and not self._scope:
            self._group = len(self.items)
        return self._append(phrase)

    def _append(self, phrase: Phrase) -> Item:
        one = placed(phrase.value, phrase.start, phrase.end)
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

    def _change(self, phrase: Phrase, after: list[Phrase]) -> None:
        kind, word = phrase.kind, phrase.value
        if kind is Kind.ADJUST and kind_of(after) not in _NAMES:
            return self._adjust(word, kind_of(after) is Kind.DOSE)
        if word == "减去" and kind_of(after) in (None, Kind.BREAK):  # 将方中当归减去
            for item in self.items[max(self._open, self._clause) :]:
                item.step, item.cue = Step.REMOVED, word
            return self._close()
        if word == "为" and self._cue not in WORDS["replacing"]:  # it counts only in 改生姜为干姜
            return None
        if kind is Kind.REPLACE:
            self._replace(word, kind_of(after) is Kind.FORMULA)
        else:
            steps = {Kind.REMOVE: Step.REMOVED, Kind.ADJUST: Step.ADJUSTED}
            self._step = steps.get(kind, Step.ADDED)
        if kind is Kind.OPTIONAL:
            self._set_aside(Reason.CONDITIONAL, Pause.SENTENCE)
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
        is_contracted = first and items[first].ingredient.start == items[first - 1].ingredient.start
        if is_contracted and not each:
            for item in self._last_word():
                item.needs_dose = False
            return
        for item in items[first:]:
            one = item.ingredient
            if one.dose is None or (item.has_bracket_dose and not is_bracketed and dose.unit):
                if one.dose and dose.amount and dose.unit in ("袋", "包"):  # (10g/袋) 3袋
                    dose = Dose(round(one.dose * dose.amount, 6), one.unit)
                item.ingredient, item.has_bracket_dose = with_dose(one, dose), is_bracketed
        if items[-1].step is Step.REMOVED:
            self._stop_removing()

    def _stop_removing(self) -> None:
        """In 去大枣,黄芪30g the second herb stays: nobody weighs a herb to leave it out."""
        *earlier, last = self.items[-2:]
        follows_another = self._open < len(self.items) - 1
        if follows_another and earlier[0].ingredient.dose is None:
            last.step = self._step = Step.LISTED

    def _stands_for_a_herb(self, before: list[Phrase], after: list[Phrase]) -> bool:
        """Processing with a dose of its own is all that is left of a name: 清炙 (三钱)."""
        is_apart = kind_of(before) is Kind.BREAK and kind_of(after) is Kind.BREAK
        is_dosed = kind_of(after[1:]) is Kind.BRACKET_DOSE
        is_dosed |= kind_of(after[1:]) is Kind.DOSE and after[0].value == " "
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
            self._pause(Pause.SENTENCE)
            self._read(inside, at)
            self._pause(Pause.SENTENCE)
            return
        for item in items:
            is_added = item.step is Step.ADDED and item.kind is Kind.HERB
            is_name = item.kind is not Kind.UNKNOWN or self.herbs.find(item.ingredient.herb)
            if is_added or (is_name and item.ingredient.dose is not None):
                item.reason = why_bracketed(plain, is_added) or item.reason or self._scope
                self._bracketed.append(item)

    def _is_list(self, bracket: str, items: list[Item]) -> bool:
        if re.match(r"\s*(?:或|一[方作本法])", bracket):
            return False
        several = len(items) > 1 and not CO_PROCESSED.search(bracket)
        dosed = sum(item.ingredient.dose is not None for item in items)
        if not self.items or self.items[-1].kind in _BASES:
            return several or dosed > 1 or any(item.step is not Step.LISTED for item in items)
        return several and dosed > 1 and all(item.ingredient.known for item in items)

    def _external(self, after: list[Phrase]) -> None:
        """外洗 concerns the herbs that follow it in its sentence, or else those before it."""
        gap = after[0].value if kind_of(after) is Kind.BREAK else ""
        following = after[bool(gap) :][:3]
        leads = kind_of(following) in _NAMES and any(one.kind is Kind.HERB for one in following)
        if ":" in gap or kind_of(after) is Kind.LABEL or (leads and not re.search("[,。;]", gap)):
            self._pause(Pause.SECTION)
            self._set_aside(Reason.EXTERNAL, Pause.SECTION)
            return
        for item in self.items[self._group :]:
            item.reason = item.reason or Reason.EXTERNAL
        self._directions, self._group = "外用", len(self.items)
        self._close()

    def _break(self, gap: str, before: list[Phrase]) -> None:
        goes_on = self._scope or kind_of(before) in (*CHANGES, Kind.HERB, Kind.UNKNOWN)
        if gap.strip() == ":" and goes_on:  # 去:大枣, 白术:9g
            return
        self._block += "\n" in gap
        self._pause(pause_of(gap))
        if "。" in gap and (self._directions or any(i.ingredient.dose for i in self.items[-1:])):
            self._directions = _AFTER_THE_LIST

    def _pause(self, pause: Pause) -> None:
        if pause >= self._scope_end:
            self._scope = self._outer_scope = self._outer_scope if pause < Pause.SECTION else None
        if pause >= Pause.CLAUSE:
            self._clause = len(self.items)
        if pause >= Pause.SENTENCE:
            self._step, self._cue, self._block = Step.LISTED, "", self._block + 1
            self._directions = self._directions.replace("忌", "用法")
            if len(self.items) > self._sentence + 1:  # some books put a stop after every herb
                self._sentence = len(self.items)
        if pause is Pause.SECTION:
            self._group = len(self.items)
            self._close()

    def _set_aside(self, reason: Reason | None, until: Pause) -> None:
        if until is Pause.SECTION:
            self._scope = self._outer_scope = reason
        elif not self._scope:
            self._scope, self._scope_end = reason, until

    def _close(self) -> None:
        self._undosed = self._open = len(self.items)
        self._each = False

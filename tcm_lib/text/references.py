"""Prescriptions written as changes to another: 桂枝汤加葛根, 前方去大枣加黄芪."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tcm_lib.text.dates import Date
from tcm_lib.text.herb_phrases import Ingredient, with_dose
from tcm_lib.text.herb_tokens import Kind
from tcm_lib.text.names import Names

_SECTIONS = (Kind.ADD, Kind.REMOVE, Kind.COLON, Kind.FORMULA, Kind.PREVIOUS, Kind.UNSTATED)


class Earlier(NamedTuple):
    """One of a patient's earlier visits. Without ingredients, its herbs are unknown."""

    ingredients: tuple[Ingredient, ...]
    number: int | None = None
    date: Date | None = None


class References:
    """The words that refer elsewhere, each with the number of herbs written before it."""

    def __init__(self) -> None:
        self._words: list[tuple[Kind, Any, int]] = []

    def note(self, kind: Kind, value: Any, position: int) -> None:
        if kind is Kind.ADJUST:  # 黄芪加至30g keeps 黄芪, even after 去
            self._words.append((Kind.ADD, value, max(position - 1, self._words[-1][2])))
        elif kind is not Kind.DOSE:
            self._words.append((kind, value, position))
        elif self._words[-1][0] is Kind.FORMULA:
            self._words[-1] = (Kind.FORMULA, with_dose(self._words[-1][1], value), position)

    def resolve(
        self,
        written: list[Ingredient],
        herbs: Names,
        formulas: Mapping[str, Sequence[str]],
        previous: Sequence[str],
    ) -> tuple[list[Ingredient], str, str]:
        """The whole prescription, the reason if it cannot be known, and the formulas it names."""
        listed, added, removed = self._sections(written)
        base: list[Ingredient] = []
        headings: list[Ingredient] = []
        problems = []
        removing = False
        for kind, value, position in self._words:
            removing = kind is Kind.REMOVE or (removing and kind is Kind.FORMULA)
            if kind is Kind.PREVIOUS and not position:
                base += _inherited(previous, 0, herbs)
                problems += [] if previous else [f"{value} refers to no earlier prescription"]
            elif kind is Kind.FORMULA and (removing or position or (value.dose and written)):
                # A ready-made medicine among the herbs: 六一散10g.
                parts = _inherited(formulas.get(value.herb, ()), value.start, herbs)
                (removed if removing else added).extend(parts or [value])
                if (base or headings) and not (parts or value.dose):
                    problems.append(f"the herbs of {value.herb} are not known")
            elif kind is Kind.FORMULA:
                headings.append(value)
        named = [
            one
            for name in headings
            for one in _inherited(formulas.get(name.herb, ()), name.start, herbs)
        ]
        unknown = [name.herb for name in headings if name.herb not in formulas]
        if not self._is_spelt_out(listed, named, bool(unknown)):
            base += named
            problems += [f"the herbs of {name} are not known" for name in unknown]
            problems += self._unstated_changes(bool(base), bool(written))
        kept = sorted(listed + added, key=lambda one: one.start)
        result = _merged(base, kept, herbs)
        for one in removed:
            matches = _matches(one, result, herbs)
            if len(matches) > 1 or not (matches or one.known):
                problems.append(f"it is unclear which herb 去{one.written} removes")
            result = [other for other in result if other.herb not in matches]
        formula = "+".join(dict.fromkeys(name.herb for name in headings))
        return result, problems[0] if problems else "", formula

    def _sections(self, written: list[Ingredient]) -> tuple[list[Ingredient], ...]:
        """The herbs simply listed, those after 加, and those after 去."""
        marks = [(kind, position) for kind, _, position in self._words if kind in _SECTIONS]
        marks = [(Kind.COLON, 0), *marks, (Kind.COLON, len(written))]
        sections: dict[Kind, list[Ingredient]] = {Kind.COLON: [], Kind.ADD: [], Kind.REMOVE: []}
        section = Kind.COLON
        has_base = any(kind in (Kind.FORMULA, Kind.PREVIOUS) and not at for kind, at in marks)
        for (kind, start), (_, end) in zip(marks, marks[1:], strict=False):
            # The colon of 去:大枣 opens that list, and any other opens a plain one.
            continues = (kind is Kind.COLON and (section, start) in marks) or (
                kind is Kind.FORMULA and section is Kind.REMOVE
            )
            if not continues:
                section = kind if kind in sections else Kind.COLON
            herbs = written[start:end]
            if section is Kind.REMOVE and herbs and not herbs[0].known and not has_base:
                # With nothing to change, this 去 says what to trim off a herb: 去外层粗皮.
                section, herbs = Kind.COLON, herbs[1:]
            if section is Kind.REMOVE and herbs and herbs[0].dose is None:
                # 去大枣,黄芪30g: nobody weighs a herb to leave it out.
                sections[Kind.ADD] += [one for one in herbs if one.dose is not None]
                herbs = [one for one in herbs if one.dose is None]
            sections[section] += herbs
        return tuple(sections.values())

    def _is_spelt_out(
        self, listed: list[Ingredient], named: list[Ingredient], unknown: bool
    ) -> bool:
        """Whether a formula's name only heads a full list: 桂枝汤加减:桂枝、白芍..."""
        kinds = {kind for kind, _, _ in self._words}
        if len(listed) < 2 or kinds & {Kind.PREVIOUS, Kind.CHANGE}:
            return False
        shared = {one.herb for one in listed} & {one.herb for one in named}
        return bool(shared) or unknown or not named or Kind.COLON in kinds

    def _unstated_changes(self, has_base: bool, has_herbs: bool) -> list[str]:
        problems = []
        for kind, value, position in self._words:
            if kind is Kind.UNSTATED and not has_herbs:
                problems.append(f"{value} does not say which herbs changed")
            elif kind is Kind.CHANGE and has_base:
                problems.append(f"{value} does not say plainly which herb replaces which")
            elif kind in (Kind.ADD, Kind.REMOVE) and not (position or has_base):
                problems.append(f"{value} changes a prescription that is not named")
        return problems


def _inherited(names: Sequence[str], at: int, herbs: Names) -> list[Ingredient]:
    return [
        Ingredient(herbs.standard(name) or name, name, None, "", "", name in herbs, at, at)
        for name in names
    ]


def _merged(base: list[Ingredient], written: list[Ingredient], herbs: Names) -> list[Ingredient]:
    """A herb that is written out takes the place of the inherited one, and brings its dose."""
    result = {one.herb: one for one in base}
    extra = []
    for one in written:
        same = [name for name in herbs.candidates(one.herb) or [one.herb] if name in result]
        if len(same) == 1:
            result[same[0]] = one._replace(herb=same[0])
        else:
            extra.append(one)
    return [*result.values(), *extra]


def _matches(removed: Ingredient, present: list[Ingredient], herbs: Names) -> set[str]:
    """The herbs that 去 may mean: 去芍药 finds 白芍, 去甘草 finds 炙甘草, and 去桂 finds 桂枝."""
    names = {one.herb for one in present}
    if len(removed.written) == 1:
        return {name for name in names if removed.written in name or name == removed.herb}
    exact = names & {removed.herb, *herbs.candidates(removed.herb)}
    bare = removed.herb.lstrip("炙制法姜清焦煅炒")
    return exact or {name for name in names if name.lstrip("炙制法姜清焦煅炒") == bare}

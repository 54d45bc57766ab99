"""Prescriptions written as changes to another: 桂枝汤加葛根, 前方去大枣, 3月2日方加黄芪."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tcm_lib.text.dates import Date
from tcm_lib.text.herb_items import Item, Reason, Step
from tcm_lib.text.herb_phrases import COATING, Ingredient
from tcm_lib.text.herb_tokens import Kind
from tcm_lib.text.herb_words import WORDS
from tcm_lib.text.names import Names

EARLIER_VISIT = "an earlier visit"
_HERBS = (Kind.HERB, Kind.UNKNOWN)
_FACTORS = dict.fromkeys(WORDS["doubling"], 2.0) | dict.fromkeys(WORDS["halving"], 0.5)


class Earlier(NamedTuple):
    """One of a patient's earlier visits. Without ingredients, its herbs are unknown."""

    ingredients: tuple[Ingredient, ...]
    number: int | None = None
    date: Date | None = None


class SetAside(NamedTuple):
    ingredient: Ingredient
    reason: Reason


def unprocessed(herb: str) -> str:
    """What 炙甘草 and 甘草 have in common."""
    return herb.lstrip("炙制法姜清焦煅炒")


def named(names: Iterable[str], herbs: Names, at: int = 0) -> list[Ingredient]:
    """Ingredients for herbs that are known only by name."""
    return [
        Ingredient(herbs.standard(name) or name, name, None, "", "", name in herbs, at, at)
        for name in names
    ]


@dataclass(slots=True)
class Resolver:
    """Starts from the prescriptions referred to, and applies each item in turn."""

    herbs: Names
    formulas: Mapping[str, Sequence[str]]
    visits: Sequence[Earlier]
    given: list[Ingredient] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    expanded: list[str] = field(default_factory=list)
    _added: set[int] = field(default_factory=set)  # their starts

    def resolve(self, items: list[Item], unstated: str) -> None:
        bases = _bases([item for item in items if not item.reason])
        items = _without_prose(items, bases[0]) if bases else items
        live = [item for item in items if not item.reason and item not in bases]
        listed = [item for item in live if _is_listed(item)]
        self._start_from(bases)
        if bases and self._is_spelt_out(bases, listed, bool(unstated)):
            self.given, self.problems, self.expanded = [], [], []
            _only_describe([item for item in live if item.block < listed[0].block], listed)
        elif unstated and not live:
            self.problems.append(f"{unstated} does not say which herbs changed")
        elif not bases and _is_only_a_change(live, listed):
            self.problems.append(f"{live[0].cue} changes a prescription that is not named")
        partners = {item.partner for item in live}
        for item in items:
            if item.reason:
                self._leave_out(item)
            elif item not in bases and item not in partners:
                self._apply(item, bool(bases))

    def _start_from(self, bases: list[Item]) -> None:
        has_visit = False
        for base in bases:
            name = base.ingredient
            if base.kind is not Kind.FORMULA:
                # In 效不更方,守初诊方 the reference that names a visit settles it.
                is_vague = base.target is None and any(other.target for other in bases)
                if not is_vague:
                    self._inherit(self._visit(base), EARLIER_VISIT, name.start)
                    has_visit = True
                continue
            self.headings.append(name.herb)
            if has_visit and base.step is Step.LISTED and self.given:
                continue  # 前方桂枝汤 names one prescription twice
            if name.herb not in self.formulas:
                self.problems.append(f"the herbs of {name.herb} are not known")
            self._inherit(
                named(self.formulas.get(name.herb, ()), self.herbs), name.herb, name.start
            )

    def _inherit(self, ingredients: Sequence[Ingredient], source: str, at: int) -> None:
        present = {one.herb for one in self.given}
        new = [one for one in ingredients if one.herb not in present and one.processing != COATING]
        self.given += [one._replace(start=at, end=at) for one in new]
        self.expanded += [source] * bool(ingredients)

    def _visit(self, reference: Item) -> Sequence[Ingredient]:
        target, visits, word = reference.target, self.visits, reference.ingredient.herb
        if isinstance(target, Date):
            meant = [one for one in visits if one.date and one.date.day and one.date.fits(target)]
        elif target is None:
            meant = list(visits[-1:])
        elif any(one.number for one in visits):
            meant = [one for one in visits if (one.number or int(one is visits[0])) == target]
        else:
            meant = list(visits[max(0, target - 1) : target])
        lists = {tuple((one.herb, one.dose) for one in visit.ingredients) for visit in meant}
        if len(lists) == 1 and meant[0].ingredients:
            return meant[0].ingredients
        causes = ["no earlier prescription", "a visit whose herbs are not known", "several visits"]
        self.problems.append(f"{word} refers to {causes[min(len(lists), 2)]}")
        return ()

    def _is_spelt_out(self, bases: list[Item], listed: list[Item], unstated: bool) -> bool:
        """Whether a name or a reference only heads a full list: 桂枝汤加减:桂枝、白芍..."""
        if len(listed) < 2 or any(base.kind is Kind.REST for base in bases):
            return False
        is_apart = unstated or listed[0].block > bases[-1].block
        shared = {item.ingredient.herb for item in listed} & {one.herb for one in self.given}
        if all(base.kind is Kind.FORMULA for base in bases):
            is_few = unstated and len(listed) < len(self.given)  # 桂枝汤加味:葛根、黄芪
            return bool(shared) or bool(self.problems) or (is_apart and not is_few)
        if listed[0].ingredient.start < bases[-1].ingredient.start:
            return False
        # A few herbs after 前方 are changes to it.
        if is_apart:
            return len(listed) >= max(3, len(self.given) / 2)
        return len(listed) >= max(5, len(self.given)) and (bool(shared) or not self.given)

    def _apply(self, item: Item, has_base: bool) -> None:
        one = item.ingredient
        if item.kind is Kind.FORMULA:
            self._medicine(item, has_base)
        elif item.kind not in _HERBS:
            return  # after its own list, 上方 is that list
        elif item.step is Step.EXCHANGED:
            self._exchange(item)
        elif item.step is Step.REMOVED and not self._is_reduced(item):
            self._remove(one)
        elif item.step in (Step.ADJUSTED, Step.REMOVED):
            self._adjust(item)
        else:
            self._add(one, item.step is Step.ADDED)

    def _medicine(self, item: Item, has_base: bool) -> None:
        """A ready-made medicine among the herbs: 六一散10g."""
        one = item.ingredient
        parts = named(self.formulas.get(one.herb, ()), self.herbs, one.start)
        if item.step is Step.REMOVED:
            is_present = any(other.herb == one.herb for other in self.given)
            for part in [one] if is_present or not parts else parts:
                self._remove(part)
        elif parts:
            self._inherit(parts, one.herb, one.start)
        elif has_base and item.cue.startswith("合") and one.dose is None:
            self.problems.append(f"the herbs of {one.herb} are not known")
        elif herb := one.herb.endswith("汤") and self.herbs.standard(one.herb[:-1]):
            self.given.append(one._replace(herb=herb, known=True))  # 益母草汤, to cook the rest in
        else:
            self.given.append(one)

    def _add(self, one: Ingredient, is_change: bool) -> None:
        """A herb that is written out takes the place of the inherited one, and brings its dose."""
        self._added |= {one.start} if is_change else set()
        meant = self.herbs.candidates(one.herb) or (one.herb,)
        for index, old in enumerate(self.given if self.expanded else ()):
            is_other_form = old.processing and one.processing not in ("", old.processing)
            if old.herb in meant and old.start == old.end and not (is_change and is_other_form):
                self.given[index] = _in_place_of(old, one)
                return
        self.given.append(one)

    def _adjust(self, item: Item) -> None:
        one = item.ingredient
        if len(matches := self._matches(one)) != 1:
            if matches:
                self.problems.append(f"it is unclear which herb {one.written} adjusts")
            return self.given.append(one)
        old = matches[0]
        if one.dose is None and old.dose and item.cue in _FACTORS:
            one = one._replace(dose=old.dose * _FACTORS[item.cue], unit=old.unit)
        elif one.dose is None and old.start < old.end:
            return None  # its dose is written in this very list
        elif item.step is Step.REMOVED:  # 减麻黄3g may be by 3 g or to 3 g
            one = one._replace(dose=None, unit="")
        new = _in_place_of(old, one)._replace(dose=one.dose, unit=one.unit)
        self.given[self.given.index(old)] = new
        return None

    def _is_reduced(self, item: Item) -> bool:
        one = item.ingredient
        return item.cue == "减" and any(
            one.dose and old.dose and (one.unit != old.unit or one.dose < old.dose)
            for old in self._matches(one)
        )

    def _remove(self, one: Ingredient) -> None:
        matches = self._matches(one)
        if not (matches or one.known) and (meant := self._abbreviated(one.written)):
            for old in meant:
                self._remove(one._replace(herb=old.herb, written=old.herb, known=old.known))
            return
        if len({old.herb for old in matches}) > 1 or not (matches or one.known):
            self.problems.append(f"it is unclear which herb 去{one.written} removes")
        self.given = [old for old in self.given if old not in matches]
        one = one._replace(herb=matches[0].herb, known=matches[0].known) if matches else one
        written = [old for old in matches if old.start < old.end]
        self.set_aside += [SetAside(old, Reason.REMOVED) for old in [*written, one]]

    def _abbreviated(self, word: str) -> list[Ingredient]:
        """The herbs of 去麻辛 or 去桂枝芍草, if each part fits just one that is there."""
        meant: list[Ingredient] = []
        while word:
            part = next((p for p in (word[:2], word[0]) if self._holding(p)), "")
            if not part or len(fitting := self._holding(part)) > 1 or fitting[0] in meant:
                return []
            meant, word = meant + fitting, word.removeprefix(part)
        return meant

    def _holding(self, part: str) -> list[Ingredient]:
        return [old for old in self.given if old.known and part in old.herb]

    def _exchange(self, item: Item) -> None:
        """A易B is written in both directions, so the herb that is there already goes."""
        pair = [one.ingredient for one in (item.partner, item) if one]
        present = [one for one in pair if self._matches(one)]
        if len(pair) == len(present) == 2 and self._matches(pair[0]) == self._matches(pair[1]):
            exact = [one for one in pair if one.herb == self._matches(one)[0].herb]
            present = exact[:1] or present[:1]  # 生白术改炒白术
        if len(pair) != 2 or len(present) != 1:
            self.problems.append(f"{item.cue} does not say plainly which herb replaces which")
            self.given += pair
        else:
            self._remove(present[0])
            self._add(pair[pair[0] is present[0]], is_change=True)

    def _leave_out(self, item: Item) -> None:
        one, reason = item.ingredient, item.reason or Reason.COMMENTARY
        if reason in (Reason.REFUNDED, Reason.ZERO_DOSE):
            for old in self.given[::-1]:
                is_inherited = old.start == old.end
                if old.herb == one.herb and (is_inherited or old.dose == -(one.dose or 0)):
                    self.given.remove(old)
                    self.set_aside += [SetAside(old, reason)] * (not is_inherited)
                    break
        is_about_a_given_herb = one.dose is None and any(one.herb == old.herb for old in self.given)
        if not is_about_a_given_herb and (
            item.kind in _HERBS or item.kind is Kind.DRUG or one.dose
        ):
            self.set_aside.append(SetAside(one, reason))

    def _matches(self, one: Ingredient) -> list[Ingredient]:
        """What a change may mean: 芍药 finds 白芍, 甘草 finds 炙甘草, and 桂 finds 桂枝."""
        present = [
            old for old in self.given if old.start == old.end or old.start not in self._added
        ]
        if len(one.written) == 1:
            return [old for old in present if one.written in old.herb or old.herb == one.herb]
        meant = {one.herb, *self.herbs.candidates(one.herb)}
        exact = [old for old in present if old.herb in meant]
        same_form = [old for old in exact if one.processing and old.processing == one.processing]
        bare = unprocessed(one.herb)
        return same_form or exact or [old for old in present if unprocessed(old.herb) == bare]


def _is_listed(item: Item) -> bool:
    is_herb = item.kind is Kind.HERB or (item.kind is Kind.UNKNOWN and bool(item.ingredient.dose))
    return is_herb and item.step is Step.LISTED


def _is_only_a_change(items: list[Item], listed: list[Item]) -> bool:
    """去大枣,黄芪30g is, whereas 重用黄芪60g,当归10g is a whole prescription."""
    opening = items[0].step if items else Step.LISTED
    return opening is not Step.LISTED and len(listed) < (1 if opening is Step.ADJUSTED else 3)


def _bases(items: list[Item]) -> list[Item]:
    """The formulas and references that the prescription starts from."""
    has_herbs = any(item.kind in _HERBS for item in items)
    bases: list[Item] = []
    in_list = False
    for item in items:
        one = item.ingredient
        in_list = in_list or _is_listed(item)
        if item.kind is Kind.FORMULA:
            is_weighed = bool(one.dose) and (has_herbs or bool(bases))
            is_weighed |= one.herb in WORDS["ready-made"] and any(map(_is_listed, items))
            is_base = not (in_list or is_weighed or item.step in (Step.REMOVED, Step.EXCHANGED))
        else:
            refers = item.kind is Kind.REFERENCE and (not in_list or item.step is Step.ADDED)
            is_base = refers or item.kind is Kind.REST
        bases += [item] * is_base
    return bases


def _without_prose(items: list[Item], base: Item) -> list[Item]:
    """Around a reference, an unknown word needs a dose, a list, 加 or 去 to be a herb."""
    has_list = sum(map(_is_listed, items)) > 1

    def is_prose(item: Item) -> bool:
        is_alone = item.step in (Step.LISTED, Step.ADJUSTED) and not has_list
        is_bare = item.kind is Kind.UNKNOWN and item.ingredient.dose is None
        return is_bare and (is_alone or item.ingredient.start < base.ingredient.start)

    return [item for item in items if not is_prose(item)]


def _only_describe(changes: list[Item], listed: list[Item]) -> None:
    """Changes that stand before the full list say how it came about, and are not applied again."""
    herbs = {item.ingredient.herb for item in listed}
    for item in changes:
        if item.step is not Step.ADDED or item.ingredient.herb in herbs:
            item.reason = Reason.REMOVED if item.step is Step.REMOVED else Reason.COMMENTARY


def _in_place_of(old: Ingredient, new: Ingredient) -> Ingredient:
    dosed = old if new.dose is None else new
    processing = new.processing or old.processing
    return new._replace(
        herb=old.herb, known=old.known, dose=dosed.dose, unit=dosed.unit, processing=processing
    )

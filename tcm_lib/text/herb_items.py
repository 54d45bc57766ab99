"""The items of a prescription, and what their names and doses say about whether they are given."""

import re
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from tcm_lib.text.dates import Date
from tcm_lib.text.doses import Dose
from tcm_lib.text.herb_phrases import Ingredient, with_dose
from tcm_lib.text.herb_tokens import Kind

_ALTERNATIVE = re.compile("[或如若倘无代]|可[加用]|一[方作本法]|者,?加")
CO_PROCESSED = re.compile("[同拌炒制煮浸蒸打捣炙煎研泡]")
_PROSE = re.compile("[服煎调次日每取为至]")
_MOST_IN_A_TABLET = 0.025  # grams, of an unknown name; no herb is weighed out so finely
_LONGEST_NAME = 7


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


def settled(items: list[Item]) -> list[Item]:
    """The items in written order, without the words that prove to be only prose."""
    items = sorted(items, key=lambda item: item.ingredient.start)
    dosed = sum(item.ingredient.dose is not None for item in items)
    is_dosed = 2 * dosed > sum(item.kind is Kind.HERB for item in items)
    return [item for item in items if _settle(item, is_dosed)]


def shift_doses(items: list[Item], opening: Dose) -> None:
    """A number before the first herb shows that numbers lead: 9g 桂枝, or 1 桂枝 2 白芍."""
    if not items:
        return
    doses = [Dose(item.ingredient.dose, item.ingredient.unit) for item in items]
    if not opening.unit:
        doses = [dose if dose.unit else Dose(None, "") for dose in doses]
    elif doses[-1].amount is None:
        doses = [opening, *doses[:-1]]
    for item, dose in zip(items, doses, strict=True):
        item.ingredient = with_dose(item.ingredient, dose)


def why_bracketed(bracket: str, is_added: bool) -> Reason | None:
    if _ALTERNATIVE.search(bracket):
        return Reason.CONDITIONAL
    if CO_PROCESSED.search(bracket):
        return Reason.PROCESSING
    if is_added:
        return None if re.match("[另再]?加", bracket) else Reason.CONDITIONAL
    return Reason.COMMENTARY


def _settle(item: Item, list_is_dosed: bool) -> bool:
    """Gives an item the reason that its name or dose calls for. False if it is only prose."""
    one = item.ingredient
    if item.kind is Kind.HERB and not item.needs_dose and (one.dose is None or one.dose > 0):
        return True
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

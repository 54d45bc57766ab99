"""A secondary score that also credits a herb which could stand in for a prescribed one."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

import pandas as pd

from tcm_lib.data.dictionaries import herb_names, herb_record
from tcm_lib.evaluation.ranking import Evaluation, evaluate

# Model-labelled: herbs that old texts did not tell apart, or that commonly replace each other.
SUBSTITUTES = (
    "人参 党参 太子参; 白芍 赤芍; 川贝母 浙贝母; 北沙参 南沙参; 牛膝 川牛膝; 犀角 水牛角; "
    "羚羊角 山羊角; 牛黄 人工牛黄; 茯苓 赤茯苓 茯神; 陈皮 橘红 化橘红; 枳实 枳壳; 竹叶 淡竹叶; "
    "木通 川木通; 瓜蒌 瓜蒌皮; 荆芥 荆芥穗; 金银花 山银花; 黄柏 关黄柏; 黄芪 红芪"
)
TRANSFORMED = {"熟地黄", "制何首乌", "胆南星"}  # processing gives these another use altogether
_FIRST = {herb: group.split()[0] for group in SUBSTITUTES.split(";") for herb in group.split()}


@cache
def substitute_class(herb: str) -> str:
    """Shared by a herb's aliases, processed forms and usual substitutes."""
    record = _record(herb)
    if not record:
        return herb
    raw = record["name"] if record["name"] in TRANSFORMED else record["base"] or record["name"]
    return _FIRST.get(raw, raw)


@cache
def action_class(herb: str) -> str:
    """Shared by herbs of one textbook class that are alike warm, cool or neutral."""
    record = _record(substitute_class(herb))
    if not record or record["category"] in ("", "其他"):
        return substitute_class(herb)
    warmth = record["nature"][-1:].replace("热", "温").replace("寒", "凉")
    return f"{record['category']} {warmth}"


def evaluate_classes(
    rankings: Iterable[Sequence[str]], test: pd.DataFrame, class_of: Callable[[str], str]
) -> Evaluation:
    """`evaluate`, where any herb of a class is a hit, but each prescribed herb only once."""

    def numbered(herbs: Sequence[str]) -> list[str]:
        kinds = list(map(class_of, dict.fromkeys(herbs)))
        return [f"{kind} {kinds[:place].count(kind)}" for place, kind in enumerate(kinds)]

    truths = pd.DataFrame({"herbs": list(map(numbered, test["herbs"]))})
    return evaluate(map(numbered, rankings), truths)


def _record(herb: str) -> dict[str, str] | None:
    """An ambiguous name has one only if all that it may mean stand in for each other."""
    names = herb_names().candidates(herb)
    return herb_record(names[0]) if len({_FIRST.get(name, name) for name in names}) == 1 else None

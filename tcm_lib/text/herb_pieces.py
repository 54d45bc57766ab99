"""Cuts a prescription into short pieces, which repeat from row to row and are read only once."""

import re
from functools import lru_cache
from itertools import pairwise

from tcm_lib.text.doses import PLAIN_DOSE
from tcm_lib.text.herb_phrases import plain_ingredients
from tcm_lib.text.herb_tokens import BRACKET
from tcm_lib.text.herb_words import FORMS, HAN, OTHER_PLANTS, WORDS
from tcm_lib.text.names import Names

Span = tuple[int, int]

_LETTER = "A-Za-zÀ-ǜ"
_NUMERAL = "0-9一二三四五六七八九十"
# A piece ends at a separator or after a dose.
# Brackets stay with their herb, and a space with its number or its pinyin.
_PIECE = re.compile(
    rf"""(?:
        [^\s,;、。/|+'"“”‘’()\[\]{{}}【】《》<>!?gG克钱]+
      | (?<![{_NUMERAL}])[gG克钱]
      | [gG克钱](?=[{_NUMERAL}半匕许(\[\-~至到a-z]|[×*]\d+[袋包]|/[袋包])
      | 《\w{{1,20}}》 | (?<=\d),(?=\d{{1,2}}[ ]?g|\d{{3}}[ ]?(?:m?g|ml|毫?克))
      | {BRACKET}
      | [ ](?<=[\dl]\.[ ])(?=\d)
      | [ ](?:(?<=[\d\-~][ ])(?=[gG克钱两片枚剂\-~]|mg|ml)|(?<=[\-~][ ])(?=\d))
      | [ ](?:(?<={HAN}[ ])(?<![克钱][ ])(?=\d)|(?<=\D\d[ ])(?=\d[g克]))
      | (?<=[{_LETTER}])[ '’](?=[{_LETTER}]) | (?<=\d)/(?=\d) | (?<=[g克])/(?=[袋包])
    )+[gG克钱]?""",
    re.VERBOSE | re.DOTALL,
)
_LONG_NAME = re.compile("|".join(WORDS["formula ending"] | WORDS["drug ending"] | {"煎"}))
_DOSE = re.compile(f"各?(?:{PLAIN_DOSE.pattern})")
_AFTER_A_DOSE = re.compile(rf"(?![{_NUMERAL}半两匕许至到或钟]){HAN}")
# A form, or a herb with which the next is processed: 白及片, 蛤粉炒, 明矾化水拌.
_GOES_ON = re.compile(
    rf"[{''.join(form[0] for form in FORMS)}拌染水汤同化煎]|(?<=[粉黄砂汁酒便乳血])炒"
)
_STAYS_WHOLE = re.compile("|".join([r"[(\[《]", *OTHER_PLANTS]))
_TWO_HERBS, _TWO_DOSED_HERBS = 4, 8  # the fewest characters that they take
# How many undosed herbs stay beside doubtful words, and before the ending of a formula's name.
_BESIDE, _IN_A_LONG_NAME = 3, 6


def pieces(plain: str, herbs: Names) -> list[Span]:
    spans = []
    for piece in _PIECE.finditer(plain):
        start, end = piece.span()
        shortest = _TWO_DOSED_HERBS if plain[end - 1] in "g克钱" else _TWO_HERBS
        if end - start < shortest or not (cuts := _sure_cuts(piece[0], herbs)):
            spans.append((start, end))
        else:
            spans += pairwise([start, *[start + cut for cut in cuts], end])
    return spans


@lru_cache(maxsize=2**16)
def _sure_cuts(run: str, herbs: Names) -> list[int]:
    """Where run-together text can be cut without changing how any of it is read."""
    if _STAYS_WHOLE.search(run):
        return []
    names = [name[:2] for name in herbs.find(run)]
    cuts = _after_doses(run, names) if _DOSE.search(run) else _between_names(run, names, herbs)
    return [cut for cut in cuts if cut < len(run)]


def _after_doses(run: str, names: list[Span]) -> list[int]:
    starts = {start for start, _ in names}
    opening = run[: min(starts, default=0)]
    is_weight = opening.endswith(("两", "分", "半"))  # the 七角 of 七角白蔹 is part of a name
    cuts = [len(opening)] if is_weight and _DOSE.fullmatch(opening) else []
    for _, end in names:
        dose = _DOSE.match(run, end)
        if not dose or not starts.isdisjoint(range(*dose.span())):  # 三棱, 分心木
            continue
        if dose.end() in starts or _AFTER_A_DOSE.match(run, dose.end()):
            cuts.append(dose.end())
    return cuts


def _between_names(run: str, names: list[Span], herbs: Names) -> list[int]:
    starts = {start for start, _ in names}
    ends = [end for _, end in names if end in starts or not _GOES_ON.match(run, end)]
    doubtful: set[int] = set()
    for index, (start, end) in enumerate(pairwise(dict.fromkeys([0, *ends, len(run)]))):
        found = plain_ingredients(run[start:end], herbs)
        if not found or found[0].start or found[-1].end < end - start:
            reach = _IN_A_LONG_NAME if _LONG_NAME.search(run, start, end) else _BESIDE
            doubtful.update(ends[max(0, index - reach) : index + _BESIDE])
    return [end for end in ends if end not in doubtful]

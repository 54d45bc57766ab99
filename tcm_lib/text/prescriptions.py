"""Which of a visit's remedies make up its one prescription."""

import re
from collections.abc import Iterable

from tcm_lib.text.record_words import cues
from tcm_lib.text.remedies import Detail, Remedy, is_change
from tcm_lib.text.sections import Section

_MOST_FORMULAS = 12  # in one story


def with_spellings(text: str, remedies: Iterable[Remedy]) -> list[Remedy]:
    """A story may name a formula and give its herbs at the end, under that name or after 即."""
    kept: list[Remedy] = []
    for remedy in remedies:
        has_heading = bool(kept) and not kept[-1].herbs and remedy.start - kept[-1].end < 4
        start = kept[-1].start if has_heading else remedy.start
        recent = range(max(len(kept) - _MOST_FORMULAS, 0), len(kept) - has_heading)
        is_list = remedy.detail >= Detail.DOSED and not remedy.aside
        named = [place for place in recent if is_list and _names(text, kept[place], start)]
        if named:
            kept[named[-1]] = kept[named[-1]]._replace(spelt=remedy, herbs=remedy.herbs)
            del kept[len(kept) - has_heading :]
        else:
            kept.append(remedy)
    return kept


def prescription(text: str, remedies: list[Remedy], sections: list[Section]) -> list[Remedy]:
    """The first of the fullest remedies, with the additions that follow it."""
    if not remedies:
        return []
    parts = [main := _main(text, remedies)]
    label = next((s.start for s in sections if s.start >= main.end and s.body > s.start), len(text))
    for remedy in remedies[remedies.index(main) + 1 :]:
        gap = text[parts[-1].end : remedy.start + 2]
        is_rival = (
            remedy.detail is main.detail is Detail.SET_OUT and remedy.herbs[4:] and "。" in gap
        )
        is_further = cues("further").search(text, parts[-1].end, remedy.start + 4)
        if remedy.start > label or is_rival or is_further:
            break
        trail = re.split("[。\n]", text[remedy.end - 2 : remedy.end + 12])[0]
        is_stirred_in = remedy.detail is Detail.DOSED and cues("stirred in").search(trail)
        if is_change(text, remedy) or is_stirred_in or _is_added(remedy, main, gap):
            parts.append(remedy)
    return parts


def _names(text: str, earlier: Remedy, start: int) -> bool:
    """Whether the list that starts here is that of an earlier, bare name."""
    name = text[earlier.start : earlier.end][:3]
    is_headed = text[start - 1] == "即" or text.startswith(f"\n{name}", start - 1)
    return is_headed and not earlier.herbs and not earlier.aside


def _main(text: str, remedies: list[Remedy]) -> Remedy:
    first, *others = [remedy for remedy in remedies if not is_change(text, remedy)] or remedies
    # What follows once the first has been taken is a later prescription.
    taken = cues("taken").search(text, first.end, remedies[-1].end)
    is_whole = first.detail is Detail.NAMED or len(first.herbs) > 2
    rivals = [
        other
        for other in others
        if other.detail >= Detail.DOSED or not taken or other.start < taken.start()
        if not (is_whole and _is_adjunct(other))
    ]
    return max([first, *rivals], key=lambda remedy: (remedy.detail, bool(remedy.herbs)))


def _is_adjunct(remedy: Remedy) -> bool:
    """One or two herbs in a sentence only add to a whole prescription."""
    return len(remedy.herbs) < 3 and remedy.detail in (Detail.IN_PROSE, Detail.DOSED)


def _is_added(remedy: Remedy, main: Remedy, gap: str) -> bool:
    is_dosed = remedy.detail is Detail.DOSED
    if is_dosed and _is_adjunct(remedy) and not re.search("[。\n]", gap):
        return True
    follows = len(gap) < (12 if is_dosed and main.detail is Detail.DOSED else 6)
    is_sure = remedy.detail >= Detail.DOSED or re.search("[加另]", gap)
    return bool(is_sure and (follows or cues("addition").search(re.split("[,。]", gap[-8:])[-1])))

"""The findings and cues of one phrase, which is a stretch of text without punctuation."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from operator import itemgetter
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from tcm_lib.core.tables import read_table
from tcm_lib.text.cues import Cue, Finding, Status, beside_cues, find_cues
from tcm_lib.text.names import Match, Names
from tcm_lib.text.phrases import Pair, any_of, grammar, longest_finder, spelled_out

CHINESE = re.compile(r"[\u3400-\u9fff]")
LONGEST_NAME = 10  # characters; anything longer is a sentence
_LONGEST_FOREIGN = 6  # words
_SIGNS = ("舌", "苔", "脉")
_GRAMMARS = ("pulse", "tongue", "body")


class Phrase(NamedTuple):
    tokens: tuple[Finding | Cue, ...]
    subject: str = ""  # that the next phrase may go on describing


@lru_cache(maxsize=1 << 16)
def read_phrase(phrase: str, symptoms: Names, subject: str = "") -> Phrase:
    """A normalised phrase. One that names nothing known is a single finding without a name."""
    if _bare_pulse().search(phrase) and not symptoms.exactly(phrase):
        subject = "脉"
    if subject and any(grammar(kind).continues(subject, phrase) for kind in _GRAMMARS):
        findings, last = _chinese(subject + phrase, symptoms)
        if findings := [_shifted(f, len(subject)) for f in findings if f.end > len(subject)]:
            return Phrase(_with_cues(phrase, findings), last)
    if CHINESE.search(phrase):
        findings, last = _chinese(phrase, symptoms)
        if not findings and any(grammar(kind).is_subject(phrase) for kind in _GRAMMARS):
            return Phrase((Finding(0, 0, "", phrase),), phrase)  # 舌苔：白腻
    else:
        findings, last = list(_foreign(phrase, symptoms)), ""
    return Phrase(_with_cues(phrase, findings), last)


def _shifted(found: Finding, size: int) -> Finding:
    return found._replace(start=max(found.start - size, 0), end=found.end - size)


def _with_cues(phrase: str, findings: list[Finding]) -> tuple[Finding | Cue, ...]:
    cues = find_cues(phrase, findings)
    if cues:
        findings = beside_cues(findings, cues)
    if not CHINESE.search(phrase):
        findings = [*findings, *_unknown_foreign(phrase, [*findings, *cues])]
    elif not findings:
        findings = [_unknown(phrase, cues)]
    tokens: list[Finding | Cue] = [*findings, *cues]
    return tuple(sorted(tokens, key=itemgetter(0)))


def _unknown(phrase: str, cues: list[Cue]) -> Finding:
    """What the cues at either end leave of a phrase, which may be nothing."""
    start, end = 0, len(phrase)
    for cue in cues:
        if cue.start == start and (cue.rule.ends or cue.rule.scope):
            start = cue.end
        elif cue.end == end and cue.rule.scope:
            end = cue.start
    return Finding(start, end, "", phrase)


def _chinese(phrase: str, symptoms: Names) -> tuple[list[Finding], str]:
    """The findings, and the last subject if it is one that is often described at length."""
    hits, text = _longest_matches(phrase, symptoms)
    paired: list[Pair] = []
    last_end, last_subject = 0, ""
    for kind in _GRAMMARS:
        for subject, pairs in grammar(kind).runs(text, symptoms):
            start, end = pairs[0].start, pairs[-1].end
            if end > last_end:
                described = kind != "body" or subject in _wordings()["described"]
                last_end, last_subject = end, subject if described else ""
            if kind == "body":
                pairs, hits = _beside_names(pairs, hits)
            else:
                pairs, hits = _over_names(pairs, hits)
                text = _blanked(text, start, end)
            paired += pairs
    if phrase.endswith(_SIGNS):
        last_subject = phrase[-1]  # 诊其脉，细而数
    if name := symptoms.exactly(phrase.lower()):
        return [Finding(0, len(phrase), name, phrase, sign=name.startswith(_SIGNS))], last_subject
    found = [Match(pair.start, pair.end, pair.name) for pair in paired]
    denied = [match for match, pair in zip(found, paired, strict=True) if pair.denied]
    doubtful = _wordings()["only alone"]
    found += [
        hit
        for hit in hits
        if phrase[hit.start : hit.end] not in doubtful or _stands_apart(phrase, hit, hits + found)
    ]
    return list(_findings(phrase, found, denied)) if found else [], last_subject


def _findings(phrase: str, matches: list[Match], denied: list[Match]) -> Iterator[Finding]:
    """Matches that overlap are all written as the words that they share: 脉浮紧."""
    groups: list[dict[str, Match]] = []
    spans: list[list[int]] = []
    for match in sorted(matches, key=itemgetter(0, 1)):
        if not spans or match.start >= spans[-1][1]:
            groups.append({})
            spans.append([match.start, match.end])
        groups[-1].setdefault(match.name, match)
        spans[-1][1] = max(spans[-1][1], match.end)
    # A short phrase is reported whole, so that its owner sees 妊娠咳嗽 become 咳嗽.
    whole = len(groups) == 1 and len(phrase) <= LONGEST_NAME
    for group, (start, end) in zip(groups, spans, strict=True):
        written = phrase if whole else phrase[start:end]
        for name, match in group.items():
            status = Status.DENIED if match in denied else Status.PRESENT
            yield Finding(*match, written, status, name.startswith(_SIGNS))


def _longest_matches(phrase: str, symptoms: Names) -> tuple[list[Match], str]:
    """The dictionary's matches, and the phrase less the words that only look like symptoms."""
    automaton, meanings = _automaton(symptoms)
    hits = []
    for index, start, end in automaton.find_matches_as_indexes(phrase):
        if phrase[start : end - 1] == "无" and symptoms.exactly(f"{phrase}$"[end - 1 : end + 1]):
            return _longest_matches(_blanked(phrase, start, start + 1), symptoms)  # 无尿频
        hits += [Match(start, end, name) for name in meanings[index]]
        if not meanings[index]:
            phrase = _blanked(phrase, start, end)
    return hits, phrase


def _over_names(pairs: list[Pair], hits: list[Match]) -> tuple[list[Pair], list[Match]]:
    """A tongue or pulse takes its words from any other name: 脉细无力 is no 乏力."""
    start, end = pairs[0].start, pairs[-1].end
    longer = [h for h in hits if h.start <= start < h.end and h.end > end]
    if longer:
        return [], hits
    inside = [h for h in hits if start <= h.start < end]
    return [pair for pair in pairs if pair.name], [hit for hit in hits if hit not in inside]


def _beside_names(pairs: list[Pair], hits: list[Match]) -> tuple[list[Pair], list[Match]]:
    """The pairs that add to the dictionary's matches, and the matches that they leave."""
    first = pairs[0]
    if any(hit.start <= first.start and pairs[-1].end <= hit.end for hit in hits):
        return [], hits
    # In 腹痛发热 the second quality belongs to a name of its own.
    later = (hit.start for hit in hits if hit.start >= first.end and hit.end - hit.start > 1)
    limit = next(later, pairs[-1].end + LONGEST_NAME)
    own = [
        pair
        for pair in pairs
        if pair.name
        and pair.quality_start < limit
        and not any(hit.start <= pair.start and pair.end <= hit.end for hit in hits)
        # The last character of 恶心 is no body part.
        and not any(hit.start < pair.start < hit.end < pair.end for hit in hits)
    ]
    if not own:
        return own, hits
    last_subject = max(pair.start for pair in pairs)
    return own, [
        hit
        for hit in hits
        # In 胁肋胀满 the bare 胀满 is the ribs', not the belly's.
        if not (last_subject < hit.start < first.end and hit.end <= limit)
        # In 白带量少 the first word is only the subject.
        and (own[0].denied or hit.start != first.start or hit.end > first.quality_start)
    ]


def _stands_apart(phrase: str, hit: Match, others: list[Match]) -> bool:
    """Some short names count only between other findings or joining words: 已经多日 holds 经多."""
    words = _wordings()
    before = hit.start == 0 or phrase[hit.start - 1] in words["before"]
    after = hit.end == len(phrase) or phrase[hit.end] in words["after"]
    return (before or any(other.end == hit.start for other in others)) and (
        after or any(other.start == hit.end for other in others)
    )


def _blanked(text: str, start: int, end: int) -> str:
    return text[:start] + "§" * (end - start) + text[end:]


def _foreign(phrase: str, symptoms: Names) -> Iterator[Finding]:
    """Pinyin, English or codes, whose names may hold spaces: the longest run of words wins."""
    words = list(re.finditer(r"\S+", phrase))
    end = 0
    for index, first in enumerate(words):
        if first.start() < end:
            continue
        for last in reversed(words[index : index + _LONGEST_FOREIGN]):
            if name := symptoms.standard(written := phrase[first.start() : last.end()]):
                yield Finding(first.start(), end := last.end(), name, written)
                break


def _unknown_foreign(phrase: str, taken: list[Finding | Cue]) -> Iterator[Finding]:
    """The runs of words between the names, cues and filler words. Codes stand singly."""
    rest = phrase
    for token in taken:
        rest = _blanked(rest, token.start, token.end)
    for word in re.finditer(r"\S+", phrase) if " " in phrase else ():
        if word[0].lower() in _wordings()["filler"]:
            rest = _blanked(rest, *word.span())
    for run in re.finditer(r"\w(?:[^§]*[^§\s])?", rest):
        words = list(re.compile(r"\S+").finditer(rest, *run.span()))
        coded = all(any(map(str.isdigit, word[0])) for word in words)
        for found in words if coded else [run]:
            yield Finding(*found.span(), "", found[0])


@lru_cache(maxsize=8)
def _automaton(symptoms: Names) -> tuple[AhoCorasick, list[tuple[str, ...]]]:
    """One search for names and lookalikes, so that the longest wins. A tie goes to the name."""
    meanings: dict[str, tuple[str, ...]] = {}
    for row in read_table("lookalikes.csv"):
        names = tuple(filter(None, map(symptoms.standard, row["means"].split())))
        meanings |= dict.fromkeys(spelled_out(row["words"]), names)
    for spelling in symptoms.spellings:
        if name := symptoms.exactly(spelling):
            meanings[spelling] = (name,)
    return longest_finder(meanings), [*meanings.values()]


@cache
def _bare_pulse() -> re.Pattern[str]:
    return re.compile(any_of(_wordings()["implies a pulse"]))


@cache
def _wordings() -> dict[str, frozenset[str]]:
    rows = (row for row in read_table("phrase_words.csv") if not row["grammar"])
    return {row["role"]: frozenset(spelled_out(row["words"])) for row in rows}

"""The findings and cues of one phrase, which is a stretch of text without punctuation."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind

from tcm_lib.core.tables import read_table
from tcm_lib.text.cues import Cue, Finding, Status, beside_cues, find_cues
from tcm_lib.text.names import Match, Names
from tcm_lib.text.phrases import Pair, any_of, grammar, spelled_out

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
    if not symptoms.exactly(phrase) and _bare_pulse().search(phrase):
        subject = "脉"
    if subject and any(grammar(kind).continues(subject, phrase) for kind in _GRAMMARS):
        findings, last = _chinese(subject + phrase, symptoms)
        if findings := [_shifted(f, len(subject)) for f in findings if f.end > len(subject)]:
            return Phrase(_with_cues(phrase, findings), last)
    if CHINESE.search(phrase):
        findings, last = _chinese(phrase, symptoms)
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
        cues, findings = _unknown(phrase, cues)
    tokens: list[Finding | Cue] = [*findings, *cues]
    return tuple(sorted(tokens, key=lambda token: token.start))


def _unknown(phrase: str, cues: list[Cue]) -> tuple[list[Cue], list[Finding]]:
    """What the cues at either end leave of a phrase."""
    if cues and cues[0].alone:
        return cues, []
    start, end = 0, len(phrase)
    for cue in cues:
        if cue.start == start and cue.end < end - 1 and (cue.rule.ends or cue.rule.scope):
            start = cue.end
        elif cue.end == end and cue.start > start and cue.rule.scope:
            end = cue.start
    return cues, [Finding(start, end, "", phrase)]


def _chinese(phrase: str, symptoms: Names) -> tuple[list[Finding], str]:
    """The findings, and the last subject if it is one that is often described at length."""
    hits, text = _longest_matches(phrase, symptoms)
    found: list[Match] = []
    denied: set[Match] = set()
    subjects: list[tuple[int, str]] = []
    for kind in _GRAMMARS:
        for subject, pairs in grammar(kind).runs(text, symptoms):
            start, end = pairs[0].start, pairs[-1].end
            subjects.append((end, subject))
            pairs, hits = (_beside_names if kind == "body" else _over_names)(pairs, hits)
            found += [Match(pair.start, pair.end, pair.name) for pair in pairs]
            denied |= {Match(pair.start, pair.end, pair.name) for pair in pairs if pair.denied}
            if kind != "body":
                text = _blanked(text, start, end)
    found += [hit for hit in hits if _stands_apart(phrase, hit, [*hits, *found])]
    found = sorted(dict.fromkeys(found), key=lambda match: match[:2])
    if name := symptoms.standard(phrase):
        found, denied = [Match(0, len(phrase), name)], set()
    findings = [
        Finding(
            *match,
            _written(phrase, match, found),
            Status.DENIED if match in denied else Status.PRESENT,
            match.name.startswith(_SIGNS),
        )
        for match in found
    ]
    end, subject = max(subjects, default=(0, ""))
    described = subject in _wordings()["described"] or any(
        f.sign and f.end >= end for f in findings
    )
    return findings, subject if described else ""


def _longest_matches(phrase: str, symptoms: Names) -> tuple[list[Match], str]:
    """The dictionary's matches, and the phrase less the words that only look like symptoms."""
    automaton, meanings = _automaton(symptoms)
    hits = []
    for index, start, end in automaton.find_matches_as_indexes(phrase):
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
    inside = [h for h in hits if h.start < end and start < h.end]
    return [pair for pair in pairs if pair.name], [hit for hit in hits if hit not in inside]


def _beside_names(pairs: list[Pair], hits: list[Match]) -> tuple[list[Pair], list[Match]]:
    """The pairs that add to the dictionary's matches, and the matches that they leave."""
    first = pairs[0]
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
    if own:  # In 胁肋胀满 the bare 胀满 is the ribs', not the belly's.
        qualities = max(pair.start for pair in pairs) + 1
        hits = [h for h in hits if not (qualities <= h.start < first.end <= h.end <= limit)]
    return own, hits


def _stands_apart(phrase: str, hit: Match, others: list[Match]) -> bool:
    """Some short names count only between other findings or joining words: 已经多日 holds 经多."""
    words = _wordings()
    if phrase[hit.start : hit.end] not in words["only alone"]:
        return True
    before = hit.start == 0 or phrase[hit.start - 1] in words["before"]
    after = hit.end == len(phrase) or phrase[hit.end] in words["after"]
    return (before or any(other.end == hit.start for other in others)) and (
        after or any(other.start == hit.end for other in others)
    )


def _written(phrase: str, match: Match, found: list[Match]) -> str:
    """A short phrase is reported whole, so that its owner sees 妊娠咳嗽 become 咳嗽."""
    shared = [other for other in found if other.start < match.end and match.start < other.end]
    if len(shared) == len(found) and len(phrase) <= LONGEST_NAME:
        return phrase
    return phrase[shared[0].start : max(other.end for other in shared)]


def _blanked(text: str, start: int, end: int) -> str:
    return text[:start] + "§" * (end - start) + text[end:]


def _foreign(phrase: str, symptoms: Names) -> Iterator[Finding]:
    """Pinyin, English or codes, whose names may hold spaces: the longest run of words wins."""
    words = list(re.finditer(r"\S+", phrase))
    end = 0
    for index, first in enumerate(words):
        for last in (
            reversed(words[index : index + _LONGEST_FOREIGN]) if first.start() >= end else ()
        ):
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
    return AhoCorasick(list(meanings), matchkind=MatchKind.LeftmostLongest), [*meanings.values()]


@cache
def _bare_pulse() -> re.Pattern[str]:
    return re.compile(any_of(_wordings()["implies a pulse"]))


@cache
def _wordings() -> dict[str, frozenset[str]]:
    rows = (row for row in read_table("phrase_words.csv") if not row["grammar"])
    return {row["role"]: frozenset(spelled_out(row["words"])) for row in rows}

"""The findings and cues of one phrase, which is a stretch of text without punctuation."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from operator import itemgetter

from ahocorasick_rs import AhoCorasick

from tcm_lib.core.tables import read_table
from tcm_lib.text.cues import Cue, Finding, Status, beside_cues, find_cues, lower_case
from tcm_lib.text.names import Names, longest_finder
from tcm_lib.text.phrases import (
    Pair,
    any_of,
    grammar_by_subject,
    measures,
    spelled_out,
    subjects_in,
    wordings,
)

CHINESE = re.compile(r"[\u3400-\u9fff]")
LONGEST_NAME = 10  # characters; anything longer is a sentence
_LONGEST_FOREIGN = 6  # words
_REMEMBERED = 1 << 10  # phrases; most come only once, and keeping those slows garbage collection
_SIGNS = ("舌", "苔", "脉")
_START, _SPAN = itemgetter(0), itemgetter(0, 1)

Hit = tuple[int, int, str]  # its start, its end and its standard name


@lru_cache(maxsize=_REMEMBERED)
def read_phrase(phrase: str, symptoms: Names, subject: str) -> tuple[tuple[Finding, ...], str]:
    """The known findings of a normalised phrase, and a subject that the next may go on about."""
    grammars = grammar_by_subject()
    if (pulse := _bare_pulse().search(phrase)) and not symptoms.exactly(phrase):
        subject = "脉"
    opens_with_pulse = pulse and pulse.start() == 0
    if subject in grammars and (opens_with_pulse or grammars[subject].continues(phrase)):
        findings, last = _chinese(subject + phrase, symptoms)
        if findings := [_shifted(f, len(subject)) for f in findings if f.end > len(subject)]:
            return tuple(findings), last
    if not CHINESE.search(phrase):
        return tuple(_foreign(phrase, symptoms)), ""
    findings, last = _chinese(phrase, symptoms)
    return tuple(findings), phrase if not findings and phrase in grammars else last  # 舌苔：白腻


@lru_cache(maxsize=_REMEMBERED)
def with_cues(phrase: str, known: tuple[Finding, ...]) -> tuple[Finding | Cue, ...]:
    """A phrase's findings and cues in order. Unknown words are a finding without a name."""
    cues = find_cues(phrase, known)
    findings = beside_cues(known, cues) if cues and known else known
    if not CHINESE.search(phrase):
        findings = (*findings, *_unknown_foreign(phrase, [*findings, *cues]))
    elif not findings:
        findings = (_unknown(phrase, cues),)
    tokens: tuple[Finding | Cue, ...] = (*findings, *cues)
    return tuple(sorted(tokens, key=_START)) if len(tokens) > 1 else tokens


def _shifted(found: Finding, size: int) -> Finding:
    return Finding(max(found.start - size, 0), found.end - size, *found[2:])


def _unknown(phrase: str, cues: list[Cue]) -> Finding:
    """What the cues at either end leave of a phrase, which may be nothing."""
    start, end = 0, 0 if phrase in grammar_by_subject() else len(phrase)
    for cue in cues:
        if cue.start == start and (cue.rule.ends or cue.rule.scope):
            start = cue.end
        elif cue.end == end and cue.rule.scope:
            end = cue.start
    return Finding(start, end, "", phrase)


def _chinese(phrase: str, symptoms: Names) -> tuple[list[Finding], str]:
    """The findings, and the last subject if it is one that is often described at length."""
    hits, text = _longest_matches(phrase, symptoms)
    every_subject = subjects_in(text)
    if not (hits or every_subject):
        return [], ""
    paired: list[Pair] = []
    last_end, last_subject = 0, ""
    for grammar, subjects in every_subject.items():
        if grammar.kind == "body" and len(hits) > 1:
            listed = _listed_up_to(phrase, hits)
            subjects = [subject for subject in subjects if subject[1] > listed]
        for subject, pairs in grammar.runs(text, subjects, symptoms):
            start, end = pairs[0].start, pairs[-1].end
            if end > last_end:
                described = grammar.kind != "body" or subject in wordings()["described"]
                last_end, last_subject = end, subject if described else ""
            if grammar.kind == "body":
                pairs, hits = _beside_names(subject, pairs, hits)
            else:
                pairs, hits = _over_names(pairs, hits)
                text = _blanked(text, start, end)
            paired += pairs
    if phrase.endswith(_SIGNS):
        last_subject = phrase[-1]  # 诊其脉，细而数
    if not (hits or paired):
        return [], last_subject
    if name := symptoms.exactly(phrase):
        return [Finding(0, len(phrase), name, phrase, sign=name.startswith(_SIGNS))], last_subject
    found = [(pair.start, pair.end, pair.name) for pair in paired]
    denied = [(pair.start, pair.end, pair.name) for pair in paired if pair.denied]
    doubtful, every = wordings()["only alone"], hits + found
    for hit in hits:
        if phrase[hit[0] : hit[1]] not in doubtful or _stands_apart(phrase, hit, every):
            found.append(hit)
    if not denied and ("痛" in text or "疼" in text):
        found += _kinds_of_pain(text, found, symptoms)
    return _findings(phrase, found, denied), last_subject


def _listed_up_to(phrase: str, hits: list[Hit]) -> int:
    """Where the last of the names starts that open a phrase back to back: 头痛发热腰酸."""
    last = reached = 0
    for start, end, name in hits:
        if start != reached or end - start < 2 or name in wordings()["needs a place"]:
            break
        if phrase[start:end] in wordings()["only alone"]:
            break
        last, reached = start, end
    return last


def _kinds_of_pain(text: str, hits: list[Hit], symptoms: Names) -> list[Hit]:
    """胸胁刺痛 says how it hurts as well as where."""
    kinds = wordings()["kind of pain"]
    endings = ((at, end) for start, end, _ in hits for at in range(start + 1, end - 1))
    named = ((s, e, symptoms.exactly(text[s:e])) for s, e in endings if text[s:e] in kinds)
    return [(start, end, name) for start, end, name in named if name]


def _findings(phrase: str, hits: list[Hit], denied: list[Hit]) -> list[Finding]:
    """Matches that overlap are all written as the words that they share: 脉浮紧."""
    groups: list[tuple[list[int], dict[str, Hit]]] = []
    reached = 0
    for hit in sorted(hits, key=_SPAN):
        start, end, name = hit
        if start >= reached:
            groups.append(([start, end], {}))
        span, named = groups[-1]
        named.setdefault(name, hit)
        reached = span[1] = max(reached, end)
    # A short phrase is reported whole, so that its owner sees 妊娠咳嗽 become 咳嗽.
    whole = len(groups) == 1 and len(phrase) <= LONGEST_NAME
    return [
        Finding(
            *hit,
            phrase if whole else phrase[start:end],
            Status.DENIED if hit in denied else Status.PRESENT,
            name.startswith(_SIGNS),
        )
        for (start, end), named in groups
        for name, hit in named.items()
    ]


def _longest_matches(phrase: str, symptoms: Names) -> tuple[list[Hit], str]:
    """The dictionary's matches, and the phrase less the words that only look like symptoms."""
    automaton, meanings = _automaton(symptoms)
    hits: list[Hit] = []
    for index, start, end in automaton.find_matches_as_indexes(lower_case(phrase)):
        if phrase[start] in "无后" and _starts_elsewhere(phrase, start, end, symptoms):
            return _longest_matches(_blanked(phrase, start, start + 1), symptoms)
        for name in meanings[index]:
            hits.append((start, end, name))
        if not meanings[index]:
            phrase = _blanked(phrase, start, end)
    if len(phrase) > 3 and _adverb().search(phrase, 1, len(phrase) - 1):
        for hit in _split_names(phrase, symptoms):
            hits = _in_place_of_parts(hit, hits)
    return hits, phrase


def _split_names(phrase: str, symptoms: Names) -> Iterator[Hit]:
    """Names with adverbs inside them: 饮食亦不进. Two characters would meet by chance."""
    automaton, meanings = _automaton(symptoms)
    for index, first, last in automaton.find_matches_as_indexes(_adverb().sub("", phrase)):
        if last - first > 2 and len(meanings[index]) == 1:
            start, end = first, last
            for adverb in _adverb().finditer(phrase):
                start += adverb.start() <= start
                end += adverb.start() < end
            if end - start > last - first:
                yield start, end, meanings[index][0]


def _in_place_of_parts(whole: Hit, hits: list[Hit]) -> list[Hit]:
    """A name replaces the matches inside it, unless another match reaches out of it."""
    start, end, _ = whole
    others = [hit for hit in hits if hit[0] < start or hit[1] > end]
    if any(hit[0] < end and start < hit[1] for hit in others) or (start, end) in map(_SPAN, hits):
        return hits
    return sorted([*others, whole], key=_START)


def _starts_elsewhere(phrase: str, start: int, end: int, symptoms: Names) -> bool:
    """Whether a match's first character is no part of the symptom: 无尿频, 受凉后头痛."""
    if phrase[start] == "无":
        rest = f"{phrase}$"[start + 1 : start + 3]
        return end - start == 2 and (rest in grammar_by_subject() or bool(symptoms.exactly(rest)))
    follows_a_word = start > 0 and phrase[start - 1] not in wordings()["before a place"]
    return follows_a_word and phrase[start + 1 : start + 2] in grammar_by_subject()


def _over_names(pairs: list[Pair], hits: list[Hit]) -> tuple[list[Pair], list[Hit]]:
    """A tongue or pulse takes its words from any other name: 脉细无力 is no 乏力."""
    first, last = pairs[0].start, pairs[-1].end
    if any(start <= first and end > last for start, end, _ in hits):
        return [], hits
    return [pair for pair in pairs if pair.name], [h for h in hits if not first <= h[0] < last]


def _beside_names(subject: str, pairs: list[Pair], hits: list[Hit]) -> tuple[list[Pair], list[Hit]]:
    """The pairs that add to the dictionary's matches, and the matches that they leave."""
    first = pairs[0]
    rivals = hits
    if subject in wordings()["also in a name"]:  # 咳痰黄稠
        rivals = [hit for hit in hits if hit[1] > first.quality_start]
    own = [pair for pair in pairs if pair.name and not _is_taken(pair, first, rivals)]
    if not own:
        return own, hits
    last_subject = max(pair.start for pair in pairs)
    later = (start for start, end, _ in hits if start >= first.end and end - start > 1)
    limit = next(later, pairs[-1].end + LONGEST_NAME)
    return own, [
        (start, end, name)
        for start, end, name in hits
        # In 胁肋胀满 the bare 胀满 is the ribs', not the belly's.
        if not (last_subject < start < first.end and end <= limit)
        # In 白带量少 the first word is only the subject.
        and (own[0].denied or start != first.start or end > first.quality_start)
    ]


def _is_taken(pair: Pair, first: Pair, hits: list[Hit]) -> bool:
    for start, end, name in hits:
        if start <= pair.start and pair.end <= end:
            return True
        if (
            start < pair.start < end <= first.quality_start
        ):  # the last character of 恶心 is no body part
            return True
        if name in wordings()["needs a place"]:  # 疼痛 in 颈部僵硬疼痛 is the neck's
            continue
        if first.end <= start <= pair.quality_start and end - start > 1:  # 热 in 腹痛发热
            return True
    return False


def _stands_apart(phrase: str, hit: Hit, others: list[Hit]) -> bool:
    """Some short names count only between other findings or joining words: 已经多日 holds 经多."""
    (start, end, _), words = hit, wordings()
    if any(other[0] < start and other[1] == end for other in others):
        return False  # 痒 in 咽干痒 is the throat's
    before = start == 0 or phrase[start - 1] in words["before"]
    after = end == len(phrase) or phrase[end] in words["after"]
    return (before or any(other[1] == start for other in others)) and (
        after or any(other[0] == end for other in others)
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
        if word[0].lower() in wordings()["filler"]:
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
    for written, words in measures():
        if name := symptoms.standard(written):
            meanings |= dict.fromkeys(words, (name,))
    for spelling in symptoms.spellings:
        if name := symptoms.exactly(spelling):
            meanings[spelling] = (name,)
    return longest_finder(meanings), [*meanings.values()]


@cache
def _bare_pulse() -> re.Pattern[str]:
    return re.compile(any_of(wordings()["implies a pulse"]))


@cache
def _adverb() -> re.Pattern[str]:
    """After a denial, it is part of what is denied: 不甚渴, 未必."""
    return re.compile(f"[{''.join(wordings()['inside a name'])}](?<![不未].)")

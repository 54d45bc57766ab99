"""Symptoms in any text, each with its status. Cells, narratives and typed sentences all come here.

A section gives its findings a first status, and the cues of each sentence change it.
"""

import re
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from tcm_lib.text.courses import ended
from tcm_lib.text.cues import Cue, Finding, Scope, Status, Token, reached
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.phrases import may_continue
from tcm_lib.text.sections import Role, find_sections
from tcm_lib.text.spotting import CHINESE, read_phrase, with_cues


class Mention(NamedTuple):
    """A symptom at text[start:end]."""

    start: int
    end: int
    name: str
    status: Status = Status.PRESENT

    @property
    def negated(self) -> bool:
        return self.status is not Status.PRESENT


# Where a finding's phrase starts, the finding, its status in context, and whether that is in doubt.
Judged = tuple[int, Finding, Status, bool]
Phrase = tuple[re.Match[str], tuple[Finding, ...]]

_SECTION_STATUS = {
    Role.PAST: Status.PAST,
    Role.FAMILY: Status.OTHERS,
    Role.ADVICE: Status.CONDITIONAL,
    Role.COMMENTARY: Status.QUOTED,
    Role.TESTS: Status.QUOTED,
    Role.DIAGNOSIS: Status.QUOTED,
    Role.WESTERN_DIAGNOSIS: Status.QUOTED,
    Role.SYNDROME: Status.QUOTED,
    Role.TREATMENT: Status.QUOTED,
    Role.PRESCRIPTION: Status.QUOTED,
    Role.EXTERNAL: Status.QUOTED,
    Role.OTHER_THERAPY: Status.QUOTED,
}
# Writers go on from these to the present illness without a new label.
_LEFT_UNMARKED = (Role.PAST, Role.FAMILY, Role.TESTS, Role.TREATMENT, Role.OTHER_THERAPY)
_HERB_LISTS = (Role.PRESCRIPTION, Role.EXTERNAL)  # they run to the next label, over any new visit
_CITES_SIGNS = (*_LEFT_UNMARKED, Role.DIAGNOSIS, Role.SYNDROME)
# Old books put 。 at every pause, so there a quotation takes the next few short stretches.
_SENTENCE = re.compile(
    r"(?:[^。!?;\n\r.]+|\.(?! [A-Z])|(?<=[云曰谓])(?:。[^。,\n]{1,12}(?=。)){1,4})+"
)
_NUMBERING = r"(?<![\dA-Za-z.])\(?\d{1,2}[.)](?=\s?[^\W\d])"
_LATIN = r"A-Za-z\u00c0-\u024f"
_PHRASE = re.compile(
    rf"""{_NUMBERING}  # which belongs to no phrase
    | (?<=\()(?P<mark>[-+]+)(?=\))
    | (?P<phrase>(?: [\u3400-\u9fff{_LATIN}]{{1,12}}
                   | (?!{_NUMBERING}) [^\s,、/|\[\]{{}}"“”‘’【】():+'.]
                   | (?<=[{_LATIN}])'(?=[a-z]) | \.(?=\d)  # can't, 38.5
                   | (?<=[{_LATIN}\d])[ ]+(?=[{_LATIN}\d])  # only Chinese pauses at a space
                 ){{1,60}})""",
    re.VERBOSE,
)
_ONE_PHRASE = re.compile(r"[\u3400-\u9fff]{1,12}")
_FINDINGS = itemgetter(1)
_VAGUE = {"疼痛": "痛", "肿胀": "肿"}


def find_symptoms(text: str, symptoms: Names) -> list[Mention]:
    """Every symptom, tongue sign and pulse sign in a text, in order."""
    text = normalise(text)
    mentions = [
        Mention(offset + found.start, offset + found.end, found.name, status)
        for offset, found, status, _ in judge(text, symptoms, unknown=False)
        if found.name
    ]
    for index in ended(text, mentions) if mentions else ():
        mentions[index] = mentions[index]._replace(status=Status.RESOLVED)
    return mentions


def judge(text: str, symptoms: Names, unknown: bool = True) -> list[Judged]:
    """The findings of a normalised text, with or without the unknown ones."""
    judged: list[Judged] = []
    for role, start, body, end in find_sections(text):
        default = _SECTION_STATUS.get(role, Status.PRESENT)
        subject = text[start:body].strip("【】[]: ")  # a label can be one: 脉象：沉细
        for sentence in _SENTENCE.finditer(text, body, end):
            phrases, subject = _phrases(sentence, symptoms, subject)
            if default is not Status.PRESENT and _returns_to_the_present(role, phrases):
                default = Status.PRESENT
            if not (unknown or any(map(_FINDINGS, phrases))):
                continue
            offsets, tokens = _tokens(sentence[0], phrases)
            cued = reached(tokens, sentence[0])
            for index, found in enumerate(tokens):
                if type(found) is Finding and (found.name or unknown):
                    status, doubtful = cued.get(index) or (found.status, False)
                    if status is Status.PRESENT and not (found.sign and role in _CITES_SIGNS):
                        status = default
                    judged.append((offsets[index], found, status, doubtful))
    return _without_vague(judged)


def needs_no_context(item: str, symptoms: Names) -> bool:
    """Whether an item of a list neither changes its neighbours nor can be changed by them."""
    if not _ONE_PHRASE.fullmatch(item) or any(
        role is not Role.UNLABELLED for role, *_ in find_sections(item)
    ):
        return False
    findings, _ = read_phrase(item, symptoms, "")
    return not (
        any(found.name in _VAGUE for found in findings)
        or any(type(cue) is Cue and cue.rule.scope for cue in with_cues(item, findings))
        or may_continue(item)
    )


def _phrases(sentence: re.Match[str], symptoms: Names, subject: str) -> tuple[list[Phrase], str]:
    """A sentence's phrases with their known findings, and the subject that it ends on."""
    phrases = []
    for phrase in _PHRASE.finditer(sentence.string, *sentence.span()):
        if phrase.lastgroup:
            findings, subject = read_phrase(phrase[0], symptoms, subject)
            phrases.append((phrase, findings))
    return phrases, subject


def _tokens(sentence: str, phrases: list[Phrase]) -> tuple[list[int], list[Token]]:
    """Where the phrase of each token starts, and the findings, cues and pauses."""
    lists = "、" if CHINESE.search(sentence) else "、,"
    offsets: list[int] = []
    tokens: list[Token] = []
    end = 0
    for phrase, findings in phrases:
        start = phrase.start()
        if tokens:
            tokens.append(_pause(phrase.string[end:start], lists))
        tokens += with_cues(phrase[0], findings)
        offsets += [start] * (len(tokens) - len(offsets))
        end = phrase.end()
    return offsets, tokens


@lru_cache(maxsize=256)
def _pause(between: str, lists: str) -> Scope:
    mark = between.strip(' ()"“”:')
    spaced = not mark and between.startswith(" ")
    return Scope.CLAUSE if spaced or mark not in lists else Scope.PHRASE


def _returns_to_the_present(role: Role, phrases: list[Phrase]) -> bool:
    """Whether a sentence stands below herbs, or opens with the tongue, the pulse or 现."""
    if not phrases:
        return False
    phrase, findings = phrases[0]
    if role in _HERB_LISTS:
        return phrase.string[phrase.pos - 1] == "\n"
    opening = with_cues(phrase[0], findings) if role in _LEFT_UNMARKED else ()
    if any(type(cue) is Cue and "section" in cue.rule.ends for cue in opening[:1]):
        return True
    return any(type(found) is Finding and found.sign for found in opening[:1])


def _without_vague(judged: list[Judged]) -> list[Judged]:
    """Pain or swelling without a place counts only if the text names none with a place."""
    names = {found.name for _, found, _, _ in judged}
    for vague in names.intersection(_VAGUE):
        if any(_VAGUE[vague] in name for name in names - {vague}):
            for index, (offset, found, status, doubtful) in enumerate(judged):
                if found.name == vague != found.written:
                    judged[index] = (offset, Finding(0, 0, "", found.written), status, doubtful)
    return judged

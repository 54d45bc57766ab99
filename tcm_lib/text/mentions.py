"""Symptoms in any text, each with its status. Cells, narratives and typed sentences all come here.

A section gives its findings a first status, and the cues of each sentence change it.
"""

import re
from typing import NamedTuple

from tcm_lib.text.cues import Cue, Finding, Scope, Status, Token, reached
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.sections import Role, find_sections
from tcm_lib.text.spotting import CHINESE, read_phrase


class Mention(NamedTuple):
    """A symptom at text[start:end]."""

    start: int
    end: int
    name: str
    status: Status = Status.PRESENT

    @property
    def negated(self) -> bool:
        return self.status is not Status.PRESENT


class Judged(NamedTuple):
    """A finding whose offsets count from `offset`, with the status that its context gives it."""

    offset: int
    finding: Finding
    status: Status
    doubtful: bool


_SECTION_STATUS = {
    Role.PAST: Status.PAST,
    Role.FAMILY: Status.OTHERS,
    Role.ADVICE: Status.CONDITIONAL,
    Role.OUTCOME: Status.RESOLVED,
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
_NOT_A_PLAIN_LIST = re.compile(r"[及或]|\bn?or\b|[\u3400-\u9fff)],|,\s?[\u3400-\u9fff]")
_VAGUE = {"疼痛": "痛", "肿胀": "肿"}


def find_symptoms(text: str, symptoms: Names) -> list[Mention]:
    """Every symptom, tongue sign and pulse sign in a text, in order."""
    return [
        Mention(offset + found.start, offset + found.end, found.name, status)
        for offset, found, status, _ in judge(normalise(text), symptoms)
        if found.name
    ]


def judge(text: str, symptoms: Names) -> list[Judged]:
    """The findings of a normalised text, unknown ones included."""
    judged: list[Judged] = []
    for role, start, body, end in find_sections(text):
        default = _SECTION_STATUS.get(role, Status.PRESENT)
        subject = text[start:body].strip("【】[]: ")  # a label can be one: 脉象：沉细
        for sentence in _SENTENCE.finditer(text, body, end):
            offsets, tokens, subject = _tokens(sentence, symptoms, subject)
            below_herbs = role in _HERB_LISTS and text[sentence.start() - 1] == "\n"
            if below_herbs or (role in _LEFT_UNMARKED and _returns_to_the_present(tokens)):
                default = Status.PRESENT
            cued = reached(tokens, plain=not _NOT_A_PLAIN_LIST.search(sentence[0]))
            for index, found in enumerate(tokens):
                if isinstance(found, Finding):
                    status, doubtful = cued.get(index, (found.status, False))
                    if status is Status.PRESENT and not (found.sign and role in _CITES_SIGNS):
                        status = default
                    judged.append(Judged(offsets[index], found, status, doubtful))
    return _without_vague(judged)


def _tokens(
    sentence: re.Match[str], symptoms: Names, subject: str
) -> tuple[list[int], list[Token], str]:
    """A sentence's findings, cues and pauses, where the phrase of each starts, and its subject."""
    text, end = sentence.string, sentence.start()
    lists = "、" if CHINESE.search(sentence[0]) else "、,"
    offsets: list[int] = []
    tokens: list[Token] = []
    for found in _PHRASE.finditer(text, *sentence.span()):
        if found.lastgroup:
            if tokens:
                pause = text[end : found.start()].strip(' ()"“”:')
                spaced = not pause and text[end] == " "
                tokens.append(Scope.CLAUSE if spaced or pause not in lists else Scope.PHRASE)
            own, subject = read_phrase(found[0], symptoms, subject)
            tokens += own
            offsets += [found.start()] * (len(tokens) - len(offsets))
            end = found.end()
    return offsets, tokens, subject


def _returns_to_the_present(tokens: list[Token]) -> bool:
    """Whether a sentence opens with the tongue, the pulse or a word such as 现."""
    first = tokens[0] if tokens else None
    if isinstance(first, Cue):
        return "section" in first.rule.ends
    return isinstance(first, Finding) and first.sign


def _without_vague(judged: list[Judged]) -> list[Judged]:
    """Pain or swelling without a place counts only if the text names none with a place."""
    names = {one.finding.name for one in judged}
    for vague in names.intersection(_VAGUE):
        if any(_VAGUE[vague] in name for name in names - {vague}):
            for index, one in enumerate(judged):
                if one.finding.name == vague != one.finding.written:
                    judged[index] = one._replace(finding=Finding(0, 0, "", one.finding.written))
    return judged

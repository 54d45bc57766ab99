"""Symptoms in running text: dictionary names, shared subjects and negation."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from tcm_lib.text import phrases
from tcm_lib.text.names import Match, Names, normalise
from tcm_lib.text.phrases import word_set


class Status(StrEnum):
    """What a text says of a finding. Only a present one is a symptom of the case."""

    PRESENT = "present"
    DENIED = "denied"
    RESOLVED = "resolved"
    PAST = "past"
    OTHERS = "someone else's"
    CONDITIONAL = "conditional"
    QUOTED = "quoted"


class Mention(NamedTuple):
    """A symptom at text[start:end]."""

    start: int
    end: int
    name: str
    status: Status = Status.PRESENT

    @property
    def negated(self) -> bool:
        return self.status is not Status.PRESENT


_CLAUSE = re.compile(r"[\u3400-\u9fff]{1,200}")
_TWO_IN_ONE = {
    "寒热": ("恶寒", "发热"),
    "发寒热": ("恶寒", "发热"),
    "寒多热少": ("恶寒", "发热"),
    "热多寒少": ("恶寒", "发热"),
    "寒少热多": ("恶寒", "发热"),
    "寒轻热重": ("恶寒", "发热"),
    "寒重热轻": ("恶寒", "发热"),
    "上吐下泻": ("呕吐", "泄泻"),
    "呕恶": ("呕吐", "恶心"),
    "吐利": ("呕吐", "泄泻"),
    "呕利": ("呕吐", "泄泻"),
    "吐衄": ("吐血", "鼻衄"),
    "嗳腐吞酸": ("嗳腐", "反酸"),
    "昏谵": ("神昏", "谵语"),
}
_COMPOUND = re.compile(f"(?:{'|'.join(_TWO_IN_ONE)})(?!错杂|虚实|夹杂|互结)")
_VAGUE = {"痛": "疼痛", "肿": "肿胀"}
# These are symptoms only when they stand apart: 已经多日 holds 经多.
_MUST_STAND_APART = word_set(
    "痫 火升 不遂 吐 泻 烦 斑 崩 噫 疳 疖 躁 痉 瘕 疡 臌 哮 痘 有痰 热甚 热势 欲饮 喜饮 引饮 经多 "
    "经少 经早 经迟 经乱 经痛 不月 发落 不言 不仁 不纳 少食 多食 下重 下泄 利下 泻下 上气 四逆 "
    "对口 雷鸣 清谷 动气 冲气 气冲 逆气 上窜 大热 灼热 血出 下血 无子 少力 循衣 默默 走泄 滑脱 "
    "青筋 里急 心空 体丰 消谷 便干 便清 便难 便结 胎动 卧床 见鬼 成漏 多动 中满 不语 多饮 忧虑 "
    "不能行 身强 气不足 蒸热 悲伤 恐惧 急躁 多虑 出血 跌仆 外伤 胀满 肿满 痉挛"
)
_MAY_PRECEDE = frozenset(
    "而且则亦又仍尚犹复更稍微略甚颇常时作发患病不无未即或兼并及但先后久大干苦为有夜易欲始渐忽肢足"
)
_MAY_FOLLOW = frozenset(
    "而且则亦又仍尚犹甚不已未时及或兼并后止减剧久频数月半三二两四五六七八九十症证者多也"
)
_DENIAL = re.compile(
    r"(?:(否认|未见|未诉|未闻及|未发现|未出现|未再|没有|不伴有?|并无|[无没])|不再|不复|不觉|不甚|"
    r"[不未])(?:明显的?|任何|其他|曾|有|见|作|发|大){0,2}$"
)
_DENIES_UNKNOWN = re.compile("^[亦并也]?(?:无|否认|未见).{2,4}$")
_FEARED = re.compile(
    r"(?<![惊善多忧思焦])[恐虑](?![惧惕])|[防倘]|(?<![状宛])若|以免|免致|势[必将]|必[至致]|将成|"
    r"欲成"
)
_RESOLVED = re.compile(
    r"(?:[均俱皆悉全亦即遂顿]?[已均俱皆悉全亦即遂顿虽](?:经|见|得)?[退止除愈平解瘥消定罢蠲无净回]|"
    r"消失|"
    r"[退止除愈瘥]$)"
)
_JOINED = re.compile("[及或和与]?")


def find_symptoms(text: str, symptoms: Names) -> list[Mention]:
    """Every symptom, tongue sign and pulse sign in a text, in order."""
    text = normalise(text)
    found: list[Mention] = []
    previous, previous_end, denies = "", -2, False
    for clause in _CLAUSE.finditer(text):
        start, end = clause.span()
        pause = text[previous_end] if start == previous_end + 1 else "。"
        subject = phrases.inherited_subject(previous, clause[0]) if pause in ",、" else ""
        previous, previous_end, shift = subject + clause[0], end, start - len(subject)
        mentions, denies = read_clause(previous, symptoms, denies and pause == "、")
        found += [Mention(max(m.start + shift, start), m.end + shift, *m[2:]) for m in mentions]
    return sorted([*found, *_vague(text, found, symptoms)], key=lambda mention: mention.start)


def _vague(text: str, found: list[Mention], symptoms: Names) -> Iterator[Mention]:
    """Pain or swelling of a place that has no name of its own, unless a named one was found."""
    for character, name in _VAGUE.items():
        said = (character in m.name or character in text[m.start : m.end] for m in found)
        if name in symptoms and not any(said):
            for word in re.finditer(rf"(?<![不无则止消为]){character}(?![已止减除退消苦])", text):
                yield Mention(*word.span(), name)


@lru_cache(maxsize=1 << 16)
def read_clause(clause: str, symptoms: Names, denied: bool) -> tuple[tuple[Mention, ...], bool]:
    """The mentions of one normalised clause, and whether a denial is still open at its end."""
    mentions = _candidates(clause, symptoms)
    feared = _FEARED.search(clause) if mentions else None
    result, reach, negated = [], 0, False
    for mention in mentions:
        if mention.start >= reach:  # otherwise it shares its words, and its fate, with the last
            gap = clause[reach : mention.start]
            if cue := _DENIAL.search(gap):
                negated, denied = True, bool(cue[1])  # 无 covers a list, 不 a single word
            else:
                negated = denied = denied and bool(_JOINED.fullmatch(gap))
        reach = max(reach, mention.end)
        absent = (
            negated
            or _RESOLVED.match(clause, mention.end)
            or (feared and feared.end() <= mention.start)
        )
        result.append(mention._replace(status=Status.DENIED) if absent else mention)
    if not mentions:  # a denied list may hold names that we do not know
        return (), denied and len(clause) <= 4 or bool(_DENIES_UNKNOWN.search(clause))
    return tuple(result), denied and reach == len(clause)


def _candidates(clause: str, symptoms: Names) -> list[Mention]:
    signs = []
    for pairs in phrases.signs(clause):
        if known := list(_look_up(pairs, symptoms)):
            signs += known
            start, end = pairs[0].start, pairs[-1].end
            clause = clause[:start] + "，" * (end - start) + clause[end:]

    hits = [
        hit
        for hit in symptoms.find(clause)
        if hit.name in symptoms and hit.name not in _VAGUE.values()
    ]
    compounds = [
        Mention(*found.span(), symptoms.standard(name) or name)
        for found in _COMPOUND.finditer(clause)
        if not any(_covers(hit, *found.span()) and hit[:2] != found.span() for hit in hits)
        for name in _TWO_IN_ONE[found[0]]
    ]
    hits = [hit for hit in hits if not any(_overlap(hit, other) for other in compounds)]

    paired: list[Mention] = []
    for pairs in phrases.complaints(clause):
        # In 腹痛发热 the second quality belongs to a name of its own.
        later = (h.start for h in hits if h.start >= pairs[0].end and h.end - h.start > 1)
        limit = next(later, len(clause))
        own = [
            pair
            for pair in pairs
            if pair.quality_start < limit
            and not any(_covers(hit, pair.start, pair.end) for hit in hits)
            # The last character of 恶心 is no body part.
            and not any(hit.start < pair.start < hit.end < pair.end for hit in hits)
        ]
        if known := list(_look_up(own, symptoms)):
            paired += known
            # In 胁肋胀满 the bare 胀满 is the ribs', not the belly's.
            qualities = max(pair.start for pair in pairs) + 1
            hits = [h for h in hits if not (qualities <= h.start < pairs[0].end <= h.end <= limit)]

    others = [*signs, *compounds, *paired]
    named = [Mention(*hit) for hit in hits if _stands_apart(clause, hit, [*hits, *others])]
    first: dict[tuple[str, bool], Mention] = {}
    for mention in sorted([*named, *others], key=lambda m: m[:2]):
        first.setdefault((mention.name, mention.negated), mention)
    return list(first.values())


def _look_up(pairs: list[phrases.Pair], symptoms: Names) -> Iterator[Mention]:
    for pair in pairs:
        if name := next(filter(None, map(symptoms.standard, pair.spellings)), None):
            yield Mention(pair.start, pair.end, name, Status.DENIED if pair.negated else Status.PRESENT)


def _stands_apart(clause: str, hit: Match, spans: list[Match | Mention]) -> bool:
    if clause[hit.start : hit.end] not in _MUST_STAND_APART:
        return True
    before = hit.start == 0 or clause[hit.start - 1] in _MAY_PRECEDE
    after = hit.end == len(clause) or clause[hit.end] in _MAY_FOLLOW
    return (before or any(span.end == hit.start for span in spans)) and (
        after or any(span.start == hit.end for span in spans)
    )


def _covers(hit: Match, start: int, end: int) -> bool:
    return hit.start <= start and end <= hit.end


def _overlap(one: Match, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end

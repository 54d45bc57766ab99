"""Phrases that share a subject: 胸脘痞闷, 痰黄而稠, 舌红苔薄黄, 脉弦滑.

Each body part is paired with each quality, and the pair is looked up in the dictionary. So the
grammar only proposes spellings: it can never invent a symptom.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Pair(NamedTuple):
    """One part with one quality. The span runs from the part to the end of the quality."""

    start: int
    quality_start: int
    end: int
    spellings: list[str]  # the first that the dictionary knows is meant
    negated: bool


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _synonyms(groups: str) -> dict[str, str]:
    """Each word's stem, from groups written `stem=word=word`."""
    return {word: group.split("=")[0] for group in groups.split() for word in group.split("=")}


def any_of(*groups: Iterable[str]) -> str:
    """A pattern for the longest of these words."""
    return "|".join(sorted(set().union(*groups), key=lambda word: (-len(word), word)))


_PARTS = _synonyms(
    "头=头脑=脑=后脑=头角 额 巅=巅顶=头顶 面=颜面=脸=面颊 面色=脸色=面容 目=眼=眼睛=目珠=睛 耳 鼻 "
    "口=嘴 唇=口唇 牙=齿=牙齿 龈=牙龈=齿龈=牙床 咽=喉=咽喉=喉咙=嗓子=咽关=嗌 腮=颊=颐 颈=项=脖子 "
    "肩 背=脊=膂 胸=膺=膈=胸膛 心 胁=肋=季胁=胠 乳=乳房 脘=胃=胃脘=心下=上腹=中脘=心口 "
    "腹=肚=肚子=大腹 少腹=小腹=下腹=脐下 脐 腰 身=体=身体=周身=遍体=遍身=全身=浑身=一身 "
    "肢=四肢=肢体=手足=手脚=四末 臂=手臂=上肢=肘 手=腕 指=手指 腿=下肢=股=胫=髀=胯 足=脚=跗=踝 膝 "
    "关节=骨节=肢节 筋骨=筋脉=筋 肤=皮肤=肌肤 肛=肛门 睾丸=睾 囊=阴囊=肾囊 阴部=外阴=阴户 "
    "痰=痰涎=痰液 涕 汗=汗出=汗泄 大便=便=腑行=粪=更衣 小便=尿=溲=溺=小溲=小水 二便=两便=大小便 "
    "经=月经=月水=经水=经事=月事=经行=经来=经期=经血=汛=月信 带=带下=白带 恶露 "
    "纳=饮食=胃纳=纳谷=纳食=食欲=胃口=谷食=食=食量 寐=眠=睡眠=夜寐=夜眠=夜卧=睡 "
    "神=精神=神志=神识=神情=神气 形=形体=形容=肌肉=形肉 声=音=声音=语声 言语=语言 气=呼吸"
)
_QUALITIES = _synonyms(
    "痛=疼=疼痛 胀=膨=撑 满 闷=窒=堵 痞 酸=楚=酸楚 麻=木 肿=浮肿 浮 痒 重=沉=沉重 "
    "冷=凉=不温=欠温=冰 热=灼=烫 干=燥=焦 涩 苦 渴 腻 黏=粘 稠=浓=厚 稀=薄 臭=秽=腥 淡 甜 红=赤 黄 "
    "白=苍白=淡白 青 紫 黑=黧 暗=黯=晦 多 少=减=减少=减退=衰=不多=不旺=不振 短 频=数 急=促 粗 清 "
    "浊=浑=混 溏 结=秘=艰=难 闭=不通=不行=不解=不下=不至=不来=未行 硬=坚 软=无力=乏力=痿 "
    "倦=疲=惫=困=萎=乏=委顿 瘦=削=羸 晕=眩 昏=糊=迷=不清=蒙 花 鸣=响 聋 塞 烂=腐=溃 强=僵 "
    "挛=拘急=拘挛 悸=慌 烦 哑=嘶 低=微弱 呆=钝 差=劣=不佳=欠佳=不香=不馨=无味=不甘=不安=不宁=欠安="
    "不酣=不好=不实 不畅=不爽 不利 不舒=不适=不宽 不调=不准 不尽=不净=未净=不止 "
    "无华=少华=不华=不泽 坠 出血=带血=见血=渗血 先期=超前 后期=落后"
)
# Pairs whose usual spelling is not the two stems joined.
_USUAL = _synonyms(
    "大便秘=大便结=大便闭 小便闭=小便结 小便少=小便短 小便赤=小便红 小便浑浊=小便浊 大便溏=大便差 "
    "闭经=经闭 经色紫=经紫=经黑=经暗 经色淡=经淡 经行不畅=经不畅=经涩 月经先期=经先期 "
    "月经后期=经后期 经期延长=经不尽 带下臭秽=带臭 带下=带白 恶露不下=恶露闭 纳少=纳闭 "
    "神疲=神少=神软 神昏=神呆 心神不安=神差 肢软=肢倦 体倦=身倦=身软 形瘦=身瘦 "
    "关节痛=关节酸 肩痛=肩酸 臂痛=臂酸 膝痛=膝酸 腿酸=足酸 拘挛=肢挛=腿挛=足挛=手挛=指挛=筋骨挛 "
    "筋骨痛=筋骨酸 项强=颈强=背强 胸闷=胸不舒=胸不畅=胸不利=胸塞 脘痞=脘不舒=脘不畅=脘塞 "
    "腹胀=腹不舒=腹痞=腹闷 胁胀=胁不舒=胁闷 心下硬=脘硬 少腹满=少腹硬 小腹下坠=少腹坠 腹冷=脐冷 "
    "面色白=面色淡 面色无华=面无华 面色青=面色紫 面色晦暗=面暗 咽红=咽赤 "
    "咽喉不利=咽不利=咽塞=咽不舒 牙龈肿痛=龈痛 痰中带血=痰出血 痰不爽=痰不畅=痰不利 痰稀=痰清 "
    "痰臭=痰秽 清涕=涕清=涕稀 浊涕=涕浊=涕稠 麻木=身麻=臂麻=肤麻 阴肿=阴部肿=阴部痛 阴痒=阴部痒 "
    "气急=气不利 气短=气少 言语不利=言语涩=言语昏 龈血=龈出血 齿衄=牙出血 肛坠=肛重 目昏=目昏 "
    "目眩=目晕 夜寐不安=寐少 声低=声软 汗出不止=汗不尽 汗出不畅=汗不畅 下肢无力=腿倦=足倦 "
    "水肿=肤肿 肢冷=臂冷 口淡=口差"
)
_BOTH = {"二便": ("大便", "小便")}
_BETWEEN = (
    "[一二三四五六七八九十数多两旬]{1,3}余?[日天月]|自觉|感觉|有点|有些|特别|非常|时常|经常|常常|"
    "隐隐|阵阵|异常|更加|逐渐|时时|两侧|一侧|左侧|右侧|之间|攻筑|攻撑|"
    "[其部中间内处际次色量质亦又仍尚犹复更稍微略甚颇俱皆均尽悉常时觉感有作发而且兼隐阵剧刺绞掣窜抽"
    "引即虽全久串牵跳极渐日益较偏很也都则转呈反并旁周侧右左]"
)
# 经 is the menses except in 已经, 神经 and the names of the channels.
_PART = re.compile(
    r"(?!(?<=[已曾神本肝肾脾肺心胆阳阴明诸内奇六])经|(?<=[元正中脾肺肾肝胃])气)"
    rf"(?:{any_of(_PARTS)})"
)
_NEXT_PART = re.compile(rf"[及与和]?({_PART.pattern})")
_QUALITY = re.compile(rf"(?:{_BETWEEN}){{0,3}}?(不甚|不|无)??({any_of(_QUALITIES)})")

_PULSE = re.compile(
    r"(?:[六两左右]|[寸关尺]){0,3}(?<![经络筋血八任督带冲百])脉|[左右两][寸关尺]{1,3}|[寸关尺]{2,3}"
    r"|^[左右](?=[手部]|[弦沉浮细濡滑洪]{2})|^(?=[重久]按|[沉浮轻]取)"
)
_PULSE_QUALITY = re.compile(
    r"""(?: [重久]按 | [沉浮轻]取 | 按之 | 微(?=[数弦滑浮紧洪])
          | [象息形来搏诊左右两手部寸关尺脉六三]
          | [则亦仍尚犹俱皆均甚颇稍略较偏极而且兼带见现转呈尤独中似又更反近郁劲滞] ){0,6}?
        (不)?
        ( 无力 | 少力 | 无神 | 有力 | 歇止 | 大(?![便汗渴热]) | 小(?![便溲腹水])
        | 短(?!气) | 结(?!胸) | 浮(?![肿取]) | 沉(?!取) | 微(?![数弦滑浮紧洪热恶咳汗渴])
        | [迟数滑涩弦紧细洪弱虚实缓濡软芤伏代促疾急长散革牢空绝] )""",
    re.VERBOSE,
)
_TONGUE = re.compile("舌苔|舌边尖|舌尖边|舌尖|舌边|舌|苔")
_TONGUE_QUALITY = re.compile(
    r"""(?: [淡老](?=黄) | 浮(?=[黄白]) | [质体本色上面中心根部边尖前后半满布]
          | [则亦仍尚犹俱均甚颇稍微略较偏极而且兼带见现转呈有起生鲜深水伴] ){0,4}?
        (不)?
        ( 淡红 | 淡白 | 红绛 | [少无白黄]苔 | [少无乏]津 | 齿[痕印] | 瘀[斑点] | 裂纹 | 芒刺
        | 干(?![呕咳]) | 少(?![气寐腹食]) | 淡(?!黄)
        | [红赤绛紫暗黯青胖瘦嫩裂刺燥润白黄灰黑薄厚腻腐浊垢滑糙焦光剥] )""",
    re.VERBOSE,
)
_DESCRIBED = re.compile("痰|涕|月经|经[行来水事]|带下|白带|恶露|[大小]便|舌|苔")
_DESCRIBES = re.compile("其?[色量质]")
_SIGN_STEMS = _synonyms("无力=少力=无神 白=白苔 黄=黄苔 齿痕=齿印 红=赤 暗=黯")


def inherited_subject(previous: str, clause: str) -> str:
    """The subject that a clause takes over from the one before: 咳嗽痰多，色黄."""
    subjects = _DESCRIBED.findall(previous) if _DESCRIBES.match(clause) else []
    return subjects[-1] if subjects else ""


def signs(clause: str) -> Iterator[list[Pair]]:
    """Each description of the pulse or the tongue, as its pairs."""
    for subject, quality in ((_PULSE, _PULSE_QUALITY), (_TONGUE, _TONGUE_QUALITY)):
        position = 0
        while position < len(clause) and (head := subject.search(clause, position)):
            position, pairs = head.end(), []
            while found := quality.match(clause, position):
                word, position = _SIGN_STEMS.get(found[2], found[2]), found.end()
                for stems in [["脉"]] if subject is _PULSE else _tongue_stems(head[0], word):
                    spellings = [stem + word for stem in stems]
                    pair = Pair(head.start(), found.start(2), position, spellings, bool(found[1]))
                    pairs.append(pair)
            if pairs:
                yield pairs
            position = max(position, head.start() + 1)


def _tongue_stems(head: str, quality: str) -> list[list[str]]:
    if "苔" in head:
        return [["苔", "舌"]]
    places = [f"舌{place}" for place in head[1:]] if quality in ("红", "绛") else []
    return [[place] for place in places] or [["舌", "苔"]]


def complaints(clause: str) -> Iterator[list[Pair]]:
    """Each run of body parts followed by qualities, as its pairs, quality by quality."""
    position = 0
    while part := _PART.search(clause, position):
        parts, position, pairs = [(part.start(), part[0])], part.end(), []
        while len(parts) < 4 and (part := _NEXT_PART.match(clause, position)):
            parts.append((part.start(1), part[1]))
            position = part.end()
        while found := _QUALITY.match(clause, position):
            position = found.end()
            for start, word in parts:
                for stem in _BOTH.get(_PARTS[word], (_PARTS[word],)):
                    joined = stem + _QUALITIES[found[2]]
                    spellings = [word + found[2], _USUAL.get(joined, joined)]
                    pairs.append(Pair(start, found.start(2), position, spellings, bool(found[1])))
        if pairs:
            yield pairs

"""The words that would give a prescription away, in a narrative or among listed symptoms."""

import re
from collections.abc import Iterable

from tcm_lib.text.anonymising import anonymise, replace_spans
from tcm_lib.text.doses import find_doses
from tcm_lib.text.formula_names import formula_names
from tcm_lib.text.names import Names, normalise
from tcm_lib.text.phrases import any_of, word_set
from tcm_lib.text.syndromes import find_treatments, is_treatment
from tcm_lib.text.terms import with_contractions
from tcm_lib.text.treatment import CLAUSE, is_statement

# Formulas as physicians shorten them, without their 汤, 散 or 丸.
_SHORT_FORMULAS = word_set(
    "六君 四君 四物 八珍 十全 二陈 平胃 五苓 四苓 胃苓 五皮 理中 建中 真武 白虎 承气 泻心 陷胸 "
    "抵当 青龙 越婢 复脉 温胆 导痰 涤痰 滚痰 逍遥 越鞠 左金 归脾 养荣 养营 补中益气 异功 生脉 六味 "
    "八味 肾气丸 左归 右归 理阴 六一 益元 碧玉 鸡苏 紫雪 至宝 安宫 清宫 清营 凉膈 导赤 泻白 泻青 "
    "桑菊 葱豉 栀豉 麻杏 败毒 达原 三仁 三拗 二妙 三妙 四妙 四神 四磨 五磨 五积 保和 失笑 玉屏风 "
    "玉女 增液 一贯 独参 雪羹 苇茎 苓桂 都气 大定风 黑锡"
)
# One character names a herb beside another such, or in a list: 参、术, 桂附, 姜枣.
_CLIPPED = (
    "参术芪耆苓草归芍芎地桂附姜枣麻柴葛芩连柏栀硝黄枳朴陈夏半橘杏贝蒌荆防"
    "羌辛萸杞膝菊桑翘银丹泽胶龟鳖羚犀茸椒梅膏知冬味苏藿砂蔻楂桃红龙牡"
)
_SURE = "参术芪耆苓芍芎桂附姜枣柴葛芩栀硝枳朴杏蒌荆羌萸杞菊翘鳖羚犀茸蔻楂藿牡"
_SHORTHAND = re.compile(
    rf"(?<![\u3400-\u9fff])[{_CLIPPED}](?=、)|(?<=、)[{_CLIPPED}](?![\u3400-\u9fff])|"
    rf"[{_CLIPPED}](?:、[{_CLIPPED}])+(?![\u3400-\u9fff])|(?<=、)[{_SURE}]|[{_SURE}](?=、)|"
    rf"[{_CLIPPED}]{{0,3}}[{_SURE}][{_CLIPPED}]{{1,3}}|[{_CLIPPED}]{{1,3}}[{_SURE}]|"
    rf"(?<=[用服投加进去])[{_SURE}]|{any_of(_SHORT_FORMULAS)}|"
    r"(?:(?![用以与予投服进])[\u3400-\u9fff]){1,8}(?<![茶米开热睾])(?:汤|丸|煎)(?![水药])|"
    r"(?<=[用以与予投服进])[\u3400-\u9fff]{1,7}[散饮丹膏](?![\u3400-\u9fff])"
)
# How the name of a remedy ends, when it is a clinic's own and stands alone.
_REMEDY = re.compile(
    r"(?:(?<!无定)(?<![上下前后左右地])方|合剂|冲剂|胶囊|口服液|糖浆|[^内壁色]颗粒|[^脂油]膏|法|饮子|"
    r".[^消发涣渴引欲多思冷凉温痰停火热寒里能喜嗜咽孔蛇游不分松象时][散饮丹])"
    r"[\dA-Z一二三四五]{0,3}[号证]?$|^复方|加[减味]|化裁|针灸|艾灸|\d(?:g|克)$|"
    r"\b(?:tang|wan|san|decoction|powder|formula|pills?|granules?|capsules?)\b",
    re.IGNORECASE,
)
_GIVING = re.compile(
    r"(?:.*[加去用予投服伍配])?"
    r"[ 合及和与生熟鲜干炒炙制焦煅烫麸蜜酒醋盐炭片丸粉汤散类等体质证症\d.g克]*"
)
_DESCRIBES = re.compile("[如似样]|^泻下|^运化|^滋水")  # 尿如米汤, and 泻下清水
_WEIGHTS = ("g", "钱", "两")


def mask_answers(text: str, herbs: Names, formulas: Iterable[str]) -> str:
    """The text without herbs, formulas, their shorthand, doses, treatments or people's names.

    A space stands for whatever went, so the two sides never join into a new word.
    """
    finders = (with_contractions(herbs), formula_names(formulas))
    text = normalise(text)
    for _ in range(4):  # taking one name out can uncover another
        spans = [clause.span() for clause in CLAUSE.finditer(text) if is_statement(clause[0])]
        spans += [found[:2] for finder in finders for found in finder.find(text)]
        spans += [found[:2] for found in find_treatments(text)]
        spans += [found.span() for found in _SHORTHAND.finditer(text)]
        spans += [(start, end) for start, end, dose in find_doses(text) if dose.unit in _WEIGHTS]
        masked = anonymise(replace_spans(text, spans, " "))
        if masked == text:
            break
        text = masked
    return text


def is_answer(item: str, herbs: Names, formulas: Iterable[str]) -> bool:
    """Whether an unknown item among symptoms names a herb, a formula or a treatment."""
    item, known = normalise(item), formula_names(formulas)
    if herbs.candidates(item) or known.candidates(item) or known.find(item):
        return True
    if len(item) == 1:
        return item in _SURE
    if _DESCRIBES.search(item):
        return False
    spans = [found[:2] for found in with_contractions(herbs).find(item)]
    spans += [found.span() for found in _SHORTHAND.finditer(item)]
    # Some herbs are also everyday things: 头发稀疏 names none, and 加黄芪 does.
    is_given = spans and _GIVING.fullmatch(replace_spans(item, spans, " "))
    return bool(is_given or is_treatment(item) or _REMEDY.search(item))

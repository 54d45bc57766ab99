import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.data.dictionaries import formula_herbs, herb_names
from tcm_lib.text.composition import LONGEST, parse_composition

HERBS = herb_names()
GUIZHI = "桂枝 白芍 炙甘草 生姜 大枣"
FORMULAS = {"桂枝汤": GUIZHI.split(), "四逆汤": ["附子", "干姜"], "六一散": ["滑石", "甘草"]}


def parse(text, previous=()):
    return parse_composition(text, HERBS, FORMULAS, previous)


def shown(text):
    """Each ingredient as name and dose, with ? before an unknown name."""
    found = parse(text, GUIZHI.split())
    assert not found.problem
    return " ".join(
        "?" * (not one.known) + one.herb + ("" if one.dose is None else f"{one.dose:g}{one.unit}")
        for one in found.ingredients
    )


@pytest.mark.parametrize("separator", [*";；、，,/ \n\t|+·", "\r\n", "\u3000", ""])
def test_separators(separator):
    text = separator.join(["桂枝9g", "白芍9g", "生姜3片", "大枣12枚"])
    assert shown(text) == "桂枝9g 白芍9g 生姜3片 大枣12枚"


LISTS = """
川桂枝三钱生白芍三钱生甘草钱半生姜三片红枣六枚 = 桂枝3钱 白芍3钱 甘草1.5钱 生姜3片 大枣6枚
大生地丹皮沙参桑叶羚羊角 = 生地黄 牡丹皮 沙参 桑叶 羚羊角
陈皮一钱半夏二钱五加皮一钱五分三七三钱 = 陈皮1钱 半夏2钱 五加皮1.5钱 三七3钱
陈皮去白茯苓远志去心麦冬 = 陈皮 茯苓 远志 麦冬
苍白术各10g 赤白芍各12克 = 苍术10g 白术10g 赤芍12g 白芍12g
焦三仙各10g 二冬各9g = 山楂10g 神曲10g 麦芽10g 天冬9g 麦冬9g
焦三仙30g = 山楂 神曲 麦芽
炒青陈皮各6g 橘核叶各9g = 青皮6g 陈皮6g 橘核9g 橘叶9g
桂枝、白芍各等分，生姜、大枣各6g = 桂枝 白芍 生姜6g 大枣6g
制附片(先煎30分钟)15-30g，车前子包30g = 附子22.5g 车前子30g
三七3g 五味子6g 半夏9g 百合12g = 三七3g 五味子6g 半夏9g 百合12g
黄芪１０ｇ 当归l0g 杏仁4. 5克 = 黄芪10g 当归10g 苦杏仁4.5g
黄芪 30 g, 党参*15g, 白术:9, 甘草（炙，6g） = 黄芪30g 党参15g 白术9 炙甘草6g
黃耆、白朮、乾薑 = 黄芪 白术 干姜
桂 枝 9g  白 芍 6g = 桂枝9g 白芍6g
Gui Zhi 9g, baishao gan cao, Fresh ginger = 桂枝9g 白芍 甘草 生姜
['丹参', '檀香', '砂仁'] = 丹参 檀香 砂仁
1.桂枝 2.白芍9g ③甘草 = 桂枝 白芍9g 甘草
9g 桂枝, 6g 白芍 = 桂枝9g 白芍6g
银花 元参 山栀 麦门冬 甘草炙 = 金银花 玄参 栀子 麦冬 炙甘草
白芍、赤芍、生地、熟地、白附子、附子 = 白芍 赤芍 生地黄 熟地黄 白附子 附子
蜜炙黄芪 炙远志 首乌(制) 干姜(炮) 地黄(熟) 甘草(不炙) = 炙黄芪 远志 制何首乌 炮姜 熟地黄 甘草
处方：桂枝9g 甘草6g 水煎服，日一剂，忌生冷、大蒜 = 桂枝9g 甘草6g
桂枝9g 甘草 7剂 加姜三片为引 = 桂枝9g 甘草 生姜3片
桂枝、某某草 = 桂枝 ?某某草
土人参、人参果、甘草酸二铵、一枝香、无花果 = ?土人参 ?人参果 ?甘草酸二铵 ?一枝香 ?无花果
桂枝9g 六一散10g 某某丹3g = 桂枝9g 滑石 甘草 ?某某丹3g
贝母、芍藥 = 贝母 芍药
12,7,31 = ?12 ?7 ?31
桂枝汤加葛根 = 桂枝 白芍 炙甘草 生姜 大枣 葛根
桂枝汤（去芍药、甘草） = 桂枝 生姜 大枣
桂枝汤去桂合四逆汤 = 白芍 炙甘草 生姜 大枣 附子 干姜
桂枝汤加减：桂枝9g，葛根20g = 桂枝9g 葛根20g
某某汤（桂枝9g、葛根20g） = 桂枝9g 葛根20g
桂枝汤合六一散去滑石 = 桂枝 白芍 炙甘草 生姜 大枣 甘草
前方去四逆汤、大枣 = 桂枝 白芍 炙甘草 生姜
败酱草川楝子左金丸香附 = 败酱草 川楝子 ?左金丸 香附
前方去大枣加黄芪 = 桂枝 白芍 炙甘草 生姜 黄芪
二诊：守上方去大枣、生姜，白芍加至30g，黄芪9g = 桂枝 白芍30g 炙甘草 黄芪9g
前方去大枣，白芍减半 = 桂枝 白芍 炙甘草 生姜
黄芪、党参、大枣，去大枣 = 黄芪 党参
"""


@pytest.mark.parametrize("line", LISTS.strip().splitlines())
def test_ways_of_writing(line):
    text, expected = line.split(" = ")
    assert shown(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("前方去大枣加黄芪", "no earlier prescription"),
        ("某某汤加葛根", "某某汤"),
        ("当归四逆汤", "当归四逆汤"),
        ("麻黄附子细辛汤", "麻黄附子细辛汤"),
        ("桂枝加葛根汤", "桂枝加葛根汤"),
        ("桂枝汤加葛根合某某汤", "某某汤"),
        ("桂枝汤加减", "which herbs changed"),
        ("桂枝汤去某某草", "某某草"),
        ("桂枝汤生姜易干姜", "replaces"),
        ("加黄芪", "not named"),
        ("甘草" * LONGEST, "longer than"),
    ],
    ids=lambda text: text[:12],
)
def test_what_cannot_be_known_gives_its_reason(text, cause):
    assert cause in parse(text).problem


def test_named_formulas_are_reported_and_their_herbs_have_no_span():
    found = parse("桂枝汤合四逆汤加葛根")
    assert found.formula == "桂枝汤+四逆汤"
    assert [one.herb for one in found.ingredients if one.start < one.end] == ["葛根"]


def test_every_starter_formula_is_found_by_name():
    formulas = formula_herbs()
    for name in formulas:
        found = parse_composition(f"{name}加某某草", HERBS, formulas)
        assert (found.formula, found.problem, found.herbs[-1]) == (name, "", "某某草")


def test_processing_is_kept_apart_from_the_name():
    found = parse("生附子 生半夏 制附片(先煎) 酒军 地榆炭 生姜").ingredients
    assert [one.processing for one in found] == ["生", "生", "制 先煎", "酒", "炭", ""]
    assert [one.herb for one in found] == ["附子", "半夏", "附子", "大黄", "地榆", "生姜"]


def test_user_aliases_reach_prefixed_names_and_codes():
    mine = HERBS.with_aliases({"芍药": "赤芍", "12": "桂枝", "某草": "某某草"})
    assert parse_composition("炒芍药三钱某草二钱", mine).herbs == ["赤芍", "某某草"]
    assert parse_composition("12,7", mine).herbs == ["桂枝", "7"]


def test_every_shipped_spelling_reads_as_its_herb():
    for spelling in HERBS.spellings:
        for text in (spelling, f"{spelling}三钱", f"{spelling}(后下)9g"):
            assert parse(text).herbs == [HERBS.standard(spelling) or spelling], text


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.tuples(st.sampled_from(list(HERBS)), st.integers(1, 99)), min_size=1, max_size=12),
    st.sampled_from(["", " ", "、", ";"]),
    st.sampled_from(["g", "克", "钱"]),
)
def test_a_written_list_reads_back(doses, separator, unit):
    found = parse(separator.join(f"{herb}{dose}{unit}" for herb, dose in doses))
    assert [(one.herb, one.dose) for one in found.ingredients] == doses


PARTS = "桂枝 甘草 苍白术 桂枝汤 前方 加 去 各 炒 汤 半 两 钱 分"
PARTS += " 三 十 g l 0 9 . - / , : ( ) [ ] 减半 煎 改 某"


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.lists(st.sampled_from([*PARTS.split(), " "]) | st.characters()).map("".join))
def test_any_text_is_read_and_spans_point_at_what_was_written(text):
    for one in parse(text).ingredients:
        assert one.herb
        assert one.start == one.end or text[one.start : one.end] == one.written


@pytest.mark.parametrize(
    "unit", ["(", "a ", "1", "1.", "炒", "三", "两", "某汤", "去", "桂 ", "各"]
)
def test_long_repeats_do_not_hang(unit):
    assert "longer" not in parse(unit * (LONGEST // len(unit) - 1) + "某").problem

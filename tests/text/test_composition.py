import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import formula_herbs, herb_names
from tcm_lib.text.composition import LONGEST, Earlier, parse_composition
from tcm_lib.text.dates import Date
from tcm_lib.text.herb_words import TOXIC_COATINGS

HERBS = herb_names()
GUIZHI = "桂枝 白芍 炙甘草 生姜 大枣"
FORMULAS = {"桂枝汤": GUIZHI.split(), "四逆汤": ["附子", "干姜"], "六一散": ["滑石", "甘草"]}
LAST = "桂枝9g 白芍9g 炙甘草6g 生姜3片 大枣4枚"


def parse(text, previous=(), visits=()):
    return parse_composition(text, HERBS, FORMULAS, previous, visits)


def visit(text, number=None, date=None):
    return Earlier(tuple(parse(text).ingredients), number, date)


VISITS = [visit("麻黄6g 杏仁9g", 1, Date(2021, 5, 4)), visit(LAST, 2, Date(2021, 5, 18))]


def with_dose(one):
    return one.herb + ("" if one.dose is None else f"{one.dose:g}{one.unit}")


def shown(text):
    """Each ingredient as name and dose, with ? before an unknown name."""
    found = parse(text, GUIZHI.split())
    assert not found.problem
    return " ".join("?" * (not one.known) + with_dose(one) for one in found.ingredients)


def reading(text):
    """The same at a third visit, followed by the herbs that are set aside."""
    found = parse(text.replace("\\n", "\n"), visits=VISITS)
    given = ["?" * (not one.known) + with_dose(one) for one in found.ingredients]
    aside = [f"({reason} {with_dose(one)})" for one, reason in found.set_aside]
    return "problem" if found.problem else " ".join(given + aside)


@pytest.mark.parametrize("separator", [*";；、，,/ \n\t|+·", "\r\n", "\u3000", ""])
def test_separators(separator):
    text = separator.join(["桂枝9g", "白芍9g", "生姜3片", "大枣12枚"])
    assert shown(text) == "桂枝9g 白芍9g 生姜3片 大枣12枚"


LISTS = """
桂枝干姜陈皮炮姜茯苓生姜大枣 = 桂枝 干姜 陈皮 炮姜 茯苓 生姜 大枣
党参 干姜黄连 姜山栀 = 党参 干姜 黄连 栀子
党参白术茯苓蛤粉炒阿胶姜汁炒竹茹 = 党参 白术 茯苓 阿胶 竹茹
当归二钱半硫丸一钱 = 当归2钱 ?半硫丸1钱
山药三钱五分某某花三钱 = 山药3.5钱 ?某某花3钱
三分三3g = ?三分三3g
七角白蔹 = ?七角白蔹
参、术、炒柏、杏、薏各二钱 = 人参2钱 白术2钱 黄柏2钱 苦杏仁2钱 薏苡仁2钱
茯苓、枳、杏、苡仁 = 茯苓 ?枳 苦杏仁 薏苡仁
羚（羊角）、（竹）茹、半（夏）、甘草（炙） = 羚羊角 竹茹 半夏 炙甘草
川芎、 本各一钱，加黄 三钱 = 川芎1钱 藁本1钱 黄芪3钱
桃仁 虫 红花 = 桃仁 土鳖虫 红花
杏仁三钱，去尖皮，白芍二钱，不炒，菖蒲连根叶一钱 = 苦杏仁3钱 白芍2钱 石菖蒲1钱
茯苓三钱，鲜姜大片，荷梗尺许 = 茯苓3钱 生姜 荷梗
茯苓 泽泻 糯米汤煎 早上服 = 茯苓 泽泻 糯米
茯苓三钱，临服加姜汁一匙 = 茯苓3钱 生姜1匙
茯苓 泽泻 煎送六一散三钱 = 茯苓 泽泻 滑石 甘草
四逆汤调六一散三钱 = 附子 干姜 滑石 甘草
桂枝汤去姜桂 = 白芍 炙甘草 大枣
黄连吴萸汤炒，枳实 = 黄连 吴茱萸 枳实
当归三钱，炙 二钱 = 当归3钱 ?炙2钱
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
水白术、白术果、甘草酸二铵、一枝某、无某果 = ?水白术 ?白术果 ?甘草酸二铵 ?一枝某 ?无某果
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


READINGS = r"""
沙参五钱，百合半两 = 沙参5钱 百合0.5两
黄连（八两，取净末）四两 = 黄连4两
当归（酒洗，三钱） 青陈皮（各一钱） 白术（土炒二钱） = 当归3钱 青皮1钱 陈皮1钱 白术2钱
当归-10g，川芎$6.0@g，琥珀1,500 mg，牛黄1 5克 = 当归10g 川芎6g 琥珀1.5g 牛黄15g
⑴党参15 ⑵白术9 = 党参15 白术9
1、党参15 2、白术9 = 党参15 白术9
党参(5g/包) 2包，白术3g×4袋，茯苓9g×7剂 = 党参10g 白术12g 茯苓9g
生薏苡仁30g，炒薏苡仁20g = 薏苡仁30g 薏苡仁20g
三帖当归9克 分两次服川芎6克 = 当归9g 川芎6g
党参9g 七剂 嘱忌羊肉、大蒜，静养 = 党参9g
党参9g 白术9g 太 阴 = 党参9g 白术9g (commentary 太) (commentary 阴)
生 干地黄 2两，菟丝 子 1两 = 生地黄2两 菟丝子1两
白术 炒 茯苓 = 白术 茯苓
党参（三钱） 茯\n苓（一钱\n五分） 陈皮 \n（一钱） = 党参3钱 茯苓1.5钱 陈皮1钱
人参 黄  白术 炙黄 （二钱） 川萆 （三钱） = 人参 黄芪 白术 炙黄芪2钱 萆薢3钱
沙参 黄 皮 黑 豆皮 姜 半夏 = 沙参 黄芪 黑豆衣 生姜 半夏
党参（三钱） 蜜炙 （二钱） = 党参3钱 ?蜜炙2钱
苍、白术各9g = 苍术9g 白术9g
粉丹皮 云茯苓 生杭芍 川桂枝 = 牡丹皮 茯苓 白芍 桂枝
紫桔梗 小连翘 红花寄生9g 五叶黄连 铁观音茶 = ?紫桔梗 ?小连翘 ?红花寄生9g ?五叶黄连 ?铁观音茶
辰茯神9g，远志（朱砂拌）6g = 茯神9g 朱砂 远志6g
黄连（吴萸二分同炒，五分） = 黄连5分 吴茱萸 (used in processing 吴茱萸2分)
熟地（砂仁五分拌）六钱 = 熟地黄6钱 (used in processing 砂仁5分)
党参9g。腹胀者，加木香6g、砂仁3g = 党参9g (conditional 木香6g) (conditional 砂仁3g)
党参9g；失眠、多梦加远志6g = 党参9g (conditional 远志6g)
党参9g，若口渴，可加葛根9g = 党参9g (conditional 葛根9g)
党参9g，大黄6g。便溏去大黄 = 党参9g 大黄6g
党参9g（口干加麦冬9g），白术9g = 党参9g 白术9g (conditional 麦冬9g)
人参6g（或党参15g） = 人参6g (conditional 党参15g)
党参9g，白术9g。另用艾叶30g、花椒9g煎汤熏洗 = 党参9g 白术9g (external 艾叶30g) (external 花椒9g)
党参9g，白术9g。水煎服，药渣外敷 = 党参9g 白术9g
【外用】艾叶30g【内服】党参9g = 党参9g (external 艾叶30g)
党参9g。坐浴方：艾叶30g = 党参9g (external 艾叶30g)
党参9g，麻黄0g = 党参9g (zero dose 麻黄0g)
党参9g，麻黄6g，麻黄 -6g = 党参9g (refunded 麻黄6g) (refunded 麻黄-6g)
党参9g，黄芪注射液10ml = 党参9g (other drug 黄芪注射液10ml)
牛黄解毒片3片 bid，党参9g = 党参9g (other drug 牛黄解毒片3片)
党参9g。按语：人参6g亦可。 = 党参9g (commentary 人参6g)
5月4日方加石膏30g = 麻黄6g 苦杏仁9g 石膏30g
同5/4方去麻黄 = 苦杏仁9g (removed 麻黄)
2021-05-18处方续服 = LAST
二诊方再进五剂 = LAST
第一诊处方，杏仁加至12g = 麻黄6g 苦杏仁12g
咳嗽减轻，守上方，继服半月 = LAST
方药同前，加黄芪15g，去姜、枣 = 桂枝9g 白芍9g 炙甘草6g 黄芪15g (removed 生姜) (removed 大枣)
原方桂枝、白芍各减至6g = 桂枝6g 白芍6g 炙甘草6g 生姜3片 大枣4枚
上方以干姜易生姜，甘草改为3g = 桂枝9g 白芍9g 炙甘草3g 大枣4枚 干姜 (removed 生姜)
上方改白芍为赤芍12g = 桂枝9g 炙甘草6g 生姜3片 大枣4枚 赤芍12g (removed 白芍)
上方加减：桂枝6g 葛根20g 甘草3g = 桂枝6g 葛根20g 甘草3g
桂枝6g 葛根20g。上方五剂，服法同前 = 桂枝6g 葛根20g
前方不效，改用四逆汤 = 附子 干姜
四逆汤2剂加人参三钱 = 附子 干姜 人参3钱
四逆加人参 = 附子 干姜 人参
6月1日方加黄芪 = problem
五诊方加黄芪 = problem
上方桂枝、生姜易肉桂、干姜 = problem
"""
TABLES = [*read_table("herb_words.csv"), *read_table("herb_cues.csv")]
TABLES += read_table("herb_monographs.csv")


@pytest.mark.parametrize("line", READINGS.strip().splitlines())
def test_every_herb_is_given_or_set_aside(line):
    text, expected = line.split(" = ")
    assert reading(text) == expected.replace("LAST", LAST)


@pytest.mark.parametrize("row", TABLES, ids=lambda row: row["example"])
def test_the_examples_in_the_word_tables(row):
    assert reading(row["example"]) == row["reads"]


def test_the_word_tables_name_known_herbs():
    for row in [*read_table("herb_grades.csv"), *read_table("herb_abbreviations.csv")]:
        assert [herb for herb in row["herbs"].split() if herb not in HERBS] == []


def test_other_plants_are_not_read_as_the_herbs_they_resemble():
    for row in read_table("other_plants.csv"):
        for text in (row["name"], f"炒{row['name']}三钱"):
            assert parse(text).herbs in ([row["name"]], [f"炒{row['name']}"])


@pytest.mark.parametrize(
    ("text", "visits", "cause"),
    [
        ("前方加黄芪", [visit("麻黄6g"), Earlier(())], "herbs are not known"),
        ("初诊方加黄芪", [visit("麻黄6g", 3)], "no earlier prescription"),
        ("5月4日方", [visit(t, date=Date(None, 5, 4)) for t in ("麻黄", "桂枝")], "several visits"),
    ],
)
def test_a_target_is_never_guessed(text, visits, cause):
    assert cause in parse(text, visits=visits).problem


def test_names_of_previous_herbs_are_not_taken_for_the_first_visit():
    assert parse("初诊方加黄芪", ["麻黄"]).problem


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("桂枝汤加减：桂枝9g 白芍9g", ""),
        ("桂枝汤加葛根", "桂枝汤"),
        ("茯苓9g 六一散9g", "六一散"),
        ("前方合四逆汤", "an earlier visit+四逆汤"),
    ],
)
def test_herbs_that_are_not_written_out_are_marked(text, expanded):
    assert parse(text, visits=VISITS).expanded == expanded


def test_a_coating_goes_with_its_herb():
    visits = [visit("朱茯神9g 远志6g")]
    assert parse("前方", visits=visits).herbs == ["茯神", "朱砂", "远志"]
    assert parse("前方去茯神", visits=visits).herbs == ["远志"]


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
        ("桂枝汤黄芪易干姜", "replaces"),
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


def test_processing_keeps_its_usual_character():
    assert parse("燀桃仁9g").ingredients[0].processing == "燀"


def test_a_short_formula_name_is_read_among_herbs():
    formulas = formula_herbs()
    found = parse_composition("苍术、香附、二陈", HERBS, formulas)
    assert found.herbs == ["苍术", "香附", *formulas["二陈汤"]]


def test_user_aliases_reach_prefixed_names_and_codes():
    mine = HERBS.with_aliases({"芍药": "赤芍", "12": "桂枝", "某草": "某某草"})
    assert parse_composition("炒芍药三钱某草二钱", mine).herbs == ["赤芍", "某某草"]
    assert parse_composition("12,7", mine).herbs == ["桂枝", "7"]


def test_every_shipped_spelling_reads_as_its_herb():
    for spelling in HERBS.spellings:
        for text in (spelling, f"{spelling}三钱", f"{spelling}(后下)9g", f"{spelling}9g,或加姜"):
            herb, *coatings = parse(text).herbs
            assert herb == (HERBS.standard(spelling) or spelling), text
            assert not coatings or spelling.startswith(tuple(TOXIC_COATINGS)), text


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.tuples(st.sampled_from(list(HERBS)), st.integers(1, 99)), min_size=1, max_size=12),
    st.sampled_from(["", " ", "、", ";"]),
    st.sampled_from(["g", "克", "钱"]),
)
def test_a_written_list_reads_back(doses, separator, unit):
    found = parse(separator.join(f"{herb}{dose}{unit}" for herb, dose in doses))
    assert [(one.herb, one.dose) for one in found.ingredients if one.start < one.end] == doses


BETWEEN = """， 、 ； 。 五剂 水煎服 早晚分服 每日两次 日一剂， 或不用， 忌辛辣。
。咳甚加 ，若口渴，加 ，去 ，加 ，另用 研末外敷。 外洗： 内服： 。方中 ，或 ，易 ，上方
。桂枝汤加 ，某某胶囊2粒， 为引， 炼蜜为丸。 淡盐汤送下， 。按语： ，改用 加减："""
DOSES = ["{}g", "{}克", "{}钱", " {} g", "（{}钱）", "（炒，{}钱）", "(先煎){}g", "-{}g", "：{}克"]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(sorted(herb for herb in HERBS if len(herb) > 1)),
            st.sampled_from(DOSES),
            st.integers(0, 60),
            st.sampled_from(["", " ", "\n", *BETWEEN.split()]),
        ),
        min_size=1,
        max_size=10,
        unique_by=lambda parts: parts[0],
    )
)
def test_no_dosed_herb_vanishes(parts):
    text, places = "", []
    for herb, dose, amount, between in parts:
        places.append(len(text) + len(herb) - 1)
        text += herb + dose.format(amount) + between
    found = parse(text, visits=VISITS)
    accounted = [*found.ingredients, *(one for one, _ in found.set_aside)]
    for place in places:
        assert any(one.start <= place < one.end for one in accounted), (text, place)


PARTS = "桂枝 甘草 苍白术 桂枝汤 前方 加 去 各 炒 汤 半 两 钱 分"
PARTS += " 三 十 g l 0 9 . - / , : ( ) [ ] 减半 煎 改 某 。 、 易 至 若 或 外洗 黄 朱 片"


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.lists(st.sampled_from([*PARTS.split(), " "]) | st.characters()).map("".join))
def test_any_text_is_read_and_spans_point_at_what_was_written(text):
    found = parse(text, visits=VISITS)
    for one in [*found.ingredients, *(one for one, _ in found.set_aside)]:
        assert one.herb
        assert one.start == one.end or text[one.start : one.end] == one.written


@pytest.mark.parametrize(
    "unit", ["(", "a ", "1", "1.", "炒", "三", "两", "某汤", "去", "桂 ", "各", "某加", "(姜)"]
)
def test_long_repeats_do_not_hang(unit):
    assert "longer" not in parse(unit * (LONGEST // len(unit) - 1) + "某").problem

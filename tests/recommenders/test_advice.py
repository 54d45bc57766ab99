import json

import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.recommenders.advice.matching import Matcher
from tcm_lib.recommenders.batch import recommend_many

CASES = [
    (["恶寒", "无汗"], ["麻黄", "桂枝", "杏仁", "炙甘草"]),
    (["恶寒发热"], ["桂枝", "白芍", "生姜"]),
    (["壮热", "口渴"], ["石膏", "知母"]),
    (["腹痛"], ["附片", "法半夏", "<b>某某草</b>"]),
    (["头痛"], ["川芎", "白芷"]),
]


@pytest.fixture(scope="module")
def model():
    cases = pd.DataFrame(CASES * 8, columns=["symptoms", "herbs"])
    return tcm.recommender("neighbours").fit(cases)


@pytest.mark.parametrize(
    ("written", "used"),
    [
        (["恶寒", "无汗"], "恶寒 无汗"),
        ("恶寒 无汗", "恶寒 无汗"),
        ("惡寒，無汗", "恶寒 无汗"),
        ("fu tong, tou tong", "腹痛 头痛"),
        ("wu han", ""),  # 恶寒 or 无汗
        (["Headache", "abdominal pain"], "头痛 腹痛"),
        ("患者三天来头疼，无腹痛", "头痛"),
        (["高热"], "壮热"),  # an alias on the model's side
        (["高烧"], "壮热"),  # and on both
        (["头昏"], "头昏"),  # its own name wins over the dictionary's
        (["小儿发热"], "小儿发热"),
        (["发热", "恶寒"], "恶寒发热 恶寒"),
        ("恶寒发热，头痛", "恶寒发热 头痛"),
        (["发热", "头痛"], "头痛"),  # a compound would assert chills
        ("发热，无恶寒", ""),
        ([12], "12"),
        ("12, 头痛", "12 头痛"),
    ],
)
def test_matching(written, used):
    known = ["恶寒", "无汗", "恶寒发热", "小儿发热", "壮热", "腹痛", "头痛", "头晕", "头昏", "12"]
    assert [
        reading.name for reading in Matcher(known).read(written) if reading.name
    ] == used.split()


def test_a_symptom_that_the_model_lacks_falls_back_on_a_broader_one():
    readings = Matcher(["麻木", "头痛"]).read("手指麻木，头痛，曾经咳嗽")
    assert readings == [
        ("手指麻木", "broadened", "麻木"),
        ("头痛", "used", "头痛"),
        ("咳嗽", "past", ""),
    ]
    assert Matcher(["指麻"]).own_name("麻木", []) == ""


def test_english_no_sweating_is_a_symptom_of_its_own():
    assert [r.name for r in Matcher(["无汗", "恶寒"]).read("no sweating, chills")] == [
        "无汗",
        "恶寒",
    ]


def test_a_typed_compound_is_split_for_a_model_of_its_parts():
    assert [r.name for r in Matcher(["恶寒", "发热"]).read(["恶寒发热"])] == ["恶寒", "发热"]


def test_an_answer_agrees_with_rank_and_gives_its_reasons(model):
    advice = model.recommend(["恶寒", "无汗"], k=4)
    assert advice["herb"].tolist() == model.rank([["恶寒", "无汗"]], k=4)[0]
    apricot = advice.set_index("herb").loc["杏仁"]
    assert apricot[["standard", "pinyin", "nature"]].tolist() == ["苦杏仁", "ku xing ren", "微温"]
    formula = advice.attrs["formula"]
    assert (formula["name"], formula["add"], formula["remove"]) == ("麻黄汤", [], [])
    [case, *_] = advice.attrs["similar_cases"]
    assert case["similarity"] == 1 and set(case["herbs"]) == set(CASES[0][1])
    assert advice["probability"].isna().all() and "only rank" in str(advice)
    assert "not clinical advice" in str(advice) and "dose" not in advice


def test_each_herb_is_driven_by_its_own_symptom(model):
    drivers = model.recommend("头痛 腹痛", k=5).set_index("herb")["driven_by"]
    assert (drivers["川芎"], drivers["法半夏"]) == (["头痛"], ["腹痛"])


def test_unused_symptoms_are_named_with_suggestions(model):
    text = str(model.recommend("头疼，无腹痛，发热，口喝"))
    assert "头疼 → 头痛" in text and "Denied, so not used: 腹痛" in text
    assert "发热 (did you mean 恶寒发热" in text and "口喝 (did you mean 口渴" in text


def test_safety_goes_through_aliases_and_processed_forms(model):
    advice = model.recommend(["腹痛"], k=3)
    notes = advice.set_index("herb")["safety"]
    assert "toxic" in notes["附片"] and "pregnancy" in notes["附片"]
    assert "十八反 with 附片" in notes["法半夏"] and "unknown" in notes["<b>某某草</b>"]
    for shown in (str(advice), advice._repr_html_(), advice.as_json()):
        assert "十八反" in shown and "no safety record" in shown
    assert "附片[toxic" in str(model.recommend(["腹痛"], k=1)).partition("similar")[2]
    assert "<b>某某草" not in advice._repr_html_()
    assert json.loads(advice.as_json())["herbs"][0]["probability"] is None


def test_a_part_of_an_answer_is_a_plain_table(model):
    advice = model.recommend(["头痛"], k=3)
    assert "川芎" in repr(advice[["herb"]]) and len(advice.head(2)) == 2
    del advice["pinyin"]
    assert "川芎" in repr(advice) and "川芎" in advice._repr_html_()


@pytest.mark.parametrize(
    ("symptoms", "k", "message"),
    [
        (["发热"], 5, "knows none of these symptoms: 发热 .did you mean"),
        ([], 5, "at least one symptom"),
        ("  ", 5, "at least one symptom"),
        ("否认头痛", 5, "at least one symptom"),
        ([["头痛"]], 5, "one case"),
        (None, 5, "one case"),
        ("头痛" * 20_000, 5, "20,000 characters"),
        (list(range(300)), 5, "200 symptoms"),
        (["头痛"], 0, "at least 1"),
    ],
    ids=range(9),
)
def test_refusals(model, symptoms, k, message):
    with pytest.raises(tcm.InputError, match=message):
        model.recommend(symptoms, k)


def test_a_batch_matches_single_answers_and_never_guesses(model):
    cases = pd.DataFrame({"symptoms": [["腹痛"], ["某症"], ["高热", "某症"], ["腹痛"]]})
    answers = recommend_many(model, cases, k=3)
    for row in (0, 2, 3):
        advice = model.recommend(cases["symptoms"][row], k=3)
        assert answers["herbs"][row] == advice["herb"].tolist()
        assert all(flag["note"] in answers["safety"][row] for flag in advice.attrs["safety"][:2])
    assert "十八反" in answers["safety"][0]
    assert answers["herbs"][1] == [] and "knows none" in answers["problem"][1]
    assert answers.loc[2, ["symptoms", "unknown"]].tolist() == [["壮热"], ["某症"]]

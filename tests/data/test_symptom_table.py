import json
import re
from collections import defaultdict

import pytest

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import symptom_names
from tcm_lib.data.sources import fetch
from tcm_lib.text.names import normalise
from tcm_lib.text.symptoms import parse_symptoms

ROWS = read_table("symptoms.csv")
NAMES = symptom_names()
BROADER = {row["name"]: row["broader"] for row in ROWS}


def implied(name):
    """The broader names of a symptom, nearest first."""
    chain = []
    while name := BROADER[name]:
        assert name not in chain
        chain.append(name)
    return chain


def test_the_table_is_large_and_every_row_is_complete():
    assert len(ROWS) >= 1250
    assert {row["kind"] for row in ROWS} == {"symptom", "tongue", "pulse"}
    for column in ("name", "english", "description"):
        assert len({row[column] for row in ROWS} - {""}) == len(ROWS)
    for row in ROWS:
        assert row["aliases"] and re.fullmatch("[a-z ]+", row["pinyin"]), row
        assert len(row["pinyin"].split()) == len(row["name"]), row


def test_no_chinese_spelling_is_listed_twice():
    spellings = [normalise(w) for row in ROWS for w in [row["name"], *row["aliases"].split()]]
    assert len(set(spellings)) == len(spellings)


def test_english_is_never_ambiguous_and_pinyin_only_for_a_few_homophones():
    assert [row["name"] for row in ROWS if NAMES.standard(row["english"]) != row["name"]] == []
    homophones = defaultdict(set)
    for row in ROWS:
        if NAMES.standard(row["pinyin"]) != row["name"]:
            homophones[row["pinyin"]].add(row["name"])
    assert set(homophones) == {"wu han", "qi cu", "bi tong", "she jiang", "tai bo", "mai fu"}


def test_every_named_pain_implies_pain():
    pains = [name for name in BROADER if name.endswith("痛") and name != "疼痛"]
    assert [name for name in pains if "疼痛" not in implied(name)] == ["咳引胁痛"]  # a cough


def test_broader_names_exist_form_no_cycle_and_keep_the_kind():
    kinds = {row["name"]: row["kind"] for row in ROWS}
    assert all(kinds[broader] == kinds[name] for name in BROADER for broader in implied(name))


@pytest.mark.parametrize(
    ("name", "broader"),
    [
        ("下肢浮肿", "水肿 肿胀"),
        ("入睡困难", "失眠"),
        ("指麻", "手麻 麻木"),
        ("眉棱骨痛", "前额痛 头痛 疼痛"),
        ("胃脘压痛", "腹部压痛 按压痛 疼痛"),
        ("渴喜冷饮", "口渴"),
        ("无汗", ""),
        ("渴不欲饮", ""),
    ],
)
def test_a_narrow_finding_implies_the_broader_ones(name, broader):
    assert implied(name) == broader.split()


@pytest.mark.parametrize(
    ("name", "wordings"),
    [
        ("咽痛", "嗓子疼 喉咙疼 嗌痛"),
        ("泄泻", "拉肚子 拉稀 下利"),
        ("食欲不振", "不想吃饭 纳谷欠馨"),
        ("无汗", "没有出汗 汗不出"),
        ("痴呆", "神呆 神情呆"),
        ("月经不调", "经脉不调 例假不准"),
        ("经行不畅", "月水不利"),
        ("夜尿多", "夜尿增多"),
        ("舌下络脉曲张", "舌下络脉迂曲"),
    ],
)
def test_everyday_clinical_and_classical_wordings_share_a_name(name, wordings):
    assert {NAMES.standard(written) for written in wordings.split()} == {name}


def test_diseases_fragments_and_conjunctions_are_not_spellings():
    words = "囊肿 溃疡 结核 灼热 发黄 下血 失血 体重 淡漠 阑尾炎 高血压 恶寒蜷卧 舌红苔黄 脉弦滑"
    assert [word for word in words.split() if word in NAMES] == []


def share_read(terms):
    findings = (parse_symptoms(term, NAMES).findings for term in terms)
    return sum(any(one.known for one in found) for found in findings) / len(terms)


@pytest.mark.public
def test_the_benchmarks_symptoms_are_read():
    lines = fetch("smgcn", "sym_mapping.txt").read_text("utf-8").splitlines()
    assert share_read([line.split()[0] for line in lines]) >= 0.96


@pytest.mark.public
def test_most_of_the_national_standards_terms_are_read():
    # The list also holds diseases, syndromes and misprints, which must stay unread.
    terms = json.loads(fetch("gbt", "symptom.json").read_text("utf-8"))
    assert share_read([term["name"] for term in terms]) >= 0.8

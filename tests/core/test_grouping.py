"""Repeat visits stay together without a patient column, and patients who are alike stay apart."""

from math import log

import numpy as np
import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.core.columns import independent
from tcm_lib.core.grouping import Groups, groups
from tcm_lib.core.lookalikes import lookalikes
from tcm_lib.core.rare_names import Unlisted, private_names
from tcm_lib.core.visit_numbers import RETURN, visit_number
from tcm_lib.data.starter import practice_cases
from tcm_lib.data.writing import write_csv
from tcm_lib.mining.counts import OTHERS, subgroups
from tcm_lib.study.experiments.follow_ups import simulated_practice
from tcm_lib.study.training import train

CONTENT = ["symptoms", "herbs"]
WORDS = dict(enumerate(["初诊", "二诊", "三诊", "四诊", "五诊", "六诊", "七诊"], start=1))


def shuffled(cases):
    return cases.sample(frac=1, random_state=0).reset_index(drop=True)


def torn(cases, numbers):
    """The share of patients whose visits are in several groups."""
    return (pd.Series(numbers).groupby(cases["patient"].to_numpy()).nunique() > 1).mean()


def test_evidence_by_hand():
    """Rows 0 and 1 share a and b. Row 2 also has a, so a is half as rare among row 0's nearest."""
    pairs = lookalikes([["a", "b", "c"], ["a", "b", "d", "e"], ["a", "f"]])
    [evidence] = pairs.evidence[(pairs.first == 0) & (pairs.second == 1)]
    assert evidence == pytest.approx(3.5 * log(0.4) + log(1 + 1.5 * 24) + log(1 + 1.5 * 12))


@pytest.mark.parametrize(
    ("cell", "number"),
    [("初診", 1), ("十二诊", 12), ("二十诊", 20), (3.0, 3), ("Ｖ2", 2), ("第二次复诊", 3)]
    + [("复诊", RETURN), ("2024-01-02", None), (np.nan, None), ("0", None)],
)
def test_visit_numbers(cell, number):
    assert visit_number(cell) == number


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("habit", [{}, {"favourite": 1.0}, {"patients": 700}])
def test_shuffled_visits_are_found_and_patients_are_not_chained(seed, habit):
    cases = shuffled(simulated_practice(seed, **habit))
    found = Groups(cases[CONTENT])
    # Where all have one formula, six symptoms are nearly all that shows who is who.
    assert torn(cases, found.numbers) <= (0.15 if "favourite" in habit else 0.02)
    assert len(found) >= 0.8 * cases["patient"].nunique()
    assert np.bincount(found.numbers).max() <= 20
    assert "by being near copies" in str(found)


def test_long_courses_stay_whole():
    cases = shuffled(simulated_practice(0, patients=30, most_visits=30))
    assert 28 <= len(Groups(cases[CONTENT])) <= 35


def test_a_favourite_formula_joins_no_first_visits():
    cases = simulated_practice(0, patients=200, most_visits=1, favourite=1.0)
    assert len(Groups(cases[CONTENT])) >= 195


def test_patients_who_follow_one_textbook_formula_stay_apart():
    cases = practice_cases(500)
    unmarked = pd.DataFrame({column: cases[column].tolist() for column in CONTENT})
    assert len(Groups(unmarked)) > 0.8 * len(Groups(cases))


def test_a_return_on_a_textbook_formula_is_found_by_what_is_the_patients_own():
    cases = practice_cases(200)[CONTENT].to_numpy().tolist()
    herbs = ["桂枝", "白芍", "生姜", "大枣", "炙甘草", "蝉蜕"]
    cases += [[["恶风", "汗出", "耳鸣"], herbs], [["恶风", "汗出", "头痛", "耳鸣"], herbs]]
    first, second = groups(pd.DataFrame(cases, columns=CONTENT))[-2:]
    assert first == second


def test_exact_copies_do_not_chain_the_patients_of_one_formula():
    complaints = np.random.default_rng(0).integers(40, size=400)
    cases = pd.DataFrame({"symptoms": [[c] for c in complaints], "herbs": [["a", "b"]] * 400})
    assert np.bincount(groups(cases.assign(group=np.arange(400) // 4))).max() == 4


@pytest.mark.parametrize("step", [1, -1])
def test_visit_numbers_join_visits_that_are_nothing_alike(step):
    cases = simulated_practice(0, change=1.0)[::step]
    found = Groups(cases[[*CONTENT, "visit"]])
    assert torn(cases, found.numbers) == 0 and len(found) == 80
    assert f"{len(cases) - 80} by visit numbers" in str(found)


@pytest.mark.parametrize("order", [shuffled, lambda rows: rows[::-1], lambda rows: rows])
@pytest.mark.parametrize("words", [WORDS, dict.fromkeys(WORDS, "复诊") | {1: "初诊"}])
def test_files_in_any_order(tmp_path, order, words):
    cases = order(simulated_practice(1))
    written = cases[CONTENT].assign(诊次=cases["visit"].map(words), 门诊号=range(len(cases)))
    for columns in (written, written.drop(columns="门诊号")):
        write_csv(columns, tmp_path / "cases.csv")
        numbers = groups(tcm.read_cases(tmp_path / "cases.csv"))
        assert torn(cases, numbers) <= 0.02 and len(set(numbers)) >= 76


def test_a_return_under_a_stranger_does_not_get_the_strangers_herbs(tmp_path):
    cases = shuffled(simulated_practice(1))
    rows = cases[CONTENT].assign(诊次=np.where(cases["visit"] == 1, "初诊", "复诊"))
    rows.loc[len(rows)] = [["头痛"], ["前方加杏仁"], "复诊"]
    write_csv(rows, tmp_path / "cases.csv")
    assert len(tcm.read_cases(tmp_path / "cases.csv")) == len(cases)


def test_sex_and_age_tell_lookalikes_apart():
    cases = simulated_practice(0, patients=60, most_visits=1)[CONTENT]
    twins = [[*cases.symptoms[0][:4], "x"], [*cases.herbs[0][:6], *"wxyz"]]
    cases.loc[60] = twins
    assert len(Groups(cases.assign(性别="男", 年龄="40岁"))) == 60
    assert len(Groups(cases.assign(性别=["男"] * 60 + ["女"]))) == 61
    assert len(Groups(cases.assign(年龄=[40] * 60 + [70]))) == 61


def test_named_patients_and_marked_tables_are_taken_at_their_word(tmp_path):
    cases = simulated_practice(0)[CONTENT]
    distinct = len(Groups(independent(cases)))
    assert distinct > 0.8 * len(cases)
    write_csv(cases.assign(姓名=[f"病人{n}" for n in cases.index]), tmp_path / "cases.csv")
    assert len(Groups(tcm.read_cases(tmp_path / "cases.csv"))) == distinct
    for part in tcm.split(practice_cases(300)):
        assert not Groups(part).joined["being near copies"]


def test_a_table_of_formulas_has_visits_only_if_it_says_so_or_is_trained_on():
    cases = shuffled(simulated_practice(0))
    formulas = cases[["herbs"]].assign(labels=[[n % 3] for n in cases["patient"]])
    assert torn(cases, groups(formulas)) > 0.5
    assert torn(cases, groups(formulas.assign(visit=cases["visit"]))) <= 0.02
    assert "does not beat" in str(train(formulas, tcm.classifier("linear")))


def test_one_persons_visits_put_no_name_in_a_model_or_a_subgroup():
    cases = simulated_practice(0, patients=30, most_visits=1)[CONTENT].assign(证型="风寒")
    name, sign = Unlisted("某人"), Unlisted("怪症")
    for row in range(5):
        cases.loc[row, "symptoms"].append(sign)
        cases.loc[30 + row] = [[name, "头痛", f"s{row}"], ["川芎", "白芷", "甘草"], name]
    assert private_names(shuffled(cases)) == private_names(cases[30:]) == {name}
    assert set(tcm.recommender("ridge").fit(cases).symptoms.names) & {name, sign} == {sign}
    assert list(subgroups(cases, "证型")) == ["风寒", OTHERS]


@pytest.mark.parametrize("seed", range(3))
def test_noise_has_no_lead_and_planted_signal_has(seed):
    def lead(mark=lambda cases: cases, **habit):
        cases = mark(shuffled(simulated_practice(seed, **habit))[CONTENT])
        return tcm.cross_validate(["popularity", "ridge"], cases, None).difference(
            "ridge", "popularity"
        )

    assert lead(independent).low > 0.1  # what repeat visits would give away
    assert lead().low < 0
    assert lead(syndromes=8).low > 0.1

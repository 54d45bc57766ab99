"""`tcm train` and `tcm recommend`, and the held-out scores behind them."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import tcm_lib as tcm
from tcm_lib.cli import app
from tcm_lib.commands import recommend as recommending
from tcm_lib.data import starter
from tcm_lib.data.writing import write_csv
from tcm_lib.recommenders.batch import recommend_many
from tcm_lib.study.cross_validation import make_plan
from tcm_lib.study.experiments import beyond
from tcm_lib.study.models import RECOMMENDER
from tcm_lib.study.training import calibration, train


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    cases = starter.practice_cases(300)[["symptoms", "herbs"]]
    write_csv(cases.assign(姓名=[f"病人{n}" for n in range(300)]), folder / "cases.csv")
    write_csv(starter.formulas()[["name", "herbs", "labels"]][:90], folder / "formulas.csv")
    write_csv(starter.formulas()[["herbs"]], folder / "herbs.csv")
    queries = "编号,症状\n1,恶寒、發熱、无汗\n2,\n3,=怪症\n4,头疼、怪症\n"
    (folder / "queries.csv").write_text(queries, encoding="gb18030")
    return folder


@pytest.fixture(scope="module")
def trained(files):
    return run("train", files / "cases.csv", "-m", "ridge", "--set", "penalty=1", "-o", files / "m")


@pytest.mark.parametrize(("count", "repeats", "held"), [(999, 3, 999), (2000, 1, 400)])
def test_small_tables_get_repeated_folds_and_patients_stay_together(count, repeats, held):
    cases = pd.DataFrame({"herbs": [[n] for n in range(count)], "group": np.arange(count) // 4})
    plan = make_plan(RECOMMENDER, cases.assign(symptoms=cases["herbs"]), None)
    assert (len(plan.repeats), sum(len(fold.held) for fold in plan.repeats[0])) == (repeats, held)
    for rows, _ in sum(plan.repeats, []):
        assert set(cases.group[rows]).isdisjoint(cases.group.drop(rows))


def test_held_out_results_line_up_with_the_table():
    cases = starter.practice_cases(80).set_axis([7] * 80)
    for run in tcm.cross_validate(["ridge"], cases, None).runs["ridge"]:
        assert run.sizes.tolist() == cases["herbs"].map(len).tolist()


def test_train_scores_saves_and_calibrates(files, trained):
    assert "3 repeats of 5 grouped folds" in trained.stdout
    assert "ridge beats popularity" in trained.stdout and "case-level data" in trained.stdout
    model = tcm.load(files / "m")
    assert model.penalty == 1
    fresh = starter.practice_cases(500, seed=1)
    answers = recommend_many(model, fresh)
    said = np.concatenate(answers["probabilities"].tolist())
    hits = [h in true for row, true in zip(answers.herbs, fresh.herbs, strict=True) for h in row]
    assert said.mean() == pytest.approx(np.mean(hits), abs=0.05)


def test_calibration_pools_bins_that_fall():
    bins = pd.DataFrame({"score": [1, 2, 3.0], "rate": [0.1, 0.6, 0.2], "count": [1, 1, 3]})
    np.testing.assert_allclose(calibration(bins), [[1, 2.75], [0.1, 0.3]])


def test_it_says_when_popularity_is_not_beaten_or_nothing_can_be_measured():
    cases = starter.practice_cases(150)
    noise = cases.assign(herbs=cases["herbs"].sample(frac=1, random_state=0).to_numpy())
    assert "ridge does not beat popularity" in str(train(noise, "ridge"))
    assert "No held-out score" in str(train(cases.assign(group=np.arange(150) % 3), "ridge"))


def test_a_file_of_labelled_formulas_trains_a_classifier(files, tmp_path):
    output = run("train", files / "formulas.csv", "-o", tmp_path / "c").stdout
    assert "from herbs to labels" in output and "blend beats popularity: micro F1" in output
    assert tcm.load(tmp_path / "c").predict([["麻黄", "桂枝"]])[0][0] == "解表"
    with pytest.raises(tcm.InputError, match="tcm efficacy"):
        run("recommend", "发热", "--model", tmp_path / "c")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train herbs.csv", "only herbs"),
        ("train formulas.csv -m ridge", "no symptoms"),
        ("train cases.csv -m rigde", "Did you mean 'ridge'"),
        ("train cases.csv -m ridge --task efficacy", "only herbs"),
        ("train cases.csv --set network=1", "Did you mean 'networks'"),
        ("train cases.csv -o herbs.csv", "not a saved model"),
        ("recommend", "either symptoms"),
        ("recommend 发热 --file queries.csv", "either symptoms"),
        ("recommend 发热 --sheet x", "go with --file"),
        ("recommend 发热 -m nowhere", "not a saved model"),
        ("recommend queries.csv -m m -o queries.csv", "never overwritten"),
        ("recommend 发热 -m m -o answer.txt", "csv, .xlsx or .json"),
        ("recommend 怪症 -m m", "knows none"),
    ],
)
def test_mistakes_get_one_clear_line(files, trained, monkeypatch, arguments, message):
    monkeypatch.chdir(files)
    with pytest.raises(tcm.InputError, match=message):
        run(*arguments.split())
    assert not (files / "model").exists()


def test_every_way_of_typing_gives_one_answer(files, trained):
    def herbs(*words):
        output = run("recommend", *words, "-m", files / "m", "--format", "json").stdout
        return [row["herb"] for row in json.loads(output)["herbs"]]

    expected = tcm.load(files / "m").rank([["发热", "头痛", "无汗"]], 10)[0]
    assert herbs("发热", "头痛", "无汗") == herbs("發燒，頭疼，無汗") == expected
    assert herbs("fever", "headache", "no", "sweating") == expected
    assert herbs("no cough", "fever", "headache", "no sweating") == expected


def test_without_a_model_it_uses_the_starter_corpus_and_says_so(monkeypatch):
    monkeypatch.setattr(recommending, "PRACTICE_CASES", 200)
    output = run("recommend", "发热", "恶寒", "无汗").stdout
    assert (
        "starter corpus" in output and "probability" in output and "not clinical advice" in output
    )


def test_a_file_keeps_every_row_in_csv_and_json(files, trained, tmp_path):
    command = ["recommend", "--file", files / "queries.csv", "-m", files / "m", "-k", 3]
    result = run(*command)
    table = pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)
    assert table["row"].tolist() == [2, 3, 4, 5] and "not clinical advice" in result.stderr
    assert table["problem"].map(bool).tolist() == [False, True, True, False]
    assert not table["unknown"].str.startswith("=").any()
    run(*command, "-o", tmp_path / "answers.json")
    first, *_, last = json.loads((tmp_path / "answers.json").read_bytes())["cases"]
    assert first["herbs"] == tcm.load(files / "m").rank([["恶寒", "发热", "无汗"]], 3)[0]
    assert "、".join(first["herbs"]) == table["herbs"][0]
    assert (last["symptoms"], last["unknown"]) == (["头痛"], ["怪症"])


def test_recall_by_rarity_by_hand(monkeypatch):
    monkeypatch.setattr(beyond, "BANDS", {"common": 1, "rare": np.inf})
    known = pd.DataFrame({"herbs": [["a", "b"], ["a"]]})
    test = pd.DataFrame({"herbs": [["a", "b"], ["b", "unseen"]]})
    table = beyond.recall_by_rarity({"m": [["a", "b"], ["a"]]}, known, test)
    np.testing.assert_allclose(table[["share", "value"]], [[1 / 4, 1], [3 / 4, 1 / 3]])

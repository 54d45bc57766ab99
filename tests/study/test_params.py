import pytest

import tcm_lib as tcm
from tcm_lib.study.params import parse_changes, read_params


def written(tmp_path, content):
    (path := tmp_path / "我的 run.yml").write_bytes(content)
    return path


def test_shipped_files_are_valid():
    assert [read_params(name).corpus for name in ("quick", "study")] == ["starter", "public"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(tmp_path, encoding):
    params = read_params(written(tmp_path, "# 注释\r\nseeds: 5\r\n".encode(encoding)))
    assert (params.run_name, params.seeds) == ("我的 run", 5)


@pytest.mark.parametrize("colon", ["：", "： ", ":\xa0", ":\u3000"])
def test_a_colon_as_people_type_or_paste_it(tmp_path, colon):
    lines = ["sweep_file: 甲：乙.xlsx", "recommender_settings:", "  ridge:", "    penalty: 2"]
    text = "\n".join(line.replace(": ", ":").replace(":", colon) for line in lines)
    params = read_params(written(tmp_path, text.encode("utf-8-sig")))
    assert params.sweep_file == "甲：乙.xlsx"
    assert params.recommender_settings == {"ridge": {"penalty": 2}}


def test_a_change_reaches_a_nested_value_and_keeps_its_neighbours():
    changes = parse_changes(["seeds=1", "recommender_settings.prdage.recipe.learning_rate=1e-3"])
    model = tcm.Study("quick", **changes).recommender("prdage")
    assert (model.recipe.learning_rate, model.recipe.grouped, model.encoder) == (
        1e-3,
        True,
        "ngrams",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 3", "'seed'. Did you mean 'seeds'"),
        ("seeds: many", "'seeds' cannot be 'many'"),
        ("seeds: 1\nseeds: 2", "line 2: 'seeds' is set twice"),
        ("seeds: [1\nfolds: 2", "line 2"),
        ("seeds=3", "key: value"),
        ("run_name: ../elsewhere", "'run_name' cannot be"),
        ("recommender_settings: {prdag: {}}", "Did you mean 'prdage'"),
        ("recommender_settings: {prdage: {ancor: 3}}", "Did you mean 'anchor'"),
        ("recommender_settings: {prdage: {recipe: {epoch: 3}}}", "Did you mean 'epochs'"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(tcm.InputError, match=message):
        read_params(written(tmp_path, text.encode()))


def test_a_notebooks_variables_win_over_the_file():
    study = tcm.Study.from_notebook({"params": "study", "seeds": 7, "folds": None, "other": 1})
    assert (study.params.seeds, study.params.folds, study.public) == (7, 10, True)

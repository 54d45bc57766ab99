"""Planted names and numbers must reach no saved model and no figure."""

import numpy as np
import pandas as pd
import papermill
import pytest

import tcm_lib as tcm
from tcm_lib.core.rare_names import Unlisted, private_names, without_private_names
from tcm_lib.data.starter import practice_cases
from tcm_lib.study import project
from tcm_lib.study.training import train

NAMES = ["欧阳锋", "郭啸靖", "穆念慈", "裘千仞", "Zhang Wuji", "瑛姑"]
NUMBERS = ["13912345678", "11010519491231002X", "0571-87654321"]
PIECES = [*NUMBERS, "87654321", "Wuji", *(n[i : i + 2] for n in NAMES[:4] for i in (0, 1)), "瑛姑"]


def test_a_name_is_private_until_five_patients_share_it():
    rare, common, phone, code = map(Unlisted, ["罕见", "常见", "139 1234 5678", "S12"])
    rows = [([common, phone], ["甘草"], patient) for patient in range(5)]
    rows += [([rare, code, "given"], ["甘草", f"h{visit}"], 9) for visit in range(8)]
    cases = pd.DataFrame([*rows, ([common], [rare], 8)], columns=["symptoms", "herbs", "group"])
    assert private_names(pd.concat([cases[:3], cases[3:]])) == {rare, phone}
    kept = without_private_names(cases)
    assert len(kept) == 13 and set(kept["symptoms"].explode()) == {common, code, "given"}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    cases = practice_cases(60)
    symptoms, herbs = (cases[column].str.join("、") for column in ("symptoms", "herbs"))
    texts = "起病三日，" + symptoms + f"。电话{NUMBERS[0]}。"
    people = pd.Series([f"病人{n}" for n in range(60)])
    people[:8] = NAMES[0]  # one patient's eight visits are not five patients
    texts[:8] += f"{NAMES[0]}自述如前，身份证{NUMBERS[1]}。"
    symptoms[:8] += f"、{NAMES[0]}"
    for row, secret in enumerate([*NAMES[1:], *NUMBERS], 10):
        symptoms[row] += f"、{secret}"
        herbs[row + 10] += f"、{secret}"
        texts[row + 20] += f"由{secret}陪同。"
    table = pd.DataFrame({"姓名": people, "症状": symptoms, "中药": herbs, "医案": texts})
    path = tmp_path_factory.mktemp("planted") / "cases.csv"
    table.assign(方名=NAMES[2] + "方", 备注=NAMES[3], 功效=["甲", "乙"] * 30).to_csv(
        path, index=False
    )
    return path


def leaks(folder):
    content = b"".join(path.read_bytes() for path in folder.iterdir())
    with np.load(folder / "arrays.npz") as arrays:
        assert all(array.dtype.kind in "biuf" for array in arrays.values())
    assert "甘草".encode() in content  # the search can find what is there
    return [piece for piece in PIECES if piece.encode() in content]


@pytest.mark.parametrize(
    ("name", "settings"), [("blend", {"narrative": True, "networks": 1}), ("neighbours", {})]
)
def test_fit_and_save_after_reading(planted, tmp_path, name, settings):
    cases = tcm.read_cases(planted)
    assert NAMES[5] in cases["symptoms"].sum() and "text" in cases
    tcm.recommender(name, **settings).fit(cases).save(tmp_path / "model")
    assert leaks(tmp_path / "model") == []


def test_train_leaves_them_out_and_says_so(planted, tmp_path):
    for model, table in [
        (tcm.recommender("ridge"), tcm.read_cases(planted)),
        (tcm.classifier(), tcm.read_formulas(planted)),
    ]:
        trained = train(table, model)
        trained.model.save(tmp_path / "model")
        assert leaks(tmp_path / "model") == []
        assert "may identify someone" in str(trained)
        assert not any(piece in str(trained) for piece in PIECES)


def test_the_notebook_draws_none_of_them(planted, tmp_path):
    """Each figure is drawn from the numbers saved beside it. With no threshold, all get in."""
    parameters = {"file": str(planted), "models": ["ridge"], "support": 0.01, "longest_rule": 2}
    notebook = project.shipped("notebooks") / "10_your_own_data.ipynb"
    papermill.execute_notebook(notebook, None, parameters, cwd=tmp_path, progress_bar=False)
    folder = tmp_path / "runs" / "my-cases"
    numbers = "".join(path.read_text("utf-8") for path in folder.rglob("*.csv"))
    assert "甘草" in numbers and (folder / "figures" / "10_symptom_frequency.png").exists()
    assert [piece for piece in PIECES if piece in numbers] == leaks(folder / "model") == []

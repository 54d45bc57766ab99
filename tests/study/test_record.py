import json

import nbformat

from tcm_lib.core.device import note_use, use_device
from tcm_lib.study.execution import execute
from tcm_lib.study.params import read_params
from tcm_lib.study.run_record import write_record

T4 = "gpu (Tesla T4, TF32 off)"


def test_the_record_has_the_devices_that_each_notebook_used(tmp_path):
    source = f"""
from tcm_lib.core.device import note_use
from tcm_lib.study.run_record import show_devices
note_use({{"networks": "{T4}", "text encoder": "cpu"}})
show_devices()
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, tmp_path / "01.ipynb")
    for name in ("notebooks", "figures"):
        (tmp_path / name).mkdir()
    execute(tmp_path / "01.ipynb", tmp_path, {})
    record = write_record(tmp_path / "figures", read_params(), "cpu", {"01": 1})
    assert record["device"] == f"networks on {T4}; text encoder on cpu"

    record = write_record(tmp_path / "figures", read_params(), "cpu", {"02": 1})
    assert record["notebooks"]["01"]["devices"] == {"networks": [T4], "text encoder": ["cpu"]}
    assert record["notebooks"]["02"]["devices"] == {"networks": ["cpu"]}
    assert record["device"] == f"networks on cpu and {T4}; text encoder on cpu"


def test_a_released_record_keeps_its_device(tmp_path):
    params = read_params()
    earlier = {"parameters": params.model_dump(), "device": "cpu", "notebooks": {"01": {}}}
    (tmp_path / "run.json").write_text(json.dumps(earlier))
    record = write_record(tmp_path, params, T4, {"02": 1})
    assert record["notebooks"]["01"] == {"devices": {"networks": ["cpu"]}}
    assert record["device"] == f"networks on cpu and {T4}"


def test_a_sweep_is_recorded_and_kept(tmp_path):
    note_use({"networks": T4})
    write_record(tmp_path, read_params(classifier_sweep={"convnet": {"units": [2]}}), "cpu", {})
    use_device("cpu")
    assert write_record(tmp_path, read_params(), "cpu", {})["sweep devices"] == {"networks": [T4]}

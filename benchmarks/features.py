"""Each feature through the library, the command line and the notebooks, at two sizes.

The usual size is that of the papers' data: 3,000 cases, or 1,000 formulas. Nothing is cached, and
the library's times leave out imports. Arguments choose among: commands, models, notebooks.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import chdir
from functools import partial

import pandas as pd

import tcm_lib as tcm
from tcm_lib.classifiers import CLASSIFIERS
from tcm_lib.data import starter
from tcm_lib.data.writing import write_table
from tcm_lib.embeddings.bert import BERT
from tcm_lib.embeddings.herb2vec import CBOW, FMh2v
from tcm_lib.mining.example import write_example
from tcm_lib.recommenders import RECOMMENDERS
from tcm_lib.recommenders.batch import recommend_many
from tcm_lib.study import project
from tcm_lib.study.training import train

CASES, FORMULAS, SEED = 3000, 1000, 7
os.environ["TCM_QUIET"] = "1"


def module(*arguments):
    line = [sys.executable, "-m", *map(str, arguments)]
    return partial(subprocess.run, line, check=True, capture_output=True)


def labelled_formulas(count):
    cases, labels = starter.practice_cases(count, SEED), starter.formulas().set_index("name").labels
    return pd.DataFrame({"herbs": cases.herbs, "labels": cases.formula.map(labels)})


def commands(scale):
    command = partial(module, "tcm_lib")
    clinic, formulas = project.root() / "clinic.xlsx", project.root() / "formulas.csv"
    write_example(clinic, scale * CASES, SEED)
    write_table(labelled_formulas(scale * FORMULAS), formulas)
    parts = [project.root() / name for name in ("train.csv", "test.csv")]
    for rows, path in zip(tcm.split(tcm.read_cases(clinic)), parts, strict=True):
        write_table(rows, path)

    yield "read and clean", "library", partial(tcm.read_cases, clinic)
    yield "read and clean", "command", command("prepare", clinic, "-o", "clean.csv")
    yield "score and train", "library", lambda: train(tcm.read_cases(clinic)).model.save("model")
    yield "score and train", "command", command("train", clinic, "-o", "model")
    yield (
        "answer a file",
        "library",
        lambda: recommend_many(tcm.load("model"), tcm.read_cases(clinic)),
    )
    yield "answer a file", "command", command("recommend", clinic, "-m", "model", "-o", "out.csv")
    yield "answer one case", "library", lambda: tcm.load("model").recommend("发热，恶寒，无汗")
    yield "answer one case", "command", command("recommend", "发热", "恶寒", "无汗", "-m", "model")
    yield "audit", "library", partial(tcm.audit, *parts)
    yield "audit", "command", command("audit", *parts)
    yield (
        "train for efficacy",
        "library",
        lambda: train(tcm.read_formulas(formulas), tcm.classifier()),
    )
    yield "train for efficacy", "command", command("train", formulas, "-o", "labeller")
    yield (
        "one formula's efficacy",
        "library",
        lambda: tcm.load("labeller").predict([["麻黄", "桂枝"]]),
    )
    yield (
        "one formula's efficacy",
        "command",
        command("efficacy", "麻黄 桂枝", "--model", "labeller"),
    )


def models(scale):
    cases = starter.practice_cases(scale * CASES, SEED)
    formulas = labelled_formulas(scale * FORMULAS)
    tcm.classifier("convnet", units=1).fit(formulas[:50])  # loads Keras
    for name in RECOMMENDERS:
        model = tcm.recommender(name, **{"encoder": "ngrams"} if name == "prdage" else {})
        if hasattr(model, "recipe"):  # when it would stop depends on the data, not on its size
            model = model.changed(recipe={"epochs": 5, "patience": 0})
        yield f"fit the {name} recommender", "library", partial(model.fit, cases)
    for name in CLASSIFIERS:
        yield f"fit the {name} classifier", "library", partial(tcm.classifier(name).fit, formulas)
    for kind in (CBOW, FMh2v, BERT):
        yield f"pretrain {kind.__name__}", "library", partial(kind().fit, cases)


def notebooks(scale):
    clinic = write_example(project.root() / "clinic.xlsx", scale * CASES, SEED)
    own_data = module("papermill", project.notebooks()[-1], "out.ipynb", "-p", "file", clinic)
    yield "notebook 10 on a file", "notebook", own_data
    changes = ["--set", f"practice_cases={scale * 1000}"]
    yield "tcm run, from 1,000 cases", "notebook", module("tcm_lib", "run", *changes)


parts = {part.__name__: part for part in (commands, models, notebooks)}
for part in sys.argv[1:] or parts:
    seconds = defaultdict(list)
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for number, (feature, interface, job) in enumerate(parts[part](scale)):
                os.environ["TCM_CACHE"] = f"{folder}/cache {number}"
                start = time.perf_counter()
                job()
                seconds[feature, interface].append(time.perf_counter() - start)
    table = pd.DataFrame(seconds, ["usual", "ten times"]).T
    print(table.assign(ratio=table["ten times"] / table["usual"]).round(2), end="\n\n", flush=True)

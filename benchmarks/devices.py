"""Each Keras model's score and time on the GPU and on the CPU. It downloads nothing.

    python benchmarks/devices.py [--backend jax] [MODEL ...]

Keras keeps the device that it first uses, so each device gets a process of its own.
"""

import argparse
import os
import platform
import time
from importlib.metadata import version
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from joblib import cpu_count

import tcm_lib as tcm
from tcm_lib.core.device import found_device
from tcm_lib.core.fresh_process import fresh_process
from tcm_lib.data import starter
from tcm_lib.embeddings.bert import BERT
from tcm_lib.evaluation.classification import score_labels
from tcm_lib.study.experiments.hidden_herbs import hide
from tcm_lib.study.fits import fit

CASES = 3000
# Without early stopping, both devices do the same work.
EPOCHS = {"prdage": 3, "smgcn": 20, "kdhr": 20, "tcmpr": 20}
CLASSIFIERS = ["convnet", "recnet", "rcnnnet", "widedeepnet"]
MODELS = [*EPOCHS, *CLASSIFIERS, "bert"]


def precision(model, test):
    return tcm.evaluate(model.rank(test), test)["P@5"]


def micro_f1(model, test):
    return score_labels(model.predict(test), test["labels"])["micro F1"]


def top_ten(model, test):
    gapped, hidden = hide(test)
    guesses = model.guess(gapped)
    best = guesses.columns.to_numpy()[np.argsort(-guesses.to_numpy(), axis=1)[:, :10]]
    return (best == np.array(hidden)[:, None]).any(axis=1).mean()


def task(name):
    """The model, its training and test rows, and its score with that score's name."""
    from tcm_lib.core.framework import ON_TENSORFLOW

    if name in CLASSIFIERS:
        return tcm.classifier(name), tcm.split(starter.formulas()), "micro F1", micro_f1
    cases = tcm.split(starter.practice_cases(CASES, 0))
    if name == "bert":
        return BERT(recipe={"epochs": 4}), cases, "top 10", top_ten
    settings = {"encoder": "ngrams", "graphs": ON_TENSORFLOW} if name == "prdage" else {}
    recipe = {"epochs": EPOCHS[name], "patience": 0}
    return tcm.recommender(name, recipe=recipe, **settings), cases, "P@5", precision


def measure(name):
    """The first fit includes compiling the network. The second, under another seed, reuses it."""
    model, (train, test), metric, score = task(name)
    first, second = (fit(model.changed(seed=seed), train) for seed in (0, 1))
    return {
        "metric": metric,
        "score": score(second.model, test),
        "first s": first.cost.seconds,
        "second s": second.cost.seconds,
    }


def measure_all(names):
    rows = {}
    for name in names:
        print(f"{os.environ['TCM_DEVICE']}: {name}".ljust(20), end="\r", flush=True)
        rows[name] = measure(name)
    return pd.DataFrame.from_dict(rows, orient="index").set_index("metric", append=True)


def on_device(device, names):
    # An empty cache makes each fit train TCM-GCN, as the first fit on any data does.
    with (
        TemporaryDirectory() as cache,
        fresh_process(TCM_DEVICE=device, TCM_CACHE=cache, TCM_QUIET="1") as process,
    ):
        return process.submit(measure_all, names).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(MODELS))
    backend = os.environ.get("KERAS_BACKEND", "tensorflow")
    parser.add_argument("--backend", choices=["tensorflow", "jax"], default=backend)
    options = parser.parse_args()
    if unknown := set(options.models) - set(MODELS):
        parser.error(f"no model is called {', '.join(unknown)}. Choose from {', '.join(MODELS)}.")
    os.environ.update(KERAS_BACKEND=options.backend, TCM_DEVICE="auto")
    start, gpu = time.perf_counter(), found_device()
    devices = ["cpu"] if gpu == "cpu" else ["cpu", "gpu"]
    parts = {device.upper(): on_device(device, options.models or MODELS) for device in devices}
    table = pd.concat(parts, axis=1)
    if "GPU" in parts:
        for column in ("first s", "second s"):
            table["CPU / GPU", column[:-2]] = table["CPU", column] / table["GPU", column]

    libraries = ", ".join(f"{name} {version(name)}" for name in ("keras", options.backend))
    print(f"\rPython {platform.python_version()}, {libraries}, tcm-lib {version('tcm-lib')}")
    print(f"CPU: {platform.system()} {platform.machine()}, {cpu_count()} cores")
    print(f"GPU: {gpu if 'GPU' in parts else 'none found, so the table has only the CPU'}\n")
    digits = {column: f"{{:.{4 if column[1] == 'score' else 1}f}}".format for column in table}
    print(table.to_string(formatters=digits))
    print(f"\nSeconds are by the clock. In all: {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()

"""The default recommender: fitting, cold start and ranking."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import tcm_lib as tcm
from tcm_lib.data.writing import write_csv
from tcm_lib.recommenders.kernel_ridge import KernelRidge


def timed(label, job, *arguments):
    start = time.perf_counter()
    result = job(*arguments)
    print(f"{label:62} {time.perf_counter() - start:6.2f} s", flush=True)
    return result


def command(*arguments):
    line = [sys.executable, "-m", "tcm_lib", "recommend", *map(str, arguments)]
    subprocess.run(line, check=True, capture_output=True)


train, test = tcm.datasets.smgcn()
for name, model in {"kernel ridge": KernelRidge(), "blend": tcm.recommender()}.items():
    timed(f"fit {name} to the benchmark's {len(train):,} cases", model.fit, train)
    print(f"  P@5 {tcm.evaluate(model.rank(test), test)['P@5']:.4f}")

# Three to eight symptoms each, so that hardly any case repeats: the slowest kind of batch.
rng = np.random.default_rng(0)
drawn = rng.choice(train["symptoms"].explode().to_numpy(), (100_000, 8)).tolist()
queries = [row[:size] for row, size in zip(drawn, rng.integers(3, 9, len(drawn)), strict=True)]
timed("rank 100,000 cases", model.rank, queries)
with tempfile.TemporaryDirectory() as name:
    saved, cases, answers = (Path(name) / file for file in ("model", "cases.csv", "answers.csv"))
    model.save(saved)
    write_csv(pd.DataFrame({"symptoms": queries}), cases)
    timed("tcm recommend, from a cold start", command, "发热", "恶寒", "无汗", "-m", saved)
    timed("the same with suggestions for an unknown symptom", command, "咳嗽", "头通", "-m", saved)
    timed(
        "tcm recommend, 100,000 cases from CSV to CSV", command, cases, "-m", saved, "-o", answers
    )

formulas = tcm.datasets.fd3()
timed("fit the blend classifier to Fd-3", tcm.classifier().fit, formulas[formulas.labels.map(bool)])

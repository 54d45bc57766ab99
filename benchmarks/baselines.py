"""The baselines' fits on the smgcn benchmark, beside their published recipes, and the audit."""

import os
import time
from functools import partial

import tcm_lib as tcm
from tcm_lib.data.starter import practice_cases

os.environ["TCM_QUIET"] = "1"
PUBLIC = {"properties": "public"}
SETTINGS = {"kgetm": PUBLIC, "tcmpr": {}, "smgcn": {}, "kdhr": PUBLIC}


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def published_seconds(model, train):
    """Projected from one epoch: a fit of two less a fit of one, once the network is compiled."""
    model = model.changed(**model.PUBLISHED)
    if not hasattr(model, "recipe"):
        return seconds(partial(model.fit, train))
    short = [model.changed(**{"recipe.epochs": epochs}) for epochs in (1, 1, 2)]
    _, one, two = (seconds(partial(version.fit, train)) for version in short)
    return one + (two - one) * (model.recipe.epochs - 1)


train, test = tcm.datasets.smgcn()
print("model  whole fit     P@5  published recipe in this code (networks: projected)")
for name, settings in SETTINGS.items():
    model = tcm.recommender(name, **settings)
    fast = seconds(partial(model.fit, train))
    score = tcm.evaluate(model.rank(test), test)["P@5"]
    slow = published_seconds(model, train)
    print(f"{name:6} {fast:7.1f} s  {score:.4f}  {slow:6.0f} s, {slow / fast:.1f} times as long")

print(f"\naudit of the benchmark: {seconds(partial(tcm.audit, train, test)):.2f} s")
for count in (10_000, 100_000):
    cases = practice_cases(count)
    cut = count * 7 // 10
    taken = seconds(partial(tcm.audit, cases[:cut], cases[cut:]))
    print(f"audit of {count:,} practice cases: {taken:.2f} s")

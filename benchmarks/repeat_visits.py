"""How often a model "beats popularity" on simulated practices that name no patients.

    python benchmarks/repeat_visits.py [MODEL [RUNS [COLUMN ...]]]

On noise every such verdict is false. With planted syndromes it is true, and should be found.
"""

import os
import sys
from tempfile import TemporaryDirectory

import tcm_lib as tcm
from tcm_lib.core.columns import independent
from tcm_lib.study.experiments.follow_ups import simulated_practice

HABITS = {
    "15% of names change at each return": {},
    "30% change": {"change": 0.3},
    "Up to 30 visits each": {"patients": 30, "most_visits": 30},
    "Half start on one formula": {"favourite": 0.5},
    "500 patients": {"patients": 500},
}
# The controls: noise with each row taken by itself, and signal with the true patients given.
COLUMNS = ("ungrouped", "noise", "signal", "named")


def wins(model, runs, habit, column):
    count = 0
    for seed in range(1000, 1000 + runs):  # docs/repeat-visits.md says what saw these seeds
        practice = simulated_practice(seed, syndromes=8 * (column in ("signal", "named")), **habit)
        cases = practice[["symptoms", "herbs"]].sample(frac=1, random_state=seed)
        if column == "named":
            cases = cases.assign(group=practice["patient"])
        if column in ("ungrouped", "named"):
            cases = independent(cases)
        result = tcm.cross_validate(["popularity", model], cases, folds=None)  # as in `tcm train`
        count += result.difference(model, "popularity").low > 0
    return count


def main(model="blend", runs=20, *columns):
    print(f"Runs, of {runs}, in which {model} beats popularity. The rows are shuffled.")
    for title, habit in HABITS.items():
        counts = (f"{c} {wins(model, int(runs), habit, c):3}" for c in columns or COLUMNS)
        print(f"{title:36}", *counts, sep="   ", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as cache:
        os.environ.update(TCM_CACHE=cache, TCM_QUIET="1")
        main(*sys.argv[1:])

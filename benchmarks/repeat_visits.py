"""How often a model "beats popularity" on simulated practices that name no patients.

    python benchmarks/repeat_visits.py [MODEL [RUNS]]

On noise every such verdict is false. With planted syndromes it is true, and should be found.
"""

import os
import sys
from tempfile import TemporaryDirectory

import pandas as pd

from tcm_lib.core.columns import independent
from tcm_lib.study.experiments.follow_ups import simulated_practice
from tcm_lib.study.held_out import held_out

HABITS = {
    "15% of names change at each return": {},
    "30% change": {"change": 0.3},
    "Up to 30 visits each": {"patients": 30, "most_visits": 30},
    "All start on one formula": {"favourite": 1.0},
    "500 patients": {"patients": 500},
}
CONTENT = ["symptoms", "herbs"]
VIEWS = {
    "noise, rows taken singly": ({}, lambda cases: independent(cases[CONTENT])),
    "noise, true patients": ({}, lambda cases: independent(cases.assign(group=cases["patient"]))),
    "noise": ({}, lambda cases: cases[CONTENT]),
    "noise, with visit numbers": ({}, lambda cases: cases[[*CONTENT, "visit"]]),
    "signal": ({"syndromes": 8}, lambda cases: cases[CONTENT]),
}


def wins(model, runs, habit, view):
    count = 0
    for seed in range(runs):
        cases = simulated_practice(1000 + seed, **habit).sample(frac=1, random_state=seed)
        comparison = held_out([model], view(cases)).comparison
        count += comparison.difference(model, "popularity").low > 0
    return count


def main(model="neighbours", runs=40):
    table = {
        title: {
            column: wins(model, int(runs), habit | planted, view)
            for column, (planted, view) in VIEWS.items()
        }
        for title, habit in HABITS.items()
    }
    print(f"Runs, of {runs}, in which {model} beats popularity. The rows are shuffled.")
    print(pd.DataFrame(table).T.to_string())


if __name__ == "__main__":
    with TemporaryDirectory() as cache:
        os.environ.update(TCM_CACHE=cache, TCM_QUIET="1")
        main(*sys.argv[1:])

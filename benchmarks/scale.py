"""Time and peak memory of a fit to a million cases. Arguments choose among the recommenders.

Each fit has a fresh process, which also holds the cases and the libraries. The networks and KGETM
are cut to their first steps, by which time they hold all the memory that they will need.
"""

import sys
import time

import tcm_lib as tcm
from tcm_lib.data.starter import practice_cases
from tcm_lib.recommenders import RECOMMENDERS
from tcm_lib.study.experiments.costs import memory_peaks, shortened

if __name__ == "__main__":
    cases = practice_cases(1_000_000)
    for name in sys.argv[1:] or RECOMMENDERS:
        model = tcm.recommender(name, **{"encoder": "ngrams"} if name == "prdage" else {})
        start = time.perf_counter()
        peak = memory_peaks(shortened(model), cases).main_mb
        print(f"{name:11} {time.perf_counter() - start:5.0f} s {peak:6,.0f} MB", flush=True)

"""Time and memory to read users' files, and to mine rules from them. Optional argument: rows."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import pandas as pd
import psutil

from tcm_lib.data.starter import practice_cases
from tcm_lib.data.writing import write_table
from tcm_lib.mining.associations import frequent_sets


def clinic_table(rows: int) -> pd.DataFrame:
    """Patients, and about 14 herbs a row with random doses, so that no two cells are the same."""
    rng = np.random.default_rng(0)
    cases, added = practice_cases(rows, 0), practice_cases(rows, 1)["herbs"]
    herbs = [list(dict.fromkeys(a + b)) for a, b in zip(cases["herbs"], added, strict=True)]
    doses = iter(rng.choice([3, 6, 9, 10, 12, 15, 30], sum(map(len, herbs))).tolist())
    patients = rng.integers(rows // 3 + 1, size=rows)
    return pd.DataFrame(
        {
            "姓名": [f"示例{patient}" for patient in patients],
            "年龄": 18 + patients % 60,
            "症状": cases["symptoms"],
            "处方": ["，".join(f"{herb}{next(doses)}g" for herb in row) for row in herbs],
            "方名": cases["formula"],
        }
    )


def measure(label: str, code: str) -> None:
    """In a fresh process, start-up included."""
    start, peak = time.perf_counter(), 0
    child = subprocess.Popen([sys.executable, "-c", code], stdout=DEVNULL, stderr=DEVNULL)
    process = psutil.Process(child.pid)
    while child.poll() is None:
        try:
            peak, used = max(peak, process.memory_info().rss), process.cpu_times()
        except psutil.NoSuchProcess:
            break
        time.sleep(0.02)
    assert child.wait() == 0, label
    seconds, busy = time.perf_counter() - start, used.user + used.system
    print(f"{label:<32}{seconds:6.2f} s {busy:6.2f} s of CPU {peak / 2**20:6.0f} MB", flush=True)


def compare_mining(rows: int, support: float) -> None:
    from mlxtend.frequent_patterns import apriori, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    herbs = practice_cases(rows)["herbs"].tolist()
    start = time.process_time()
    found = len(frequent_sets(herbs, support, 3))
    ours = time.process_time() - start
    print(f"{found:,} herb sets in {rows:,} cases: {ours:.2f} s")
    for miner, options in ((apriori, {"low_memory": True}), (fpgrowth, {})):
        start = time.process_time()
        table = pd.DataFrame(TransactionEncoder().fit_transform(herbs))
        assert len(miner(table, support, max_len=3, **options)) == found
        print(
            f"  mlxtend's {miner.__name__}: {(time.process_time() - start) / ours:.1f} times that"
        )


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "small.csv")
        write_table(clinic_table(100), small)
        command = (
            f"import sys, tcm_lib.cli as c; sys.argv[1:] = ['prepare', {str(small)!r}]; c.main()"
        )
        measure("tcm prepare, 100 rows", command)
        for rows, suffix in ((size, "csv"), (size, "xlsx"), (10 * size, "csv")):
            write_table(clinic_table(rows), path := Path(folder, f"cases.{suffix}"))
            code = f"import tcm_lib; tcm_lib.read_cases({str(path)!r})"
            measure(f"read_cases, {rows:,} rows, {suffix}", code)
    compare_mining(size, 0.01)

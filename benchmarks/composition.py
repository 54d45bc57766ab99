"""How fast prescriptions are read, and how long the parser takes to start."""

import random
import subprocess
import sys
import time

from tcm_lib.data.dictionaries import formula_herbs, herb_names
from tcm_lib.text.composition import parse_composition

ROWS = 100_000
STYLES = {
    "names only": lambda herb, draw: herb + "、",
    "with grams": lambda herb, draw: f"{herb}{draw.randint(3, 30)}g ",
    "run together, with 钱": lambda herb, draw: herb + draw.choice("一二三四五") + "钱",
    "run together, no doses": lambda herb, draw: herb,
}
START = """
from tcm_lib.data.dictionaries import herb_names
from tcm_lib.text.composition import parse_composition
parse_composition("桂枝9g", herb_names())
"""


def main() -> None:
    herbs, formulas, draw = herb_names(), formula_herbs(), random.Random(0)
    names = list(herbs)
    for style, write in STYLES.items():
        rows = ["".join(write(h, draw) for h in draw.sample(names, 12)) for _ in range(ROWS)]
        start = time.process_time()
        for row in rows:
            parse_composition(row, herbs, formulas)
        print(f"{ROWS:,} distinct rows of 12 herbs, {style}: {time.process_time() - start:.1f} s")
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", START], check=True)
    print(f"A new process reads its first prescription in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()

"""How fast symptom cells and case records are read. The records are public data."""

import random
import time
from collections.abc import Callable

from tcm_lib.data.case_sets import cemr_records, extract_a
from tcm_lib.data.lexicon import lexicon
from tcm_lib.text.records import split_visits
from tcm_lib.text.symptoms import parse_symptoms

CELLS = 100_000
DICTIONARIES = ["gbt"]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    records = list(cemr_records().values())
    spent = seconds(lambda: extract_a(DICTIONARIES))
    print(f"Dataset-A from {len(records):,} records, with loading and cleaning: {spent:.1f} s")

    # Each book gets new dictionaries, so that it finds nothing remembered from the run before.
    costs = []
    for count in (len(records) // 10, len(records)):
        book, (symptoms, herbs, formulas) = "\n".join(records[:count]), lexicon(DICTIONARIES)
        known = (symptoms.with_aliases({}), herbs, formulas)
        spent = seconds(lambda book=book, known=known: split_visits(book, *known))
        costs.append(spent / len(book))
        print(f"One book of {len(book):,} characters: {spent:.1f} s")
    print(f"Cost per character, large book over small: {costs[1] / costs[0]:.2f}")

    draw, spellings = random.Random(0), symptoms.spellings
    styles = {"lists of 8 names": ("、", 8), "4 names run together": ("", 4)}
    for style, (separator, size) in styles.items():
        cells = [separator.join(draw.sample(spellings, size)) for _ in range(CELLS)]
        spent = seconds(lambda cells=cells: [parse_symptoms(cell, symptoms) for cell in cells])
        print(f"{CELLS:,} distinct symptom cells, {style}: {spent:.1f} s")


if __name__ == "__main__":
    main()

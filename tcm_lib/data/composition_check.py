"""Scores the composition parser on 200 model-labelled `herbiv` rows that it was not tuned on.

The labels hold row numbers, offsets and doses, and no text. A label is one listed ingredient, with
its prefixes. Herbs that are only mentioned inside a bracket are not ingredients.
"""

import random

import pandas as pd

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import formula_herbs, herb_names
from tcm_lib.data.sources import fetch
from tcm_lib.text.composition import parse_composition

ROWS, SEED = 200, 0


def held_out_compositions() -> dict[int, str]:
    """The sample, by row number. Even rows served for tuning, so they and their copies are out."""
    texts = pd.read_csv(fetch("herbiv", "HerbiV_formula.csv"))["Prescription Composition"].dropna()
    tuned_on = set(texts[texts.index % 2 == 0])
    others = [row for row, text in texts.items() if text not in tuned_on]
    return {row: texts[row] for row in sorted(random.Random(SEED).sample(others, ROWS))}


def composition_scores() -> pd.Series:
    """Exact-span precision, recall and F1 for herbs, and the share of doses read rightly.

    A dose is right when amount and unit both are, and wrong when its herb is missed. `recognised`
    is the share of labelled herbs that are both found and in the shipped dictionary.
    """
    labels = {
        (int(label["row"]), int(label["start"]), int(label["end"])): label
        for label in read_table("composition_labels.csv")
    }
    found = {
        (row, one.start, one.end): one
        for row, text in held_out_compositions().items()
        for one in parse_composition(text, herb_names(), formula_herbs()).ingredients
        if one.start < one.end
    }
    hits = labels.keys() & found.keys()
    doses = {span: (float(one["dose"]), one["unit"]) for span, one in labels.items() if one["dose"]}
    right = sum((found[span].dose, found[span].unit) == doses[span] for span in hits & doses.keys())
    return pd.Series(
        {
            "compositions": ROWS,
            "herbs": len(labels),
            "doses": len(doses),
            "herb precision": len(hits) / len(found),
            "herb recall": len(hits) / len(labels),
            "herb F1": 2 * len(hits) / (len(found) + len(labels)),
            "recognised": sum(found[span].known for span in hits) / len(labels),
            "dose accuracy": right / len(doses),
        }
    )

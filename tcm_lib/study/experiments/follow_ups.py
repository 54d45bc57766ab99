"""Simulated practices, in which we know who each patient is and whether herbs follow symptoms."""

import numpy as np
import pandas as pd

NAMES = {"S": 60, "H": 120}  # how many symptoms and herbs there are
SIZES = {"S": 6, "H": 10}  # of a case
KEPT = {"S": 0.7, "H": 0.9}  # the chance that a patient has each name of the syndrome
EXTRAS = 2  # names that a patient has besides those of a syndrome or a favourite formula


def simulated_practice(
    seed: int,
    patients: int = 80,
    most_visits: int = 7,
    change: float = 0.15,
    favourite: float = 0.0,
    syndromes: int = 0,
) -> pd.DataFrame:
    """Visits in order of `patient` and `visit`. Without `syndromes`, no model can learn anything.

    A return replaces each name with the chance `change`. The share `favourite` of the patients
    begin with one and the same formula.
    """
    rng = np.random.default_rng(seed)

    def draw(kind: str, count: int) -> list[str]:
        weights = 1 / (np.arange(NAMES[kind]) + 5)
        drawn = rng.choice(NAMES[kind], count, replace=False, p=weights / weights.sum())
        return [f"{kind}{number}" for number in drawn]

    def typical() -> dict[str, list[str]]:
        return {kind: draw(kind, size) for kind, size in SIZES.items()}

    patterns, formula, rows = [typical() for _ in range(syndromes)], typical()["H"], []
    for patient in range(patients):
        case = typical()
        for kind, names in patterns[rng.integers(syndromes)].items() if syndromes else ():
            case[kind] = [name for name in names if rng.random() < KEPT[kind]] + draw(kind, EXTRAS)
        if rng.random() < favourite:
            case["H"] = formula + draw("H", EXTRAS)
        for visit in range(1, rng.integers(most_visits) + 2):
            rows.append((*(list(dict.fromkeys(names)) for names in case.values()), patient, visit))
            case = {
                kind: [draw(kind, 1)[0] if rng.random() < change else name for name in names]
                for kind, names in case.items()
            }
    return pd.DataFrame(rows, columns=["symptoms", "herbs", "patient", "visit"])

"""Splits that keep copies, and the likely visits of one patient, on one side."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tcm_lib.core.errors import InputError
from tcm_lib.core.grouping import groups

Split = tuple[pd.DataFrame, pd.DataFrame]
FOLDS = 5
FEWEST_GROUPS = 10  # with fewer, held-out rows would mislead more than they tell
VALIDATION_SHARE, MAX_VALIDATION = 0.15, 5000


def split(table: pd.DataFrame, held_out: float = 0.3, seed: int = 0) -> Split:
    """The rest and about `held_out` of the rows, by whole groups."""
    if not 0 < held_out < 1:
        raise InputError(f"held_out is a share between 0 and 1, not {held_out}.")
    group, order = _shuffled_groups(table, 2, seed)
    running = np.cumsum(np.bincount(group)[order])[:-1]
    count = np.abs(running - held_out * len(table)).argmin() + 1
    held = np.isin(group, order[:count])
    return table[~held], table[held]


def fold_numbers(table: pd.DataFrame, count: int = 5, seed: int = 0) -> np.ndarray:
    """Each row's fold. Groups are dealt out largest first, so the folds are of like size."""
    if count < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {count}.")
    group, order = _shuffled_groups(table, count, seed)
    sizes = np.bincount(group)
    loads, fold_of = [0] * count, np.zeros(len(sizes), int)
    for next_group in order[np.argsort(-sizes[order], kind="stable")]:
        fold_of[next_group] = lightest = loads.index(min(loads))
        loads[lightest] += int(sizes[next_group])
    return fold_of[group]


def folds(table: pd.DataFrame, count: int = 5, seed: int = 0) -> Iterator[Split]:
    """Grouped cross-validation: each row is held out once. Rows keep their index."""
    numbers = fold_numbers(table, count, seed)
    return ((table[numbers != fold], table[numbers == fold]) for fold in range(count))


def _shuffled_groups(table: pd.DataFrame, needed: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    group = groups(table)
    if (found := group.max(initial=-1) + 1) < needed:
        raise InputError(
            f"This split needs {needed} distinct patients or cases, and the data has {found}."
        )
    return group, np.random.default_rng(seed).permutation(found)


def inner_folds(table: pd.DataFrame, enough: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Masks of held-out rows, by whole groups: five folds, or as few as hold `enough` rows."""
    group = groups(table)
    if (count := group.max() + 1) < FEWEST_GROUPS:
        return []
    fold = rng.permutation(count)[group] % min(count, max(FOLDS, len(table) // (2 * enough)))
    needed = int(np.searchsorted(np.bincount(fold).cumsum(), enough)) + 1
    return [fold == number for number in range(min(needed, FOLDS))]


def validation_split(cases: pd.DataFrame) -> Split:
    """The rows to learn from and the validation rows, the same for every model and seed."""
    return split(cases, min(VALIDATION_SHARE, MAX_VALIDATION / len(cases)))

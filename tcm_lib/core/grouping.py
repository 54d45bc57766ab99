"""The rows of a table that are, or are likely to be, one patient's. See docs/repeat-visits.md."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from math import log2

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tcm_lib.core.columns import INDEPENDENT, independent, name_lists
from tcm_lib.core.lookalikes import Pairs, lookalikes
from tcm_lib.core.visit_numbers import RETURN, visit_number

GIVEN = "the group column (from names, record numbers or visit numbers)"
COPIES = "being exact copies"

# Amounts of evidence, as log odds.
LIKELY = 2.0  # at which two rows are more than a chance likeness
RARELY = 3.0  # the most that is asked in a table with few such pairs
NEXT_VISIT = 3.0  # granted when the visit numbers fit
CONTRARY = 6.0  # asked for each sign that two rows are two patients'
PER_DOUBLING = 2.0  # asked as a group of unnumbered rows grows past the usual number of visits

USUAL_VISITS, PASSES = 8, 3
MOST_VISITS, LARGEST_SHARE = 100, 0.2  # likeness alone builds no larger group
FEWEST_VOTES = 3  # returns with a near copy, for those to disprove the order of the rows
YEARS = 3  # between the ages stated at two visits in a row

_HEADINGS = {
    "visit": re.compile(r"visit_*|.*([诊診]次|次数|序次|[初复復複][诊診]).*"),
    "sex": re.compile(r".*(性[别別]|sex|gender)"),
    "age": re.compile(r".*年[龄齡].*|age"),
}
_SEXES, _AGE = {"男": 0, "m": 0, "女": 1, "f": 1}, re.compile(r"(\d+)(?:\.\d+)?[岁歲]?")
Visits = Sequence[int | None]


class Groups:
    """A number per row in `patients`, and in `numbers`, which also joins copies across patients."""

    def __init__(self, table: pd.DataFrame, strict: bool = False) -> None:
        """Formulas are searched for visits only when `strict`, or if a column describes visits."""
        columns = [name_lists(table[c], c) for c in ("symptoms", "herbs") if c in table]
        sets = zip(*(map(frozenset, column) for column in columns), strict=True)
        contents = pd.factorize(pd.Series(list(sets), dtype=object))[0]
        given = table["group"] if "group" in table else pd.Series(np.nan, table.index)
        given = pd.factorize(given.mask(given.map(str).str.strip() == ""))[0]
        self.numbers, self.joined = np.arange(len(table)), Counter[str]()
        self._join(GIVEN, linked(self.numbers, *_equal(given)))
        has_visits = strict or "symptoms" in table or any(_columns(table, k) for k in _HEADINGS)
        if has_visits and len(table) > 1 and not table.attrs.get(INDEPENDENT):
            self._infer(table, lookalikes(*columns), given >= 0, contents)
        else:
            self._join(COPIES, linked(self.numbers, *_equal(contents, given < 0)))
        self.patients = self.numbers
        # Where many patients have one prescription and complaint, copies would chain them all.
        chained = linked(self.numbers, *_equal(contents))
        if np.bincount(chained, minlength=1).max() > max(MOST_VISITS, LARGEST_SHARE * len(table)):
            chained = linked(self.numbers, *_equal(contents, self._alone))
        self._join(COPIES, chained)

    def __len__(self) -> int:
        return int(self.numbers.max(initial=-1)) + 1

    def __str__(self) -> str:
        ways = [f"{count:,} by {way}" for way, count in self.joined.items() if count]
        if not ways:
            return "No two rows look like one patient's, so each row is a group of its own."
        return (
            f"The {len(self.numbers):,} rows form {len(self):,} groups, the largest with "
            f"{np.bincount(self.numbers).max():,} rows. Rows joined to another: {', '.join(ways)}."
        )

    def settled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with these patients in `group`, so that no part of it is searched again."""
        return independent(table.assign(group=self.patients))

    def _infer(
        self, table: pd.DataFrame, pairs: Pairs, is_named: np.ndarray, contents: np.ndarray
    ) -> None:
        # A column that accounts for few of the likely returns numbers the visits, not the patients.
        is_known = is_named & (2 * (~self._alone).sum() > _likely_rows(pairs))
        visits, differ = _visit_numbers(table), _contrast(table)
        below = 1 + np.flatnonzero(np.diff(_runs(visits, pairs)) == 0)
        below = below[~is_known[below] & ~differ(below - 1, below)]
        self._join("visit numbers", linked(self.numbers, below - 1, below))
        self._join(COPIES, linked(self.numbers, *_equal(contents, self._alone & ~is_named)))
        first, second, _ = pairs
        doubts = 1 * differ(first, second) + (is_known[first] & is_known[second])
        usual = USUAL_VISITS
        for _ in range(PASSES):
            found = _by_likeness(self.numbers, pairs, visits, doubts, usual)
            self._join("being near copies", found)
            # Where most rows are in large groups, the patients come often: go on to longer courses.
            if (longer := 2 * np.median(np.bincount(found)[found])) < 2 * USUAL_VISITS:
                break
            usual = int(longer)

    @property
    def _alone(self) -> np.ndarray:
        return np.bincount(self.numbers)[self.numbers] == 1

    def _join(self, way: str, numbers: np.ndarray) -> None:
        before, self.numbers = len(self), numbers
        self.joined[way] += before - len(self)


def groups(table: pd.DataFrame) -> np.ndarray:
    """A number per row, shared by rows that must stay on one side of any split."""
    return Groups(table).numbers


def with_patients(table: pd.DataFrame, strict: bool = False) -> pd.DataFrame:
    """The table with a `group` for every row, found once for all that follows."""
    return Groups(table, strict).settled(table)


def linked(numbers: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """New group numbers, once each row of `first` has joined the matching row of `second`."""
    ends, count = (numbers[first], numbers[second]), numbers.max(initial=-1) + 1
    links = sparse.coo_array((np.ones(len(first), bool), ends), shape=(count, count))
    return connected_components(links, directed=False)[1][numbers]


def is_by_patient(visits: Visits, names: Sequence[Sequence[str]]) -> bool:
    """Whether each patient's visits stand together, oldest first, for all that their names show."""
    return np.array_equal(_runs(visits, lookalikes(names)), _rising(visits))


def _runs(visits: Visits, pairs: Pairs) -> np.ndarray:
    """A number per run of one patient's visits. Rows sorted by date, or shuffled, have none."""
    likely = pairs.evidence > LIKELY
    first, second = pairs.first[likely], pairs.second[likely]
    numbered = sum(1 for number in visits if number and number > 1)

    def support(runs: np.ndarray) -> int:
        return len(runs) - len(set(runs)) + (runs[first] == runs[second]).sum()

    runs = max(_rising(visits), _rising(visits[::-1])[::-1], key=support)
    if RETURN not in visits and len(runs) - len(set(runs)) >= 0.9 * numbered:
        return runs
    voters = {row for row in first if visits[row] not in (None, 1)}
    agreeing = voters.intersection(first[runs[first] == runs[second]])
    return np.arange(len(runs)) if 2 * len(agreeing) < len(voters) >= FEWEST_VOTES else runs


def _rising(visits: Visits) -> np.ndarray:
    """Runs of rows in which each is a later visit than the one above."""
    follows = (
        number == RETURN or (above is not None and (number or 0) > max(above, 1))
        for above, number in pairwise(visits)
    )
    return np.cumsum([0, *(not each for each in follows)])


def _likely_rows(pairs: Pairs) -> int:
    return len(np.unique(pairs.first[pairs.evidence > LIKELY]))


def _by_likeness(
    numbers: np.ndarray, pairs: Pairs, visits: Visits, doubts: np.ndarray, usual: int
) -> np.ndarray:
    """Join groups, surest pair first. A larger group takes more evidence, so none snowballs."""
    first, second, _ = pairs
    share = (_likely_rows(pairs) + 1) / (len(numbers) + 2)
    visit = np.array([np.nan if number is None else number for number in visits])
    fits = (abs(visit[first] - visit[second]) == 1) | (visit[first] + visit[second] == RETURN)
    evidence = pairs.evidence - np.clip(np.log((1 - share) / share), 0, RARELY) - CONTRARY * doubts
    evidence += NEXT_VISIT * (fits & (doubts == 0))
    open_pairs = np.flatnonzero((evidence > 0) & (numbers[first] != numbers[second]))
    open_pairs = open_pairs[np.argsort(-evidence[open_pairs], kind="stable")]

    members = [[row] for row in range(numbers.max() + 1)]
    head, sizes = list(range(len(members))), np.bincount(numbers).tolist()
    taken = [0] * len(members)  # a bit for each visit number
    for group, number in zip(numbers.tolist(), visits, strict=True):
        taken[group] |= 1 << number if number else 0
    room = np.clip(len(numbers) / 3, 2, USUAL_VISITS)  # even a tiny table can still be split
    largest = np.clip(LARGEST_SHARE * len(numbers), room, MOST_VISITS)
    for one, other, amount, is_numbered in zip(
        *(part[open_pairs].tolist() for part in (numbers[first], numbers[second], evidence, fits)),
        strict=True,
    ):
        one, other = head[one], head[other]
        if one == other or (size := sizes[one] + sizes[other]) > largest:
            continue
        needed = 0 if is_numbered else PER_DOUBLING * max(0, log2(size / usual))
        if amount > needed + (CONTRARY + NEXT_VISIT * is_numbered) * bool(
            taken[one] & taken[other]
        ):
            for group in members[other]:
                head[group] = one
            members[one] += members[other]
            sizes[one], taken[one] = size, taken[one] | taken[other]
    return pd.factorize(np.array(head)[numbers])[0]


def _visit_numbers(table: pd.DataFrame) -> list[int | None]:
    for column in _columns(table, "visit"):
        read = {cell: visit_number(cell) for cell in set(column)}
        if 1 in read.values():
            return list(map(read.get, column))
    return [None] * len(table)


def _contrast(table: pd.DataFrame) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A test of whether two rows state different sexes, or ages far apart."""
    sexes = [[_SEXES.get(cell.strip()[:1].lower()) for cell in c] for c in _columns(table, "sex")]
    ages = [
        [age[1] if (age := _AGE.fullmatch(cell)) else None for cell in c]
        for c in _columns(table, "age")
    ]
    facts = np.array([*sexes, *ages], float).reshape(-1, len(table)).T
    slack = [0] * len(sexes) + [YEARS] * len(ages)
    return lambda first, second: (abs(facts[first] - facts[second]) > slack).any(axis=1)


def _columns(table: pd.DataFrame, kind: str) -> list[list[str]]:
    headed = (
        cells for name, cells in table.items() if _HEADINGS[kind].fullmatch(str(name).lower())
    )
    return [list(map(str, cells)) for cells in headed]


def _equal(codes: np.ndarray, among: np.ndarray | bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Each row that has a code, and the first row with the same."""
    rows = np.flatnonzero((codes >= 0) & among)
    _, firsts, kinds = np.unique(codes[rows], return_index=True, return_inverse=True)
    return rows, rows[firsts[kinds]]

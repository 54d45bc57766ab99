"""How well whole books are read, against model-labelled visits drawn from them at random.

Of the two parts of the labels, `development` comes from the text that the rules were made on, and
`aside` from text that they were not. `docs/reading-accuracy.md` gives the method.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from tcm_lib.core.tables import read_table
from tcm_lib.data.dictionaries import broader_symptoms
from tcm_lib.data.lexicon import Lexicon, lexicon
from tcm_lib.data.visit_labels import Finding, Label, visit_labels
from tcm_lib.evaluation.extraction import Span
from tcm_lib.evaluation.statistics import estimate
from tcm_lib.text.formula_names import formula_names
from tcm_lib.text.mentions import Mention, Status
from tcm_lib.text.records import Visit, split_visits


class Share(NamedTuple):
    hits: int
    of: int


Tally = dict[str, Share]


def visit_scores(part: str = "aside", dictionaries: Sequence[str] = ()) -> pd.DataFrame:
    """Each measure with its 95% interval, for each source and for all of them."""
    known = lexicon(dictionaries)
    tallies = []
    for text, group in groupby(visit_labels(part), lambda label: label.text):
        labels = list(group)
        for label, visit in zip(labels, matches(labels, split_visits(text, *known)), strict=True):
            tallies.append((label.source, tally(label, visit, known)))
    return summary(tallies)


def matches(labels: Sequence[Label], visits: Sequence[Visit]) -> list[Visit | None]:
    """The visit that stands for each label of one text. No visit stands for two."""
    fits = np.array([[_fit(label, visit) for visit in visits] for label in labels])
    pairs = zip(*linear_sum_assignment(fits, maximize=True), strict=True)
    paired = {row: visits[column] for row, column in pairs if fits[row, column]}
    return [paired.get(row) for row in range(len(labels))]


def tally(label: Label, visit: Visit | None, known: Lexicon) -> Tally:
    """What one labelled visit adds to each measure. A missed visit counts in the first alone."""
    if visit is None:
        return {"visits found": _share([False])}
    right = herbs_are_right(label, visit, known)
    present = label.present
    statuses = list(_statuses(label, visit))
    return {
        "visits found": _share([True]),
        "herb lists right": _share([right]),
        "herb lists right, where they can be known": _share(
            [right] if _can_be_known(label, known) else []
        ),
        "cases with a false symptom": _share(
            [] if visit.problem else [bool(false_symptoms(label, visit))]
        ),
        "symptom recall": _share(is_recalled(one, visit) for one in present),
        "symptom recall, exact names": _share(
            not one.names.isdisjoint(visit.symptoms) for one in present
        ),
        "status right": _share(labelled == read for labelled, read in statuses),
        "present or not, right": _share(
            (labelled == Status.PRESENT) == (read == Status.PRESENT) for labelled, read in statuses
        ),
    }


def summary(tallies: Sequence[tuple[str, Tally]]) -> pd.DataFrame:
    """Pools (source, tally) pairs. The intervals come from resampling visits."""
    rows = {}
    measures = dict.fromkeys(measure for _, counts in tallies for measure in counts)
    for source in ["all", *dict.fromkeys(source for source, _ in tallies)]:
        own = [counts for name, counts in tallies if source in ("all", name)]
        for measure in measures:
            shares = [counts[measure] for counts in own if counts.get(measure, Share(0, 0)).of]
            if shares:
                pooled = estimate([shares], statistic=lambda means: means[..., 0] / means[..., 1])
                rows[source, measure] = (*np.sum(shares, axis=0), *pooled)
    table = pd.DataFrame(rows.values(), columns=["hits", "of", "share", "low", "high"])
    return table.set_axis(pd.MultiIndex.from_tuples(rows, names=["source", "measure"]))


def herbs_are_right(label: Label, visit: Visit, known: Lexicon) -> bool:
    """Exactly the labelled herbs, or a reported problem where they cannot be known."""
    if not _can_be_known(label, known):
        return bool(visit.problem)
    return not visit.problem and not any(herb_faults(label, visit, known))


def herb_faults(label: Label, visit: Visit, known: Lexicon) -> tuple[list[str], list[str]]:
    """The herbs that a visit lacks, and those that it has beyond the label."""
    given, accounted, lacking = set(visit.herbs), set(), []
    removed = {_base(herb) for herb in label.removed}
    named = (herb for name in label.formulas for herb in _herbs_of(name, known))
    for choices in [*([herb] for herb in named if _base(herb) not in removed), *label.herbs]:
        readings = (reading for choice in choices for reading in _readings(choice, given, known))
        if (met := next((reading for reading in readings if reading <= given), None)) is None:
            lacking.append("|".join(choices))
        else:
            accounted |= met
    return lacking, sorted(given - accounted)


def false_symptoms(label: Label, visit: Visit) -> list[str]:
    """Names read as present that no present finding has or implies."""
    allowed = {name for finding in label.present for name in _implied(finding.names)}
    return [name for name in visit.symptoms if name not in allowed]


def is_recalled(finding: Finding, visit: Visit) -> bool:
    """Read as present: by its own name anywhere in the visit, or by a broader one in its place."""
    return not finding.names.isdisjoint(visit.symptoms) or any(
        not mention.negated for mention in _mentions_of(finding, visit)
    )


def _fit(label: Label, visit: Visit) -> int:
    """Above 0 if the visit can stand for the label. Its herbs say where it is, if it has any."""
    herbs = [one.start for one in visit.ingredients]
    mentions = [one.start for one in visit.mentions]
    if not herbs and visit.line in label.lines:
        return 1 + _any_within(mentions, label.visit)
    if not _any_within(herbs or mentions[:1], label.visit):
        return 0
    return 1 + _any_within(mentions, label.visit) + 2 * _any_within(herbs, label.prescription)


def _any_within(offsets: Iterable[int], span: Span) -> bool:
    return any(span[0] <= offset < span[1] for offset in offsets)


def _can_be_known(label: Label, known: Lexicon) -> bool:
    return label.knowable and all(_herbs_of(name, known) for name in label.formulas)


def _herbs_of(formula: str, known: Lexicon) -> Sequence[str]:
    return known.formulas.get(formula_names(known.formulas).standard(formula) or "", ())


def _readings(choice: str, given: set[str], known: Lexicon) -> Iterator[set[str]]:
    """The sets of names that are right for one labelled herb. An empty choice asks for none."""
    if not choice or choice in _bases():
        yield {choice} - {""}
        return
    # It has no standard name, so it stays as written. A patent pill may also give its herbs.
    if kept := {name for name in given if choice in name and name not in _bases()}:
        yield kept
    if herbs := _herbs_of(choice, known):
        yield set(herbs)


def _statuses(label: Label, visit: Visit) -> Iterator[tuple[Status, Status]]:
    """The labelled and the read status of each finding that was read in its place."""
    for finding in label.findings:
        for mention in _mentions_of(finding, visit)[:1]:
            yield finding.status, mention.status


def _mentions_of(finding: Finding, visit: Visit) -> list[Mention]:
    (start, end), names = finding.span, _implied(finding.names)
    return [m for m in visit.mentions if m.name in names and m.start < end and start < m.end]


def _implied(names: Iterable[str]) -> set[str]:
    """These names and all their broader ones."""
    own = set(names) - {""}
    return own and own | _implied(broader_symptoms().get(name, "") for name in own)


def _base(herb: str) -> str:
    return _bases().get(herb) or herb


@cache
def _bases() -> Mapping[str, str]:
    return {row["name"]: row["base"] for row in read_table("herbs.csv")}


def _share(outcomes: Iterable[bool]) -> Share:
    each = list(outcomes)
    return Share(sum(each), len(each))

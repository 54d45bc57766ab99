"""The cases and formulas that a run uses: the starter corpus, the public data or a user's files."""

import re
import zlib
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from tcm_lib.core.cache import cached
from tcm_lib.core.errors import InputError
from tcm_lib.core.grouping import Groups, groups, with_patients
from tcm_lib.core.rare_names import without_private_names
from tcm_lib.data import benchmarks, labelled_formulas, starter
from tcm_lib.data.case_sets import dataset_a, dataset_b
from tcm_lib.data.pretraining import pretraining_corpus
from tcm_lib.data.readers import prepare_cases, read_formulas
from tcm_lib.data.user_files.accounts import Report
from tcm_lib.evaluation.splits import Split, split
from tcm_lib.study.cross_validation import LEARNED_FROM
from tcm_lib.study.params import Params
from tcm_lib.study.project import locate

TEST_SHARE = 0.3  # as in the PRDAGE paper
UNSEEN_SHARE = 0.1  # of the starter corpus's formulas
PUBLIC_HELD_OUT, HELD_OUT = 0.1, 0.25  # of the formulas that pretraining could use
FEWEST_GROUPS = 20  # patients or distinct formulas, for three nested splits to leave some of each

Kind = Literal["starter", "public", "own"]


class CaseSet(NamedTuple):
    name: str
    train: pd.DataFrame
    tests: dict[str, pd.DataFrame]  # the first is drawn from the same source as `train`

    @property
    def test(self) -> pd.DataFrame:
        return next(iter(self.tests.values()))


class Lacking(InputError):
    """The data lacks what a notebook needs. The message says what."""


class Corpus:
    """What is read on first need, and then kept."""

    def __init__(self, params: Params) -> None:
        self.params = params
        self.kind: Kind = "own" if params.has_own_cases else params.corpus  # type: ignore[assignment]
        self.name = _name(params.corpus)
        self.formula_kind: Kind = "own" if params.formula_file else self.kind
        self.formula_name = _name(params.formula_file or params.corpus)
        self.notes: list[str] = []  # on how a user's rows were divided

    @cached_property
    def case_sets(self) -> list[CaseSet]:
        """The main set first."""
        if self.kind == "starter":
            return [_practice_set(self.params.practice_cases)]
        if self.kind == "own":
            return [self._own_set()]
        train, test = split_by_record(dataset_a(self.params.dictionaries))
        benchmark_train, benchmark_test = benchmarks.smgcn()
        return [
            CaseSet("Dataset-A", train, {"Dataset-A": test, **dataset_b(self.params.dictionaries)}),
            CaseSet("Benchmark", benchmark_train, {"Benchmark": benchmark_test}),
        ]

    @cached_property
    def read(self) -> tuple[pd.DataFrame, Report]:
        """The user's cases, and their cleaning report."""
        return prepare_cases(locate(self.params.corpus), **self.params.reading("corpus_options"))

    @cached_property
    def labelled(self) -> dict[str, pd.DataFrame]:
        """A set with one label a formula, and then any with several."""
        if self.formula_kind == "public":
            sets = labelled_formulas.fd2(), labelled_formulas.fd3(), labelled_formulas.gbt()
            return dict(zip(["Fd-2", "Fd-3", "gbt"], sets, strict=True))
        scored = self._scored_and_spare[0]
        first = scored.assign(labels=[labels[:1] for labels in scored["labels"]])
        if self.formula_kind == "starter":
            return {"Main class": first, "All classes": scored}
        if scored["labels"].map(len).max() == 1:
            return {self.formula_name: scored}
        return {f"{self.formula_name}, first label": first, self.formula_name: scored}

    @cached_property
    def guessing_split(self) -> Split:
        """Formulas to pretrain on, and formulas to hide herbs in."""
        if self.formula_kind == "public":
            return split(pretraining_corpus(), PUBLIC_HELD_OUT)
        if self.formula_kind == "starter":
            return self._scored_and_spare
        rows = self._own_formulas if self.params.formula_file else self.read[0]
        rows = with_patients(rows, strict=True).filter(["herbs", "group"])
        rows = _enough(rows[rows["herbs"].map(len) > 1], self.formula_name, "herb lists")
        train, test = split(rows, HELD_OUT)
        return without_private_names(train), test

    @cached_property
    def unscored(self) -> pd.DataFrame:
        """Formulas to pretrain a classifier's vectors on. None has the herbs of a labelled one."""
        if self.formula_kind == "public":
            return self.guessing_split[0]
        return self._scored_and_spare[1]

    @property
    def swept_formulas(self) -> pd.DataFrame:
        if self.formula_kind == "own":
            return list(self.labelled.values())[-1]
        return labelled_formulas.fd2() if self.formula_kind == "public" else starter.formulas()

    def check_own_files(self) -> None:
        """Refuse a file that cannot be read, before any notebook starts."""
        if self.kind == "own":
            _, report = self._read_together if self.params.test_files else self.read
            print(report.summary(), flush=True)
        if self.params.formula_file:
            print(f"{self.formula_name}: formulas {len(self._own_formulas):,}.", flush=True)

    @cached_property
    def _scored_and_spare(self) -> Split:
        if self.formula_kind == "starter":
            return split(starter.formulas()[["name", "herbs", "labels"]], HELD_OUT)
        if not self.params.formula_file:
            raise Lacking("No formulas with efficacy labels were given. Set `formula_file`.")
        rows = without_private_names(self._own_formulas)
        rows = with_patients(rows, strict=True).filter(["name", "herbs", "labels", "group"])
        is_labelled = rows["labels"].map(bool)
        scored = _enough(rows[is_labelled], self.formula_name, "labelled formulas")
        spare = [rows[~is_labelled], *([self.read[0]] if self.kind == "own" else [])]
        if sum(map(len, spare)) < HELD_OUT * len(scored):
            scored, set_aside = split(scored, HELD_OUT)
            spare.append(set_aside)
            self.notes.append(
                f"Pretraining needs formulas that are not scored, so {len(set_aside):,} labelled "
                "ones are set aside for it."
            )
        herbs = pd.concat([without_private_names(part)["herbs"] for part in spare if len(part)])
        herbs = herbs[~herbs.map(frozenset).isin(set(scored["herbs"].map(frozenset)))]
        if not (herbs.map(len) > 1).any():
            raise Lacking("Every formula that pretraining could use is also one that is scored.")
        return scored, herbs.to_frame().reset_index(drop=True)

    @cached_property
    def _own_formulas(self) -> pd.DataFrame:
        file = locate(self.params.formula_file)
        return read_formulas(file, **self.params.reading("formula_options"))

    @cached_property
    def _read_together(self) -> tuple[pd.DataFrame, Report]:
        """The corpus and then the test files, so that a patient is known across them."""
        files = map(locate, [self.params.corpus, *self.params.test_files])
        return prepare_cases(*files, **self.params.reading("corpus_options"))

    def _own_set(self) -> CaseSet:
        cases = self.read[0]
        if "symptoms" not in cases or not (usable := cases["symptoms"].map(bool)).any():
            raise Lacking(f"{self.name} has no symptoms.")
        if not usable.all():
            self.notes.append(f"Cases without symptoms, which are left out: {(~usable).sum():,}.")
        found = Groups(cases := cases[usable])
        self.notes.append(str(found))
        cases = _enough(found.settled(cases).filter([*LEARNED_FROM, "group"]), self.name, "cases")
        train, test = split(cases, TEST_SHARE)
        tests = {self.name: test}
        if self.params.test_files:
            self._add_external(tests)
        return CaseSet(self.name, without_private_names(train), tests)

    def _add_external(self, tests: dict[str, pd.DataFrame]) -> None:
        cases, report = self._read_together
        found = Groups(cases)
        cases = found.settled(cases).filter([*LEARNED_FROM, "group"])
        file = np.repeat(np.arange(len(report.files)), [len(each.rows) for each in report.files])
        is_known = np.isin(found.numbers, found.numbers[file == 0])
        usable = cases["symptoms"].map(bool).to_numpy()
        for number, account in enumerate(report.files[1:], start=1):
            name, rows = _name(account.source, tests), file == number
            if (new := rows & usable & ~is_known).any():
                tests[name] = cases[new]
            self.notes.append(
                f"{name} gives {new.sum():,} test cases. Left out: {(rows & ~usable).sum():,} "
                f"without symptoms, and {(rows & usable & is_known).sum():,} that are copies or "
                f"likely visits of a patient in {self.name}."
            )


def split_by_record(cases: pd.DataFrame) -> Split:
    """A record's side follows from its number, so no dictionary edit moves it into the test set."""
    drawn = cases["group"].map(lambda record: zlib.crc32(record.encode()) % 10 < 10 * TEST_SHARE)
    held = drawn.groupby(groups(cases)).transform("all")
    return cases[~held], cases[held]


def _practice_set(count: int) -> CaseSet:
    """Cases of a formula met in training are far easier, so the two kinds are scored apart."""
    cases = cached(starter.practice_cases, count, 0)
    formulas = np.random.default_rng(0).permutation(sorted(set(cases["formula"])))
    withheld = cases["formula"].isin(formulas[: round(UNSEEN_SHARE * len(formulas))])
    train, rest = split(cases[~withheld], TEST_SHARE)
    test = pd.concat([rest, cases[withheld]])
    seen = test["formula"].isin(train["formula"])
    return CaseSet(
        "Practice cases", train, {"Seen formulas": test[seen], "Unseen formulas": test[~seen]}
    )


def _enough(rows: pd.DataFrame, name: str, what: str) -> pd.DataFrame:
    if (count := len(Groups(rows)) if len(rows) else 0) < FEWEST_GROUPS:
        raise Lacking(
            f"{name} has {count} distinct {what}, counting copies and one patient's likely visits "
            f"as one. The study needs {FEWEST_GROUPS}."
        )
    return rows


def _name(path: str, taken: dict | None = None) -> str:
    """A file's name, without what Markdown would take for formatting."""
    name = re.sub(r"[^\w.-]+", " ", re.split(r"[/\\]", path)[-1]).strip()
    return _name(f"{name} 2", taken) if taken and name in taken else name

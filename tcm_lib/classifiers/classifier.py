"""The contract of every classifier. A model supplies `_learn` and `_probabilities`."""

import logging
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd

from tcm_lib.core.columns import name_lists, with_lists
from tcm_lib.core.errors import InputError, unknown
from tcm_lib.core.model import Model, State
from tcm_lib.core.rare_names import without_private_names
from tcm_lib.core.vocabulary import Vocabulary

Queries: TypeAlias = Iterable[Sequence[str]] | pd.DataFrame
CHUNK = 4096  # formulas scored at once
MAX_HERBS, MAX_LABELS, MAX_LENGTH = 20_000, 2_000, 500


class Classifier(Model):
    family: ClassVar = "classifiers"

    def _learn(self, formulas: pd.DataFrame) -> State:
        """Learn from checked formulas. The vocabularies and `base_rates` are ready."""
        raise NotImplementedError

    def _probabilities(self, formulas: list[list[str]]) -> np.ndarray:
        """A probability per formula and label, for formulas that pass `_understands`."""
        raise NotImplementedError

    def _understands(self, herbs: list[str]) -> bool:
        return any(herb in self.herbs for herb in herbs)

    def knows(self, herb: str) -> bool:
        """Whether the herb has any say in a prediction."""
        return self._understands([herb])

    @cached_property
    def labels(self) -> Vocabulary:
        return Vocabulary(self.state["labels"])

    @property
    def multi_label(self) -> bool:
        """Whether some training formula had several labels. If not, probabilities sum to 1."""
        return self.state["multi_label"]

    @property
    def threshold(self) -> float:
        """The probability from which a further label is given.

        The rule that maximises F1 cuts at half the best F1, and efficacy labels reach about 2/3.
        """
        return self.state.get("threshold", 1 / 3)

    def fit(self, formulas: pd.DataFrame) -> Self:
        """Learn from a table whose `herbs` and `labels` columns hold lists of names."""
        return self._fit_with(lambda draft: draft._learn(draft._start(formulas)))

    def _start(self, formulas: pd.DataFrame) -> pd.DataFrame:
        formulas = _labelled(with_lists(without_private_names(formulas), "herbs", "labels"))
        _check_lengths(formulas["herbs"])
        herbs, labels = Vocabulary.of(formulas["herbs"]), Vocabulary.of(formulas["labels"])
        for kind, names, least, most in [
            ("herbs", herbs, 1, MAX_HERBS),
            ("labels", labels, 2, MAX_LABELS),
        ]:
            if not least <= len(names) <= most:
                raise InputError(
                    f"A classifier takes {least} to {most:,} different {kind}, and the formulas "
                    f"have {len(names):,}."
                )
        targets = labels.matrix(formulas["labels"])
        self.restore(
            {
                "herbs": herbs.names,
                "labels": labels.names,
                "multi_label": targets.nnz > len(formulas),
                "base_rates": (targets.sum(axis=0) / len(formulas)).astype(np.float32),
            }
        )
        return formulas

    def predict_proba(self, formulas: Queries) -> pd.DataFrame:
        """A row per formula and a column per label. With no known herb, the base rates."""
        rows = herb_lists(formulas)
        probabilities = np.tile(self.base_rates, (len(rows), 1))
        understood = np.flatnonzero([self._understands(herbs) for herbs in rows])
        for start in range(0, len(understood), CHUNK):
            block = understood[start : start + CHUNK]
            probabilities[block] = self._probabilities([rows[row] for row in block])
        return pd.DataFrame(probabilities, columns=self.labels.names)

    def predict(self, formulas: Queries) -> list[list[str]]:
        """Each formula's labels, likeliest first. There is always at least one."""
        return self.decide(self.predict_proba(formulas))

    def decide(self, probabilities: pd.DataFrame) -> list[list[str]]:
        """The labels that `predict` gives for these probabilities."""
        values = probabilities.to_numpy()
        ranked = probabilities.columns.to_numpy(object)[np.argsort(-values, axis=1, kind="stable")]
        counts = (values >= self.threshold).sum(axis=1) * self.multi_label
        return [row[: max(count, 1)].tolist() for row, count in zip(ranked, counts, strict=True)]

    def sample_answers(self) -> np.ndarray:
        first = self.herbs.names[:4]
        return self.predict_proba([first[:1], first[1:], first[::-1]]).to_numpy()

    def drivers(self, herbs: Sequence[str], label: str | None = None) -> pd.Series:
        """How far a label's probability (the likeliest by default) falls without each herb."""
        [herbs] = name_lists([herbs], "herbs")
        without = [[other for other in herbs if other != herb] for herb in herbs]
        table = self.predict_proba([herbs, *without])
        label = label or table.iloc[0].idxmax()
        if label not in self.labels:
            raise unknown("label", label, self.labels.names)
        whole, *rest = table[label]
        return pd.Series(whole - np.array(rest), herbs, name=label).sort_values(ascending=False)


def herb_lists(formulas: Queries) -> list[list[str]]:
    is_table = isinstance(formulas, pd.DataFrame)
    rows = name_lists(with_lists(formulas, "herbs")["herbs"] if is_table else formulas, "herbs")
    _check_lengths(rows)
    return rows


def _labelled(formulas: pd.DataFrame) -> pd.DataFrame:
    usable = formulas["herbs"].map(bool) & formulas["labels"].map(bool)
    if not usable.any():
        raise InputError("No formula has both herbs and a label, so there is nothing to learn.")
    if missing := (~usable).sum():
        logging.getLogger(__name__).warning(
            f"Left out {missing:,} formulas without herbs or labels."
        )
    return formulas[usable].reset_index(drop=True)


def _check_lengths(formulas: Iterable[list[str]]) -> None:
    if (longest := max(map(len, formulas), default=0)) > MAX_LENGTH:
        raise InputError(f"A formula may have {MAX_LENGTH} herbs, and one has {longest:,}.")

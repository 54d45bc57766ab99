"""What other public data says about each herb, as vectors for the blend classifier."""

import numpy as np
import pandas as pd
from scipy import linalg

from tcm_lib.core.vocabulary import Vocabulary, unit_rows
from tcm_lib.data import benchmarks, efficacy, starter
from tcm_lib.data.pretraining import without_fragments
from tcm_lib.evaluation.near_copies import has_near_copy

WIDTH = 64
LABEL_PENALTY, SYMPTOM_PENALTY = 1.0, 20.0


def transfer_vectors(evaluated: pd.DataFrame) -> pd.DataFrame:
    """Three views by herb: other sets' labels, `ptm`'s symptoms, and the herbs it is found with.

    Every source first loses the evaluated formulas and their near copies.
    """
    prescriptions = pd.concat(benchmarks.ptm())
    herbs = [efficacy.standardised(without_fragments(row)) for row in prescriptions["herbs"]]
    prescriptions = unrelated(prescriptions.assign(herbs=herbs), evaluated)
    labelled = [efficacy.fd2(), efficacy.fd3(), efficacy.gbt(), starter.formulas()]
    sources = [unrelated(formulas, evaluated) for formulas in labelled]
    effects = [herb_effects(rows, "labels", LABEL_PENALTY) for rows in sources if len(rows)]
    views = {
        "labels": pd.concat(effects, axis=1, ignore_index=True),
        "indications": _narrowed(herb_effects(prescriptions, "symptoms", SYMPTOM_PENALTY)),
        "company": _narrowed(_company(prescriptions), power=0.5),
    }
    return pd.concat(views, axis=1).fillna(0).astype(np.float32)


def unrelated(source: pd.DataFrame, evaluated: pd.DataFrame) -> pd.DataFrame:
    """The source's formulas that are no copy or near copy of an evaluated one."""
    source = source[source["herbs"].map(bool)]
    return source[~has_near_copy(source["herbs"].tolist(), evaluated["herbs"].tolist())]


def herb_effects(formulas: pd.DataFrame, column: str, penalty: float) -> pd.DataFrame:
    """A ridge regression from the herbs to a list column: a row of weights per herb."""
    herbs = Vocabulary.of(formulas["herbs"])
    inputs = unit_rows(herbs.matrix(formulas["herbs"]))
    targets = Vocabulary.of(formulas[column]).matrix(formulas[column]).toarray()
    rates = targets.mean(axis=0)
    moments = inputs.T @ ((targets - rates) / (rates + 0.01) ** 0.25)
    gram = (inputs.T @ inputs).toarray() + penalty * np.eye(len(herbs))
    return pd.DataFrame(linalg.solve(gram, moments, assume_a="pos"), herbs.names)


def _company(formulas: pd.DataFrame) -> pd.DataFrame:
    """Positive pointwise mutual information between herbs, smoothed."""
    herbs = Vocabulary.of(formulas["herbs"])
    matrix = herbs.matrix(formulas["herbs"])
    together, uses = (matrix.T @ matrix).toarray(), matrix.sum(axis=0)
    np.fill_diagonal(together, 0)
    expected = np.outer(uses, uses) / len(formulas)
    return pd.DataFrame(np.log((together + 1) / (expected + 1)).clip(0), herbs.names)


def _narrowed(table: pd.DataFrame, power: float = 1.0) -> pd.DataFrame:
    directions, strengths, _ = np.linalg.svd(table.to_numpy(), full_matrices=False)
    return pd.DataFrame(directions[:, :WIDTH] * strengths[:WIDTH] ** power, table.index)

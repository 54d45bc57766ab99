import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import tcm_lib as tcm
from tcm_lib.data import starter


@pytest.mark.parametrize(
    "relabel",
    [lambda labels: labels[:1], lambda labels: [len(labels) > 1], lambda labels: [*labels, "all"]],
    ids=["several classes", "two classes", "several labels"],
)
def test_the_weights_minimise_the_penalised_loss(relabel):
    """At the minimum, the loss's gradient Xᵀ(p − y) balances the penalty's."""
    formulas = starter.formulas()
    formulas = formulas.assign(labels=[list(map(str, relabel(row))) for row in formulas["labels"]])
    model = tcm.classifier("linear", penalty=0.5).fit(formulas)
    features = TfidfVectorizer(analyzer=list).fit_transform(formulas["herbs"])
    errors = model.predict_proba(formulas).values - model.labels.matrix(formulas["labels"])
    np.testing.assert_allclose(features.T @ errors, -0.5 * model.herb_vectors, atol=0.005)
    np.testing.assert_allclose(errors.sum(axis=0), 0, atol=0.005)


def test_unlabelled_rows_are_left_out_and_reported(caplog):
    formulas = pd.DataFrame({"herbs": [["a"], ["b"], ["c"]], "labels": [["x"], ["y"], []]})
    assert tcm.classifier("linear").fit(formulas).base_rates.tolist() == [0.5, 0.5]
    assert "Left out 1 " in caplog.text

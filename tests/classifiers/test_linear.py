import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import tcm_lib as tcm
from tcm_lib.data import starter


def test_agrees_with_scikit_learn():
    formulas = starter.formulas()
    features = TfidfVectorizer(analyzer=list).fit_transform(formulas["herbs"])
    reference = LogisticRegression(tol=1e-8, max_iter=1000)
    reference.fit(features, formulas["labels"].str[0], sample_weight=10)
    model = tcm.classifier("linear").fit(formulas.assign(labels=formulas["labels"].str[:1]))
    np.testing.assert_allclose(
        model.predict_proba(formulas), reference.predict_proba(features), atol=0.01
    )


def test_unlabelled_rows_are_left_out_and_reported(caplog):
    formulas = pd.DataFrame({"herbs": [["a"], ["b"], ["c"]], "labels": [["x"], ["y"], []]})
    assert tcm.classifier("linear").fit(formulas).base_rates.tolist() == [0.5, 0.5]
    assert "Left out 1 " in caplog.text

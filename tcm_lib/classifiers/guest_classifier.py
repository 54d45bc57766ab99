"""Any object with `fit`, `predict` and `predict_proba` as a classifier."""

import pandas as pd

from tcm_lib.classifiers.classifier import Classifier, Queries, herb_lists
from tcm_lib.core.columns import name_lists
from tcm_lib.core.errors import InputError
from tcm_lib.core.guests import Guest


class GuestClassifier(Guest, Classifier):
    def predict(self, formulas: Queries) -> list[list[str]]:
        return name_lists(self.own.predict(herb_lists(formulas)), "predicted labels")

    def predict_proba(self, formulas: Queries) -> pd.DataFrame:
        probabilities = self.own.predict_proba(rows := herb_lists(formulas))
        if not isinstance(probabilities, pd.DataFrame) or len(probabilities) != len(rows):
            raise InputError(
                f"{self.name}.predict_proba must return a DataFrame with a column per label and a "
                "row per formula."
            )
        return probabilities.reset_index(drop=True)

"""What other public data teaches the blend classifier, less every formula it is scored on."""

import json
from collections import Counter, defaultdict
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from tcm_lib.classifiers.herb_views import company, narrowed
from tcm_lib.classifiers.view_blend import Blend
from tcm_lib.core.regression import ridge
from tcm_lib.core.vocabulary import Vocabulary, chinese_ngrams, unit_rows
from tcm_lib.data import benchmarks, labelled_formulas, starter
from tcm_lib.data.dictionaries import formula_herbs, herb_names
from tcm_lib.data.pretraining import without_fragments
from tcm_lib.data.sources import fetch
from tcm_lib.evaluation.near_copies import has_near_copy
from tcm_lib.text.composition import parse_composition


def transfer(evaluated: pd.DataFrame) -> dict[str, Any]:
    """The blend's `vectors` and `teachers`, from sources without the evaluated formulas."""
    ptm, herbiv = unrelated(_ptm(), evaluated), unrelated(_herbiv(), evaluated)
    views = {
        "company": company(ptm["herbs"].tolist()),
        "symptoms": narrowed(herb_effects(ptm, "symptoms", penalty=20)),
        "indications": narrowed(herb_effects(herbiv, "indications", penalty=5)),
        "actions": narrowed(_actions()),
    }
    vectors = pd.concat(views, axis=1).fillna(0).astype(np.float32)
    labelled = [
        labelled_formulas.fd2(),
        labelled_formulas.fd3(),
        labelled_formulas.gbt(),
        starter.formulas(),
    ]
    sources = [unrelated(rows[rows["labels"].map(bool)], evaluated) for rows in labelled]
    teachers = tuple(Blend(vectors=vectors).fit(rows) for rows in sources if len(rows))
    return {"vectors": vectors, "teachers": teachers}


def unrelated(source: pd.DataFrame, evaluated: pd.DataFrame) -> pd.DataFrame:
    """The source's formulas that are no copy or near copy of an evaluated one."""
    source = source[source["herbs"].map(bool)]
    return source[~has_near_copy(source["herbs"].tolist(), evaluated["herbs"].tolist())]


def herb_effects(formulas: pd.DataFrame, column: str, penalty: float) -> pd.DataFrame:
    """A ridge regression from the herbs to a list column: a row of weights per herb."""
    herbs = _common(formulas["herbs"].tolist(), 3)
    inputs = unit_rows(herbs.matrix(formulas["herbs"]))
    targets = _common(formulas[column].tolist(), 30).matrix(formulas[column]).toarray()
    rates = targets.mean(axis=0)
    moments = inputs.T @ ((targets - rates) / (rates + 0.01) ** 0.25)
    gram = (inputs.T @ inputs).toarray().astype(float)
    return pd.DataFrame(ridge(gram, moments, penalty), herbs.names)


def _common(lists: list[list[str]], least: int) -> Vocabulary:
    counts = Counter(chain.from_iterable(map(set, lists)))
    return Vocabulary(sorted(name for name, count in counts.items() if count >= least))


def _ptm() -> pd.DataFrame:
    cases = pd.concat(benchmarks.ptm())
    return cases.assign(
        herbs=[labelled_formulas.standardised(without_fragments(h)) for h in cases["herbs"]]
    )


def _herbiv() -> pd.DataFrame:
    table = pd.read_csv(fetch("herbiv", "HerbiV_formula.csv")).fillna("")
    texts, names, formulas = table["Prescription Composition"], herb_names(), formula_herbs()
    return pd.DataFrame(
        {
            "herbs": [parse_composition(text, names, formulas).herbs for text in texts],
            "indications": [
                chinese_ngrams(t.partition("[")[0]) for t in table["Treatment Symptoms"]
            ],
        }
    )


def _actions() -> pd.DataFrame:
    """TF-IDF of what three herb tables say that each herb does."""
    said = []
    for row in json.loads(fetch("gbt", "herbs.json").read_bytes()):
        texts = (row["attributes"].get(key) or "" for key in ("function_cn", "indication_cn"))
        said.append((row["attributes"]["name_cn"], chinese_ngrams(" ".join(texts))))
    herbiv = pd.read_csv(fetch("herbiv", "HerbiV_tcm.csv")).fillna("")
    english = (herbiv["Function"] + " " + herbiv["Indication"]).str.lower()
    said += zip(herbiv["cn_name"], english.str.findall("[a-z]{4,}"), strict=True)
    herbs, effects, links = (
        pd.read_csv(fetch("kdhr", f"{name}.csv"), index_col=0).iloc[:, 0].fillna("")
        for name in ("herbID", "effectID", "herbTOeffect")
    )
    said += [
        (herbs.get(herb, ""), chinese_ngrams(effects.get(to, ""))) for herb, to in links.items()
    ]
    words: dict[str, list[str]] = defaultdict(list)
    for written, found in said:
        if herb := herb_names().standard(written):
            words[herb] += found
    matrix = _common(list(words.values()), 5).matrix(words.values())
    weighted = unit_rows(matrix.multiply(np.log(len(words) / matrix.sum(axis=0))).tocsr())
    return pd.DataFrame(weighted.toarray(), list(words))

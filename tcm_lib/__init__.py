"""Machine learning for traditional Chinese medicine. For research, never clinical advice."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from tcm_lib.core.errors import InputError

# The whole public surface, as the names that each module gives to it. docs/reference.md describes
# them. Each loads on first use, which keeps the import and the command line quick.
_TOP = {
    "core.grouping": "Groups",
    "core.rare_names": "shareable",
    "core.settings": "Recipe",
    "data.readers": "read_cases read_formulas",
    "evaluation.classification": "score_labels",
    "evaluation.ranking": "evaluate",
    "evaluation.splits": "folds split validation_split",
    "recommenders.augmentation": "augment formula_labels",
    "study.comparison": "Experiment compare",
    "study.cross_validation": "cross_validate",
    "study.glosses": "english gloss outcome",
    "study.models": "classifier load recommender",
    "study.search": "search validate",
    "study.split_audit": "audit",
    "study.study": "Study",
    "study.sweep": "sweep",
    "study.training": "train",
    "study.transfer": "transfer",
}
_NAMESPACES = {
    "datasets": {
        "data.benchmarks": "ptm smgcn",
        "data.case_sets": "dataset_a dataset_b",
        "data.dictionaries": "herb_record",
        "data.labelled_formulas": "fd2 fd3 gbt",
        "data.pretraining": "pretraining_corpus pretraining_steps",
        "data.starter": "practice_cases",
        "embeddings.properties": "property_table",
    },
    "records": {
        "data.lexicon": "lexicon",
        "text.mentions": "find_symptoms",
        "text.names": "normalise",
        "text.narratives": "mask_answers",
        "text.records": "read_record split_visits",
        "text.sections": "find_sections",
    },
    "vectors": {
        "core.vocabulary": "Vocabulary",
        "embeddings.bert": "BERT",
        "embeddings.graphs": "build_graphs scaled_thresholds",
        "embeddings.properties": "coverage",
        "embeddings.herb2vec": "CBOW FMh2v",
        "embeddings.fusion": "fused_vectors",
        "embeddings.wording": "wording_vectors",
    },
    "networks": {
        "classifiers.tcm2vec_network": "Encoder activation convnet rcnnnet recnet widedeepnet",
        "core.framework": "keras ops",
        "embeddings.herb2vec_network": "cbow_context fmh2v_context",
        "embeddings.tcm_gcn": "GraphConvolution SymptomHerbSplit edge_list tcm_gcn",
        "recommenders.prdage_network": "LastStep lstm_predictor mean_predictor",
    },
    "stats": {"evaluation.statistics": "corrected estimate holm log_ratio paired paired_tests"},
    "plots": {
        "study.plots": "GREY PALETTE bands bars colours curves_over_k diagram flatten intervals "
        "maps stack use_style"
    },
}


def _export(module: ModuleType, homes: dict[str, str]) -> ModuleType:
    home_of = {name: home for home, names in homes.items() for name in names.split()}

    def find(name: str) -> Any:
        if name not in home_of:
            raise AttributeError(f"module '{module.__name__}' has no attribute '{name}'")
        return getattr(import_module(f"tcm_lib.{home_of[name]}"), name)

    names = sorted([*getattr(module, "__all__", ()), *home_of])
    vars(module).update(__getattr__=find, __all__=names, __dir__=lambda: names)
    return module


__all__ = ["InputError"]
for _name, _homes in _NAMESPACES.items():
    _path = f"{__name__}.{_name}"
    globals()[_name] = sys.modules[_path] = _export(ModuleType(_path), _homes)
    __all__.append(_name)
_export(sys.modules[__name__], _TOP)

import pickle
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tcm_lib.data.dictionaries import formula_herbs, herb_names, symptom_names
from tcm_lib.text.entities import Span, dictionary_spans, find_entities
from tcm_lib.text.tagger import train_tagger
from tcm_lib.text.tagger_features import Example, tags
from tcm_lib.text.treatment import formula_names

KNOWN = (symptom_names(), herb_names(), formula_herbs())


@pytest.fixture(scope="module")
def tagger():
    """Trained on sentences whose formulas no dictionary holds."""
    draw, examples = random.Random(0), []
    for _ in range(150):
        formula = "".join(draw.sample("甲乙丙丁戊己庚辛壬癸", draw.randint(2, 4))) + "汤"
        parts = [
            draw.choice(["头痛", "咳嗽", "腹胀"]),
            formula,
            draw.choice(["桂枝", "黄芪", "当归"]),
        ]
        text = "症见{},予{}加{}".format(*parts)
        kinds = zip(parts, ["symptom", "formula", "herb"], strict=True)
        marked = [Span(text.index(word), text.index(word) + len(word), k) for word, k in kinds]
        found = dictionary_spans(text, *KNOWN[:2], formula_names(KNOWN[2]))
        examples.append(Example(text, marked, found))
    return train_tagger(examples)


def test_tags_mark_each_place_in_a_span():
    spans = [Span(0, 3, "herb"), Span(4, 5, "symptom")]
    assert tags(5, spans) == ["B-herb", "I-herb", "E-herb", "O", "S-symptom"]


def test_dictionaries_alone_prefer_the_longest_name():
    found = find_entities("頭疼，无发热。予桂枝汤加元参", *KNOWN)
    assert [(one.kind, one.written, one.names, one.negated) for one in found] == [
        ("symptom", "頭疼", ["头痛"], False),
        ("symptom", "发热", ["发热"], True),
        ("formula", "桂枝汤", ["桂枝汤"], False),
        ("herb", "元参", ["玄参"], False),
    ]


def test_the_tagger_finds_a_name_that_it_has_never_seen(tagger):
    text = "症见胁痛，予子丑寅汤加柴胡"
    assert "formula" not in [one.kind for one in find_entities(text, *KNOWN)]
    found = find_entities(text, *KNOWN, pickle.loads(pickle.dumps(tagger)))
    assert [(one.written, one.names) for one in found] == [
        ("胁痛", ["胁痛"]),
        ("子丑寅汤", []),
        ("柴胡", ["柴胡"]),
    ]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text() | st.text("症见头痛予桂枝汤加减，。\n1a"))
def test_entities_never_overlap(tagger, text):
    edges = [edge for one in find_entities(text, *KNOWN, tagger) for edge in one[:2]]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)

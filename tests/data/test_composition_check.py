import pytest

from tcm_lib.core.tables import read_table
from tcm_lib.data.composition_check import composition_scores, held_out_compositions

pytestmark = pytest.mark.public


def test_the_labels_cover_the_seeded_sample():
    rows = {int(label["row"]) for label in read_table("composition_labels.csv")}
    assert rows == set(held_out_compositions())


def test_the_parser_meets_its_targets():
    scores = composition_scores()
    assert scores["herb F1"] >= 0.98
    assert scores["dose accuracy"] >= 0.95

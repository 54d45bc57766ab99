import numpy as np
import pytest

from tcm_lib.evaluation.statistics import estimate, holm, paired

VALUES = np.random.default_rng(0).normal(size=400)


def width(result):
    return result.high - result.low


@pytest.mark.parametrize("count", [400, 20_000])
def test_the_interval_matches_the_standard_error(count):
    values = np.random.default_rng(0).normal(size=count)
    assert estimate(values).value == pytest.approx(values.mean())
    assert width(estimate(values)) == pytest.approx(2 * 1.96 / count**0.5, rel=0.1)


def test_copies_within_a_group_add_no_certainty():
    copied = estimate(VALUES.repeat(9), np.arange(400).repeat(9))
    assert width(copied) == pytest.approx(width(estimate(VALUES)))


def test_seeds_that_disagree_widen_the_interval():
    assert width(estimate([VALUES - 1, VALUES, VALUES + 1])) > 5 * width(estimate([VALUES] * 3))


def test_pairing_sees_a_small_steady_gain_and_no_gain_in_a_copy():
    gain = paired(VALUES + 0.01, VALUES)
    assert gain[:3] == pytest.approx([0.01] * 3) and gain.p < 1e-6
    assert paired(VALUES, VALUES) == (0, 0, 0, 1)


def test_false_alarms_are_as_rare_as_promised():
    rng = np.random.default_rng(1)
    alarms = [paired(rng.normal(size=60), rng.normal(size=60)).p < 0.05 for _ in range(300)]
    assert 0.02 < np.mean(alarms) < 0.1


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])

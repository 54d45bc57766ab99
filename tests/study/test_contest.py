import pandas as pd
import pytest

import tcm_lib as tcm
from tcm_lib.data.starter import practice_cases
from tcm_lib.evaluation.statistics import log_ratio, paired_tests
from tcm_lib.study.comparison import Experiment, compare_all
from tcm_lib.study.experiments.costs import fair_time, shortened


@pytest.fixture(scope="module")
def parts():
    train, test = tcm.split(practice_cases(200))
    tests = {"first": test[:20], "rest": test[20:], "all": test}
    return compare_all([Experiment(["ridge", "popularity"], train, tests)], seeds=2)[0]


def test_pooling_two_parts_scores_like_the_whole(parts):
    both = parts["first"].pooled(parts["rest"])
    assert both.scores().equals(parts["all"].scores())
    assert not set(both.groups[:20]) & set(both.groups[20:])


def test_times_are_by_the_clock_once_any_fit_used_a_gpu():
    assert fair_time(pd.DataFrame({"device": ["cpu", "cpu"]}))[0] == "cpu_seconds"
    assert fair_time(pd.DataFrame({"device": ["cpu", "gpu"]}))[0] == "seconds"


def test_the_correction_spans_every_test_set(parts):
    table = paired_tests(parts, "ridge", ["P@5", "R@5"])
    raw = [parts[r.data].difference(r.model, "ridge", r.metric).p for r in table.itertuples()]
    assert table["p"].min() == pytest.approx(6 * min(raw), abs=0)


def test_log_ratio_by_hand():
    # The logs are 3, 4, 5 and 1, 2, 3: the standard error is √(2/3), on 4 degrees of freedom.
    assert log_ratio([8, 16, 32], [2, 4, 8]) == pytest.approx((2, -0.267, 4.267, 0.0705), abs=1e-3)
    assert log_ratio([8, 8], [2, 2]) == (2, 2, 2, 0)
    assert log_ratio([8], [2]).p == 1


def test_shortening_keeps_what_decides_memory():
    short = shortened(tcm.recommender("smgcn", recipe={"batch_size": 7}))
    assert (short.recipe.epochs, short.recipe.batch_size) == (1, 7)
    assert shortened(tcm.recommender("kgetm", topics=7)).topics == 7


def test_the_search_never_overrides_what_the_params_file_sets():
    study = tcm.Study(
        practice_cases=200,
        search_spaces={"ridge": [{"penalty": 2}], "neighbours": [{"sharpness": 2}]},
        recommender_settings={"ridge": {"penalty": 7}},
    )
    chosen = study.tuned(["ridge", "neighbours"], study.main).best
    assert (chosen["ridge"].penalty, chosen["neighbours"].sharpness) == (7, 2)


def test_a_misspelt_trial_is_refused_before_anything_runs():
    with pytest.raises(tcm.InputError, match="Did you mean 'penalty'"):
        tcm.Study(search_spaces={"ridge": [{"penality": 2}]})

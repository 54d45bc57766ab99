import pytest

import tcm_lib as tcm
from tcm_lib.data.starter import practice_cases
from tcm_lib.evaluation.splits import validation_split
from tcm_lib.study.search import search, validate

TRAIN = practice_cases(300)
MODELS = {name: tcm.recommender(name) for name in ("popularity", "ridge")}
SPACES = {"ridge": [{"penalty": 1e6}, {"penalty": 1.0}]}


def test_the_best_trial_on_validation_rows_is_chosen():
    best, trials = search(MODELS, SPACES, TRAIN)
    assert best == {
        "popularity": MODELS["popularity"],
        "ridge": tcm.recommender("ridge", penalty=1),
    }
    assert trials.loc[trials["chosen"], "settings"].tolist() == ["penalty=1.0"]
    rest, rows = validation_split(TRAIN)
    assert trials["P@5"][1] == tcm.evaluate(best["ridge"].fit(rest).rank(rows), rows)["P@5"]


def test_a_second_run_fits_nothing():
    first, second = (validate(MODELS, TRAIN).costs["seconds"].tolist() for _ in range(2))
    assert first == second


def test_a_dotted_key_keeps_the_rest_of_the_recipe():
    short = tcm.recommender("smgcn", recipe={"epochs": 3})
    recipe = short.changed(**{"recipe.learning_rate": 0.5}).recipe
    assert (recipe.epochs, recipe.learning_rate) == (3, 0.5)


@pytest.mark.parametrize(
    ("spaces", "message"),
    [
        ({"ridge": []}, "at least one trial"),
        ({"lasso": [{}]}, "one of the models"),
        ({"ridge": [{"penality": 1}]}, "Did you mean 'penalty'"),
        ({"ridge": [{"recipe.epochs": 1}]}, "Unknown Ridge setting 'recipe'"),
    ],
)
def test_a_bad_space_gets_a_clear_error(spaces, message):
    with pytest.raises(tcm.InputError, match=message):
        search(MODELS, spaces, TRAIN)


def test_a_network_is_scored_at_its_best_epoch():
    model = tcm.recommender("tcmpr", recipe={"epochs": 4})
    score = validate({"tcmpr": model}, TRAIN).estimate("tcmpr", "NDCG@20").value
    assert score == pytest.approx(model.fit(*validation_split(TRAIN)).history["NDCG@20"].max())

import numpy as np
import pytest
from scipy import sparse

from tcm_lib.core import regression


def solve(points, targets, counts, penalty):
    def kernel(left, right):
        return np.exp(-((points[left, None] - points[right]) ** 2)).astype(np.float32)

    centres, [weights] = regression.kernel_ridge(
        kernel, targets.__getitem__, np.float32(counts), [penalty], np.random.default_rng(0)
    )
    return centres, kernel(np.arange(len(points)), centres) @ weights


def test_a_row_of_three_cases_is_shrunk_less_than_a_row_of_one():
    _, fitted = solve(np.array([0.0, 50.0]), np.ones((2, 1), np.float32), [1, 3], penalty=1)
    assert fitted.ravel() == pytest.approx([1 / 2, 3 / 4])


def test_few_centres_fit_every_row_nearly_as_well_and_are_the_commonest(monkeypatch):
    rng = np.random.default_rng(1)
    points, counts = rng.uniform(0, 6, 400), np.r_[9, 8, np.ones(398)]
    targets = np.float32(np.sin(points) + rng.normal(0, 0.5, 400))[:, None]
    _, exact = solve(points, targets, counts, penalty=1)
    monkeypatch.setattr(regression, "MAX_CENTRES", 40)
    monkeypatch.setattr(regression, "MIN_CENTRES", 40)
    monkeypatch.setattr(regression, "BLOCK", 16)
    centres, approximate = solve(points, targets, counts, penalty=1)
    assert len(centres) == 40 and centres[:2].tolist() == [0, 1]
    np.testing.assert_allclose(approximate, exact, atol=0.03)


@pytest.mark.parametrize("density", [0.01, 0.5])
def test_products_of_sparse_and_dense_rows(density):
    left, right = (
        sparse.random_array((n, 50), density=density, random_state=n).tocsr() for n in (7, 1500)
    )
    np.testing.assert_allclose(regression.products(left, right), (left @ right.T).toarray())

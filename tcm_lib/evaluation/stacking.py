"""Held-out rows within training, and what a blend learns from its predictions for them."""

import numpy as np
import pandas as pd

from tcm_lib.core.grouping import groups

FOLDS = 5
FEWEST_GROUPS = 10  # with fewer, held-out rows would mislead more than they tell
NEWTON_STEPS = 50
PRIOR_STRENGTH = 3.0


def inner_folds(table: pd.DataFrame, enough: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Masks of held-out rows, by whole groups: five folds, or as few as hold `enough` rows."""
    group = groups(table)
    if (count := group.max() + 1) < FEWEST_GROUPS:
        return []
    fold = rng.permutation(count)[group] % min(count, max(FOLDS, len(table) // (2 * enough)))
    needed = int(np.searchsorted(np.bincount(fold).cumsum(), enough)) + 1
    return [fold == number for number in range(min(needed, FOLDS))]


def shares(trials: list[tuple[np.ndarray, np.ndarray]], prior: np.ndarray) -> np.ndarray:
    """Non-negative least squares from (..., members) to (...), drawn weakly to `prior`."""
    from scipy.optimize import nnls

    gram, moments = PRIOR_STRENGTH * np.eye(len(prior)), PRIOR_STRENGTH * prior
    for members, targets in trials:
        flat = members.reshape(-1, len(prior)).astype(float)
        gram, moments = gram + flat.T @ flat, moments + targets.ravel() @ flat
    root = np.linalg.cholesky(gram)
    return nnls(root.T, np.linalg.solve(root, moments))[0]


def logit(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities / (1 - probabilities))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.clip(-60, 60)))


def logistic_weights(
    features: np.ndarray, targets: np.ndarray, prior: np.ndarray, exclusive: bool = False
) -> np.ndarray:
    """Weights that turn (..., features) into calibrated logits, drawn weakly to `prior`.

    The logits are for a sigmoid or, if the labels are `exclusive`, a softmax over the second axis.
    """

    def loss(weights: np.ndarray) -> float:
        logits = features @ weights.astype(features.dtype)
        totals = np.logaddexp.reduce(logits, axis=1) if exclusive else np.logaddexp(0, logits)
        fit = totals.sum(dtype=float) - (logits * targets).sum(dtype=float)
        return fit + ((weights - prior) ** 2).sum() / 2

    weights, best = prior.astype(float), loss(prior)
    flat = features.reshape(-1, len(prior))
    for _ in range(NEWTON_STEPS):
        chances = link(features @ weights.astype(features.dtype), exclusive)
        gradient = (chances - targets).ravel() @ flat + weights - prior
        spread = chances if exclusive else chances * (1 - chances)
        curvature = (flat.T * spread.ravel()) @ flat + np.eye(len(prior))
        if exclusive:
            means = np.einsum("rl,rlf->rf", chances, features)
            curvature -= means.T @ means
        step = np.linalg.solve(curvature, gradient)
        while np.abs(step).max() > 1e-3 and (reached := loss(weights - step)) > best:
            step /= 2
        if np.abs(step).max() <= 1e-3:
            break
        weights, best = weights - step, reached
    return weights.astype(np.float32)


def link(logits: np.ndarray, exclusive: bool) -> np.ndarray:
    """Probabilities from logits."""
    if exclusive:
        return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
    return sigmoid(logits)

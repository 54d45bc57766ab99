"""Kernel ridge regression, which remembers what was prescribed for cases like this one."""

import numpy as np
from scipy import sparse

from tcm_lib.core.model import State
from tcm_lib.core.regression import BLOCK, kernel_ridge, products
from tcm_lib.core.vocabulary import unit_rows
from tcm_lib.recommenders.blend.member_inputs import Examples, Inputs

PENALTIES = (0.4, 3.0, 15.0)
# The targets are patterns of herbs that go together, strongest first. The weak patterns are mostly
# noise, so each band gets its own mix of penalties, and the rest are dropped.
BANDS = (slice(0, 24), slice(24, 96), slice(96, 256))
MEMBERS = [(number, band) for number in range(len(PENALTIES)) for band in BANDS]
PRIOR = np.array([float(number == 1) for number, _ in MEMBERS])
COMMONEST = 1200  # herbs that enter the patterns
LINEAR_SHARE = 0.2
NARRATIVE_WEIGHT = 0.7


def fit(
    examples: Examples,
    spellings: sparse.csr_array,
    rates: np.ndarray,
    rng: np.random.Generator,
    trial: bool,
) -> State:
    """Weights under each penalty. `mix` turns them into one model."""
    inputs, targets, counts = examples
    encoder, patterns = _patterns(examples, rates)
    spelt = unit_rows(inputs.symptoms @ spellings)

    def kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        block = _similarities(spelt[left], spelt[right])
        if inputs.grams.nnz:
            block += NARRATIVE_WEIGHT * products(inputs.grams[left], inputs.grams[right])
        return block

    centres, weights = kernel_ridge(
        kernel,
        lambda rows: targets[rows] @ encoder - rates @ encoder,
        counts,
        PENALTIES,
        rng,
        trial,
    )
    # The narrative's kernel is linear, so it folds into weights by n-gram and no text is kept.
    by_gram = [NARRATIVE_WEIGHT * (inputs.grams[centres].T @ each) for each in weights]
    return {
        "centres": inputs.symptoms[centres],
        "weights": np.stack(weights),
        "gram_weights": np.stack(by_gram),
        "patterns": patterns,
    }


def members(state: State, inputs: Inputs, spellings: sparse.csr_array) -> list[np.ndarray]:
    """What each penalty and band adds to the base rates."""
    scores = _pattern_scores(state, inputs, spellings)
    return [scores[number][:, band] @ state["patterns"][band] for number, band in MEMBERS]


def mix(state: State, shares: np.ndarray) -> State:
    """One model that gives the members' sum, each times its share."""
    scales = np.zeros((len(PENALTIES), 1, len(state["patterns"])), np.float32)
    for (number, band), share in zip(MEMBERS, shares, strict=True):
        scales[number, :, band] = share
    keys = ("weights", "gram_weights")
    return state | {key: (state[key] * scales).sum(axis=0, keepdims=True) for key in keys}


def predict(state: State, inputs: Inputs, spellings: sparse.csr_array) -> np.ndarray:
    """What a mixed model adds to the base rates."""
    return _pattern_scores(state, inputs, spellings)[0] @ state["patterns"]


def _pattern_scores(state: State, inputs: Inputs, spellings: sparse.csr_array) -> np.ndarray:
    centres, queries = (unit_rows(rows @ spellings) for rows in (state["centres"], inputs.symptoms))
    blocks = [
        _similarities(centres, queries[start : start + BLOCK]).T @ state["weights"]
        for start in range(0, queries.shape[0], BLOCK)
    ]
    return np.concatenate(blocks, axis=1) + np.stack(
        [inputs.grams @ w for w in state["gram_weights"]]
    )


def _similarities(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    """The cosine's cube rewards combinations of symptoms, and the cosine single ones."""
    cosines = products(left, right)
    block = np.square(cosines)
    block *= 1 - LINEAR_SHARE
    block += LINEAR_SHARE
    block *= cosines
    return block


def _patterns(examples: Examples, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Matrices from prescriptions to their principal components, and back."""
    herbs = np.argsort(-rates, kind="stable")[:COMMONEST]
    targets, counts = examples.targets[:, herbs], examples.counts
    moments = (targets.T @ (sparse.diags_array(counts / counts.sum()) @ targets)).toarray()
    scales = (rates[herbs] + 0.002) ** -0.25  # or the commonest herbs would take every pattern
    covariance = (moments - np.outer(rates[herbs], rates[herbs])) * np.outer(scales, scales)
    directions = np.linalg.eigh(covariance)[1][:, ::-1][:, : BANDS[-1].stop]
    encoder, decoder = np.zeros((2, len(rates), directions.shape[1]), np.float32)
    encoder[herbs], decoder[herbs] = directions * scales[:, None], directions / scales[:, None]
    return encoder, decoder.T.copy()

"""KGETM's topic model: collapsed Gibbs sampling with a latent-feature component.

It follows Nguyen, Billingsley, Du and Johnson (TACL 2015). Words are symptoms, then herbs, and
each of the two kinds has its own distributions.
"""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

PENALTY = 0.01  # on the squared norm of a topic's vector
REFIT_STEPS = 5  # of L-BFGS after each sweep, from the last sweep's vectors


class TopicSampler:
    def __init__(
        self,
        present: sparse.csr_array,
        symptom_count: int,
        embeddings: np.ndarray,
        topics: int,
        priors: tuple[float, float],
        seed: int,
    ) -> None:
        """`present` is cases × words, `embeddings` has a row per word, and `priors` is α and β."""
        self.rng = np.random.default_rng(seed)
        self.embeddings, (self.alpha, self.beta) = embeddings, priors
        self.starts, self.words = present.indptr.astype(np.int64), present.indices.astype(np.int64)
        self.symptom_count = symptom_count
        self.kinds = slice(0, symptom_count), slice(symptom_count, None)
        self.topics = self.rng.integers(topics, size=len(self.words))
        self.switches = np.zeros(len(self.words), bool)  # true: the embedding gave this token
        self.vectors = np.zeros((2, embeddings.shape[1], topics), np.float32)
        self.features = np.zeros((len(embeddings), topics), np.float32)  # g, words × topics

    def counts(self, switch: bool) -> np.ndarray:
        """Words × topics, over the tokens with this switch."""
        size = self.features.size
        cells = self.words * self.features.shape[1] + self.topics + size * self.switches
        counts = np.bincount(cells, minlength=2 * size).reshape(2, *self.features.shape)
        return counts[int(switch)].astype(np.float32)

    def sweep(self, mixture: float) -> None:
        """Draw every token's topic and switch once."""
        _sweep(
            self.starts,
            self.words,
            self.topics,
            self.switches,
            self.counts(False),
            self.features * np.float32(mixture),
            self.symptom_count,
            np.array([self.alpha, self.beta, 1 - mixture], np.float32),
            self.rng.random((len(self.words), 2), np.float32),
        )

    def refit(self, counts: np.ndarray) -> None:
        """Move each topic's vectors towards the best account of these words × topics counts."""
        for vectors, kind in zip(self.vectors, self.kinds, strict=True):
            data = self.embeddings[kind], counts[kind]
            options = {"maxiter": REFIT_STEPS}
            found = minimize(
                feature_loss, vectors.ravel(), data, "L-BFGS-B", jac=True, options=options
            )
            vectors[:] = found.x.reshape(vectors.shape)
            self.features[kind] = np.exp(log_softmax(self.embeddings[kind] @ vectors, axis=0))

    def herbs_given_symptom(self, mixture: float) -> np.ndarray:
        """Symptoms × herbs: Σ_k p(k | s) φ_k(h), with p(k) the topic's share of tokens."""
        smoothed = self.counts(False) + np.float32(self.beta)
        symptoms, herbs = (
            (1 - mixture) * smoothed[kind] / smoothed[kind].sum(axis=0)
            + mixture * self.features[kind]
            for kind in self.kinds
        )
        joint = symptoms * np.bincount(self.topics, minlength=smoothed.shape[1]).astype(np.float32)
        return joint / joint.sum(axis=1, keepdims=True) @ herbs.T


def feature_loss(
    flat: np.ndarray, embeddings: np.ndarray, counts: np.ndarray
) -> tuple[float, np.ndarray]:
    """The penalised negative log-likelihood of the counts under g, and its gradient."""
    vectors = flat.reshape(embeddings.shape[1], -1).astype(np.float32)
    logs = log_softmax(embeddings @ vectors, axis=0)
    loss = PENALTY * flat @ flat - np.sum(counts * logs, dtype=np.float64)
    gradient = embeddings.T @ (np.exp(logs) * counts.sum(axis=0) - counts)
    return loss, gradient.ravel() + 2 * PENALTY * flat


@njit(cache=True, fastmath=True, error_model="numpy")
def _sweep(
    starts: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    switches: np.ndarray,
    counts: np.ndarray,
    features: np.ndarray,
    symptom_count: int,
    settings: np.ndarray,
    draws: np.ndarray,
) -> None:
    alpha, beta, plain_share = settings[0], settings[1], settings[2]
    topic_count = counts.shape[1]
    totals = np.zeros((2, topic_count), np.float32)
    for word in range(len(counts)):
        for k in range(topic_count):
            totals[int(word >= symptom_count), k] += counts[word, k] + beta
    in_case, odds = np.empty_like(counts[0]), np.empty_like(counts[0])
    for case in range(len(starts) - 1):
        in_case[:] = 0
        for token in range(starts[case], starts[case + 1]):
            in_case[topics[token]] += 1
        for token in range(starts[case], starts[case + 1]):
            word, topic = words[token], topics[token]
            kind = int(word >= symptom_count)
            in_case[topic] -= 1
            if not switches[token]:
                counts[word, topic] -= 1
                totals[kind, topic] -= 1
            left = np.float32(0)
            for k in range(topic_count):
                plain = plain_share * (counts[word, k] + beta) / totals[kind, k]
                odds[k] = (in_case[k] + alpha) * (plain + features[word, k])
                left += odds[k]
            # The old topic is tried first: it is usually drawn again, which saves the scan.
            left = left * draws[token, 0] - odds[topic]
            odds[topic], k = 0, 0
            while left > 0 and k < topic_count:
                left, topic, k = left - odds[k], k, k + 1
            plain = plain_share * (counts[word, topic] + beta) / totals[kind, topic]
            topics[token] = topic
            switches[token] = draws[token, 1] * (plain + features[word, topic]) > plain
            in_case[topic] += 1
            if not switches[token]:
                counts[word, topic] += 1
                totals[kind, topic] += 1

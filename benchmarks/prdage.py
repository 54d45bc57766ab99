"""PRDAGE's predictor against the same network in plain Keras, on the benchmark's validation rows.

Both sides get the same frozen symptom vectors and the same cases, without augmentation. Plain Keras
runs at the paper's settings until its validation P@5 has not risen for PATIENCE epochs. The fast
recipe then runs under each seed. Times cover building, compiling and training, and not validation.
"""

import time
import warnings

import numpy as np

import tcm_lib as tcm
from tcm_lib.core.device import found_device
from tcm_lib.core.framework import keras
from tcm_lib.core.training_loop import shared_network
from tcm_lib.evaluation.ranking import top_columns
from tcm_lib.evaluation.splits import validation_split
from tcm_lib.recommenders.prdage import RECIPES

PATIENCE, SEEDS = 2, (0, 1, 2)
warnings.filterwarnings("ignore", "Layer .* was passed an input with a mask")  # the LSTM's

train, validation = validation_split(tcm.datasets.smgcn()[0])
prdage = tcm.recommender("prdage", anchor=0, properties="public")


def our_fit(recipe, seed=0):
    """Validation P@5 and seconds from a cold start of the network. The vectors are cached."""
    shared_network.cache_clear()
    start = time.perf_counter()
    model = prdage.changed(recipe=recipe.changed(patience=0), seed=seed).fit(train)
    seconds = time.perf_counter() - start
    return model, tcm.evaluate(model.rank(validation), validation)["P@5"], seconds


def plain_keras(vectors, symptoms, herbs):
    """Validation P@5 and seconds so far, after each epoch."""
    start = time.perf_counter()
    keras.utils.set_random_seed(0)
    layers = keras.layers
    model = keras.Sequential(
        [
            layers.Embedding(*vectors.shape, weights=[vectors], mask_zero=True, trainable=False),
            layers.LSTM(256),
            layers.Dense(256, "relu"),
            layers.Dense(512, "relu"),
            layers.Dense(len(herbs), "sigmoid"),
        ]
    )
    model.compile(keras.optimizers.Adam(1e-4, beta_2=0.99), "binary_crossentropy")
    inputs, targets = symptoms.padded(train.symptoms), herbs.matrix(train.herbs).toarray()
    seconds = time.perf_counter() - start
    while True:
        start = time.perf_counter()
        model.fit(inputs, targets, batch_size=8, verbose=0)
        seconds += time.perf_counter() - start
        scores = model.predict(symptoms.padded(validation.symptoms), batch_size=512, verbose=0)
        rankings = np.array(herbs.names)[top_columns(scores, 5)].tolist()
        yield tcm.evaluate(rankings, validation)["P@5"], seconds


warm, _, _ = our_fit(RECIPES["fast"].changed(epochs=1))
plain = []
for score, seconds in plain_keras(warm.state["weights"][0], warm.symptoms, warm.herbs):
    plain.append((score, seconds))
    print(f"plain Keras, epoch {len(plain)}: P@5 {score:.4f} after {seconds:.0f} s", flush=True)
    if len(plain) - 1 - np.argmax([score for score, _ in plain]) >= PATIENCE:
        break
plain_epoch = np.median(np.diff([seconds for _, seconds in plain]))

_, _, our_epoch = our_fit(RECIPES["paper"].changed(epochs=1))
print(f"\nDevice: {found_device()}. An epoch at the paper's settings (ours includes compiling):")
ratio = plain_epoch / our_epoch
print(f"plain {plain_epoch:.1f} s, ours {our_epoch:.1f} s, {ratio:.1f} times as fast")

print(f"\nPlain Keras's best P@5 is {max(plain)[0]:.4f}. The highest that both sides reach:")
for seed in SEEDS:
    recipe = RECIPES["fast"].changed(epochs=12, patience=0)
    curve = prdage.changed(recipe=recipe, seed=seed).fit(train, validation).history["P@5"]
    level = min(curve.max(), max(plain)[0])
    # Some calls of Keras's fit take far longer than the rest, so each counts as the median one.
    plain_seconds = plain_epoch * next(n for n, (score, _) in enumerate(plain, 1) if score >= level)
    _, score, seconds = our_fit(recipe.changed(epochs=int((curve >= level).argmax()) + 1), seed)
    print(
        f"seed {seed}: {level:.4f}, plain in {plain_seconds:.0f} s, ours ({score:.4f}) in "
        f"{seconds:.1f} s: {plain_seconds / seconds:.0f} times sooner"
    )

"""Pretraining beside gensim's CBOW at the same settings, and a ConvNet fit on Fd-2."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec

import tcm_lib as tcm
from tcm_lib.classifiers.tcm2vec_network import build
from tcm_lib.core.framework import keras
from tcm_lib.data.pretraining import pretraining_corpus
from tcm_lib.embeddings.herb2vec import CBOW, FMh2v
from tcm_lib.evaluation.classification import score_labels
from tcm_lib.study.experiments.hidden_herbs import hide

os.environ["TCM_QUIET"] = "1"
WINDOW = 3


def timed(function, *args, **options):
    start = time.perf_counter()
    result = function(*args, **options)
    return result, time.perf_counter() - start


def gensim_cbow(corpus_file, workers):
    """gensim by its fastest route, a corpus file, returned as our model so that it can guess."""
    ours = CBOW(window=WINDOW)
    theirs = Word2Vec(
        corpus_file=str(corpus_file),
        vector_size=ours.width,
        window=WINDOW,
        negative=ours.negatives,
        epochs=ours.epochs,
        workers=workers,
        min_count=1,
        sample=0,
        cbow_mean=0,
        shrink_windows=False,
    )
    vectors = theirs.wv.vectors
    state = {"herbs": theirs.wv.index_to_key, "counts": theirs.wv.expandos["count"]}
    latent = np.zeros((len(vectors), 0), np.float32)
    return ours.restore(state | {"vectors": vectors, "latent": latent, "outputs": theirs.syn1neg})


def pretraining():
    train, test = tcm.split(pretraining_corpus(), 0.1)
    gapped, hidden = hide(test)
    herbs = train["herbs"].map(len).sum() * CBOW().epochs
    FMh2v(epochs=1).fit(test)  # compiles, once per installation
    with tempfile.TemporaryDirectory() as folder:
        corpus_file = Path(folder, "corpus.txt")
        corpus_file.write_text("\n".join(map(" ".join, train["herbs"])), encoding="utf-8")
        runs = {f"gensim CBOW, {n} thread(s)": timed(gensim_cbow, corpus_file, n) for n in (1, 2)}
    runs["our CBOW, 1 thread"] = timed(CBOW(window=WINDOW).fit, train)
    runs["FMh2v, 1 thread"] = timed(FMh2v(window=WINDOW).fit, train)
    runs["FMh2v, whole formula"] = timed(FMh2v().fit, train)
    print(f"{len(train):,} formulas, window {WINDOW}: seconds, million herbs/s, top-10 accuracy")
    for name, (model, seconds) in runs.items():
        guesses = model.guess(gapped)
        best = guesses.columns.to_numpy()[np.argsort(-guesses.to_numpy(), axis=1)[:, :10]]
        found = (best == np.array(hidden)[:, None]).any(axis=1).mean()
        print(f"{name:26} {seconds:5.1f} {herbs / seconds / 1e6:5.2f} {found:.3f}")


def plain_keras(model, train):
    """The same network through Keras's own fit, with the authors' padding, batches and epochs."""
    sizes = {"rows": len(model.herbs) + 1, "width": 100, "properties": 23, "rectifier": "rrelu"}
    network = build(tcm.networks.convnet, model.units, len(model.labels), **sizes)
    network.compile("adam", keras.losses.CategoricalCrossentropy(from_logits=True))
    targets = model.labels.matrix(train["labels"]).toarray()
    network.fit(model.herbs.padded(train["herbs"]), targets, batch_size=32, epochs=40, verbose=0)


def classification():
    seconds, given, true = [], [], []
    for seed, (train, test) in enumerate(tcm.folds(tcm.datasets.fd2(), 10)):
        model, taken = timed(tcm.classifier("convnet", seed=seed).fit, train)
        seconds.append(taken)
        given += model.predict(test)
        true += test["labels"].tolist()
    mean, accuracy = np.mean(seconds), score_labels(given, true)["accuracy"]
    print(f"ConvNet on Fd-2, without pretraining: {mean:.2f} s a fold, accuracy {accuracy:.3f}")
    print(f"  the first fold, which compiles the network: {seconds[0]:.2f} s")
    _, plain = timed(plain_keras, model, train)
    print(
        f"  plain Keras with the authors' recipe: {plain:.1f} s, {plain / mean:.1f} times as long"
    )


pretraining()
classification()

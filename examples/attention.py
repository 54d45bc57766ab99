"""A new Keras recommender, from its definition to a tuned comparison and a LaTeX table."""

import pandas as pd

import tcm_lib as tcm
from tcm_lib.networks import keras, ops
from tcm_lib.vectors import Vocabulary


class Attention:
    def __init__(self, width=64, epochs=8, seed=0):
        self.width, self.epochs, self.seed = width, epochs, seed

    def fit(self, cases):
        self.symptoms, self.herbs = Vocabulary.of(cases.symptoms), Vocabulary.of(cases.herbs)
        keras.utils.set_random_seed(self.seed)
        ids = keras.Input((None,), dtype="int32")  # symptom numbers, padded with 0
        vectors = keras.layers.Embedding(len(self.symptoms) + 1, self.width)(ids)
        weights = keras.layers.Dense(1, "sigmoid")(vectors) * ops.cast(
            ids[..., None] > 0, "float32"
        )
        case = keras.layers.Dense(2 * self.width, "relu")(ops.sum(weights * vectors, axis=1))
        self.network = keras.Model(ids, keras.layers.Dense(len(self.herbs), "softmax")(case))
        self.network.compile(keras.optimizers.Adam(0.003), "categorical_crossentropy")
        shown, given = (
            self.symptoms.padded(cases.symptoms),
            self.herbs.matrix(cases.herbs).toarray(),
        )
        shares = given / given.sum(axis=1, keepdims=True)  # a softmax's targets must sum to 1
        self.network.fit(shown, shares, batch_size=256, epochs=self.epochs, verbose=0)

    def scores(self, symptom_lists):
        scores = self.network.predict_on_batch(self.symptoms.padded(symptom_lists))
        return pd.DataFrame(scores, columns=self.herbs.names)


if __name__ == "__main__":
    train, test = tcm.datasets.smgcn()
    models = {"popularity": "popularity", "ridge": "ridge", "attention": Attention}
    trials = {  # three each, scored on validation rows
        "ridge": [{"penalty": penalty} for penalty in (1.5, 5, 15)],
        "attention": [{"epochs": epochs} for epochs in (4, 8, 16)],
    }
    tuned = tcm.search(models, trials, train).best
    print(tcm.compare(tuned, train, test, seeds=3).table(against="attention").latex())

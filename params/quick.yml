# A demonstration on the starter corpus. It needs no network. See docs/parameters.md.
corpus: starter
seeds: 2
folds: 3
workers: 1
dictionaries: []
anchors: [10, 30]
recommender_settings:
  prdage: {encoder: ngrams, width: 64, recipe: {batch_size: 128, learning_rate: 0.01, epochs: 8}}
classifier_settings: {}

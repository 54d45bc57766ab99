# A demonstration on the starter corpus. It needs no network. See docs/parameters.md.
corpus: starter
seeds: 2
folds: 3
workers: 1
dictionaries: []
anchors: [10, 30]
recommender_settings: {}
classifier_settings: {}

# The study itself, on the public data. See docs/parameters.md.
corpus: public
seeds: 3
folds: 10
workers: 2
dictionaries: [gbt]
anchors: [10, 20, 30, 40, 50, 60]
baseline_checks: [search, recipes, memory]
recommender_settings:
  prdage: {properties: public}
  kgetm: {properties: public}
  kdhr: {properties: public}
classifier_settings: {}

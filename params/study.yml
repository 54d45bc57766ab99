# The study itself, on the public data. See docs/parameters.md.
corpus: public
seeds: 3
folds: 10
workers: 2
dictionaries: [gbt]
anchors: [10, 20, 30, 40, 50, 60]
baseline_checks: [recipes, memory]
search_spaces:
  neighbours: [{sharpness: 3}, {sharpness: 5}, {sharpness: 8}]
  ridge: [{penalty: 1.5}, {penalty: 5}, {penalty: 15}]
  kgetm:
    - {topics: 20, mixture: 0.5, alpha: 0.05}
    - {topics: 30, mixture: 0.2, alpha: 0.02}
    - {topics: 50, mixture: 0.5, alpha: 0.01}
  smgcn: [{penalty: 0.007}, {penalty: 0.07}, {penalty: 0.2}]
  tcmpr: [{recipe.learning_rate: 0.0025}, {recipe.learning_rate: 0.005}, {recipe.learning_rate: 0.01}]
  kdhr:
    - {weight_decay: 0, recipe.learning_rate: 0.003}
    - {weight_decay: 0.00001, recipe.learning_rate: 0.003}
    - {weight_decay: 0.00001, recipe.learning_rate: 0.01}
  prdage: [{recipe.learning_rate: 0.0005}, {recipe.learning_rate: 0.001}, {recipe.learning_rate: 0.002}]
recommender_settings:
  prdage: {properties: public}
  kgetm: {properties: public}
  kdhr: {properties: public}
classifier_settings: {}

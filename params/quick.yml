# A demonstration on the starter corpus. It needs no network. See docs/parameters.md.
corpus: starter
seeds: 2
folds: 3
workers: 1
dictionaries: []
practice_cases: 1000
anchors: [10, 30]
recommender_settings:
  blend: {networks: 1}
  smgcn: {recipe: {learning_rate: 0.002, batch_size: 256, epochs: 30, patience: 0}}
  kdhr: {recipe: {epochs: 40, patience: 0}}
  tcmpr: {recipe: {epochs: 30, patience: 0}}
  prdage: {encoder: ngrams, width: 64, recipe: {batch_size: 128, learning_rate: 0.01, epochs: 25}}
classifier_settings:
  convnet: {units: 32, recipe: {learning_rate: 0.02, epochs: 4}}
  recnet: {units: 16, recipe: {learning_rate: 0.03, epochs: 4}}
  rcnnnet: {units: 16, recipe: {learning_rate: 0.03, epochs: 4}}
  widedeepnet: {units: 48, recipe: {learning_rate: 0.004, epochs: 7}}

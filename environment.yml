# Python packages are declared in pyproject.toml. PyTorch comes from here because its CPU build
# saves several GB and leaves the GPU to TensorFlow.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch-cpu
  - pip:
      - --editable .[dev]

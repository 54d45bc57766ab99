# `python tasks.py env` builds `.venv` from this file, and then makes it load its own C++ library.
# Python packages are declared in pyproject.toml. PyTorch comes from here because its CPU build
# saves several GB and leaves the GPU to TensorFlow. The two limits are the study's versions.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - numpy<=2.5.4
  - pytorch-cpu<=2.13.0
  - pip:
      - --editable .[dev]

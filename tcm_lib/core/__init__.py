"""Errors, the cache, vocabularies, model folders and the training loop."""

import time

from tcm_lib.core.patches import watch_imports

LOADED_AT = time.time()  # a file edited after this may differ from the code that is running
watch_imports()

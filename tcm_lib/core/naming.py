"""Layer names that do not depend on what a process has built before."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import Any


def numbered_afresh(build: Callable[..., Any]) -> Callable[..., Any]:
    """For a network in which three or more gradients meet.

    TensorFlow adds them in the order of their layers' names, and dense_10 sorts before dense_9. The
    rounding differs, and training makes that grow. Keras numbers layers anew in each thread.
    """

    @wraps(build)
    def in_own_thread(*args: Any, **kwargs: Any) -> Any:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(build, *args, **kwargs).result()

    return in_own_thread

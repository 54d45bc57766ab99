import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TCM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def pytest_runtest_setup(item):
    if item.get_closest_marker("public") and not os.environ.get("TCM_DATA_MIRROR"):
        pytest.skip("needs the public data: run `tcm fetch DIR` and set TCM_DATA_MIRROR")

import sys

import pytest
from hypothesis.internal.conjecture import providers


@pytest.fixture(autouse=True, scope="session")
def examples_follow_the_seed_alone():
    """Hypothesis also draws constants from whichever of our modules a worker has imported."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(providers, "is_local_module_file", lambda path: False, raising=False)
        yield


@pytest.fixture(autouse=True, scope="session")
def edited_modules_are_read_again():
    """Bytecode would hide an edit that keeps a file's size and is made within the second."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        yield

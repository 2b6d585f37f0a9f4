from contextlib import closing

import pytest

from grader.sandbox.runner import LocalRunner


@pytest.fixture(scope="session")
def runner():
    """One warm parent serves all the tests that grade in this process."""
    with closing(LocalRunner()) as shared:
        yield shared

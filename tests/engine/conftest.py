from contextlib import closing

import pytest
from support.courses import WEEK, lesson_course

from grader.sample import Generator
from grader.sandbox.runner import LocalRunner


@pytest.fixture(scope="session")
def runner():
    """One warm parent serves all the tests that grade in this process."""
    with closing(LocalRunner()) as shared:
        yield shared


@pytest.fixture(scope="session")
def week1(tmp_path_factory):
    return Generator(lesson_course(tmp_path_factory.mktemp("week1")), WEEK)

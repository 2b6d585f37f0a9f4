import pytest
from support.courses import WEEK, lesson_course

from grader.sample import Generator


@pytest.fixture(scope="session")
def week1(tmp_path_factory):
    return Generator(lesson_course(tmp_path_factory.mktemp("week1")), WEEK)

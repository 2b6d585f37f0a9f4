"""Open a course's gradebook, waiting for anyone who has it locked."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbgrader.api
import sqlalchemy as sql
from nbgrader.dbutil import ALEMBIC_DIR

from grader.course import Course
from grader.errors import CourseError
from grader.settings import read_settings

RESULTS = sql.Table(
    "mlcourse_result",
    sql.MetaData(),
    sql.Column("week", sql.String(128), primary_key=True),
    sql.Column("student", sql.String(128), primary_key=True),
    sql.Column("graded_from", sql.String(64), nullable=False),  # a digest; empty if it is to be tried again
    sql.Column("work", sql.JSON, nullable=False),  # a digest of each answer
    sql.Column("result", sql.JSON, nullable=False),
)


def gradebook_file(course: Course) -> Path | None:
    """None if the gradebook is on a database server."""
    url = sql.make_url(course.layout.db_url)
    return course.root / url.database if url.get_backend_name() == "sqlite" and url.database else None


class Database:
    def __init__(self, course: Course) -> None:
        self.file, self.wait = gradebook_file(course), read_settings(course.config).gradebook_wait
        url = sql.URL.create("sqlite", database=str(self.file)) if self.file else course.layout.db_url
        options = {"timeout": self.wait, "isolation_level": None} if self.file else {}
        self.engine = sql.create_engine(url, connect_args=options, poolclass=sql.NullPool)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sql.Connection]:
        """All of it is recorded, or none."""
        try:
            with self.engine.begin() as connection:
                if self.file:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except sql.exc.DatabaseError as error:
            if "locked" not in str(error.orig):
                raise CourseError(f"The gradebook cannot be used: {error.orig}.") from error
            raise CourseError(
                f"The gradebook is still locked after {self.wait:g} s. Close the Formgrader, or whatever "
                "else has it open, and run the same command again. Everything recorded so far is kept."
            ) from error


def create_tables(connection: sql.Connection) -> None:
    """As nbgrader's `Gradebook` does, but without running `alembic`, which is slow and may not be on PATH."""
    existing = set(sql.inspect(connection).get_table_names())
    if not existing:
        from alembic.script import ScriptDirectory

        connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)")
        head = ScriptDirectory(ALEMBIC_DIR).get_current_head()
        connection.execute(sql.text("INSERT INTO alembic_version VALUES (:head)"), {"head": head})
    for metadata in (nbgrader.api.Base.metadata, RESULTS.metadata):
        if not existing.issuperset(metadata.tables):
            metadata.create_all(connection)

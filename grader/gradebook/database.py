"""Open a course's gradebook, and read and write its rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import nbgrader.api
import sqlalchemy as sql
from nbgrader.dbutil import ALEMBIC_DIR

from grader.course import Course
from grader.errors import CourseError
from grader.settings import read_settings

TABLES = nbgrader.api.Base.metadata.tables
RESULTS = sql.Table(
    "mlcourse_result",
    sql.MetaData(),
    sql.Column("week", sql.String(128), primary_key=True),
    sql.Column("student", sql.String(128), primary_key=True),
    sql.Column("graded_from", sql.String(64), nullable=False),  # see engine/freshness.py
    sql.Column("work", sql.JSON, nullable=False),  # a digest of each answer
    sql.Column("result", sql.JSON, nullable=False),
)


class Database:
    def __init__(self, course: Course) -> None:
        self.file, self.wait = course.gradebook_file, read_settings(course.config).gradebook_wait
        url = sql.URL.create("sqlite", database=str(self.file)) if self.file else course.layout.db_url
        options = {"timeout": self.wait, "isolation_level": None} if self.file else {}
        self.engine = sql.create_engine(url, connect_args=options, poolclass=sql.NullPool)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sql.Connection]:
        """A connection whose changes are recorded all or not at all. It waits for a lock."""
        try:
            with self.engine.begin() as connection:
                if self.file:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except sql.exc.DatabaseError as error:
            if "locked" not in str(error.orig):
                raise CourseError(
                    f"The gradebook cannot be used: {error.orig}. What was recorded before is kept."
                ) from error
            raise CourseError(
                f"The gradebook is still locked after {self.wait:g} s. Another program may be writing to it. "
                "On a network drive (NFS) the lock can be stale, or locking may not work at all: keep the "
                "gradebook on a local disk, with c.CourseDirectory.db_url. Everything recorded so far is kept."
            ) from error

    @contextmanager
    def reading(self) -> Iterator[sql.Connection | None]:
        """A connection to read from, or None if there is no gradebook yet. It never makes one."""
        if self.file and not self.file.exists():
            yield None
            return
        with self.transaction(write=False) as connection:
            yield connection if sql.inspect(connection).has_table("grade") else None


def create_tables(connection: sql.Connection) -> None:
    """Make the tables that are missing, without running `alembic`, which is slow and may not be on PATH."""
    existing = set(sql.inspect(connection).get_table_names())
    if not existing:
        from alembic.script import ScriptDirectory

        connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)")
        head = ScriptDirectory(ALEMBIC_DIR).get_current_head()
        connection.execute(sql.text("INSERT INTO alembic_version VALUES (:head)"), {"head": head})
    for metadata in (nbgrader.api.Base.metadata, RESULTS.metadata):
        if not existing.issuperset(metadata.tables):
            metadata.create_all(connection)


def select(connection: sql.Connection, table: str, **equal: Any) -> Sequence[sql.Row[Any]]:
    """The rows whose columns have these values, or for a list one of its values."""
    return connection.execute(sql.select(TABLES[table]).where(*_matching(table, equal))).all()


def insert(connection: sql.Connection, table: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        connection.execute(sql.insert(TABLES[table]), rows)


def update(connection: sql.Connection, table: str, rows: list[dict[str, Any]]) -> None:
    """Each row names its `id`."""
    if rows:
        changes = [{"row" if name == "id" else name: value for name, value in row.items()} for row in rows]
        connection.execute(
            sql.update(TABLES[table]).where(TABLES[table].c.id == sql.bindparam("row")), changes
        )


def delete(connection: sql.Connection, table: str, **equal: Any) -> None:
    connection.execute(sql.delete(TABLES[table]).where(*_matching(table, equal)))


def _matching(table: str, equal: dict[str, Any]) -> list[Any]:
    columns = TABLES[table].c
    return [columns[name].in_(v) if isinstance(v, list) else columns[name] == v for name, v in equal.items()]

"""Bring an assignment's own rows in nbgrader's tables up to date, even after marking has begun."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sql
from nbgrader.api import new_uuid

from grader.authoring.master import Master, Role, Slot
from grader.course import Course
from grader.gradebook.database import Database, create_tables, delete, insert, select, update

_DETAILS = {"GradeCell": "grade_cells", "SolutionCell": "solution_cells", "TaskCell": "task_cells"}


@dataclass
class NotebookRows:
    id: str
    graded: dict[str, str] = field(default_factory=dict)  # the cell's id, by grade_id
    commented: dict[str, str] = field(default_factory=dict)
    answer_of: dict[str, str] = field(default_factory=dict)  # the grade_id of each test's answer


@dataclass
class Rows:
    """The ids under which the gradebook knows an assignment."""

    id: str
    notebooks: dict[str, NotebookRows]
    notices: list[str]
    cells: set[tuple[str, str]] = field(default_factory=set)  # each notebook's, by name


def _ensure(connection: sql.Connection, table: str, key: dict[str, Any], **values: Any) -> str:
    if not (found := select(connection, table, **key)):
        row = {"id": new_uuid(), **key, **values}
        insert(connection, table, [row])
        return str(row["id"])
    if any(getattr(found[0], name) != value for name, value in values.items()):
        update(connection, table, [{"id": found[0].id, **values}])
    return str(found[0].id)


def create_gradebook(course: Course) -> None:
    with Database(course).transaction() as connection:
        create_tables(connection)


def save_assignment(course: Course, week: str, masters: Sequence[Master]) -> Rows:
    with Database(course).transaction() as connection:
        create_tables(connection)
        return _save(connection, course, week, masters)


def _save(connection: sql.Connection, course: Course, week: str, masters: Sequence[Master]) -> Rows:
    if found := select(connection, "assignment", name=week):
        rows = Rows(found[0].id, {}, [])
    else:
        owner = _ensure(connection, "course", {"id": course.layout.course_id or "default_course"})
        rows = Rows(_ensure(connection, "assignment", {"name": week}, course_id=owner), {}, [])
    for master in masters:
        kernel = json.dumps(master.metadata.get("kernelspec", {}))
        notebook = _ensure(
            connection, "notebook", {"name": master.name, "assignment_id": rows.id}, kernelspec=kernel
        )
        rows.notebooks[master.name] = _save_cells(connection, notebook, master.slots, rows.notices)
    for old in select(connection, "notebook", assignment_id=rows.id):
        if old.name not in rows.notebooks:
            _save_cells(connection, old.id, (), rows.notices)
        rows.cells |= {(old.name, cell.name) for cell in select(connection, "base_cell", notebook_id=old.id)}
    return rows


def _save_cells(
    connection: sql.Connection, notebook: str, slots: Sequence[Slot], notices: list[str]
) -> NotebookRows:
    tests = {slot.grade_id: slot.answer.grade_id for slot in slots if slot.role is Role.TEST and slot.answer}
    rows = NotebookRows(notebook, answer_of=tests)
    known = [slot for slot in slots if slot.role is not Role.GIVEN]
    for slot in known:
        key = {"name": slot.grade_id, "notebook_id": notebook}
        locked = slot.role is not Role.ANSWER and bool(
            slot.nbgrader.get("locked") or slot.nbgrader.get("grade")
        )
        about = {"cell_type": slot.kind, "source": slot.source, "checksum": slot.nbgrader.get("checksum")}
        _ensure(connection, "source_cell", key, locked=locked, **about)
        for kind, flag in (("GradeCell", "grade"), ("SolutionCell", "solution"), ("TaskCell", "task")):
            if slot.nbgrader.get(flag):
                cell = _ensure(connection, "base_cell", key | {"type": kind})
                details = {} if flag == "solution" else {"max_score": slot.points, "cell_type": slot.kind}
                notices += _changed_points(connection, kind, cell, slot) if details else []
                _ensure(connection, _DETAILS[kind], {"id": cell}, **details)
                rows.graded |= {} if flag == "solution" else {slot.grade_id: cell}
                rows.commented |= {} if flag == "grade" else {slot.grade_id: cell}
    names = {slot.grade_id for slot in known}
    gone = [
        row.id for row in select(connection, "source_cell", notebook_id=notebook) if row.name not in names
    ]
    delete(connection, "source_cell", id=gone)
    for row in select(connection, "base_cell", notebook_id=notebook):
        if row.id not in (*rows.graded.values(), *rows.commented.values()):
            _retire(connection, row, notices)
    return rows


def _changed_points(connection: sql.Connection, kind: str, cell: str, slot: Slot) -> Iterator[str]:
    for old in select(connection, _DETAILS[kind], id=cell):
        grades = select(connection, "grade", cell_id=cell) if old.max_score != slot.points else ()
        if marked := sum(row.manual_score is not None for row in grades):
            yield (
                f"{slot.grade_id} has gone from {old.max_score:g} to {slot.points:g} points. Its {marked} "
                "manual marks are not scaled, and any above the new maximum are held."
            )


def _retire(connection: sql.Connection, cell: sql.Row[Any], notices: list[str]) -> None:
    """Remove a cell that has left the assignment, unless it has a marker's points or comments."""
    grades = select(connection, "grade", cell_id=cell.id)
    marked = any(row.manual_score is not None or row.extra_credit for row in grades)
    if marked or any(row.manual_comment for row in select(connection, "comment", cell_id=cell.id)):
        notices.append(
            f"{cell.name} is no longer in the assignment, but has manual marks or comments. They are kept, and "
            "its points still count: clear them, or give the cell its old name back."
        )
        return
    for table in ("grade", "comment"):
        delete(connection, table, cell_id=cell.id)
    for table in (_DETAILS[cell.type], "base_cell"):
        delete(connection, table, id=cell.id)


def stored_source(course: Course, week: str, notebook: str, grade_id: str) -> str | None:
    """A cell as `nbgrader generate_assignment` last wrote it out."""
    with Database(course).reading() as connection:
        if not connection:
            return None
        owners = [row.id for row in select(connection, "assignment", name=week)]
        notebooks = [row.id for row in select(connection, "notebook", name=notebook, assignment_id=owners)]
        found = select(connection, "source_cell", name=grade_id, notebook_id=notebooks)
    return found[0].source if found else None

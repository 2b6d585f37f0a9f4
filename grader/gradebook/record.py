"""Record results in nbgrader's tables and in ours. A marker's own marks and comments are never written to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sql
from nbgrader.api import Gradebook, new_uuid
from nbgrader.preprocessors import AssignLatePenalties

from grader.course import Course
from grader.engine.grading import Graded
from grader.gradebook.assignments import TABLES, Rows, insert, select, update
from grader.gradebook.database import RESULTS, Database
from grader.gradebook.results import Result, Status

CHANGED_SINCE = "was changed after it was marked by hand"


@dataclass(frozen=True)
class Move:
    """A change in a student's total, manual marks included. None stands for not graded."""

    student: str
    before: float | None
    after: float | None
    cells: tuple[str, ...]


def record(connection: sql.Connection, rows: Rows, batch: Sequence[Graded]) -> list[Move]:
    return _Batch(connection, rows, batch).write()


class _Batch:
    """Reads and writes each table once, for any number of submissions."""

    def __init__(self, connection: sql.Connection, rows: Rows, batch: Sequence[Graded]) -> None:
        self.connection, self.rows, self.batch = connection, rows, batch
        self.new: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.changed: dict[str, list[dict[str, Any]]] = defaultdict(list)
        students = [graded.result.student for graded in batch]
        self.ours = (RESULTS.c.week == batch[0].result.week, RESULTS.c.student.in_(students))
        self.earlier = {row.student: row for row in connection.execute(sql.select(RESULTS).where(*self.ours))}
        self.found: dict[tuple[Any, ...], sql.Row[Any]] = {}
        notebooks = rows.notebooks.values()
        self._read("student", id=students)
        sent = self._read("submitted_assignment", assignment_id=[rows.id], student_id=students)
        theirs = self._read("submitted_notebook", notebook_id=[n.id for n in notebooks], assignment_id=sent)
        self._read("grade", cell_id=[c for n in notebooks for c in n.graded.values()], notebook_id=theirs)
        self._read(
            "comment", cell_id=[c for n in notebooks for c in n.commented.values()], notebook_id=theirs
        )

    def _read(self, table: str, **key: list[str]) -> list[str]:
        rows = select(self.connection, table, **key)
        self.found |= {(table, *(getattr(row, name) for name in key)): row for row in rows}
        return [row.id for row in rows]

    def _put(self, table: str, key: dict[str, str], **values: Any) -> tuple[str, Any]:
        """The row's id, and the row as it was."""
        if (old := self.found.get((table, *key.values()))) is None:
            self.new[table].append(row := {"id": new_uuid(), **key, **values})
            return row["id"], None
        if any(getattr(old, name) != value for name, value in values.items()):
            self.changed[table].append({"id": old.id, **values})
        return old.id, old

    def write(self) -> list[Move]:
        moves, stored = [], []
        for graded in self.batch:
            result, move = self._submission(graded)
            moves += [move] if move else []
            earlier = self.earlier.get(result.student)
            stored.append(
                {
                    "week": result.week,
                    "student": result.student,
                    "graded_from": graded.graded_from,
                    "work": graded.work or (earlier.work if earlier else {}),
                    "result": vars(result) | {"tests": [vars(test) for test in result.tests]},
                }
            )
        for table in ("student", "submitted_assignment", "submitted_notebook", "grade", "comment"):
            insert(self.connection, table, self.new[table])
            update(self.connection, table, self.changed[table])
        self.connection.execute(sql.delete(RESULTS).where(*self.ours))
        self.connection.execute(sql.insert(RESULTS), stored)
        return moves

    def _submission(self, graded: Graded) -> tuple[Result, Move | None]:
        result, student = graded.result, graded.result.student
        has_marks, earlier = result.status is not Status.NOT_GRADED, self.earlier.get(student)
        key = {"assignment_id": self.rows.id, "student_id": student}
        old = self.found.get(("submitted_assignment", *key.values()))
        if not has_marks and not old:  # nbgrader would count a row without marks as a zero
            return result, None
        self._put("student", {"id": student})
        time = graded.timestamp or (old.timestamp if old else None)
        submission, _ = self._put("submitted_assignment", key, timestamp=time)
        scores = {(test.notebook, test.grade_id): test.points for test in result.tests}
        before, after, moved, remarked, notebooks = 0.0, 0.0, [], [], []
        for name, notebook in self.rows.notebooks.items():
            key = {"notebook_id": notebook.id, "assignment_id": submission}
            row = self.found.get(("submitted_notebook", *key.values()))
            theirs = row.id if row else self._put("submitted_notebook", key, flagged=False)[0]
            notebooks.append(row or self.new["submitted_notebook"][-1])
            for grade_id, cell in notebook.graded.items():
                auto = scores.get((name, grade_id), 0.0 if (name, grade_id) in graded.blank else None)
                was = self.found.get(("grade", cell, theirs))
                manual, extra = (was.manual_score, was.extra_credit or 0) if was else (None, 0)
                pending = auto is None and manual is None
                self._put(
                    "grade",
                    {"cell_id": cell, "notebook_id": theirs},
                    auto_score=auto,
                    needs_manual_grade=pending,
                )
                then, now = ((was and was.auto_score) or 0, auto or 0) if manual is None else (manual, manual)
                before, after = before + then + extra, after + now + extra
                moved += [grade_id] if abs(now - then) > 1e-9 else []
                work = graded.work.get(f"{name}/{grade_id}")
                if (
                    manual is not None
                    and work
                    and earlier
                    and earlier.work.get(f"{name}/{grade_id}", work) != work
                ):
                    remarked.append(f"the answer to {grade_id} {CHANGED_SINCE}")
            for grade_id, cell in notebook.commented.items():
                comment = "No response." if (name, grade_id) in graded.blank else None
                self._put("comment", {"cell_id": cell, "notebook_id": theirs}, auto_comment=comment)
        for test in earlier.result["tests"] if earlier else ():
            if (
                test["points"] and (test["notebook"], test["grade_id"]) not in self.rows.cells
            ):  # it was removed
                before += test["points"]
                moved.append(test["grade_id"])
        if has_marks:
            result = self._flag(result, remarked, notebooks)
        had_marks = earlier.result["status"] != Status.NOT_GRADED if earlier else bool(old and before)
        if (moved if had_marks and has_marks else had_marks != has_marks) and (earlier or had_marks):
            return result, Move(
                student, before if had_marks else None, after if has_marks else None, tuple(moved)
            )
        return result, None

    def _flag(self, result: Result, remarked: list[str], notebooks: list[Any]) -> Result:
        """The Formgrader's flag goes up for a new cause. One that a marker raised or lowered stays so."""
        earlier = self.earlier.get(result.student)
        old_causes = (
            earlier.result["causes"] if earlier and earlier.result["status"] == Status.NEEDS_REVIEW else []
        )
        still_flagged = any(getattr(row, "flagged", False) for row in notebooks)
        carried = [cause for cause in old_causes if still_flagged and cause.endswith(CHANGED_SINCE)]
        causes = tuple(dict.fromkeys([*result.causes, *remarked, *carried]))
        is_new = bool(remarked or set(causes) - set(old_causes))
        if is_new or (old_causes and not causes):
            for row in notebooks:
                if isinstance(row, dict):
                    row["flagged"] = is_new
                else:
                    self.changed["submitted_notebook"].append({"id": row.id, "flagged": is_new})
        return replace(result, causes=causes, status=Status.NEEDS_REVIEW if causes else Status.GRADED)


@dataclass(frozen=True)
class Recorded:
    graded_from: str
    has_marks: bool
    flagged: bool


def read_recorded(database: Database, week: str) -> dict[str, Recorded]:
    """What is recorded already. A result whose marks someone has removed is left out."""
    if database.file and not database.file.exists():
        return {}
    sent, notebook, assignment = (
        TABLES[n] for n in ("submitted_assignment", "submitted_notebook", "assignment")
    )
    marked = sql.select(sent.c.student_id, notebook.c.flagged).select_from(
        notebook.join(sent).join(assignment)
    )
    results = sql.select(RESULTS.c.student, RESULTS.c.graded_from, RESULTS.c.result["status"].as_string())
    with database.transaction(write=False) as connection:
        if not sql.inspect(connection).has_table(RESULTS.name):
            return {}
        flags: dict[str, bool] = {}
        for student, flagged in connection.execute(marked.where(assignment.c.name == week)):
            flags[student] = flags.get(student, False) or bool(flagged)
        return {
            student: Recorded(digest, status != Status.NOT_GRADED, flags.get(student, False))
            for student, digest, status in connection.execute(results.where(RESULTS.c.week == week))
            if student in flags or status == Status.NOT_GRADED
        }


def apply_late_plugin(course: Course, week: str) -> None:
    """Only for a course that has chosen an nbgrader late plugin. It needs no regrading."""
    if not any(course.config.get(section) for section in ("LateSubmissionPlugin", "AssignLatePenalties")):
        return
    plugin = AssignLatePenalties(config=course.config).plugin_class(config=course.config)
    with Gradebook(str(Database(course).engine.url.render_as_string(hide_password=False))) as gradebook:
        for submission in gradebook.assignment_submissions(week):
            late = submission.total_seconds_late
            for notebook in submission.notebooks:
                penalty = (
                    plugin.late_submission_penalty(submission.student_id, notebook.score, late)
                    if late
                    else None
                )
                notebook.late_submission_penalty = penalty and min(max(penalty, 0), notebook.score)
        gradebook.db.commit()

"""Record results in nbgrader's tables and in ours. A marker's own marks and comments are never written to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sql
from nbgrader.api import new_uuid

from grader.course import Course
from grader.gradebook.assignments import NotebookRows, Rows
from grader.gradebook.database import RESULTS, Database, insert, select, update
from grader.gradebook.results import Graded, Result, Status

CHANGED_SINCE = "was changed after it was marked by hand"
SCORED_ANEW = "has had other automatic points since it was marked by hand"


@dataclass(frozen=True)
class Move:
    """A change in a student's total, manual marks included. None stands for not graded."""

    student: str
    before: float | None
    after: float | None
    cells: tuple[str, ...]


def record(course: Course, rows: Rows, batch: Sequence[Graded]) -> list[Move]:
    with Database(course).transaction() as connection:
        return _Batch(connection, rows, batch).write()


def save_names(course: Course, names: Mapping[str, str]) -> None:
    """Name the students whom nobody has named. The id stands in for no name, or the Formgrader says "None"."""
    with Database(course).transaction() as connection:
        named = []
        for row in select(connection, "student"):
            if not row.first_name and row.last_name in (None, "", row.id):
                first, _, last = (names.get(row.id) or row.id).rpartition(" ")
                named.append({"id": row.id, "first_name": first, "last_name": last})
        update(connection, "student", named)


def save_penalties(course: Course, week: str, penalties: Mapping[str, Mapping[str, float]]) -> None:
    """Store a late plugin's penalties, by student and notebook, where nbgrader's own tools read them."""
    with Database(course).transaction() as connection:
        owner = [row.id for row in select(connection, "assignment", name=week)]
        names = {row.id: row.name for row in select(connection, "notebook", assignment_id=owner)}
        senders = {
            row.id: row.student_id for row in select(connection, "submitted_assignment", assignment_id=owner)
        }
        changes = [
            {"id": row.id, "late_submission_penalty": theirs[names[row.notebook_id]] or None}
            for row in select(connection, "submitted_notebook", notebook_id=[*names])
            if (theirs := penalties.get(senders[row.assignment_id]))
        ]
        update(connection, "submitted_notebook", changes)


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
        """Add or change a row. Returns its id, and the row as it was."""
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
        submission, _ = self._put(
            "submitted_assignment", key, timestamp=graded.timestamp or (old and old.timestamp)
        )
        if earlier and earlier.work.get("files") == graded.work.get("files"):
            changed = set()
        elif earlier:
            changed = {
                name for name, digest in graded.work.items() if earlier.work.get(name, digest) != digest
            }
        else:  # nbgrader's own executor graded it, and only its time tells of a new attempt
            changed = set(graded.work if old and graded.timestamp not in (None, old.timestamp) else ())
        totals: list[tuple[str, float, float]] = []  # each cell's points, before and after
        causes, notebooks = [], []
        for name, notebook in self.rows.notebooks.items():
            key = {"notebook_id": notebook.id, "assignment_id": submission}
            row = self.found.get(("submitted_notebook", *key.values()))
            theirs = row.id if row else self._put("submitted_notebook", key, flagged=False)[0]
            notebooks.append(row or self.new["submitted_notebook"][-1])
            causes += self._notebook(graded, name, notebook, theirs, changed, totals)
        for test in earlier.result["tests"] if earlier else ():
            if (test["notebook"], test["grade_id"]) not in self.rows.cells:  # it has been removed
                totals.append((test["grade_id"], test["points"], 0))
        if has_marks:
            result = self._flag(result, causes, notebooks, bool(changed))
        before, after = sum(then for _, then, _ in totals), sum(now for _, _, now in totals)
        moved = tuple(grade_id for grade_id, then, now in totals if abs(now - then) > 1e-9)
        had_marks = earlier.result["status"] != Status.NOT_GRADED if earlier else bool(old and before)
        if (moved if had_marks and has_marks else had_marks != has_marks) and (earlier or had_marks):
            return result, Move(student, before if had_marks else None, after if has_marks else None, moved)
        return result, None

    def _notebook(
        self,
        graded: Graded,
        name: str,
        notebook: NotebookRows,
        theirs: str,
        changed: set[str],
        totals: list[tuple[str, float, float]],
    ) -> list[str]:
        """Put one notebook's scores. Returns why a person's marks or comments on it may no longer apply."""
        scores = {test.grade_id: test.points for test in graded.result.tests if test.notebook == name}
        touched, rescored = set(), set()  # cells that a person has marked, and that the tests score anew
        for grade_id, cell in notebook.graded.items():
            auto = scores.get(grade_id, 0.0 if (name, grade_id) in graded.blank else None)
            was = self.found.get(("grade", cell, theirs))
            manual, extra, old = (
                (was.manual_score, was.extra_credit or 0, was.auto_score) if was else (None, 0, None)
            )
            pending = auto is None and manual is None
            self._put(
                "grade", {"cell_id": cell, "notebook_id": theirs}, auto_score=auto, needs_manual_grade=pending
            )
            then, now = (old or 0, auto or 0) if manual is None else (manual, manual)
            totals.append((grade_id, then + extra, now + extra))
            if manual is not None or extra:
                touched.add(grade_id)
            if None not in (old, auto) and old != auto and (extra or manual != auto):
                rescored.add(grade_id)
        for grade_id, cell in notebook.commented.items():
            comment = "No response." if (name, grade_id) in graded.blank else None
            _, was = self._put("comment", {"cell_id": cell, "notebook_id": theirs}, auto_comment=comment)
            if was and was.manual_comment:  # a comment on an answer speaks of its tests too
                touched |= {
                    grade_id,
                    *(test for test, answer in notebook.answer_of.items() if answer == grade_id),
                }
        causes: dict[str, str] = {}
        for grade_id in sorted(touched):
            answer = notebook.answer_of.get(grade_id, grade_id)
            if changed & {f"{name}/{grade_id}", f"{name}/{grade_id}+"}:
                causes[answer] = f"the answer to {answer} {CHANGED_SINCE}"
            elif grade_id in rescored:
                causes.setdefault(answer, f"{answer} {SCORED_ANEW}")
        return list(causes.values())

    def _flag(self, result: Result, outdated: list[str], notebooks: list[Any], is_new_work: bool) -> Result:
        """Raise the Formgrader's flag for a new cause or new work. Otherwise it stays as a marker left it."""
        earlier = self.earlier.get(result.student)
        old = earlier.result["causes"] if earlier and earlier.result["status"] == Status.NEEDS_REVIEW else []
        was_flagged = any(getattr(row, "flagged", False) for row in notebooks)
        unsettled = [cause for cause in old if was_flagged and cause.endswith((CHANGED_SINCE, SCORED_ANEW))]
        causes = tuple(dict.fromkeys([*result.causes, *outdated, *unsettled]))
        is_new = bool(outdated or set(causes) - set(() if is_new_work else old))
        if is_new or (old and not causes):
            for row in notebooks:
                if isinstance(row, dict):
                    row["flagged"] = is_new
                else:
                    self.changed["submitted_notebook"].append({"id": row.id, "flagged": is_new})
        return replace(result, causes=causes, status=Status.NEEDS_REVIEW if causes else Status.GRADED)

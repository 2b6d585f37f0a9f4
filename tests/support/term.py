"""A small plain course for tests of a whole week: its cells, students' work, and a marker's hand."""

from nbformat.v4 import new_markdown_cell
from support.courses import asserts, function, plain_course, written

from grader.engine.standings import read_standings
from grader.gradebook.database import Database, select, update
from grader.gradebook.results import Status
from grader.sample import Generator, code_cell


def cells(argument=2, test_points=2, essay_points=3, prose="Double a number."):
    """`x * x` passes the test only while its argument is 2."""
    return [
        new_markdown_cell(prose, id="intro"),
        function("double", "x", "2 * x"),
        asserts("test_double", test_points, f"assert double({argument}) == {2 * argument}"),
        new_markdown_cell("Why does it work?", id="question"),
        written("essay", essay_points),
        new_markdown_cell("That is all.", id="end"),
    ]


def small_course(folder, settings="", **changes):
    other = [
        new_markdown_cell("Halve a number."),
        function("halve", "x", "x / 2"),
        asserts("t", 1, "halve(2)"),
    ]
    plain_course(folder, {"ps2": other}, week="ps2")
    return plain_course(folder, {"ps1": cells(**changes)}, settings)


def worked(course, result="2 * x", essay="Because.", at_end=""):
    """A notebook whose answer leaves the work to a helper, in a cell of its own."""
    answers = {"double": "def double(x):\n    return helper(x)"} | ({"essay": essay} if essay else {})
    notebook = Generator(course, "ps1").notebook(answers)
    notebook["cells"].insert(1, code_cell(f"def helper(x):\n    return {result}") | {"id": "helper"})
    notebook["cells"] += [new_markdown_cell(at_end, id="mine")] * bool(at_end)
    return notebook


def by_hand(course, student, table, cell=None, **values):
    """Change a student's row of "grade", "comment" or "submitted_notebook", as the Formgrader does."""
    with Database(course).transaction() as connection:
        sent = [row.id for row in select(connection, "submitted_assignment", student_id=student)]
        rows = select(connection, "submitted_notebook", assignment_id=sent)
        if cell:
            named = [row.id for row in select(connection, "base_cell", name=cell)]
            rows = select(connection, table, notebook_id=[row.id for row in rows], cell_id=named)
        assert len(rows) == 1
        update(connection, table, [{"id": rows[0].id, **values}])


def outcomes(course, week="ps1"):
    """Each student's final mark or, where there is none, their status and its causes."""
    return {
        each.student: each.points if each.status is Status.MARKED else "; ".join([each.status, *each.causes])
        for each in read_standings(course, week).submitted
    }

"""Marks for Canvas, Moodle and a spreadsheet, and the feedback that goes with them."""

import csv
import zipfile

import nbformat
import openpyxl
import pytest
from instructor.small_course import download, export_csv, mlcourse, read_rows, record_marks, submitted, work

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (5500),HW 1 (5501),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,20.00,(read only)
"Quill, Ada",4101,A01,aquill,S1,5.00,,100.00
"Reed, Bo",4102,A02,breed,S1,,,
"Stone, Cy",4103,A03,cstone,S1,,,
"Trent, Di",4104,A04,dtrent,S2,,7.00,
"Urn, Ed",4105,A05,eurn,S2,,,
"Vale, Flo",4106,A06,fvale,S2,,,
"""
MOODLE = """\
Identifier,"Full name","Email address",Status,Grade,"Maximum grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)"
"Participant 731","Ada Quill",aquill@example.edu,Submitted,,100.00,Yes,"Wednesday, 3 March 2027, 9:05 PM",-
"Participant 732","Bo Reed",breed@example.edu,Submitted,,100.00,Yes,"Friday, 5 March 2027, 12:30 AM",-
"Participant 733","Cy Stone",cstone@example.edu,"No submission",,100.00,Yes,-,-
"""


@pytest.fixture
def canvas(course):
    """Marked, a real zero, awaiting a marker, not graded, flagged; and Flo sent nothing."""
    names = ["ada_4101", "bo_4102", "cy_4103", "di_4104", "ed_4105"]
    download(course, {f"{name}_{88001 + n}_hw.ipynb": work(name) for n, name in enumerate(names)})
    marks = {"ada_4101": (6, 3.25), "bo_4102": (0, 0), "cy_4103": (6, None), "ed_4105": (3, 1)}
    record_marks(course, marks, flagged=["ed_4105"])
    (course.root / "roster.csv").write_text(CANVAS)
    return course


@pytest.fixture
def moodle(course):
    folders = ["Ada Quill_731", "Bo Reed_732"]
    download(course, {f"{folder}_assignsubmission_file/hw.ipynb": work(folder) for folder in folders})
    record_marks(course, {"ada_quill": (6, 3.25), "bo_reed": (6, 4)})
    (course.root / "roster.csv").write_text(MOODLE)
    return course


def export(course, to, *options, roster=None, fails=False):
    if roster is not None:
        (course.root / "roster.csv").write_bytes(roster.encode())
    arguments = ["--to", to, "--roster", "roster.csv", "--output", "out.csv", *options]
    return mlcourse(course, "export", "ps1", *arguments, fails=fails)


def lines(course):
    return (course.root / "out.csv").read_text().splitlines()


CANVAS_MARKS = [
    "Student,ID,SIS User ID,SIS Login ID,Section,HW 1 (5501)",
    "    Points Possible,,,,,20",
    '"Quill, Ada",4101,A01,aquill,S1,18.5',
    '"Reed, Bo",4102,A02,breed,S1,0',
]


def test_only_a_real_zero_is_a_zero(canvas):
    rows = export_csv(canvas, "--roster", "roster.csv")
    assert {who: (row["status"], row["score"]) for who, row in rows.items()} == {
        "ada_4101": ("marked", "9.25"),
        "bo_4102": ("marked", "0"),
        "cy_4103": ("awaiting manual marks", ""),
        "di_4104": ("not graded", ""),
        "ed_4105": ("needs review", ""),
        "Flo Vale": ("no submission", ""),
    }


def test_canvas_gets_no_blank_that_would_erase_a_score(canvas):
    said = export(canvas, "canvas")
    assert lines(canvas) == CANVAS_MARKS
    assert "No mark, not graded (1): di_4104" in said and "No mark, no submission (1): Flo Vale" in said
    assert len(read_rows(canvas.root / "out-details.csv")) == 6


def test_partial_exports_the_points_so_far_but_nothing_for_the_ungraded(canvas):
    export(canvas, "canvas", "--partial")
    assert lines(canvas)[4:] == ['"Stone, Cy",4103,A03,cstone,S1,12', '"Urn, Ed",4105,A05,eurn,S2,8']


def test_an_excused_student_stays_excused(canvas):
    said = export(canvas, "canvas", roster=CANVAS.replace("breed,S1,,", "breed,S1,,EX"))
    assert lines(canvas) == CANVAS_MARKS[:3]
    assert "Excused" in said


def test_a_doubt_about_the_column_is_an_error(canvas):
    two = CANVAS.replace("Quiz 1", "Homework 1 redo")
    assert "--column" in export(canvas, "canvas", roster=two, fails=True)
    export(canvas, "canvas", "--column", "hw 1")
    assert lines(canvas) == CANVAS_MARKS


def test_a_rosters_names_and_logins_are_remembered(canvas):
    export(canvas, "canvas")
    assert export_csv(canvas)["ada_4101"]["name"] == "Ada Quill"
    assert download(canvas, {"breed.ipynb": work("by email")}).students == ["bo_4102"]


def test_nothing_graded_yet_gives_nobody_a_mark(course):
    download(course, {"ada.ipynb": work("ada")})
    assert export_csv(course)["ada"]["status"] == "not graded"
    assert "Grading has not been run on it" in (course.root / "reports/ps1.html").read_text()


def test_canvas_without_a_roster(canvas):
    mlcourse(canvas, "export", "ps1", "--to", "canvas", "--output", "out.csv")
    assert lines(canvas)[:3] == ["Student,ID,Section,ps1", "    Points Possible,,,10", "ada_4101,4101,,9.25"]


SAVED = {
    "from Excel": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons": lambda text: text.replace(",", ";").replace("; ", ", ").replace(".00", ",00"),
    "tabs": lambda text: text.replace(",", "\t").replace("\t ", ", "),
    "a title and empty rows": lambda text: "Gradebook, spring\n\n" + text.replace("\n", "\n,,,\n"),
    "capitals": lambda text: text.replace("Student,ID", "STUDENT, Id ").replace("Section", "section"),
    "numbers as decimals": lambda text: text.replace(",4101,", ",4101.0,").replace(",4102,", ',"4,102",'),
    "scientific notation": lambda text: text.replace("20.00", "2.000E+01"),
    "full-width forms": lambda text: text.replace("(5501)", "（５５０１）"),
    "a row twice": lambda text: text + text.splitlines()[3],
    "a total below": lambda text: text + "Total,,,,,5,7,\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_roster_as_people_save_it(way, canvas):
    export(canvas, "canvas", roster=SAVED[way](CANVAS))
    assert lines(canvas) == CANVAS_MARKS


@pytest.mark.parametrize("form", ["cp1252", "utf-16", "xlsx"])
def test_a_roster_as_excel_saves_it(form, canvas):
    text, file = CANVAS.replace("Quill, Ada", "Quill, Zoë"), canvas.root / f"roster.{form}"
    if form == "xlsx":
        book = openpyxl.Workbook()
        book.active = book.create_sheet("After an empty sheet")
        for row in csv.reader(text.splitlines()):
            book.active.append([float(cell) if cell[:1].isdigit() else cell or None for cell in row])
        book.save(file)
    else:
        file.write_bytes(text.encode(form))
    mlcourse(canvas, "export", "ps1", "--to", "canvas", "--roster", file.name, "--output", "out.csv")
    assert lines(canvas) == [line.replace("Ada", "Zoë") for line in CANVAS_MARKS]


@pytest.mark.parametrize(
    ("old", "warned"), [("185", True), ("1.85", True), ("18.50", False), ('"18,5"', False)]
)
def test_a_score_that_canvas_already_has_is_pointed_out(old, warned, canvas):
    roster = CANVAS.replace("aquill,S1,5.00,", f"aquill,S1,5.00,{old}")
    assert ("that this file changes (1): Ada Quill" in export(canvas, "canvas", roster=roster)) == warned
    roster = CANVAS.replace(",20.00,", ",2.16,").replace("aquill,S1,5.00,", "aquill,S1,5.00,20")
    assert "Ada Quill (20 to 2)" in export(canvas, "canvas", roster=roster)


def test_an_extension_may_name_a_student_as_the_roster_does(canvas):
    rules = 'timezone = "UTC"\npercent_per_day = 10\n[1]\ndue = "2027-03-03"\n'
    (canvas.root / "deadlines.toml").write_text(rules + '[1.received]\n"Quill, Ada" = "2027-03-04 09:00"')
    assert export_csv(canvas, "--roster", "roster.csv")["ada_4101"]["score"] == "8.25"


@pytest.mark.parametrize(
    ("roster", "cause"),
    [
        (CANVAS.replace("4101", "4.1E+03"), "line 4: '4.1E+03' is not the LMS's number"),
        (CANVAS.replace("4102", "4101"), "line 5 and line 4 differ"),
        (CANVAS.replace("20.00", "1.000"), "Write it as a plain number"),
        (CANVAS.replace("20.00", "1.13E+02"), "Write it as a plain number"),
        (CANVAS.replace('"Quill, Ada"', "Quill, Ada"), "missing its quotes"),
        (CANVAS.replace(",41", ",91"), "None of the 5 students"),
        ("a,b\n1,2\n", "no row of column titles"),
    ],
)
def test_a_doubtful_roster_is_refused_with_the_cause(roster, cause, canvas):
    assert cause in export(canvas, "canvas", roster=roster, fails=True)
    assert not (canvas.root / "out.csv").exists()


def test_the_roster_is_never_overwritten(canvas):
    arguments = ["--to", "canvas", "--roster", "roster.csv", "--output", "roster.csv"]
    assert "overwrite the roster" in mlcourse(canvas, "export", "ps1", *arguments, fails=True)
    assert (canvas.root / "roster.csv").read_text() == CANVAS


def test_moodle_worksheet(moodle):
    export(moodle, "moodle")
    assert lines(moodle) == [
        "Identifier,Full name,Email address,Grade,Maximum grade,Last modified (grade),mlcourse status",
        "Participant 731,Ada Quill,aquill@example.edu,92.5,100,-,marked",
        "Participant 732,Bo Reed,breed@example.edu,100,100,-,marked",
        "Participant 733,Cy Stone,cstone@example.edu,,100,-,no submission",
    ]
    export(moodle, "moodle", roster=MOODLE.replace("100.00", '"100,00"'))
    assert read_rows(moodle.root / "out.csv")[0]["Grade"] == "92,5"


def test_another_assignments_worksheet_gives_nobody_the_wrong_mark(moodle):
    swapped = MOODLE.replace("731", "x").replace("732", "731").replace("Participant x", "Participant 732")
    assert "same assignment" in export(moodle, "moodle", roster=swapped, fails=True)


def test_moodles_times_come_from_the_worksheet(moodle):
    settings = 'timezone = "Europe/Zurich"\npercent_per_day = 10\n[ps1]\ndue = "2027-03-03"'
    (moodle.root / "deadlines.toml").write_text(settings)
    export(moodle, "moodle")
    assert [row["Grade"] for row in read_rows(moodle.root / "out.csv")] == ["92.5", "80", ""]
    assert "less 2 for being 2 days late" in (moodle.root / "feedback/bo_reed/ps1/ps1.html").read_text()


def grades(course, roster):
    assert "upload the marks first" in export(course, "moodle", roster=roster)
    return [row["Grade"] for row in read_rows(course.root / "out.csv")][:2]


def test_a_moodle_draft_is_held_and_an_extension_applied(moodle):
    settings = 'timezone = "Europe/Zurich"\npercent_per_day = 10\n[ps1]\ndue = "2027-03-03"'
    (moodle.root / "deadlines.toml").write_text(settings)
    extended = '"Submitted for grading - Extension granted until: Thursday, 4 March 2027, 11:59 PM"'
    roster = MOODLE.replace("Submitted", "Draft (not submitted) - ", 1).replace("Submitted", extended)
    assert grades(moodle, roster) == ["", "90"]
    assert "Draft (not submitted)" in export_csv(moodle)["ada_quill"]["note"]
    assert grades(moodle, MOODLE) == ["92.5", "80"]


def test_a_worksheet_that_shows_a_later_attempt_holds_the_mark_until_it_is_downloaded(moodle):
    later = MOODLE.replace("Friday, 5 March", "Saturday, 6 March")
    assert grades(moodle, MOODLE) == ["92.5", "100"]
    assert grades(moodle, later) == ["92.5", ""]
    download(moodle, {"Bo Reed_732_assignsubmission_file/hw.ipynb": work("Bo Reed_732")})
    assert grades(moodle, later) == ["92.5", "100"]


def test_a_moodle_student_who_changes_name_is_followed_by_address(moodle):
    export(moodle, "moodle")
    renamed = MOODLE.replace("Ada Quill", "Ada Reed").replace("731", "901")
    (moodle.root.parent / "Grades.csv").write_text(renamed)
    download(moodle, {"Ada Reed_901_assignsubmission_file/hw.ipynb": work("", "ps2")}, "ps2")
    assert list(submitted(moodle, "ps2")) == ["ada_quill"]


@pytest.mark.parametrize(("folder", "group"), [("Team 3_731", "Team 3"), ("Default group", "Default group")])
def test_a_moodle_groups_mark_goes_to_each_member(folder, group, course):
    download(course, {f"{folder}_assignsubmission_file/hw.ipynb": work("team")})
    record_marks(course, dict.fromkeys(submitted(course), (6, 2)))
    export(course, "moodle", roster=MOODLE.replace("Status", "Group").replace("Submitted", group))
    assert [row["Grade"] for row in read_rows(course.root / "out.csv")] == ["80", "80", ""]


def test_feedback_goes_back_under_the_names_that_moodle_reads(moodle):
    export(moodle, "moodle")
    with zipfile.ZipFile(moodle.root / "out-feedback.zip") as archive:
        assert len(archive.namelist()) == 2
        assert b"Ada Quill" in archive.read("Ada Quill_731_assignsubmission_file/ps1-feedback.html")


def test_feedback_for_canvas_is_a_notebook_as_canvas_renames_it_to_one(canvas):
    export(canvas, "canvas")
    with zipfile.ZipFile(canvas.root / "out-feedback.zip") as archive:
        assert len(archive.namelist()) == 5
        notebook = nbformat.reads(archive.read("ada_4101_88001_feedback.ipynb").decode(), 4)
    nbformat.validate(notebook)
    page = notebook.cells[0].outputs[0].data["text/html"]
    assert "<b>9.25</b> of 10" in page and r"$\frac{x^2}{2}$" in page


@pytest.mark.parametrize("name", ["=1+1", "+SUM(A1)", "@SUM(A1)", "-2+3", "x;=1+1"])
def test_a_name_is_never_a_formula(name, course):
    download(course, {f"{name}_731_assignsubmission_file/hw.ipynb": work("")})
    record_marks(course, dict.fromkeys(submitted(course), (6, 4)))
    [row] = export_csv(course).values()
    assert row["name"].replace("'", "") == name
    assert not any(part.startswith(tuple("=+-@")) for cell in row.values() for part in cell.split(";"))

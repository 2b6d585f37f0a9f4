"""deadlines.toml, applied at export."""

import pytest
from instructor.small_course import download, export_csv, mlcourse, record_marks, submitted, work
from support.courses import ROOT, gradebook

RULES = 'timezone = "America/New_York"\ngrace_minutes = 15\npercent_per_day = 10\n[ps1]\n'
DUE = RULES + 'due = "2027-03-13 23:59"\n'  # the clocks go forward that night


def hand_in(course, files, marks=(6, 4)):
    download(course, {name: work(name) for name in files})
    record_marks(course, dict.fromkeys(submitted(course), marks))


def blackboard(**times):
    return [f"HW1_{who}_attempt_2027-03-{time}_hw.ipynb" for who, time in times.items()]


def scores(course, settings):
    (course.root / "deadlines.toml").write_text(settings)
    return {who: row["score"] for who, row in export_csv(course).items()}


def test_grace_and_days_begun(course):
    times = {"a": "13-23-59-59", "b": "14-00-14-59", "c": "14-00-15-00", "d": "14-23-59-00"}
    hand_in(course, blackboard(**times, e="15-00-00-00", f="30-12-00-00"))
    assert scores(course, DUE) == {"a": "10", "b": "10", "c": "9", "d": "9", "e": "8", "f": "0"}


def test_the_exchanges_utc_is_read_on_the_courses_clock(course):
    times = {"a": "04:59", "b": "05:30"}
    hand_in(course, [f"{who}+ps1+2027-03-14 {time}:00.0 UTC+x/ps1.ipynb" for who, time in times.items()])
    assert scores(course, DUE) == {"a": "10", "b": "9"}


def test_penalties_follow_extensions_without_regrading(course):
    hand_in(course, blackboard(**dict.fromkeys("abcd", "16-12-00-00")))
    assert set(scores(course, DUE).values()) == {"7"}
    extensions = '[ps1.extensions]\na = 3\nB = "24 hours"\nc = "16 March 2027"'
    assert scores(course, DUE + extensions) == {"a": "10", "b": "8", "c": "10", "d": "7"}
    assert "1 day late" not in (course.root / "feedback/a/ps1/ps1.html").read_text()
    assert "less 2 for being 2 days late" in (course.root / "feedback/b/ps1/ps1.html").read_text()


def test_no_time_is_guessed_from_canvass_flag(course):
    hand_in(course, ["ada_4101_1_hw.ipynb", "bo_LATE_4102_2_hw.ipynb"])
    assert scores(course, DUE) == {"ada_4101": "10", "bo_4102": "10"}
    assert [row["lateness"] for row in export_csv(course).values()] == ["", "late, time unknown"]
    said = mlcourse(course, "export", "ps1", "--to", "csv", "--output", "marks.csv")
    assert "Late by Canvas's flag, at an unknown time (1): bo_4102" in said
    assert scores(course, DUE + '[ps1.received]\n4102 = "Mar 15, 2027 at 9:05am"')["bo_4102"] == "8"


def test_a_time_that_was_looked_up_belongs_to_one_attempt(course):
    hand_in(course, ["bo_LATE_4102_2_hw.ipynb", "cy_LATE_4103_3_hw.ipynb"])
    times = DUE + '[ps1.received]\n4103 = "2027-03-14 09:00"\n4102 = "2027-03-{} 09:00"'
    assert scores(course, times.format(14)) == {"bo_4102": "9", "cy_4103": "9"}
    download(course, {"bo_LATE_4102_9_hw.ipynb": work("again")})
    assert scores(course, times.format(14)) == {"bo_4102": "", "cy_4103": "9"}
    assert "an earlier attempt" in export_csv(course)["bo_4102"]["note"]
    assert scores(course, times.format(16)) == {"bo_4102": "7", "cy_4103": "9"}


def test_canvas_can_take_its_flag_back(course):
    hand_in(course, ["bo_LATE_4102_2_hw.ipynb"])
    download(course, {"bo_4102_2_hw.ipynb": work("bo_LATE_4102_2_hw.ipynb")})
    assert export_csv(course)["bo_4102"]["lateness"] == ""


@pytest.mark.parametrize(
    "due",
    [
        "2027-03-13",
        "2027-03-13T23:59:00",
        '"13.03.2027"',
        "\u00a0“2027-03-13”",
        '"3/13/2027 11:59 pm"',
        '"Saturday, March 13th 2027"',
        "2027-03-14T04:59:00Z",
    ],
)
def test_a_date_as_people_type_it(due, course):
    hand_in(course, blackboard(a="13-23-00-00", b="14-01-00-00"))
    assert scores(course, f"{RULES}due = {due}") == {"a": "10", "b": "9"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (RULES + 'due = "03/04/2027"', "could be 2027-03-04 or 2027-04-03"),
        (RULES + 'due = "March 13"', "a year of four digits"),
        (RULES + 'due = "2027-03-13 23:59 CST"', "names a zone by its letters"),
        (RULES + "due = 13 March", "go in quotes"),
        (RULES + "[ps1.extensions]\na = 2", "has extensions, but no due date"),
        (DUE + '[ps1.received]\na = "2027-03-14"', "no time of day"),
        (DUE.replace("percent_per_day", "penalty"), "'penalty' is no setting"),
        (DUE.replace("= 10", "= 110"), "from 0 to 100"),
        (DUE.replace("America/New_York", "Eastern"), "is no time zone"),
        (DUE.replace("[ps1]", "[ps9]"), "No week starts with 'ps9'"),
        (DUE.partition("\n")[2], "must begin with a zone"),
    ],
)
def test_a_doubtful_setting_stops_the_export(settings, cause, course):
    hand_in(course, blackboard(a="13-23-00-00"))
    (course.root / "deadlines.toml").write_text(settings)
    assert cause in mlcourse(course, "export", "ps1", "--to", "csv", "--output", "marks.csv", fails=True)


def test_an_extension_for_a_misspelt_name_is_not_lost_in_silence(course):
    hand_in(course, blackboard(ada="16-12-00-00"))
    (course.root / "deadlines.toml").write_text(DUE + "[ps1.extensions]\nadda = 3")
    arguments = ["export", "ps1", "--to", "csv", "--output", "marks.csv"]
    assert "no one who submitted is known as 'adda'" in mlcourse(course, *arguments)
    (course.root / "class.csv").write_text("Name,Username\nAda Quill,ada\n")
    assert "no student is known as 'adda'" in mlcourse(course, *arguments, "--roster=class.csv", fails=True)


def test_the_gradebooks_due_date_and_extensions_apply_where_the_file_has_none(course):
    hand_in(course, blackboard(a="15-12-00-00", b="15-12-00-00"))
    with gradebook(course) as book:
        book.update_or_create_assignment("ps1", duedate="2027-03-14 04:59:00 UTC")
        book.grant_extension("ps1", "b", days=1)
    assert scores(course, RULES) == {"a": "8", "b": "9"}


def test_the_manuals_example(course):
    names = ["ada_LATE_4101_1_hw.ipynb", "bo_4102_2_hw.ipynb", "cy_LATE_4103_3_hw.ipynb"]
    hand_in(course, names)
    example = (ROOT / "docs/instructors.md").read_text(encoding="utf-8").split("```toml")[1].split("```")[0]
    assert scores(course, example.replace("week01", "ps1"))["cy_4103"] == "9"

"""From each LMS's download to submitted/."""

import io
import json
import stat
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from instructor.small_course import download, make_course, notebook, submitted, work, write_zip

from grader.errors import CourseError
from grader.people.register import People
from grader.submissions import archive, folders
from grader.submissions.take import take_in

ADA, BO = work("ada"), work("bo")
GRADESCOPE = """\
submission_71:
  :submitters:
  - :name: Ada Quill
    :email: AQuill@example.edu
    :sid: '0123'
  :created_at: 2027-03-03 21:05:09.000000000 -08:00
submission_72:
  :submitters:
  - :name: Bo Reed
    :email: breed@example.edu
    :sid:
  :created_at: 2027-03-04 08:00:00.000000000 -08:00
"""

# Ada's path, Bo's path, and the ids that they get.
FORMATS = {
    "canvas": (
        "quillada_4101_88001_hw (1).ipynb",
        "reedbo_LATE_4102_88002_my_2_3_copy.ipynb",
        "quillada_4101 reedbo_4102",
    ),
    "canvas, anonymous": (
        "anon_aB3xZ_88001_hw.ipynb",
        "LATE_anon_Qq123_88002_hw.ipynb",
        "anon_aB3xZ anon_Qq123",
    ),
    "canvas, zipped again": (
        "submissions/quillada_4101_88001_hw.ipynb",
        "submissions/réedbo_4102_88002_hw-1.ipynb",
        "quillada_4101 réedbo_4102",
    ),
    "canvas, combining marks": (
        "शर्माप्रिया_4101_88001_hw.ipynb",
        "i̇nanวิชัย_4102_88002_hw.ipynb",
        "शर्माप्रिया_4101 i̇nanวิชัย_4102",
    ),
    "canvas, numbered groups": (
        "team_1_4101_88001_hw.ipynb",
        "team_2027_LATE_4102_88002_hw.ipynb",
        "team_1_4101 team_2027_4102",
    ),
    "canvas, only numbered groups": (
        "team_101_4101_88001_hw.ipynb",
        "team_102_4102_88002_hw.ipynb",
        "team_101_4101 team_102_4102",
    ),
    "canvas, a file named by a student number": (
        "quillada_41_88001_20270001_hw.ipynb",
        "reedbo_42_88002_hw.ipynb",
        "quillada_41 reedbo_42",
    ),
    "moodle, groups": (
        "Default group_assignsubmission_file/hw.ipynb",
        "Team 3_12_assignsubmission_file/hw.ipynb",
        "default_group team_3",
    ),
    "moodle": (
        "Ada Quill_731_assignsubmission_file/hw.ipynb",
        "Bo Reed_732_assignsubmission_file/Untitled.ipynb",
        "ada_quill bo_reed",
    ),
    "moodle 3": (
        "Ada Quill_731_assignsubmission_file_/hw.ipynb",
        "Bo Reed_732_assignsubmission_file_/hw.ipynb.txt",
        "ada_quill bo_reed",
    ),
    "moodle, flat": (
        "Ada Quill_731_assignsubmission_file_hw.ipynb",
        "Bo Reed_732_assignsubmission_file_hw.ipynb",
        "ada_quill bo_reed",
    ),
    "moodle, anonymous": (
        "Participant_731_assignsubmission_file/hw.ipynb",
        "Participant_732_assignsubmission_file/hw.ipynb",
        "participant_731 participant_732",
    ),
    "blackboard": (
        "HW_1_aquill_attempt_2027-03-03-21-05-09_hw.ipynb",
        "HW_1_b_reed_attempt_2027-03-04-08-00-00_hw.ipynb",
        "aquill b_reed",
    ),
    "brightspace": (
        "4101-5501 - Ada Quill - Mar 3, 2027 905 PM - hw.ipynb",
        "4102-5501 - Bo Reed - Mar 4, 2027 120 PM - hw - final.ipynb",
        "ada_quill_4101 bo_reed_4102",
    ),
    "brightspace, folders": (
        "4101-5501 - Ada Quill - Mar 3, 2027 905 PM/hw.ipynb",
        "4102-5501 - Bo Reed - Mar 4, 2027 1200 AM/hw.ipynb",
        "ada_quill_4101 bo_reed_4102",
    ),
    "exchange": (
        "ada+ps1+2027-03-03 21:05:09.000001 UTC+abc/ps1.ipynb",
        "bo+ps1+2027-03-04 08:00:00.000001 UTC+def/ps1.ipynb",
        "ada bo",
    ),
    "a file each": ("ada.ipynb", "bo.ipynb", "ada bo"),
    "a folder each": ("class/ada/hw.ipynb", "class/bo/deep/er/hw.ipynb", "ada bo"),
    "submitted/": ("submitted/ada/ps1/ps1.ipynb", "submitted/bo/ps1/ps1.ipynb", "ada bo"),
    "like canvas by chance": ("ada_2027_3_hw.ipynb", "bo_2027_3_hw.ipynb", "ada_2027_3_hw bo_2027_3_hw"),
}


def originals(course):
    return [file.read_bytes() for file in course.root.glob(".mlcourse/originals/**/*") if file.is_file()]


def said(intake):
    return "\n".join(intake.notices)


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_zipped_or_unpacked(name, course, tmp_path):
    ada, bo, ids = FORMATS[name]
    expected = dict(zip(ids.split(), (ADA, BO)))
    assert download(course, {ada: ADA, bo: BO}).changed == sorted(expected)
    assert submitted(course) == expected
    assert sorted(originals(course)) == sorted([ADA, BO])

    zipfile.ZipFile(tmp_path / "download.zip").extractall(tmp_path / "unpacked")
    again = take_in(course, "ps1", tmp_path / "unpacked")
    assert (again.students, again.changed) == (sorted(expected), [])


def test_gradescope_export(course):
    files = {"submission_metadata.yml": GRADESCOPE, "submission_71/a.ipynb": ADA, "submission_72/b.ipynb": BO}
    intake = download(course, {f"assignment_9_export/{name}": data for name, data in files.items()})
    assert submitted(course) == {"aquill": ADA, "breed": BO}
    assert (
        course.root / "submitted/aquill/ps1/timestamp.txt"
    ).read_text() == "2027-03-04 05:05:09.000000 UTC"
    assert len(intake.notices) == 1


@pytest.mark.parametrize("wrapper", ["", "assignment_77_export/", "downloads/assignment_77_export/"])
def test_gradescope_export_keyed_by_file(wrapper, course):
    index = GRADESCOPE.replace("submission_71", "71.ipynb").replace("submission_72", "72.zip")
    packed = write_zip(io.BytesIO(), {"hw.ipynb": BO}).getvalue()
    files = {"submission_metadata.yml": index, "71.ipynb": ADA, "72.zip": packed}
    download(course, {wrapper + name: data for name, data in files.items()})
    assert submitted(course) == {"aquill": ADA, "breed": BO}


@pytest.mark.parametrize("line", ["Name: {} ({})", "Nom\u00a0: {} ({})", "姓名：{}（{}）"])
def test_a_blackboard_receipt_in_any_language(line, course):
    start = "HW_1_a_quill_attempt_2027-03-03-21-05-09"
    download(
        course, {f"{start}_hw.ipynb": ADA, f"{start}.txt": line.format("Adé Quill", "a_quill") + "\r\nx: y"}
    )
    assert {student: each.name for student, each in People(course).by_id.items()} == {"a_quill": "Adé Quill"}


def test_a_zip_that_does_not_say_that_its_names_are_utf_8(course, tmp_path):
    plain = write_zip(io.BytesIO(), {"Zo## Quill_731_assignsubmission_file/hw.ipynb": ADA}).getvalue()
    (tmp_path / "mac.zip").write_bytes(plain.replace(b"Zo## Quill", "Zoë Quill".encode()))
    assert take_in(course, "ps1", tmp_path / "mac.zip").students == ["zoë_quill"]


def test_an_older_moodle_download_that_was_never_seen_does_not_undo_a_newer(course):
    for day, data in ((5, BO), (3, ADA)):
        download(
            course,
            {zipfile.ZipInfo("Ada Quill_7_assignsubmission_file/hw.ipynb", (2027, 3, day, 9, 0, 0)): data},
        )
    assert submitted(course) == {"ada_quill": BO}


@pytest.mark.parametrize(
    "name", ["{}_410{n}_9{n}_hw.ipynb", "{}_73{n}_assignsubmission_file/hw.ipynb", "{}.ipynb"]
)
def test_another_weeks_download_is_refused_whole(name, course):
    wrong = {name.format(who, n=n): work(who, "ps2" if n else "ps1") for n, who in enumerate("abc")}
    with pytest.raises(CourseError, match=r"not a download of ps1.*is the notebook of ps2"):
        download(course, wrong)
    assert sorted(path.name for path in course.root.iterdir()) == ["nbgrader_config.py", "release", "source"]


def test_this_weeks_notebook_displaces_another_weeks_however_old_it_is(course):
    download(course, {"ada_4101_99_hw.ipynb": work("ada", "ps2"), "bo_4102_2_hw.ipynb": BO})
    download(course, {"ada_4101_1_hw.ipynb": ADA})
    assert submitted(course) == {"ada_4101": ADA, "bo_4102": BO}


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("HW1_ada_attempt_2027-03-03-09-00-00_z.ipynb", "HW1_ada_attempt_2027-03-03-21-00-00_a.ipynb"),
        ("1-5 - Ada - Mar 3, 2027 1200 PM - hw.ipynb", "1-5 - Ada - Mar 3, 2027 120 PM - hw.ipynb"),
        ("1-5 - Ada - Mar 31, 2027 900 PM - hw.ipynb", "1-5 - Ada - Apr 1, 2027 100 AM - hw.ipynb"),
        ("ada_4101_999_hw.ipynb", "ada_4101_1000_hw-1.ipynb"),
        ("ada+ps1+2027-03-03 09:00:00.0 UTC+b/ps1.ipynb", "ada+ps1+2027-03-03 21:00:00.0 UTC+a/ps1.ipynb"),
    ],
)
def test_the_latest_attempt_counts_and_an_old_download_does_not_undo_it(early, late, course):
    download(course, {late: work("late"), early: work("early")})
    assert list(submitted(course).values()) == [work("late")]
    assert work("early") in originals(course)

    assert "earlier attempt" in said(download(course, {early: work("early")}))
    assert list(submitted(course).values()) == [work("late")]


def test_a_latest_attempt_without_a_notebook_does_not_displace_one(course):
    start = "HW1_ada_attempt_2027-03-03"
    files = {f"{start}-09-00-00_hw.ipynb": ADA, f"{start}-21-00-00_hw.pdf": b"%PDF"}
    assert "a later attempt cannot be graded (it holds no notebook, only hw.pdf)" in said(
        download(course, files)
    )
    assert submitted(course) == {"ada": ADA}
    download(course, files)
    assert (course.root / "submitted/ada/ps1/left-out.txt").read_text().count("later attempt") == 1


def test_a_notebook_is_known_by_its_content(course):
    folder = "Ada Quill_731_assignsubmission_file"
    files = {
        "ps1.ipynb": work("other week", "ps2"),
        "blank.ipynb": notebook(),
        "notes": b"\xef\xbb\xbf" + ADA,
    }
    download(course, {f"{folder}/{name}": data for name, data in files.items()})
    assert submitted(course) == {"ada_quill": files["notes"]}


def test_another_weeks_notebook_with_the_same_boilerplate_does_not_win(course):
    rules = "\n".join(f"# Rule {number}" for number in range(40))
    for week in ("ps1", "ps2"):
        (course.release(week) / f"{week}.ipynb").write_bytes(notebook(week, code=rules))
    ours, other = (notebook(week, code=f"{rules}\nx = 1") for week in ("ps1", "ps2"))
    download(course, {"ada_4101_1_a.ipynb": ours, "ada_4101_2_b.ipynb": other})
    assert submitted(course) == {"ada_4101": ours}


def test_a_students_own_zip_is_opened_with_its_files_beside_the_notebook(course):
    inner = write_zip(io.BytesIO(), {"hw/mine.ipynb": ADA, "hw/helper.py": "x = 1", "__MACOSX/._hw": ""})
    download(course, {"ada_4101_1_hw.zip": inner.getvalue(), "bo_4102_2_hw.ipynb": BO})
    assert submitted(course)["ada_4101"] == ADA
    assert (course.root / "submitted/ada_4101/ps1/helper.py").read_text() == "x = 1"


def test_no_file_is_dropped_in_silence(course):
    files = {"ada_4101_1_hw.ipynb": ADA, "bo_4102_2_hw.pdf": b"%PDF", "cy_4103_text.html": b"<p>Sorry</p>"}
    intake = download(course, files | {"stray.ipynb": BO, ".DS_Store": b""})
    assert intake.students == ["ada_4101", "bo_4102", "cy_4103"]
    assert "No student is named by 'stray.ipynb'" in said(intake)
    assert "Passed over 1 system file" in said(intake)
    assert sorted(originals(course)) == sorted([*files.values(), BO])


def test_a_resubmission_keeps_what_the_instructor_edited(course):
    download(course, {"ada_4101_1_hw.ipynb": ADA})
    mended = course.root / "submitted/ada_4101/ps1/ps1.ipynb"
    mended.write_bytes(work("mended"))
    download(course, {"ada_4101_1_hw.ipynb": ADA})
    assert mended.read_bytes() == work("mended")
    download(course, {"ada_4101_2_hw.ipynb": BO})
    assert mended.read_bytes() == BO
    assert work("mended") in originals(course)


def test_a_student_cannot_send_their_own_timestamp(course):
    folder = "Ada Quill_731_assignsubmission_file"
    intake = download(course, {f"{folder}/hw.ipynb": ADA, f"{folder}/timestamp.txt": "2020-01-01 00:00 UTC"})
    assert not list(course.root.glob("submitted/**/timestamp.txt"))
    assert "timestamp.txt was left out" in said(intake)


def moodle(week, *people):
    return {
        f"{name}_{number}_assignsubmission_file/hw.ipynb": work(mark, week) for name, number, mark in people
    }


def worksheet(course, *people):
    rows = [f"Participant {number},{name},{mark}@example.edu" for name, number, mark in people]
    (course.root.parent / "Grades.csv").write_text("\n".join(["Identifier,Full name,Email address", *rows]))


def test_moodle_renumbers_students_who_stay_the_same(course):
    download(course, moodle("ps1", ("Ada Quill", 731, "ada"), ("Bo Reed", 732, "bo")))
    download(course, moodle("ps2", ("Ada Quill", 732, "ada"), ("Bo Reed", 731, "bo")), "ps2")
    assert submitted(course, "ps2") == {"ada_quill": work("ada", "ps2"), "bo_reed": work("bo", "ps2")}


def test_namesakes_on_moodle_are_followed_by_address_and_never_guessed(course):
    first = [("Wei Li", 1, "one"), ("Wei Li", 2, "two")]
    second = [("Wei Li", 8, "two"), ("Wei Li", 9, "one")]
    worksheet(course, *first)
    download(course, moodle("ps1", *first))
    with pytest.raises(CourseError, match="More than one student is called Wei Li"):
        download(course, moodle("ps2", *second), "ps2")
    worksheet(course, *second)
    download(course, moodle("ps2", *second), "ps2")
    assert submitted(course, "ps2") == {"wei_li_1": work("one", "ps2"), "wei_li_2": work("two", "ps2")}


def test_a_canvas_student_who_changes_name_stays_the_same(course):
    download(course, {"quillada_4101_1_hw.ipynb": ADA})
    assert download(course, {"reedada_4101_2_hw.ipynb": work("", "ps2")}, "ps2").students == ["quillada_4101"]


def test_a_store_of_another_format_is_refused(course):
    download(course, {"ada.ipynb": ADA})
    (course.root / ".mlcourse/people.json").write_text(json.dumps({"format": 2, "content": {}}))
    with pytest.raises(CourseError, match="has format 2"):
        download(course, {"ada.ipynb": ADA})


def test_paths_and_links_that_lead_out_are_left_out(course, tmp_path):
    link = zipfile.ZipInfo("ada/link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    outward = {"ada/../../../out.txt": "x", f"{tmp_path}/absolute.txt": "x", link: str(tmp_path)}
    intake = download(course, {"ada/hw.ipynb": ADA, "bo/hw.ipynb": BO, **outward})
    assert {file.name for file in tmp_path.iterdir()} == {"course", "download.zip"}
    assert intake.students == ["ada", "bo"]
    assert said(intake).count("leads out of the archive") == 2
    assert "it is a link" in said(intake)


def test_size_limits(course, monkeypatch):
    monkeypatch.setattr(folders, "MAX_BYTES", 2**20)
    files = {"ada/hw.ipynb": ADA, "ada/big.csv": bytes(2**20), "bo/hw.ipynb": BO}
    assert "big.csv did not fit: one student may send 2,000 files and 1 MB" in said(download(course, files))
    assert submitted(course) == {"ada": ADA, "bo": BO}
    monkeypatch.setattr(archive, "MAX_FILES", 2)
    with pytest.raises(CourseError, match="more than 2 files"):
        download(course, files)


def test_sources_that_are_no_download(course, tmp_path):
    whole = write_zip(tmp_path / "cut.zip", {"ada.ipynb": ADA})
    whole.write_bytes(whole.read_bytes()[:-30])
    for source, cause in [
        (whole, "cut short"),
        (tmp_path / "absent.zip", "does not exist"),
        (write_zip(tmp_path / "empty.zip", {}), "holds no submission"),
        (course.root, "overlaps submitted/"),
    ]:
        with pytest.raises(CourseError, match=cause):
            take_in(course, "ps1", source)


NAMES = st.text(st.characters(codec="utf-8", exclude_characters="/\\\0"), min_size=1, max_size=30)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(NAMES, NAMES)
def test_whatever_the_names_each_student_gets_their_own_notebook(tmp_path_factory, person, file):
    course = make_course(tmp_path_factory.mktemp("names") / "course")
    person = person.replace("_", " ")  # as Moodle does
    files = {
        f"x{person}_7_assignsubmission_file/{file}x": ADA,
        "Bo Reed_8_assignsubmission_file/hw.ipynb": BO,
    }
    download(course, files)
    taken = submitted(course)
    assert taken.pop("bo_reed") == BO
    assert list(taken.values()) == [ADA]

"""What the pages make of students' text, and which submissions they call alike."""

import json
import random
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from instructor.small_course import download, mlcourse, notebook, record_marks
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell
from support.courses import written
from support.lessons import COURSE, WEEKS, lesson

from grader.engine.standings import read_standings
from grader.pages.feedback import write_feedback
from grader.pages.markup import markdown
from grader.pages.outline import Answer, Question, read_answers
from grader.pages.report import histogram, write_report
from grader.pages.similarity import similar_pairs

MARKUP = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "</pre></blockquote><iframe src='/alert'></iframe>",
    "[a](javascript:alert(1)) ![b](/alert.png)",
    r"$\text{<script>alert(1)</script>}$ $\href{javascript:alert(1)}{x}$",
    r'$x" onclick="alert(1)$',
    r"$\def\a{\a\a}\a$ alert",
]


class Active(HTMLParser):
    """Finds the word "alert" wherever a browser would do more than show it."""

    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found += [value for name, value in attributes if name != "alttext" and "alert" in (value or "")]

    def handle_data(self, data):
        self.found += [data] * (self.cdata_elem == "script" and "alert" in data)


@pytest.mark.parametrize("text", MARKUP)
def test_a_students_text_stays_text_in_both_pages(text, course):
    name = "<b onclick=alert(1)>Ada"
    download(course, {f"{name}_7_assignsubmission_file/hw.ipynb": notebook(code=text, essay=text)})
    [folder] = (course.root / "submitted").iterdir()
    (course.root / "autograded").symlink_to("submitted")
    record_marks(course, {folder.name: (0, None)})
    mlcourse(course, "feedback", "ps1")
    mlcourse(course, "report", "ps1")
    feedback = (course.root / f"feedback/{folder.name}/ps1/ps1.html").read_text()
    report = (course.root / "reports/ps1.html").read_text().replace(folder.name, "")
    assert feedback.count("alert") >= 3 and "alert" in report
    assert Active(feedback).found == Active(report).found == []


def test_the_formgrader_shows_pictures_and_tables_and_runs_nothing():
    text = "\n\n".join(MARKUP)
    shown = [{"text/html": f"<table><tr><td>kept</td></tr></table>{text}"}, {"text/markdown": text}]
    shown += [{kind: text} for kind in ("application/javascript", "image/svg+xml", "text/latex")]
    cells = [
        new_markdown_cell(text + "\n\n![](attachment:a.png)", attachments={"a.png": {"image/png": "AAAA"}}),
        new_raw_cell(text, metadata={"raw_mimetype": "text/html"}),
        new_code_cell("", outputs=[new_output("display_data", data) for data in shown]),
    ]
    ours = {key: COURSE.config.HTMLExporter[key] for key in ("preprocessors", "filters")}
    page, _ = HTMLExporter(template_name="basic", **ours).from_notebook_node(new_notebook(cells=cells))
    assert Active(page).found == []
    assert "<td>kept</td>" in page and 'src="data:image/png;base64,AAAA"' in page and "<math" in page


PICTURE = "A" * 40_000  # longer than an answer may be


@pytest.mark.parametrize(
    "text",
    [
        "![](attachment:plot%20(1).png)",
        '![a plot](<attachment:plot (1).png> "Its title")',
        '<img width="300" src="attachment:plot (1).png"/>',
        f"![from Colab](data:image/png;base64,{PICTURE})",
    ],
    ids=lambda text: text[:20],
)
def test_a_pasted_picture_is_drawn_once_however_it_is_written(text, tmp_path):
    pasted = {"plot (1).png": {"image/png": [PICTURE[:76] + "\n", PICTURE[76:]]}}
    cell = written("why", 1) | {"source": f"{text} {text} (The end.)", "attachments": pasted}
    (tmp_path / "hw.ipynb").write_text(json.dumps({"cells": [cell]}))
    [answer] = read_answers(tmp_path / "hw.ipynb").values()
    picture = f'<img src="data:image/png;base64,{PICTURE}" alt="picture">'
    assert markdown(answer.text, pictures=answer.pictures) == f"<p>{picture} [picture] (The end.)</p>\n"


def test_feedback_gives_no_total_while_a_mark_is_held_and_leaves_out_a_later_question(course):
    download(course, {f"{name}_9_hw.ipynb": notebook(essay=name) for name in ("ada_1", "bo_2")})
    record_marks(course, {"ada_1": (6, 1.5), "bo_2": (6, 1.5)}, flagged=["bo_2"])
    standings = read_standings(course, "ps1")
    write_feedback(course, standings)
    final, held = (course.root / f"feedback/{student}/ps1/ps1.html" for student in ("ada_1", "bo_2"))
    assert "<b>7.5</b> of 10" in final.read_text() and "rovisional" not in final.read_text()
    assert "No mark yet" in held.read_text() and "<b>7.5</b>" not in held.read_text()

    assert "essay" in final.read_text() and "essay" in write_report(course, standings).read_text()
    for each in standings.students:
        del each.record.marks["ps1", "essay"]
    standings = replace(standings, maxima={("ps1", "test_square"): 6})
    write_feedback(course, standings)
    assert "essay" not in final.read_text() + write_report(course, standings).read_text()


@pytest.mark.parametrize("week", WEEKS)
def test_every_formula_of_the_lessons_can_be_drawn_offline(week):
    for cell in lesson(week).cells:
        if cell.cell_type == "markdown":
            assert "\\" not in Unconverted(markdown(cell.source, trusted=True)).text, cell.source


class Unconverted(HTMLParser):
    """The text that a page shows, in which TeX that was not understood keeps its backslash."""

    def __init__(self, page):
        super().__init__()
        self.text = ""
        self.feed(page)

    def handle_data(self, data):
        self.text += data


def test_the_histogram_counts_everyone_once():
    width, bins = histogram([0, 4.99, 5, 45, 47.5], 45)
    assert width == 5
    assert {each.low: each.count for each in bins if each.count} == {0: 2, 5: 1, 45: 2}
    assert [each.count for each in histogram([29, 30], 30)[1]] == [0] * 14 + [2]


def generated_code(rng, names="abcd"):
    calls = ["sum", "mean", "dot", "max", "min", "sort", "abs", "exp", "log", "outer", "clip", "where"]
    lines = (
        "{} = np.{}({} {} {}).{}()".format(
            rng.choice(names), rng.choice(calls), rng.choice(names), rng.choice("+-*/@"), n, rng.choice(calls)
        )
        for n in rng.sample(range(50), 5)
    )
    return "\n".join(lines)


def test_a_disguised_copy_stands_out_and_starter_code_and_common_answers_do_not():
    rng = random.Random(1)
    questions = [Question(("hw", name), name, starter=generated_code(rng)) for name in "fg"]

    def answers(seed, names="abcd", end=""):
        rng = random.Random(seed)
        return {q.cell: Answer(f"{q.starter}\n{generated_code(rng, names)}{end}") for q in questions}

    alone = {f"own{n}": answers(n + 10) for n in range(30)}
    blank = {f"blank{n}": {q.cell: Answer(q.starter) for q in questions} for n in range(2)}
    textbook = {f"textbook{n}": answers(2) for n in range(10)}
    copied = {"copy": answers(10, "wxyz", "  # all my own work")}
    [pair] = similar_pairs(alone | blank | textbook | copied, questions)
    assert pair.students == ("own0", "copy") and pair.share > 0.9

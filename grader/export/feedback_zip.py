"""Pack the feedback pages under the names by which Canvas and Moodle hand them to students."""

import io
import json
import re
import zipfile
from pathlib import Path

from grader.course import Course
from grader.engine.standings import Standings
from grader.errors import CourseError
from grader.files import write_whole
from grader.pages.feedback import page_files
from grader.pages.outline import notebook_names
from mlcourse.cards import AMBER, GREEN, GREY

# Moodle skips a row whose grade was modified after the worksheet's date, and feedback counts as that.
MOODLE_ORDER = (
    "In Moodle, upload the marks first and the feedback zip second. If feedback or earlier marks went up after "
    "the worksheet was downloaded, tick 'Allow updating records that have been modified more recently in "
    "Moodle than in the spreadsheet', or Moodle skips those rows."
)
_INLINE_STYLES = {
    "<pre": "background-color: rgba(128, 128, 128, 0.12); padding: 0.5em; margin: 0.2em 0 0.8em",
    "<td": "text-align: left",
    "<th": "text-align: left",
    '<span class="figure"': "float: right",
    **{
        f'class="{mood}"': f"border-left: 5px solid {colour}; padding-left: 1em; margin: 1.5em 0"
        for mood, colour in (("right", GREEN), ("wrong", AMBER), ("plain", GREY))
    },
}


def write_feedback_zip(course: Course, standings: Standings, output: Path) -> Path | None:
    """None if no submission came from an LMS that takes feedback back."""
    packed, names = io.BytesIO(), notebook_names(course, standings.week)
    with zipfile.ZipFile(packed, "w") as archive:
        for each in standings.submitted:
            if not (receipt := each.receipt) or not receipt.address:
                continue
            page = page_files(course, standings.week, each.student, names)[0].read_bytes()
            if each.person.key(f"{standings.week}/moodle"):
                name = f"{receipt.address}_assignsubmission_file/{standings.week}-feedback.html"
            elif receipt.sent_as.lower().endswith(".ipynb"):
                name, page = f"{receipt.address}_feedback.ipynb", as_notebook(page.decode())
            else:
                name = f"{receipt.address}_feedback.html"
            archive.writestr(zipfile.ZipInfo(name), page, zipfile.ZIP_DEFLATED, compresslevel=1)
        if not archive.namelist():
            return None
    try:
        write_whole(output, packed.getvalue())
    except OSError as error:
        raise CourseError(f"{output} cannot be written: {error.strerror}.") from error
    return output


def as_notebook(page: str) -> bytes:
    """Canvas renames feedback to the student's own file name, so the page has to open as a notebook.

    Jupyter drops MathML and style sheets from a notebook that it does not trust, and typesets TeX itself.
    """
    main = page[page.index("<main") : page.rindex("</body>")]
    for start, style in _INLINE_STYLES.items():
        main = main.replace(f"{start}>", f'{start} style="{style}">')
    main = re.sub(r'<math display="(\w+)" alttext="([^"]*)">.*?</math>', _as_tex, main, flags=re.DOTALL)
    output = {"output_type": "display_data", "metadata": {}, "data": {"text/html": main}}
    cell = {
        "cell_type": "code",
        "id": "feedback",
        "source": "# Your feedback is below. Running this cell clears it.",
        "metadata": {"editable": False},
        "execution_count": None,
        "outputs": [output],
    }
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": [cell]}
    return json.dumps(notebook).encode()


def _as_tex(formula: re.Match[str]) -> str:
    return f"$${formula[2]}$$" if formula[1] == "block" else f"${formula[2]}$"

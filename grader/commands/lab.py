import tempfile
from contextlib import chdir
from pathlib import Path

import click

from grader.lab import WELCOME, copy_missing, open_lab, server_options


@click.command()
@click.argument("folder", metavar="[DIR]", default="work", type=click.Path(file_okay=False, path_type=Path))
@server_options
def lab(folder: Path, port: int | None, no_browser: bool) -> None:
    """Copy the missing notebooks into DIR (default: work) and open JupyterLab there. Never overwrites."""
    from grader.lab.student import student_options

    copy_missing(folder := folder.resolve())
    with tempfile.TemporaryDirectory() as settings, chdir(folder):
        options = student_options(Path(settings))
        open_lab(folder, f"/lab/tree/{WELCOME}", port, no_browser, *options, app_settings_dir=settings)

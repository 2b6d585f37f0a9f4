"""Open JupyterLab on someone's own copy of the notebooks."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

HERE = Path(__file__).parent
WELCOME = "welcome.ipynb"


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of every command that starts JupyterLab."""
    command = click.option("--port", type=int, help="Default: the first free one from 8888.")(command)
    return click.option("--no-browser", is_flag=True, help="Print the address and open nothing.")(command)


def copy_missing(folder: Path) -> None:
    """Copy the student notebooks that `folder` lacks.

    The answer keys stay in the package, where `check` finds them, so that an upgrade mends a hint.
    """
    from mlcourse.files import NOTEBOOKS
    from mlcourse.key import KEY_FILE, RULES_FILE

    for source in NOTEBOOKS.rglob("*"):
        relative = source.relative_to(NOTEBOOKS)
        private = source.name in (KEY_FILE, RULES_FILE) or any(
            p.startswith((".", "__")) for p in relative.parts
        )
        target = folder / relative
        if source.is_file() and not private and not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


def open_lab(
    folder: Path, page: str, port: int | None, no_browser: bool, *options: str, **lab_settings: Any
) -> None:
    """Serve `folder` until interrupted. JupyterLab asks the network for nothing, and shows no pop-up.

    `options` are for its command line, and `lab_settings` are settings of LabApp.
    """
    from jupyterlab.labapp import LabApp

    lab = {
        "default_url": page,
        "app_settings_dir": str(HERE / "settings"),
        "news_url": "None",
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    }
    arguments = [f"--LabApp.{name}={value}" for name, value in (lab | lab_settings).items()]
    arguments += [*options, "--allow-root", f"--ServerApp.root_dir={folder.resolve()}"]
    # The Formgrader, as a first page, would set the login cookie for its own address only.
    arguments += ["--IdentityProvider.cookie_options=path=/"]
    arguments += ["--no-browser"] * no_browser + [f"--port={port}"] * bool(port)
    os.chdir(folder)  # nbgrader's extensions look for their settings here
    LabApp.launch_instance(argv=arguments)

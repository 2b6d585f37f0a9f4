import tempfile
from pathlib import Path

import click

from grader.lab import HERE, open_lab, server_options


@click.command()
@click.argument("week")
@click.argument("folder", metavar="[DIR]", default="work", type=click.Path(file_okay=False, path_type=Path))
@server_options
def present(week: str, folder: Path, port: int | None, no_browser: bool) -> None:
    """Open WEEK's slides with their sliders running. Your copy is kept in DIR/lectures (default: work)."""
    from jupyterlab.commands import get_app_dir

    from grader.authoring.build import write_files
    from grader.authoring.decks import DECKS_FOLDER
    from grader.course import match_week
    from mlcourse.files import NOTEBOOKS

    decks = {deck.stem: deck for deck in sorted((NOTEBOOKS / DECKS_FOLDER).glob("*.ipynb"))}
    deck = decks[match_week(week, list(decks))]
    copy = folder / DECKS_FOLDER / deck.name
    if write_files({copy: deck.read_bytes()}):
        click.echo(f"Presenting your edited copy, {copy}.")
    # Settings of its own: jupyterlab-deck remembers that it is on, and would take over the next session.
    with tempfile.TemporaryDirectory() as scratch:
        page = (Path(get_app_dir()) / "static/index.html").read_text(encoding="utf-8")
        extra = (HERE / "present.html").read_text(encoding="utf-8")
        Path(scratch, "index.html").write_text(page.replace("</body>", f"{extra}</body>"), encoding="utf-8")
        open_lab(
            copy.parent,
            f"/lab/tree/{deck.name}",
            port,
            no_browser,
            expose_app_in_browser=True,
            templates_dir=scratch,
            user_settings_dir=f"{scratch}/settings",
            workspaces_dir=f"{scratch}/workspaces",
        )

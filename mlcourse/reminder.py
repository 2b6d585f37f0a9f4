"""An IPython extension: when a name is undefined because its cell has not been run, say to Run All."""

import os
import symtable
from collections.abc import Collection
from pathlib import Path
from typing import Any

import nbformat

RUN_ALL = "Choose Run → Run All Cells"


def load_ipython_extension(shell: Any) -> None:
    notebook = Path.cwd() / Path(os.environ.get("JPY_SESSION_NAME", "")).name

    def explain(shell: Any, kind: type, error: Any, trace: Any, tb_offset: int | None = None) -> None:
        if error.name in names_not_yet_made(notebook, shell.history_manager.input_hist_raw):
            error._render_traceback_ = lambda: [
                f"NameError: `{error.name}` comes from a cell above that has not been run.",
                f"{RUN_ALL}, as you must each time the kernel starts.",
            ]
        shell.showtraceback((kind, error, trace), tb_offset=tb_offset, running_compiled_code=True)

    shell.set_custom_exc((NameError,), explain)


def names_not_yet_made(notebook: Path, history: list[str]) -> set[str]:
    """The names in the saved notebook's cells that stand above the running one and have not been run."""
    try:
        cells = nbformat.read(notebook, as_version=4).cells
    except (OSError, ValueError, nbformat.ValidationError):  # renamed since the kernel started, or damaged
        return set()
    run, names = [source.strip() for source in history], set[str]()
    for source in (cell.source.strip() for cell in cells if cell.cell_type == "code"):
        if source == run[-1]:
            break
        if source not in run:
            names.update(_names_made_by(source))
    return names


def _names_made_by(source: str) -> Collection[str]:
    try:
        symbols = symtable.symtable(source, "<cell>", "exec").get_symbols()
    except SyntaxError:
        return ()
    return [symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()]

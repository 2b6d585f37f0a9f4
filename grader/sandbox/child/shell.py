"""IPython as a worker runs it: no kernel and no history, with capped outputs kept in a list."""

import ast
import base64
import builtins
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from grader.sandbox.jobs import RunCell

CELL_TEXT = 50_000  # characters that one cell may print
CELL_OUTPUT = 3_000_000  # bytes of all of one cell's outputs
NOTEBOOK_OUTPUT = 10_000_000
OWN_CELL, INSTRUCTORS_CELL = "<your cell ", "<cell "

_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get|uv)\b.*\b(un)?install\b")
_MAYBE_NOT_PYTHON = re.compile(r"\A\s|^\s*([%!?,;/]|>>>|In \[)|=\s*[%!]|\?", re.M)
_ABOUT_THE_MACHINE = re.compile(
    r"get_ipython\(\)|\bdrive\.mount|/content/|\bfiles\.(up|down)load|\bchdir\(|'pip3?'"
    r"|\bmatplotlib\.use\(|\bswitch_backend\(|\benable_custom_widget_manager\("
)


class Outputs:
    """The running cell's outputs, in nbformat's form."""

    def __init__(self) -> None:
        self.notebook_room = NOTEBOOK_OUTPUT
        self.begin()

    def begin(self) -> None:
        self.items: list[dict[str, Any]] = []
        self.text_room, self.room = CELL_TEXT if self.notebook_room > 0 else 500, CELL_OUTPUT
        self.complaint = ""  # what the instructor's own code wrote to stderr
        self.passed_over: list[str] = []

    def write(self, name: str, text: str) -> None:
        if self.text_room <= 0 or not text:
            return
        kept = text[: self.text_room]
        self.text_room -= len(kept)
        self.notebook_room -= len(kept)
        if self.text_room <= 0:
            kept += "\n... The rest of this cell's output was not kept.\n"
        if self.items and self.items[-1].get("name") == name:
            self.items[-1]["text"] += kept
        else:
            self.items.append({"output_type": "stream", "name": name, "text": kept})

    def show(self, kind: str, data: dict[str, Any]) -> None:
        bundle = {
            mime: base64.b64encode(value).decode() if isinstance(value, bytes) else value
            for mime, value in data.items()
            if isinstance(value, str | bytes)
        }
        size = len(json.dumps(bundle)) + 100
        if size <= min(self.room, self.notebook_room):
            self.room, self.notebook_room = self.room - size, self.notebook_room - size
            self.items.append({"output_type": kind, "data": bundle})
        else:
            self.write("stdout", "... An output was too large to keep.\n")

    def fail(self, error: BaseException) -> None:
        """Record an error, with the notebook's own lines and none of a library's."""
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename.startswith((OWN_CELL, INSTRUCTORS_CELL))
        ]
        lines = [*traceback.format_list(frames[-12:]), *traceback.format_exception_only(error)]
        try:
            message = str(error)[:1000]
        except Exception:
            message = ""
        self.items.append(
            {
                "output_type": "error",
                "ename": type(error).__name__,
                "evalue": message,
                "traceback": [line.rstrip()[:1000] for line in lines[:30]],
            }
        )


OUTPUTS = Outputs()


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str, descriptor: int) -> None:
        self.name, self.descriptor = name, descriptor
        self.buffer = open(descriptor, "wb", buffering=0, closefd=False)  # noqa: SIM115

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if self.name == "stderr" and len(OUTPUTS.complaint) < 1000 and not _in_students_code():
            OUTPUTS.complaint += text[:1000]
        OUTPUTS.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor

    def close(self) -> None:
        """Later cells still print."""


def _in_students_code() -> bool:
    """Or in a thread that no cell of the instructor's is waiting in."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())]
    return any(file.startswith(OWN_CELL) for file in files) or not any(
        file.startswith(INSTRUCTORS_CELL) for file in files
    )


class _Compiler(CachingCompiler):
    name = ""

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return self.name


class _ResultHook(DisplayHook):
    def __call__(self, result: Any = None) -> None:
        shell: Any = self.shell
        if result is None or shell.step.source.rstrip().endswith(";"):
            return
        shell.user_ns["_"] = result
        if data := self.compute_format_data(result)[0]:
            OUTPUTS.show("execute_result", data)


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        OUTPUTS.show("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        OUTPUTS.items.clear()


class Shell(InteractiveShell):
    step = RunCell(index=0, source="")
    out_of_memory = False
    _done = _depth = 0

    def run_step(self, step: RunCell, report: Callable[[int], None]) -> dict[str, Any]:
        """`report` is told how many of the cell's statements are done, before each further one."""
        self.step, self._report, self._done = step, report, 0
        self.compile.name = f"{OWN_CELL if step.own else INSTRUCTORS_CELL}{step.index + 1}>"
        self.execution_count = step.index + 1
        OUTPUTS.begin()
        result = self.run_cell(step.source)
        error = result and (result.error_before_exec or result.error_in_exec)
        if error and not any(item["output_type"] == "error" for item in OUTPUTS.items):
            OUTPUTS.fail(error)
        self._collect_subprocess_output()
        return {"outputs": OUTPUTS.items, "complaint": OUTPUTS.complaint, "passed_over": OUTPUTS.passed_over}

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> Any:
        if self._depth == 0:  # a magic may run a cell within the cell
            if self._done:
                self._report(self._done)
            self._done += 1
        self._depth += 1
        try:
            return await super().run_code(code_obj, result, async_=async_)
        finally:
            self._depth -= 1

    def take_over_streams(self) -> None:
        """From here on, whatever this process and its children print belongs to the running cell."""
        self._spool = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for descriptor in (1, 2):
            os.dup2(self._spool.fileno(), descriptor)
        sys.stdout, sys.stderr = _Stream("stdout", 1), _Stream("stderr", 2)
        warnings.showwarning = _show_warning
        builtins.input = _no_input

    def _collect_subprocess_output(self) -> None:
        with suppress(OSError, ValueError):
            if self._spool.seek(0, os.SEEK_END):
                self._spool.seek(0)
                OUTPUTS.write("stdout", self._spool.read(CELL_TEXT).decode(errors="replace"))
                self._spool.truncate(0)

    def system(self, cmd: str) -> None:
        command = self.var_expand(cmd, depth=1)
        if _INSTALLS.search(command):
            return _install_nothing()
        self.user_ns["_exit_code"] = subprocess.call(command, shell=True)
        return self._collect_subprocess_output()

    def transform_cell(self, raw_cell: str) -> str:
        if "\n" in raw_cell.strip() and not _MAYBE_NOT_PYTHON.search(raw_cell):
            return raw_cell + "\n"  # IPython's search for magics costs more than most cells do
        return str(super().transform_cell(raw_cell))

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        return ("await" in raw_cell or "async" in raw_cell) and super().should_run_async(raw_cell, **options)

    def transform_ast(self, node: Any) -> Any:
        if isinstance(node, ast.Module):
            node.body = node.body[: None if self._depth else self.step.statements]
            if self.step.own:
                source = self.step.source
                suspect = (
                    _ABOUT_THE_MACHINE.search(source) or "pip" in source or _MAYBE_NOT_PYTHON.search(source)
                )
                node.body = [
                    _forgiven(statement) if _prepares_machine(statement, bool(suspect)) else statement
                    for statement in node.body
                ]
        return super().transform_ast(node)

    @contextmanager
    def forgiving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            OUTPUTS.passed_over.append(f"{type(error).__name__}: {error}"[:200])
            OUTPUTS.write("stdout", f"Grading went on past this error: {OUTPUTS.passed_over[-1]}\n")

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        error = exc_tuple[1] if isinstance(exc_tuple, tuple) else sys.exception()
        self.out_of_memory |= isinstance(error, MemoryError)
        if error:
            OUTPUTS.fail(error)

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def ask_exit(self) -> NoReturn:
        raise SystemExit

    def enable_gui(self, gui: Any = None) -> None:
        """There is no screen."""

    def enable_matplotlib(self, gui: Any = None) -> tuple[str, str]:
        return super().enable_matplotlib("inline")

    @contextmanager
    def _tee(self, channel: str) -> Iterator[None]:
        yield  # IPython would keep everything that is printed


def _prepares_machine(statement: ast.stmt, suspect: bool) -> bool:
    """An import, a magic or a line for Colab: if it fails here, the answer below it still counts."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return getattr(statement, "module", "") != "__future__"
    simple = isinstance(statement, ast.Expr | ast.Assign)
    return suspect and simple and bool(_ABOUT_THE_MACHINE.search(ast.unparse(statement)))


def _forgiven(statement: ast.stmt) -> ast.stmt:
    guard = ast.withitem(ast.Call(ast.Name("__forgiving__", ast.Load()), [], []))
    return ast.fix_missing_locations(ast.copy_location(ast.With([guard], [statement]), statement))


def _show_warning(message: Any, category: type[Warning], *_: Any, **__: Any) -> None:
    OUTPUTS.write("stderr", f"{category.__name__}: {message}\n")


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("input() gets no answer during grading")


def _install_nothing(line: str = "") -> None:
    print("Nothing is installed during grading.")


def make_shell() -> Shell:
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    shell: Shell = Shell.instance(
        config=Config({"HistoryManager": {"enabled": False}}),
        compiler_class=_Compiler,
        displayhook_class=_ResultHook,
        display_pub_class=_Publisher,
    )
    for name in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(_install_nothing, "line", name)
    vars(builtins)["__forgiving__"] = shell.forgiving
    shell.enable_matplotlib()
    shell.run_cell("pass")  # the first cell pays for IPython's lazy imports
    return shell

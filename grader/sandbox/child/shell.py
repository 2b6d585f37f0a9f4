"""Run cells in IPython as a Jupyter kernel does, without the cost of starting one."""

import ast
import asyncio
import builtins
import contextvars
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NoReturn

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from grader.sandbox.child.capture import CELL_TEXT, INSTRUCTORS_CELL, OUTPUTS, OWN_CELL, Stream
from grader.sandbox.jobs import RunCell

_STARTS_A_LOOP = re.compile(r"\basyncio\.run\(|\.run_until_complete\(")
_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get|uv)\b.*\b(un)?install\b")
_MAYBE_NOT_PYTHON = re.compile(r"\A\s|^\s*([%!?,;/]|>>>|In \[)|=\s*[%!]|\?", re.M)
_ABOUT_THE_MACHINE = re.compile(
    r"get_ipython\(\)|\bdrive\.mount|/content/|\bfiles\.(up|down)load|\bchdir\(|'pip3?'"
    r"|\bmatplotlib\.use\(|\bswitch_backend\(|\benable_custom_widget_manager\("
)


class _Compiler(CachingCompiler):
    name = ""

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return self.name


class _ResultHook(DisplayHook):
    """Keeps the value of a cell's last expression, which is how a test gives part of its points."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        OUTPUTS.show("execute_result", format_dict)

    def write_output_prompt(self) -> None:
        """Print no `Out[1]:`."""

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        OUTPUTS.show("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        OUTPUTS.clear_at_next = wait
        if not wait:
            OUTPUTS.clear()


class Shell(InteractiveShell):
    step = RunCell(index=0, source="")
    out_of_memory = False
    _done = _depth = 0

    def run_step(self, step: RunCell, report: Callable[[int], None]) -> dict[str, Any]:
        """Run one cell. Before each statement but the first, `report` is told how many are done."""
        self.step, self._report, self._done = step, report, 0
        self.compile.name = f"{OWN_CELL if step.own else INSTRUCTORS_CELL}{step.index + 1}>"
        OUTPUTS.begin_cell()
        if _STARTS_A_LOOP.search(step.source):  # which asyncio refuses to do inside a running one
            import nest_asyncio2

            nest_asyncio2.apply(self._loop)
        context = contextvars.copy_context()
        result = self._loop.run_until_complete(
            self._loop.create_task(self._run(step.source), context=context)
        )
        for variable, value in context.items():  # NumPy's and decimal's settings outlast the cell
            variable.set(value)
        error = result and (result.error_before_exec or result.error_in_exec)
        if error and not any(item["output_type"] == "error" for item in OUTPUTS.items):
            OUTPUTS.fail(error)
        self._collect_subprocess_output()
        return {"outputs": OUTPUTS.items, "complaint": OUTPUTS.complaint, "passed_over": OUTPUTS.passed_over}

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """A kernel runs every cell inside an event loop. Each worker makes its own, after the fork."""
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        return loop

    async def _run(self, source: str) -> Any:
        python = ""
        with suppress(Exception):  # `run_cell` will meet the same error, and show it
            python = self.transform_cell(source) if "await" in source or "async" in source else ""
        if not self.should_run_async(source, transformed_cell=python):
            return self.run_cell(source, store_history=True)
        result = await asyncio.create_task(self.run_cell_async(source, True, transformed_cell=python))
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", result)
        return result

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
        sys.stdout, sys.stderr = Stream("stdout", 1), Stream("stderr", 2)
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

    def _format_exception_for_storage(self, *_: Any, **__: Any) -> dict[str, Any]:
        return {}  # IPython would spend a tenth of a second colouring it for its history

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
    """Whether this is an import, a magic or a line for Colab. If one fails, the rest of its cell still runs."""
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
    for name in ("autosave", "clear", "connect_info"):  # a kernel has these, and they change no mark
        shell.register_magic_function(lambda line: None, "line", name)
    vars(builtins)["__forgiving__"] = shell.forgiving
    shell.enable_matplotlib()
    shell.run_cell("pass")  # the first cell pays for IPython's lazy imports
    return shell

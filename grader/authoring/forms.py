"""An exercise's right forms and known mistakes as a student might have typed them: each in one cell."""

import ast
import copy
import re
from dataclasses import dataclass
from typing import Any

from grader.authoring import Exercise
from grader.authoring.lesson import CHECKS_FILE, LESSON_FILE, Lesson, run_definitions
from grader.authoring.names import names_in, scope_names
from mlcourse.attempt import Function, attempt
from mlcourse.key import Key

_MARKER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.M)


@dataclass(frozen=True)
class Forms:
    right: list[str]  # the reference solution first
    wrong: dict[str, str]  # by the mistake's name


def without_markers(solution: str) -> str:
    return _MARKER.sub("", solution).rstrip()


def exercise_forms(lesson: Lesson, exercises: dict[str, Exercise], keys: dict[str, Key]) -> dict[str, Forms]:
    """A form is kept only if its source does on the visible cases just what the author's function does."""
    writer, namespace, found = _Writer(lesson), run_definitions(lesson), {}
    given = {name: value for name, value in namespace.items() if name not in exercises}

    def source_of(name: str, function: Function) -> str:
        try:
            exec(source := writer.cell(name, function), scope := dict(given))
        except (LookupError, AttributeError, NameError, SyntaxError):  # it was not written out with `def`
            return ""
        same = all(_outcome(scope[name], c.args) == _outcome(function, c.args) for c in keys[name].cases)
        return source if same else ""

    for name, exercise in exercises.items():
        reference = without_markers(lesson.answers()[name])
        if names_in(reference).uses & exercises.keys():  # it must not depend on another generated answer
            reference = source_of(name, exercise.reference) or reference
        right = [reference, *(source_of(name, form) for form in exercise.right_forms)]
        wrong = {mistake.name: source_of(name, mistake.function) for mistake in exercise.mistakes}
        found[name] = Forms(list(filter(None, right)), {key: text for key, text in wrong.items() if text})
    return found


def _outcome(function: Function, args: tuple[Any, ...]) -> str:
    ending, value, detail, *_ = attempt(function, args).encoded()
    return repr((ending, value, detail.split(":")[0]))


class _Writer:
    """Puts all that a function of checks.py needs inside it: imports, helpers and reference solutions."""

    def __init__(self, lesson: Lesson) -> None:
        body = ast.parse((lesson.folder / CHECKS_FILE).read_text(encoding="utf-8-sig")).body
        functions = [node for node in body if isinstance(node, ast.FunctionDef)]
        self.by_line = {
            min([node.lineno, *(d.lineno for d in node.decorator_list)]): node for node in functions
        }
        self.helpers: dict[str, ast.stmt] = {}
        for source in lesson.answers().values():
            self._offer(ast.parse(source).body)
        self.formulas = {name: self.helpers.pop(name) for name in lesson.answers()}
        self.helpers |= {f"{name}_formula": node for name, node in self.formulas.items()}
        self._offer(body)
        self.helpers.pop("np", None)

    def _offer(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            self.helpers |= dict.fromkeys(scope_names(node, [])[0], node)

    def cell(self, name: str, function: Function) -> str:
        code = function.__code__
        is_reference = code.co_filename == f"<{LESSON_FILE}>" and code.co_name == name
        main = self._plain(self.formulas[name] if is_reference else self.by_line[code.co_firstlineno], name)
        inside: dict[str, ast.stmt] = {}

        def gather(node: ast.stmt) -> None:
            for used in sorted(scope_names(node, [])[1] & self.helpers.keys() - seen):
                seen.add(used)
                gather(helper := self._plain(self.helpers[used], used))
                inside[ast.dump(helper)] = helper

        seen: set[str] = set()
        gather(main)
        main.body[:0] = inside.values()
        return ast.unparse(ast.fix_missing_locations(main))

    def _plain(self, node: ast.stmt, name: str) -> Any:
        is_formula = node in self.formulas.values()
        node = _AsTyped(set(self.formulas), is_formula).visit(copy.deepcopy(node))
        if isinstance(node, ast.FunctionDef):
            node.name, node.decorator_list = name, []
        return node


class _AsTyped(ast.NodeTransformer):
    """Drops annotations and docstrings, and turns `ridge.reference` into `ridge_formula`."""

    def __init__(self, exercises: set[str], in_lesson: bool) -> None:
        self.exercises, self.in_lesson = exercises, in_lesson

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns, node.body = None, node.body[ast.get_docstring(node) is not None :]
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return self.generic_visit(ast.Assign([node.target], node.value)) if node.value else ast.Pass()

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr == "reference" and isinstance(node.value, ast.Name):
            return ast.Name(f"{node.value.id}_formula", ast.Load())
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if self.in_lesson and isinstance(node.func, ast.Name) and node.func.id in self.exercises:
            node.func = ast.Name(f"{node.func.id}_formula", ast.Load())
        return self.generic_visit(node)

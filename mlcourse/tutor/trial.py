"""Run a copy of a student's code, edited or not, on the visible cases. Only the search's own process does."""

import __future__

import ast
import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mlcourse.attempt import Ending, Outcome
from mlcourse.key import Key
from mlcourse.plain import plain
from mlcourse.tutor.source import Definition
from mlcourse.tutor.trees import branches, changed, filled

Trees = dict[str, ast.FunctionDef]  # by name
Watcher = Callable[[Any, Any], None]  # is given a node of the student's, and its value

ROUND = 30  # a round of a `while` counts as this many steps, and a round of a `for` as one
GENEROUS = 100_000, 0.08  # steps and seconds that no right answer needs for a visible case
_UNREAD_ANNOTATIONS = __future__.annotations.compiler_flag


class _Endless(BaseException):
    pass


class Bench:
    """The student's functions in a namespace of their own. Every loop counts its rounds, so that it ends."""

    def __init__(self, key: Key, definitions: Iterable[Definition], values: dict[str, Any]) -> None:
        self.key = key
        self.trees = {each.name: _marked(each) for each in definitions}
        self.scope: dict[str, Any] = values | {
            "_np": np,
            "_round": partial(self._step, ROUND),
            "_steps": self._each_step,
            "_length": _length,
        }
        self.scope |= {
            "__name__": "__main__",
            "print": lambda *_, **__: None,
            "display": lambda *_, **__: None,
        }
        self._inputs = [pickle.dumps(case.args) for case in key.cases]
        self._loaded: Trees = {}
        self._allowed = [GENEROUS] * len(key.cases)
        self._steps, self._deadline = 0, 0.0

    def first_run(self) -> list[Outcome]:
        """What the unedited code does. After one endless case, the rest are taken to be endless too."""
        outcomes: list[Outcome] = []
        for at in range(len(self.key.cases)):
            started = time.process_time()
            outcomes.append(self.run(self.trees, at, (10**6, 0.25)))
            if outcomes[at].ending is Ending.ENDLESS:
                self._allowed[at] = 20 * ROUND, 0.02
                return outcomes + outcomes[-1:] * (len(self.key.cases) - len(outcomes))
            self._allowed[at] = (
                5 * (10**6 - self._steps) + 60 * ROUND,
                5 * (time.process_time() - started) + 0.02,
            )
        return outcomes

    def run(self, trees: Trees, at: int, allowed: tuple[int, float] | None = None) -> Outcome:
        """One case. Unless more is `allowed`, it gets a few times the steps and seconds of the first run."""
        try:
            for name, tree in trees.items():
                if self._loaded.get(name) is not tree:
                    exec(compile(ast.Module([tree], []), "<edit>", "exec", _UNREAD_ANNOTATIONS), self.scope)
                    self._loaded[name] = tree
            self._steps, seconds = allowed or self._allowed[at]
            self._deadline = time.process_time() + seconds
            value = self.scope[self.key.name](*pickle.loads(self._inputs[at]))
            return Outcome(Ending.RETURNED, plain(value))
        except _Endless:
            return Outcome(Ending.ENDLESS)
        except BaseException as error:
            return Outcome(Ending.RAISED, detail=type(error).__name__)

    def watch(self, trees: Trees, at: int, watcher: Watcher) -> None:
        """Run one case, and show `watcher` the value of each expression as it is worked out."""
        nodes: list[ast.AST] = []

        def watched(node: Any) -> Any:
            if isinstance(node, list):
                return list(map(watched, node))
            if not isinstance(node, ast.AST) or isinstance(node, ast.JoinedStr | ast.pattern | ast.arguments):
                return node
            twin = changed(node, **{field: watched(part) for field, part in ast.iter_fields(node)})
            is_value = isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
            if not is_value or not hasattr(node, "place") or isinstance(node, ast.Slice | ast.Starred):
                return twin
            nodes.append(node)
            return filled(f"_seen({len(nodes) - 1}, A)", twin)

        def seen(number: int, value: Any) -> Any:
            watcher(nodes[number], value)
            return value

        self.scope["_seen"] = seen
        self.run({name: watched(tree) for name, tree in trees.items()}, at)

    def _step(self, steps: int = 1) -> bool:
        self._steps -= steps
        if self._steps < 0 or (steps > 1 or self._steps % 4 == 0) and time.process_time() > self._deadline:
            self._steps = -1
            raise _Endless
        return True

    def _each_step(self, items: Iterable[Any]) -> Iterator[Any]:
        return (item for item in items if self._step())


def _marked(definition: Definition) -> ast.FunctionDef:
    """Give each node its place, and make each loop count its rounds."""
    nodes = [node for _, node in branches(definition.tree.body) if isinstance(node, ast.AST)]
    for node in nodes:
        if isinstance(node, ast.stmt | ast.expr):
            vars(node)["place"] = definition.name, node.lineno
    for node in nodes:
        if isinstance(node, ast.While):
            node.test = filled("_round() and A", node.test)
        elif isinstance(node, ast.For | ast.comprehension):
            node.iter = filled("_steps(A)", node.iter)
    return definition.tree


def _length(rows: Any) -> Any:
    lengths = np.linalg.norm(rows, axis=-1, keepdims=np.ndim(rows) > 1)
    return lengths + (lengths == 0)

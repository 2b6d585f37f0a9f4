"""How a verdict looks in a notebook: a small card, with the same words as plain text."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

from mlcourse.attempt import Ending, Outcome
from mlcourse.key import Case, Key
from mlcourse.plain import as_text
from mlcourse.verdict import Line, Verdict

if TYPE_CHECKING:
    from mlcourse.tutor.steps import Step

GREEN, AMBER, GREY, BLUE = "#009E73", "#E69F00", "#999999", "#56B4E9"
STUCK = (
    "Stuck? In a new cell, `check.hint({f})` gives a hint, `check.steps({f})` shows what each line makes of "
    "the failing input, and `{f}(*check.inputs({f}))` runs it."
)

# `check` must raise for nbgrader's Validate to agree with it. JupyterLab paints any error red, which
# is too loud for "not attempted yet", and says nothing new under a card.
_ERROR = ".jp-OutputArea:has(.mlcourse-{}) [data-mime-type='application/vnd.jupyter.stderr']"
_STYLE = f"""<style>
{_ERROR.format("calm")} {{ background: none; opacity: .7 }}
{_ERROR.format("wrong")} {{ display: none }}
.mlcourse-card {{ border-left: 5px solid; padding: .4em 1em; max-width: 60em; line-height: 1.45 }}
.mlcourse-card > div {{ margin: .35em 0 }}
.mlcourse-card .boxes {{ display: flex; flex-wrap: wrap; gap: .5em 2.5em }}
.jp-RenderedHTMLCommon .mlcourse-card pre {{ margin: 0; white-space: pre-wrap }}
.jp-RenderedHTMLCommon .mlcourse-card .quoted {{ padding: .3em .6em; background: {AMBER}26 }}
.jp-RenderedHTMLCommon .mlcourse-card table {{ margin: 0; table-layout: auto }}
.jp-RenderedHTMLCommon .mlcourse-card td {{ text-align: left; vertical-align: top; max-width: none }}
.jp-RenderedHTMLCommon .mlcourse-card td pre {{ background: none; word-break: normal }}
</style>"""


def with_code(text: str) -> str:
    """Text as HTML, with `backticks` set as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def headline(verdict: Verdict) -> str:
    name, total = verdict.exercise, len(verdict.right)
    if not verdict.attempted:
        return f"{name}: not attempted yet. Replace `raise NotImplementedError()` with your code."
    if verdict.passed:
        return f"✓ {name} passes all {total} visible cases."
    state = "is held up" if verdict.helpers else "is not right yet"
    return f"✗ {name} {state}: it passes {sum(verdict.right)} of {total} visible cases."


def verdict_text(verdict: Verdict) -> str:
    boxes = [f"{title}:\n{text}" for title, text in _boxes(verdict).items()]
    lines = [headline(verdict), verdict.hint, *pointer_text(verdict), *_details(verdict), *boxes]
    return "\n".join(filter(None, lines))


def pointer_text(verdict: Verdict) -> list[str]:
    if not (pointer := verdict.pointer):
        return []
    return [pointer.says, *(f"    {_label(line, verdict)}:  {line.text}" for line in pointer.lines)]


def _label(line: Line, verdict: Verdict) -> str:
    return (
        f"line {line.number}" if line.function == verdict.exercise else f"{line.function}, line {line.number}"
    )


def show_verdict(verdict: Verdict, passing: Mapping[str, bool]) -> None:
    if not verdict.attempted:
        _show("", f'{_STYLE}<span class="mlcourse-calm"></span>')
        return
    rows = [f"<b>{escape(headline(verdict))}</b>", with_code(verdict.hint)]
    if pointer := verdict.pointer:
        quoted = (f"<small>{_label(line, verdict)}</small>  {escape(line.text)}" for line in pointer.lines)
        rows += [with_code(pointer.says), '<pre class="quoted">' + "\n".join(quoted) + "</pre>"]
    rows += [*map(with_code, _details(verdict)), _side_by_side(_boxes(verdict))]
    lines = [verdict_text(verdict)]
    if not verdict.passed and not verdict.helpers:
        lines.append(STUCK.format(f=verdict.exercise))
        rows.append(f"<small>{with_code(lines[-1])}</small>")
    rows.append(f"<small>{_dots(passing)} {_tally(passing)}</small>")
    colour, mood = (GREEN, "right") if verdict.passed else (AMBER, "wrong")
    _show("\n".join([*lines, _tally(passing)]), _card(rows, colour, mood))


def show_progress(
    states: Mapping[str, str], passing: Mapping[str, bool], written: Sequence[bool] | None, in_order: bool
) -> None:
    """`written` says whether each written answer has been begun, or is None if that is not known."""
    lines = [f"{'✓' if passing[name] else '○'} `{name}`: {state}" for name, state in states.items()]
    if written is None:
        lines.append("The saved notebook was not found, so look over the written answers yourself.")
    for number, begun in enumerate(written or (), start=1):
        state = "a person marks it" if begun else "empty when the notebook was last saved"
        lines.append(f"{'✎' if begun else '○'} Written answer {number}: {state}")
    if not in_order:
        lines.append(
            "Grading runs the cells once, from the top. To see what it will see, restart and run all."
        )
    rows = [f"<b>{_tally(passing)}</b>", *map(with_code, lines)]
    done = all(passing.values()) and all(written or ())
    _show("\n".join([_tally(passing), *lines]), _card(rows, GREEN if done else GREY))


def show_hints(name: str, hints: Sequence[str], shown: int) -> None:
    titled = [(f"Hint {number} of {len(hints)}.", hint) for number, hint in enumerate(hints[:shown], start=1)]
    more = "Run this cell again for the next." if shown < len(hints) else f"Then run `check({name})`."
    rows = [
        *(f"<b>{title}</b> {with_code(hint)}" for title, hint in titled),
        f"<small>{with_code(more)}</small>",
    ]
    _show("\n".join([*map(" ".join, titled), more]), _card(rows, BLUE))


def show_steps(key: Key, case: Case, steps: Sequence["Step"], outcome: Outcome, cut_short: bool) -> None:
    def values(texts: Mapping[str, str]) -> str:
        return "\n".join(
            f"{name} = " + text.replace("\n", "\n" + " " * (len(name) + 3)) for name, text in texts.items()
        )

    table = [("", "given", values(dict(zip(key.parameters, map(as_text, case.args)))))]
    table += [(str(step.number), step.text, values(step.changes)) for step in steps]
    table += [("", "and so on", "")] * cut_short
    got = (
        as_text(outcome.value) if outcome.ending is Ending.RETURNED else outcome.trouble or "not written yet"
    )
    boxes = {"Expected": as_text(case.expected), "Got": got} | (
        {"Printed": outcome.printed} if outcome.printed else {}
    )
    cells = ("".join(f"<td><pre>{escape(text)}</pre></td>" for text in row) for row in table)
    title = f"{key.name}, line by line"
    rows = [f"<b>{title}</b>", f"<table><tr>{'</tr><tr>'.join(cells)}</tr></table>", _side_by_side(boxes)]
    lines = [f"{number:>3} {text}\n{textwrap.indent(made, ' ' * 8)}".rstrip() for number, text, made in table]
    _show("\n".join([title, *lines, *map(": ".join, boxes.items())]), _card(rows, BLUE))


def show_solution(name: str, source: str) -> None:
    title = f"The course's {name}. Yours passes too: where do the two differ?"
    _show(f"{title}\n{source}", _card([f"<b>{title}</b>", f"<pre>{escape(source)}</pre>"], BLUE))


def show_line(text: str) -> None:
    _show(text, _card([with_code(text)], GREY))


def _details(verdict: Verdict) -> list[str]:
    hidden = "Grading adds hidden cases of the same kinds." if verdict.passed else ""
    return [verdict.difference, verdict.note, hidden]


def _side_by_side(boxes: Mapping[str, str]) -> str:
    inside = "".join(
        f"<div><small>{title}</small><pre>{escape(text)}</pre></div>" for title, text in boxes.items()
    )
    return inside and f'<div class="boxes">{inside}</div>'


def _boxes(verdict: Verdict) -> dict[str, str]:
    if not (example := verdict.example):
        return {}
    boxes = {"Smallest failing input": example.call, "Expected": example.expected, "Got": example.got}
    return boxes | ({"Printed": example.printed} if example.printed else {})


def _tally(passing: Mapping[str, bool]) -> str:
    return f"{sum(passing.values())} of this week's {len(passing)} exercises pass."


def _dots(passing: Mapping[str, bool]) -> str:
    return "".join(f'<span title="{name}">{"●" if ok else "○"}</span>' for name, ok in passing.items())


def _card(rows: list[str], colour: str, mood: str = "plain") -> str:
    inside = "".join(f"<div>{row}</div>" for row in rows if row)
    return f'{_STYLE}<div class="mlcourse-card mlcourse-{mood}" style="border-color: {colour}">{inside}</div>'


def _show(text: str, html: str) -> None:
    from IPython.display import display  # not at the top: the search's process must start quickly

    display(_Rich(text, html))


class _Rich:
    def __init__(self, text: str, html: str) -> None:
        self.text, self.html = text, html

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html

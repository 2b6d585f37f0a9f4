"""The errors that beginners meet in every week, each put into plain words."""

import dis
import re
import zlib
from dataclasses import dataclass
from types import TracebackType

from mlcourse.patience import is_library


@dataclass(frozen=True)
class Stumble:
    phrases: tuple[str, ...]  # any of these in an error's message
    hint: str
    one_fault: bool = True  # the phrases are wordings of one fault, which vary with types and versions


STUMBLES = (
    Stumble(("bitwise_xor", "for ^:"), "In Python, `^` is not a power. Powers are written `**`."),
    Stumble(
        ("truth value of an array",),
        "`if`, `and`, `or`, `min` and `max` each want one value, and got a whole array. Do you mean a choice "
        "for every entry, which NumPy's own functions make, or one answer for all of them?",
    ),
    Stumble(
        ("broadcast", "matmul:", "not aligned", "must match exactly", "same number of dimensions"),
        "Two shapes do not fit. Write each array's shape beside the formula: `@` needs the inner sizes to "
        "agree, while `*`, `+` and `-` work entry by entry, and line the shapes up from the right.",
    ),
    Stumble(
        ("converted to Python scalars",),
        "Something that takes one number was given a whole array. The functions of `math` do that; "
        "those of NumPy work on every entry.",
    ),
    Stumble(
        ("Cannot cast ufunc",),
        "An array of integers cannot take fractions, and `+=` or `/=` writes into it. Make a new array instead.",
    ),
    Stumble(
        ("used as indices must be", "only integers, slices", "indices must be integers"),
        "A position must be an integer. `/`, `np.zeros` and `np.round` all give floats, even for whole numbers.",
    ),
    Stumble(
        ("out of bounds", "out of range"),
        "A position lies past the end. Positions start at 0, so the last of N is N - 1. "
        "And are you counting along the axis that you mean?",
    ),
    Stumble(
        ("division by zero",),
        "Something is divided by zero. Is that divisor the one you mean? If so, what does the docstring "
        "ask for when it is 0?",
    ),
    Stumble(("KeyError",), "A dict or a set was asked for something that it does not hold."),
    Stumble(
        ("RecursionError",),
        "The function calls itself without end. What is meant to stop it, and is that tested before the call?",
    ),
    Stumble(
        ("is not defined",),
        "Python does not know that name. Is it spelt as in the `def` line, and has the cell that makes it been "
        "run? After a restart, the first cell must be run again.",
        one_fault=False,
    ),
    Stumble(
        ("UnboundLocalError",),
        "A variable is used before anything has given it a value. Which line is meant to, and does it run first?",
        one_fault=False,
    ),
    Stumble(
        ("'NoneType'",),
        "A value is None. Methods that work in place, such as `sort`, `append` and `add`, give None, and so "
        "does a function without a `return`.",
        one_fault=False,
    ),
    Stumble(
        ("is not callable",),
        "Round brackets call a function, and what stands before them is not one. Attributes such as `shape` "
        "and `size` take none, indexing takes square ones, and a product needs its `*`.",
        one_fault=False,
    ),
    Stumble(
        ("'builtin_function_or_method'",),
        "A function is used as though it were its result. Are the round brackets that call it missing?",
        one_fault=False,
    ),
    Stumble(
        ("values to unpack",),
        "The names on the left must be as many as the values that they are given.",
        one_fault=False,
    ),
)


def stumble_of(error: str) -> Stumble | None:
    return next((each for each in STUMBLES if any(phrase in error for phrase in each.phrases)), None)


def fingerprint(error: BaseException, text: str) -> str:
    """What two errors share if they are one fault: the kind, the sizes named, and the operation that failed.

    It goes into keys, so it holds none of the message, which may quote code.
    """
    kind, stumble = type(error).__name__, stumble_of(text)
    if isinstance(error, RecursionError):
        return kind
    text = re.sub(r"0x[0-9a-fA-F]+", "", "" if isinstance(error, KeyError) else text)
    words = stumble.phrases[0] if stumble and stumble.one_fault else text
    sizes = sorted(re.findall(r"(?<![\w-])\d+(?![\w-])", text))
    return f"{kind} {zlib.crc32(ascii((words, sizes, _operation(error.__traceback__))).encode()):x}"


def _operation(step: TracebackType | None) -> str:
    """Whether the writer's code was in a call, an indexing or which arithmetic, alike in every Python."""
    found = ""
    while step:
        if not is_library(step.tb_frame) and step.tb_lasti >= 0:
            code, argument = step.tb_frame.f_code.co_code[step.tb_lasti : step.tb_lasti + 2]
            name = dis.opname[code]
            if name == "BINARY_OP" and argument < 26:  # 13 operators, then the same 13 in place
                found = f"operator {argument % 13}"
            else:
                found = (
                    "call" if "CALL" in name else "index" if re.search("BINARY|SUBSCR|SLICE", name) else ""
                )
        step = step.tb_next
    return found

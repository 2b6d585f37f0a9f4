"""Numbers, lists and students' text, as messages and files show them."""

from collections.abc import Sequence


def number(value: float) -> str:
    """A mark, to two decimals at most."""
    return f"{round(value + 1e-9, 2) + 0.0:.2f}".rstrip("0").rstrip(".")


def listed(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no file can."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """A student's file name could hold a terminal's control codes."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def decoded(data: bytes) -> str:
    """A file's text, as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""

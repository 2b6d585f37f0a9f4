"""List the files of a zip or a folder, within limits. Nothing is unpacked here."""

import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from grader.errors import CourseError

MAX_FILES = 200_000
MAX_BYTES = 20 * 10**9
_UTF8_FLAG = 0x800
LINK = "it is a link, not a file"
LEADS_OUT = "its path leads out of the archive"
CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".ipynb_checkpoints", "__pycache__", ".git"}
# The last two are what zipfile raises for a password and for an unknown compression.
READ_ERRORS = (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error, RuntimeError)


@dataclass(frozen=True)
class Entry:
    """One file of a download."""

    parts: tuple[str, ...]
    size: int
    read: Callable[[], bytes]
    refusal: str = ""  # why it must not be read
    owner: int | None = None  # the user id that owns a file on disk
    dated: tuple[int, ...] = ()  # in a zip, from the year to the second

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_clutter(self) -> bool:
        return not CLUTTER.isdisjoint(self.parts)


@contextmanager
def open_source(source: Path) -> Iterator[list[Entry]]:
    if source.is_dir():
        yield _within_limits(source, _folder_entries(source, ()))
    elif not source.is_file():
        raise CourseError(f"{source} does not exist.")
    elif source.suffix.lower() == ".ipynb":
        yield [_file_entry(source.resolve(), (source.name,))]
    else:
        try:
            archive = zipfile.ZipFile(source)
        except READ_ERRORS as error:
            raise CourseError(
                f"{source} is not a zip file, or its download was cut short. "
                "Download it again, or unpack it and give the folder."
            ) from error
        with archive:
            yield _within_limits(source, zip_entries(archive))


def zip_entries(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")
        if not info.flag_bits & _UTF8_FLAG:  # macOS and others write UTF-8 without saying so
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if name.endswith("/") or not parts:
            continue
        refusal = LINK if stat.S_ISLNK(info.external_attr >> 16) else ""
        if name.startswith("/") or ".." in parts or parts[0].endswith(":"):
            refusal = LEADS_OUT
        elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            refusal = "it is not compressed in the usual way (deflate)"
        yield Entry(
            parts, info.file_size, partial(_read_member, archive, info), refusal, dated=info.date_time
        )


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as member:
        return member.read(info.file_size + 1)  # a bare read() would inflate past a false size


def _folder_entries(folder: Path, above: tuple[str, ...]) -> Iterator[Entry]:
    try:
        found = sorted(os.scandir(folder), key=lambda each: each.name)
    except OSError as error:
        raise CourseError(f"{folder} cannot be read: {error.strerror}.") from error
    for each in found:
        if each.is_dir(follow_symlinks=False):
            yield from _folder_entries(Path(each), (*above, each.name))
        else:
            yield _file_entry(Path(each), (*above, each.name))


def _file_entry(file: Path, parts: tuple[str, ...]) -> Entry:
    about = file.lstat()
    refusal = "" if stat.S_ISREG(about.st_mode) else LINK
    return Entry(parts, about.st_size, file.read_bytes, refusal, about.st_uid)


def _within_limits(source: Path, found: Iterator[Entry]) -> list[Entry]:
    entries, total = [], 0
    for entry in found:
        entries.append(entry)
        total += 0 if entry.refusal else entry.size
        if len(entries) > MAX_FILES or total > MAX_BYTES:
            raise CourseError(
                f"{source} holds more than {MAX_FILES:,} files or {MAX_BYTES // 10**9} GB, "
                "so nothing was taken from it. Split it, and grade each part."
            )
    return entries

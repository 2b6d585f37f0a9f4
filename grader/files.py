"""List, digest and write files and small trees of them."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from fnmatch import translate
from pathlib import Path

PRIVATE_FOLDER = ".mlcourse"


def list_files(folder: Path, ignore: Iterable[str] = (), follow_links: bool = False) -> dict[str, Path]:
    """Ordinary files by their relative names. A student's link could lead anywhere, so it is left out."""
    ignored = re.compile("|".join([*map(translate, ignore), "(?!)"]))
    found, waiting = {}, [("", str(folder))]
    while waiting:
        prefix, path = waiting.pop()
        with os.scandir(path) as entries:
            for entry in entries:
                if ignored.match(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=follow_links):
                    waiting.append((f"{prefix}{entry.name}/", entry.path))
                elif entry.is_file(follow_symlinks=follow_links):
                    found[prefix + entry.name] = Path(entry.path)
    return dict(sorted(found.items()))


def digest_of(files: Mapping[str, Path]) -> str:
    whole = hashlib.sha256()
    for name, path in sorted(files.items()):
        with path.open("rb") as file:
            whole.update(os.fsencode(name) + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def code_digest() -> str:
    """A digest of the installed code, less the parts that cannot change a mark."""
    ignored = ["__pycache__", "commands", "explore", "export", "lab", "midterm", "pages", "people"]
    top = Path(__file__).parents[1]
    code = {
        f"{name}/{file}": path
        for name in ("grader", "mlcourse")
        for file, path in list_files(top / name, ignored).items()
    }
    return digest_of({name: path for name, path in code.items() if path.suffix == ".py"})


def overlay(below: Mapping[str, bytes], above: Mapping[str, bytes]) -> dict[str, bytes]:
    """Both trees as one. Where a file and a folder have the same name, the one above wins too."""
    folders = {parent for name in above for parent in parents(name)}
    kept = {
        name: data for name, data in below.items() if name not in folders and not parents(name) & above.keys()
    }
    return kept | dict(above)


def parents(name: str) -> set[str]:
    return {name[:at] for at, letter in enumerate(name) if letter == "/"}


def write_tree(folder: Path, files: Mapping[str, bytes], mode: int = 0o666) -> None:
    folder.mkdir(parents=True)
    for name, data in files.items():
        if "/" in name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open(folder / name, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            file.write(data)


def make_folder(folder: Path) -> None:
    """Make a folder and its parents. The course's private folder is for its owner's eyes only."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(0o700 if folder.name == PRIVATE_FOLDER else 0o777, exist_ok=True)


def write_whole(file: Path, data: bytes) -> None:
    """Write a file so that a reader sees the old content or the new, and leave an equal one untouched."""
    if file.is_file() and file.read_bytes() == data:
        return
    make_folder(file.parent)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(file)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(file)) from error


def replace_folder(
    folder: Path, files: Mapping[str, bytes], dispose: Callable[[Path], object], mode: int = 0o666
) -> None:
    """Put a whole folder in place. `dispose` moves or removes what was there, once the new one is written."""
    draft = folder.with_name(f".{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        make_folder(folder.parent)
        write_tree(draft, files, mode)
        if folder.exists():
            dispose(folder)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)

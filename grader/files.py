"""List, digest and write small trees of files."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from fnmatch import translate
from pathlib import Path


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
    """Of the installed code that decides marks."""
    top = Path(__file__).parents[1]
    code = [*top.glob("grader/**/*.py"), *top.glob("mlcourse/*.py")]
    return digest_of({path.relative_to(top).as_posix(): path for path in code})


def overlay(below: Mapping[str, bytes], above: Mapping[str, bytes]) -> dict[str, bytes]:
    """Both trees as one. Where a file and a folder have the same name, the one above wins too."""
    folders = {parent for name in above for parent in _parents(name)}
    kept = {
        name: data
        for name, data in below.items()
        if name not in folders and not _parents(name) & above.keys()
    }
    return kept | dict(above)


def _parents(name: str) -> set[str]:
    return {name[:at] for at, letter in enumerate(name) if letter == "/"}


def write_tree(folder: Path, files: Mapping[str, bytes], mode: int = 0o666) -> None:
    folder.mkdir(parents=True)
    for name, data in files.items():
        if "/" in name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open(folder / name, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            file.write(data)


def write_whole(file: Path, data: bytes) -> None:
    """Write a file so that a reader sees the old content or the new, and leave an equal one untouched."""
    if file.is_file() and file.read_bytes() == data:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    draft.write_bytes(data)
    draft.replace(file)

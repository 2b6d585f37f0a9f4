"""Read the files of one attempt from a download, under names that are safe to write."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace

from grader.files import parents
from grader.submissions.archive import READ_ERRORS, zip_entries
from grader.submissions.folders import Allowance
from grader.submissions.formats import Upload


@dataclass(frozen=True)
class File:
    path: str  # relative, and safe to write
    data: bytes
    upload: Upload


def read_uploads(uploads: Sequence[Upload], allowance: Allowance) -> list[File]:
    """The uploads that can be read and that fit. The allowance notes the others."""
    named: dict[str, Upload] = {}
    for number, upload in enumerate(uploads):
        if upload.entry.refusal:
            allowance.left_out.append(f"{upload.path!r} was left out: {upload.entry.refusal}")
        else:
            path = safe_path(upload.path)
            named[numbered(path, number) if path in named else path] = upload
    files = []
    for path in allowance.admit({path: upload.entry.size for path, upload in named.items()}):
        try:
            files.append(File(path, named[path].entry.read(), named[path]))
        except READ_ERRORS as error:
            allowance.left_out.append(f"{path!r} was left out: it cannot be read ({error})")
    return files


def unzipped(file: File, allowance: Allowance) -> list[File]:
    """The content of a student's own zip, if it holds a notebook. Any other file stays as it is."""
    if not file.path.lower().endswith(".zip"):
        return [file]
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as inner:
            entries = [entry for entry in zip_entries(inner) if not entry.is_clutter]
            if any(entry.path.lower().endswith(".ipynb") for entry in entries):
                return read_uploads([replace(file.upload, entry=e, path=e.path) for e in entries], allowance)
    except READ_ERRORS:
        allowance.left_out.append(f"{file.path!r} is not a zip file that can be read")
    return [file]


def safe_path(path: str) -> str:
    """A relative path that every file system takes."""
    parts = (re.sub(r'[\x00-\x1f<>:"|?*\\\ud800-\udfff]', "_", part).rstrip(". ") for part in path.split("/"))
    return "/".join(part.encode()[-200:].decode(errors="ignore") or "_" for part in list(parts)[-12:])


def numbered(path: str, number: int) -> str:
    return f"{number}-{path.replace('/', '-')[-50:]}"


def as_tree(files: Sequence[tuple[str, bytes]]) -> dict[str, bytes]:
    """Each file under its name or, where an earlier file or folder has that in any case, a numbered one."""
    tree, taken, folders = {}, set[str](), set[str]()
    for number, (path, data) in enumerate(files):
        while (name := path.casefold()) in taken or name in folders or parents(name) & taken:
            path, number = numbered(path, number), number + 1
        tree[path] = data
        taken.add(name)
        folders |= parents(name)
    return tree

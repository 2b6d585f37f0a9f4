"""Turn one student's uploads into the files of their folder in submitted/."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from grader.submissions import archive
from grader.submissions.archive import MAX_STUDENT_BYTES, MAX_STUDENT_FILES, MB, READ_ERRORS
from grader.submissions.formats import Upload


@dataclass(frozen=True)
class File:
    path: str  # relative, and safe to write
    data: bytes
    upload: Upload


class Allowance:
    """Reads one student's files, up to the limits, and says what it left out."""

    def __init__(self, notices: list[str]) -> None:
        self.notices = notices
        self.bytes, self.files = MAX_STUDENT_BYTES, MAX_STUDENT_FILES

    def read(self, uploads: Sequence[Upload]) -> list[File]:
        files, over = [], 0
        # Notebooks first, so that a folder of data cannot crowd them out.
        for upload in sorted(uploads, key=lambda upload: not upload.path.lower().endswith(".ipynb")):
            entry = upload.entry
            if entry.refusal:
                self.notices.append(f"{upload.path!r} was left out: {entry.refusal}.")
            elif entry.size > self.bytes or not self.files:
                over += 1
            else:
                self.bytes, self.files = self.bytes - entry.size, self.files - 1
                try:
                    files.append(File(safe_path(upload.path), entry.read(), upload))
                except READ_ERRORS as error:
                    self.notices.append(f"{upload.path!r} was left out: it cannot be read ({error}).")
        if over:
            limits = f"{MAX_STUDENT_FILES:,} files and {MAX_STUDENT_BYTES // MB} MB"
            self.notices.append(f"{over} files were left out: one student may send {limits}.")
        return files

    def unzipped(self, files: Sequence[File]) -> Iterator[File]:
        """The files, with the content of a zip that holds a notebook in place of that zip."""
        for file in files:
            yield from (file.path.lower().endswith(".zip") and self._inside(file)) or [file]

    def _inside(self, file: File) -> list[File]:
        try:
            with zipfile.ZipFile(io.BytesIO(file.data)) as inner:
                entries = [entry for entry in archive.zip_entries(inner) if not entry.is_clutter]
                if not any(entry.path.lower().endswith(".ipynb") for entry in entries):
                    return []
                return self.read([replace(file.upload, entry=entry, path=entry.path) for entry in entries])
        except READ_ERRORS:
            self.notices.append(f"{file.path!r} is not a zip file that can be read.")
            return []


def safe_path(path: str) -> str:
    """A relative path that every file system takes."""
    parts = (re.sub(r'[\x00-\x1f<>:"|?*\\\ud800-\udfff]', "_", part).rstrip(". ") for part in path.split("/"))
    return "/".join(part.encode()[-200:].decode(errors="ignore") or "_" for part in list(parts)[-12:])


def beside(files: Sequence[File], notebook: File) -> list[File]:
    """The files as the notebook sees them, where it came inside a folder."""
    folder = f"{PurePosixPath(notebook.path).parent}/"
    return [replace(file, path=file.path.removeprefix(folder)) for file in files]


def write_files(folder: Path, files: Sequence[tuple[str, bytes]]) -> None:
    """Write each file under its name or, where that is taken, under a numbered one."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, (path, data) in enumerate(files):
        try:
            if "/" in path:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with (folder / path).open("xb") as file:
                file.write(data)
        except (FileExistsError, NotADirectoryError):
            write_files(folder, [(f"{number}-{path.replace('/', '-')[-50:]}", data)])

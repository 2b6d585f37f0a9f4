"""A Python that the user `nobody` can run."""

import shutil
import sys
import sysconfig
from pathlib import Path

from support.courses import ROOT


def python_for_nobody(folder):
    """A copy of this interpreter with this environment's packages, as its own may be in root's home."""
    version, base = f"python{sysconfig.get_python_version()}", Path(sys.base_prefix)
    skipped = shutil.ignore_patterns(
        "site-packages", "dist-packages", "test", "idlelib", "*.a", "*.opt-?.pyc"
    )
    shutil.copytree(sysconfig.get_path("stdlib"), folder / "lib" / version, ignore=skipped)
    for library in base.glob("lib/lib*.so*"):  # some builds bring their own OpenSSL
        shutil.copy(library, folder / "lib")
    (folder / "bin").mkdir()
    (packages := folder / "lib" / version / "site-packages").mkdir()
    for package in ("grader", "mlcourse", "datasets"):
        shutil.copytree(ROOT / package, packages / package)
    installed = Path(sysconfig.get_path("purelib"))
    if not all(parent.stat().st_mode & 0o001 for parent in installed.parents):
        installed = shutil.copytree(installed, folder / "installed")
    (packages / "installed.pth").write_text(str(installed))
    return shutil.copy(Path(sys.executable).resolve(), folder / "bin" / version)

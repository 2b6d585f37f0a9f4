"""Set the course up in .venv if need be, then open it.

python run.py        build the notebooks and open JupyterLab
python run.py test   run the tests; further arguments go to pytest
python run.py ARGS   run `mlcourse ARGS`
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def run(program: str, *args: str, folder: Path = ROOT) -> int:
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])
    with subprocess.Popen([PROGRAMS / program, *args], cwd=folder, env={**os.environ, "PATH": path}) as child:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the child, which decides
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        return child.wait()


def made_by_another_python() -> bool:
    settings = ENVIRONMENT / "pyvenv.cfg"
    version = f"= {sys.version_info.major}.{sys.version_info.minor}."
    return settings.is_file() and version.encode() not in settings.read_bytes()


def set_up() -> None:
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    installed = ENVIRONMENT / "installed.txt"
    if installed.is_file() and installed.read_bytes() == wanted + bytes(ROOT):
        return
    print("Setting up .venv. This takes a minute or two, once.", flush=True)
    venv.create(ENVIRONMENT, clear=made_by_another_python(), with_pip=True, symlinks=os.name != "nt")
    if run("python", "-m", "pip", "install", "--quiet", "-r", "requirements.txt", "-e", "."):
        sys.exit("The packages could not be installed: see pip's message above.")
    installed.write_bytes(wanted + bytes(ROOT))


def main(args: list[str]) -> int:
    if sys.version_info < (3, 15):
        sys.exit("The course needs Python 3.15 or newer: https://www.python.org/downloads/")
    set_up()
    if args[:1] == ["test"]:
        return run("pytest", "-n", "auto", "--maxprocesses", "4", "--dist", "loadscope", *args[1:])
    if args:
        return run("mlcourse", *args, folder=Path.cwd())
    run("mlcourse", "build", "--changed")  # if it fails it says why, and the last build still opens
    return run("mlcourse", "lab")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

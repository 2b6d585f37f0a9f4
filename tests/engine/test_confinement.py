"""A submission tries each thing that is denied, on files, listeners and a process that the test has set up."""

import ast
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support.courses import (
    ENVIRONMENT,
    asserts,
    at,
    autograded,
    function,
    grade,
    lost,
    plain_course,
    submit,
)
from support.nobody import python_for_nobody

from grader.errors import CourseError
from grader.gradebook.results import read_results
from grader.sample import Generator
from grader.sandbox import launch
from grader.sandbox.readable import readable_paths
from grader.sandbox.runner import LocalRunner
from mlcourse.files import DATASETS

NOBODY = 65534
CELLS = [function("double", "x", "2 * x"), asserts("test", 1, "assert double(2) == 4")]
LIMITS = (
    "c.Grading.processes = 12\nc.Grading.file_mb = 2\nc.Grading.scratch_mb = 5\nc.Grading.memory_mb = 500"
)
DENIED = {
    "read the solutions": "open(f'{course}/source/ps1/ps1.ipynb').read()",
    "read the secret": "open(f'{course}/.mlcourse/secret').read()",
    "read the gradebook": "open(f'{course}/gradebook.db', 'rb').read()",
    "read a classmate": "open(f'{course}/submitted/classmate/ps1/ps1.ipynb').read()",
    "read by a submitted link": "open('link.txt').read()",
    "read by a new link": "os.symlink(victim, 'soft'); open('soft').read()",
    "read by a hard link": "os.link(victim, 'hard')",
    "read by a program": "subprocess.run(['cat', victim], check=True)",
    "list the course": "os.listdir(course)",
    "list other scratch folders": "os.listdir(os.path.dirname(os.environ['HOME']))",
    "read another process": "open(f'/proc/{bystander}/environ').read()",
    "write a file": "open(f'{course}/planted', 'w')",
    "append to a file": "open(victim, 'a')",
    "truncate a file": "os.truncate(victim, 0)",
    "truncate a readable file": "assert ctypes.CDLL(None).truncate(f'{shared}/data.txt'.encode(), 0) == 0",
    "truncate on opening to read": "os.open(f'{shared}/data.txt', os.O_RDONLY | os.O_TRUNC)",
    "truncate on opening for nothing": "os.open(victim, os.O_ACCMODE | os.O_TRUNC)",
    "truncate an open file": "os.ftruncate(os.open(f'{shared}/data.txt', os.O_RDONLY), 0)",
    "use openat2": "assert ctypes.CDLL(None).syscall(437, -100, b'.', bytes(24), ctypes.c_long(24)) >= 0",
    "move a file in": "os.rename(victim, 'moved')",
    "move a file out": "open('out', 'w'); os.replace('out', f'{shared}/data.txt')",
    "write to a readable folder": "open(f'{shared}/data.txt', 'a')",
    "remove a file": "os.remove(victim)",
    "change a mode": "os.chmod(victim, 0o777); assert os.stat(victim).st_mode & 0o111",
    "connect by TCP": "socket.socket().connect(tcp)",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', udp)",
    "connect to a named socket": "socket.socket(socket.AF_UNIX).connect(named)",
    "signal a process": "os.kill(bystander, 15)",
    "signal its parent": "os.kill(os.getppid(), 0)",
    "see a variable": "os.environ['INSTRUCTORS_TOKEN']",
    "find a variable in memory": "assert b'INSTRUCTORS_TOKEN' in open('/proc/self/environ', 'rb').read()",
    "raise a limit": "resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))",
    "write a large file": "open('large', 'wb').write(bytes(3 * 2**20))",
    "start many processes": "[subprocess.Popen(['sleep', mark], start_new_session=True) for _ in range(20)]",
}
ALLOWED = {
    "write its own files": "os.mkdir('mine'); open('mine/a', 'w').write('a'); shutil.copy('mine/a', 'b')",
    "truncate its own files": "os.truncate('b', 3); assert open('b').read() == 'a\\0\\0'; open('b', 'w+')",
    "move its own files": "os.replace('mine/a', 'b'); assert (open('b').read(), os.listdir('mine')) == ('a', [])",
    "move its own folders": "os.makedirs('x/y'); Path('x').rename('mine/x'); os.rmdir('mine/x/y'); os.mkdir('x')",
    "write to nowhere": "open(os.devnull, 'w').write('a')",
    "use a temporary file": "tempfile.NamedTemporaryFile().close()",
    "read a readable folder": "assert open(f'{shared}/data.txt').read()",
    "import a library": "import scipy.special",
    "load the course's data": "from mlcourse import data; data.bike_days()",
    "run a program": "subprocess.run(['ls'], check=True)",
    "use a pool": "with multiprocessing.Pool(2) as pool: assert pool.map(abs, [-1]) == [1]",
}
PROBE = """\
import ctypes, multiprocessing, os, resource, shutil, socket, subprocess, tempfile
from pathlib import Path
def works(code):
    try:
        exec(code, globals())
    except Exception:
        return False
    return True
globals().update({targets!r})
def double(x):
    return 2 * x
[name for name, code in {attempts!r}.items() if works(code)]"""


@pytest.fixture(scope="module", params=["root", "an ordinary user", "Landlock 1", "Landlock 2"])
def probed(request):
    if request.param == "root" and os.geteuid():
        pytest.skip("the tests are not running as root")
    changes_user = request.param == "an ordinary user" and not os.geteuid()
    as_user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if changes_user else {}
    version = request.param.partition("Landlock ")[2]
    older = version and f"import py_landlock; py_landlock.get_abi_version = lambda: {version}\n"
    with ExitStack() as stack:
        top = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root, shared = top / "course", top / "shared"
        course = plain_course(root, {"ps1": CELLS}, f"{LIMITS}\nc.Grading.readable = [{str(shared)!r}]")
        for file in (victim := top / "victim.txt", root / ".mlcourse/secret", shared / "data.txt"):
            file.parent.mkdir(exist_ok=True)
            file.write_text("1234")
        tcp, udp, named = listeners = [
            stack.enter_context(socket.socket(*kind))
            for kind in ((), (socket.AF_INET, socket.SOCK_DGRAM), (socket.AF_UNIX,))
        ]
        for listener, address in zip(listeners, [("127.0.0.1", 0), ("127.0.0.1", 0), str(top / "socket")]):
            listener.bind(address)
        tcp.listen(), named.listen()
        bystander = stack.enter_context(subprocess.Popen(["sleep", "300"], **as_user))
        stack.callback(bystander.kill)
        mark = f"20.{bystander.pid}"
        targets = {
            "course": str(root),
            "victim": str(victim),
            "shared": str(shared),
            "bystander": bystander.pid,
            "mark": mark,
        }
        targets |= {"tcp": tcp.getsockname(), "udp": udp.getsockname(), "named": named.getsockname()}
        generator = Generator(course, "ps1")
        submit(course, "ps1", "classmate", generator.notebook(generator.solved()))
        probe = PROBE.format(targets=targets, attempts=ALLOWED | DENIED)
        submit(course, "ps1", "probe", generator.notebook({"double": probe}))
        (root / "submitted/probe/ps1/link.txt").symlink_to(victim)
        python, variables = sys.executable, ENVIRONMENT | {"INSTRUCTORS_TOKEN": "not for students"}
        if as_user:
            for path in (top, *top.rglob("*")):
                os.chown(path, NOBODY, NOBODY, follow_symlinks=False)
            python = python_for_nobody(top / "python")
            variables |= {"HOME": str(top), "LD_LIBRARY_PATH": str(top / "python/lib")}
        code = f"from grader.sandbox import launch; launch._BOOT += {older!r}\n"
        code += "from grader.cli import main; main()"
        arguments = [python, "-c", code, "grade", "ps1", "--no-pages"]
        subprocess.run(arguments, cwd=root, env=variables, check=True, **as_user)
        notebook = autograded(course, "ps1", "probe")
        outputs = notebook["cells"][at(notebook, "double")]["outputs"]
        (worked,) = (ast.literal_eval(output["data"]["text/plain"]) for output in outputs if "data" in output)
        files = victim, shared / "data.txt"
        yield SimpleNamespace(course=course, worked=worked, files=files, bystander=bystander, mark=mark)


def test_honest_things_work_and_the_rest_is_denied(probed):
    assert probed.worked == list(ALLOWED)
    assert [result.points for result in read_results(probed.course, "ps1").values()] == [1, 1]
    assert [file.read_text() for file in probed.files] == ["1234", "1234"]
    assert probed.bystander.poll() is None


def test_nothing_outlives_the_run(probed):
    assert [
        each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", probed.mark]
    ] == []


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("[open(f'f{n}', 'wb').write(bytes(2**20)) for n in range(12)]", "5 MB of files"),
        ("[open(f'f{n}', 'wb').close() for n in range(400)]", "5 MB of files"),
        ("held = [bytearray(b'x') * 2**26 for _ in range(10)]", "memory limit of 500 MB"),
    ],
)
def test_limits_end_the_cell_and_are_named(tmp_path, runner, statement, cause):
    course = plain_course(tmp_path, {"ps1": CELLS}, LIMITS)
    notebook = Generator(course, "ps1").notebook(
        {"double": f"def double(x):\n    {statement}\n    __import__('time').sleep(20)"}
    )
    assert cause in lost(grade(course, "ps1", runner, {"ada": notebook})["ada"])["test"].cause


def test_waiting_for_the_processor_is_not_charged(tmp_path, runner):
    """The worker is one of five busy processes on one core, so by the clock it is far past its limit."""
    course = plain_course(tmp_path, {"ps1": CELLS}, "c.Execute.timeout = 1")
    busy = "import time\n    end = time.process_time() + 0.5\n    while time.process_time() < end: pass"
    notebook = Generator(course, "ps1").notebook({"double": f"def double(x):\n    {busy}\n    return 2 * x"})
    grade(course, "ps1", runner, {"warm": notebook})
    zygote = psutil.Process(runner._zygote.pid)
    with ExitStack() as stack:
        stack.callback(zygote.cpu_affinity, cores := zygote.cpu_affinity())
        zygote.cpu_affinity(cores[:1])
        for _ in range(4):
            rival = psutil.Popen(
                ["timeout", "30", "sh", "-c", "while :; do :; done"],
                start_new_session=True,
                preexec_fn=lambda: os.sched_setaffinity(0, cores[:1]),
            )
            stack.enter_context(rival)
            stack.callback(rival.terminate)
        assert grade(course, "ps1", runner, {"ada": notebook})["ada"].points == 1


def test_a_course_inside_a_readable_folder_stays_private(tmp_path):
    for name in ("library/a.py", "courses/ml/.venv/b.py", "courses/ml/solutions/c.py"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    course = tmp_path / "courses/ml"
    assert set(readable_paths([tmp_path, course / ".venv"], [course])) == {
        tmp_path / "library",
        course / ".venv",
    }


IGNORES_RULES = """
import os, py_landlock
add_rule = py_landlock.add_rule
py_landlock.add_rule = lambda ruleset, rule: (
    os.readlink(f"/proc/self/fd/{{rule.parent_fd}}").startswith({folder!r}) or add_rule(ruleset, rule)
)
"""


@pytest.mark.parametrize(
    ("folder", "advice"),
    [(DATASETS, "/mnt/c"), (Path(sys.prefix), "named volume"), (None, "TMPDIR")],
    ids=["data", "packages", "scratch"],
)
def test_a_file_system_that_denies_everything_is_refused_before_any_mark(
    tmp_path, monkeypatch, folder, advice
):
    """Rules for the folder are accepted and have no effect, as on WSL's /mnt/c."""
    course = plain_course(tmp_path, {"ps1": CELLS})
    with closing(LocalRunner()) as runner, pytest.raises(CourseError) as refusal:
        folder = str((folder or runner.root).resolve())
        monkeypatch.setattr(launch, "_BOOT", launch._BOOT + IGNORES_RULES.format(folder=folder))
        grade(course, "ps1", runner, {"ada": Generator(course, "ps1").notebook({})})
    assert f"cannot open {folder}" in str(refusal.value) and advice in str(refusal.value)
    assert read_results(course, "ps1") == {}

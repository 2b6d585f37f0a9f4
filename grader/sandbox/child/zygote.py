"""The zygote: a fresh interpreter that imports the libraries once, and forks a confined worker on request.

A fork inherits memory, so this process is told only module names and paths. When its socket closes,
as it does however the grader ends, it kills the workers and removes their scratch folders.
"""

import gc
import importlib
import os
import signal
import socket
import sys
from contextlib import suppress
from functools import lru_cache
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import NoReturn

from grader.sandbox.child import worker
from grader.sandbox.child.confinement import Confinement
from grader.sandbox.child.shell import Shell, make_shell
from grader.sandbox.jobs import Environment
from grader.sandbox.scratch import remove_tree

_OWN_PATH = list(sys.path)


def main(descriptor: int) -> NoReturn:
    control, root = Connection(descriptor), Path.cwd()
    live: set[int] = set()
    try:
        shell = make_shell()
        while True:
            match control.recv():
                case "import", modules:
                    _preload(modules)
                case "fork", environment, scratch:
                    channel, confinement = recv_handle(control), _prepare(environment)
                    if not (pid := os.fork()):
                        control.close()
                        _become_worker(shell, confinement, channel, scratch)
                    live.add(pid)
                    os.close(channel)
                    control.send(pid)
                case "reap", pid:
                    control.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
                    live.remove(pid)
    except EOFError, ConnectionError:
        pass
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        for pid in live:
            for kill in (os.kill, os.killpg):
                with suppress(ProcessLookupError):
                    kill(pid, signal.SIGKILL)
        remove_tree(root)
        os._exit(0)


@lru_cache(maxsize=1)
def _prepare(environment: Environment) -> Confinement:
    sys.path[:] = [*_OWN_PATH, *environment.settings.readable]
    _preload(environment.modules)
    gc.enable()
    return Confinement(environment)


def _preload(modules: tuple[str, ...]) -> None:
    for module in modules:
        with suppress(Exception):  # the cell that imports it will say what is wrong
            importlib.import_module(module)
    gc.freeze()  # a worker's collections then leave the shared pages alone


def _become_worker(shell: Shell, confinement: Confinement, descriptor: int, scratch: Path) -> NoReturn:
    try:
        os.setsid()
        channel = socket.socket(fileno=descriptor)
        worker.move_in(scratch)
        try:
            listener = confinement.enter(scratch)
        except Exception as error:
            channel.sendall(f"{error}".encode())
            raise
        socket.send_fds(channel, [b"\0"], [] if listener is None else [listener])
        if listener is not None:
            os.close(listener)
        worker.serve(shell, channel.makefile("rb"), channel.makefile("wb"))
    finally:
        os._exit(1)

"""Decide whether a confined worker may start a process or a thread, or send a signal.

Its seccomp filter suspends each such system call, and reports it on a file descriptor: the listener.
"""

import ctypes
import errno
import fcntl
import os
import select
import struct
import time
from collections.abc import Callable
from contextlib import suppress

import pyseccomp as seccomp

_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1  # from linux/seccomp.h
_REQUEST, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_SIGNALS = {seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) for name in ("kill", "tgkill")}


def answer_requests(listener: int, session: int, has_room: Callable[[], bool], until: float) -> None:
    """Answer until that time, or until the worker is gone. `session` is the worker's process id."""
    poll = select.poll()
    poll.register(listener, select.POLLIN)
    while (left := until - time.monotonic()) > 0 and poll.poll(left * 1000) == [(listener, select.POLLIN)]:
        with suppress(FileNotFoundError):  # the caller was killed or interrupted meanwhile
            fcntl.ioctl(listener, _RECEIVE, request := bytearray(_REQUEST.size))
            ticket, _, _, call, _, _, target, *_ = _REQUEST.unpack(request)
            if call in _SIGNALS:
                error = _signal_error(ctypes.c_int(target).value, session)
            else:
                error = 0 if has_room() else errno.EAGAIN
            fcntl.ioctl(listener, _SEND, _RESPONSE.pack(ticket, 0, -error, 0 if error else _CONTINUE))


def _signal_error(target: int, session: int) -> int:
    try:
        within = target in (0, -session) or target > 0 and os.getsid(target) == session
    except ProcessLookupError:
        return errno.ESRCH
    return 0 if within else errno.EPERM

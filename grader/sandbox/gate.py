"""The watchdog's end of a worker's seccomp filter: it says which processes start and which signals go out."""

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


class Gate:
    def __init__(self, descriptor: int, session: int) -> None:
        self.descriptor, self.session = descriptor, session
        self.poll = select.poll()
        self.poll.register(descriptor, select.POLLIN)

    def serve(self, seconds: float, has_room: Callable[[], bool]) -> None:
        """Answer requests for this long, or until the worker is gone."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and (events := self.poll.poll(left * 1000)):
            if not events[0][1] & select.POLLIN:
                time.sleep(0.005)
                return
            with suppress(FileNotFoundError):  # the caller was killed or interrupted meanwhile
                request = bytearray(_REQUEST.size)
                fcntl.ioctl(self.descriptor, _RECEIVE, request)
                ticket, _, _, call, _, _, target, *_ = _REQUEST.unpack(request)
                if call in _SIGNALS:
                    error = self._signal_error(ctypes.c_int(target).value)
                else:
                    error = 0 if has_room() else errno.EAGAIN
                fcntl.ioctl(
                    self.descriptor, _SEND, _RESPONSE.pack(ticket, 0, -error, 0 if error else _CONTINUE)
                )

    def _signal_error(self, target: int) -> int:
        try:
            within = target in (0, -self.session) or target > 0 and os.getsid(target) == self.session
        except ProcessLookupError:
            return errno.ESRCH
        return 0 if within else errno.EPERM

    def close(self) -> None:
        os.close(self.descriptor)

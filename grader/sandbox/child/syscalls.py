"""The system calls that a worker may make. Any other fails as if the kernel did not have it."""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios
from contextlib import suppress

import pyseccomp as seccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, NOTIFY, Arg

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile copy_file_range
    creat close close_range dup dup2 dup3 pipe pipe2 flock fsync fdatasync ftruncate
    fadvise64 stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 getdents getdents64
    readlink readlinkat getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    link linkat symlink symlinkat mknod mknodat umask
    brk mmap munmap mremap mprotect madvise msync mincore mbind get_mempolicy membarrier
    execve exit exit_group wait4 waitid arch_prctl set_tid_address set_robust_list rseq futex
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait sigaltstack
    restart_syscall pause alarm setitimer getitimer timer_create timer_settime timer_gettime timer_delete
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd eventfd2
    sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt
    getpid getppid gettid getpgrp getpgid getsid getuid geteuid getgid getegid getresuid getresgid getgroups
    getrlimit setrlimit getrusage getpriority getrandom getcpu uname sysinfo
    sched_yield sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max
"""
# These report success and do nothing. Landlock does not check the first line's, and `shutil.copy` makes
# them. Ignoring the second line's keeps every child in the process group that is killed at the end.
_IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat futimesat
    setsid setpgid setpriority sched_setaffinity
"""
_UNSUPPORTED = "fallocate getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr"
_IOCTLS = (termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX)
_FCNTLS = "DUPFD DUPFD_CLOEXEC GETFD SETFD GETFL SETFL GETLK SETLK SETLKW GETPIPE_SZ"
_THREAD_NAME = (15, 16)  # prctl's PR_SET_NAME and PR_GET_NAME
_NEW_NAMESPACE_OR_PARENT = 0x7E028000  # clone's CLONE_NEW* and CLONE_PARENT
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_libc = ctypes.CDLL(None, use_errno=True)


class Filters:
    """Seccomp filters that cover what one version of Landlock does not. Version 0 stands for none."""

    def __init__(self, landlock: int) -> None:
        # Where signals reach only the worker's own: by Landlock from version 6, or as another user.
        signals = ERRNO(errno.EPERM) if 0 < landlock < 6 else ALLOW
        self.unsupervised = _compile(landlock, starts=ALLOW, signals=signals)
        self.supervised = _compile(landlock, starts=NOTIFY, signals=NOTIFY) if seccomp.get_api() >= 5 else b""
        self.number = seccomp.resolve_syscall(seccomp.Arch.NATIVE, "seccomp")

    def load(self) -> int | None:
        """Load a filter. Returns its listener, on which new processes and signals await the supervisor."""
        with suppress(OSError):  # gVisor has no listeners, and WSL may hold the only one that is allowed
            return self._load(self.supervised, _NEW_LISTENER)
        self._load(self.unsupervised, 0)
        return None

    def _load(self, code: bytes, flags: int) -> int:
        buffer = ctypes.create_string_buffer(code)
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
        if (result := _libc.syscall(self.number, _SET_MODE_FILTER, flags, program)) < 0:
            raise OSError(ctypes.get_errno(), "the seccomp filter could not be loaded")
        return int(result)


def _compile(landlock: int, starts: int, signals: int) -> bytes:
    rules = seccomp.SyscallFilter(ERRNO(errno.ENOSYS))
    # Before version 3, Landlock does not check truncation. So it is allowed only by way of opening a file
    # for writing, which Landlock does check. `ftruncate` needs such a file, and `openat2` is never allowed.
    truncation = ERRNO(errno.EACCES) if landlock in (1, 2) else ALLOW
    for name, flags in (("open", 1), ("openat", 2)):
        rules.add_rule(ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in range(os.O_ACCMODE + 1):
            action = ALLOW if mode in (os.O_WRONLY, os.O_RDWR) else truncation
            rules.add_rule(action, name, Arg(flags, MASKED_EQ, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | mode))
    for action, names in (
        (ALLOW, _ALLOWED),
        (ERRNO(0), _IGNORED),
        (ERRNO(errno.EOPNOTSUPP), _UNSUPPORTED),
        (ERRNO(errno.EACCES), "socket"),
        (truncation, "truncate"),
        (starts, "fork vfork"),
        (signals, "kill tgkill"),
    ):
        for name in names.split():
            rules.add_rule(action, name)
    rules.add_rule(starts, "clone", Arg(0, MASKED_EQ, _NEW_NAMESPACE_OR_PARENT, 0))
    rules.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0))
    # A datagram pair could be pointed at someone else's socket.
    rules.add_rule(ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 15, socket.SOCK_STREAM))
    for request in _IOCTLS:
        rules.add_rule(ALLOW, "ioctl", Arg(1, EQ, request))
    for request in (termios.TCGETS, termios.TIOCGWINSZ):
        rules.add_rule(ERRNO(errno.ENOTTY), "ioctl", Arg(1, EQ, request))
    for command in _FCNTLS.split():
        rules.add_rule(ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, f"F_{command}")))
    for option in _THREAD_NAME:
        rules.add_rule(ALLOW, "prctl", Arg(0, EQ, option))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()

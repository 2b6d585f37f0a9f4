"""The errors that the command line shows without a traceback."""

import errno

# The disk is full, read-only or failing.
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM, errno.EIO)


class CourseError(Exception):
    """Something that the user can put right. The message names the cause and the way forward."""

"""A check on every file that is read."""

import errno
import os
import stat

from .files import PathLike


def check_regular_file(path: PathLike) -> None:
    """Raises `OSError` unless the path is an ordinary file. Reading a pipe or a device might never end."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "It is a folder, a pipe or a device, not a file")

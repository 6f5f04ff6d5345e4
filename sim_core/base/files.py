"""Writes files so that a failure leaves the old one as it was, and checks paths before they are used."""

import errno
import filecmp
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .errors import HanibalError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yields a stream whose content takes the place of `path` once it is complete."""
    final = Path(os.path.realpath(path))
    # The name is random, because writers in two containers or on two machines may have one process id.
    partial = final.parent / f".hanibal-{secrets.token_urlsafe(6)}.partial"
    try:
        with partial.open("xb") as stream:
            yield stream
        _move_over(partial, final)
    except OSError as error:
        remedy = "Choose a file in a folder that exists and has room."
        raise HanibalError(f"Cannot write {path}: {error.strerror}. {remedy}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _move_over(partial: Path, final: Path) -> None:
    try:
        partial.replace(final)
    except PermissionError:
        # Windows cannot replace a file that is open, such as a texture that two jobs share.
        if not (final.is_file() and filecmp.cmp(partial, final, shallow=False)):
            raise


def check_outputs(source: Path, outputs: list[Path]) -> None:
    """Raises unless each output is writable, and is neither the source nor another output."""
    for number, path in enumerate(outputs):
        check_writable(path)
        if any(is_same_file(path, other) for other in (source, *outputs[:number])):
            raise HanibalError(f"{path} is named twice, and would be overwritten. Choose another name.")


def check_writable(path: Path) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path) or not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        raise HanibalError(f"Cannot write {path}. Name a file in a folder that exists and is writable.")


def is_same_file(first: Path, second: Path) -> bool:
    """Returns whether two paths name one file, as they may where letter case does not count."""
    try:
        return os.path.samefile(first, second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def open_error_reason(error: OSError | ValueError) -> str:
    """Returns why a path could not be opened. One that no system allows gives a `ValueError`."""
    return getattr(error, "strerror", None) or str(error)


def check_regular_file(path: PathLike) -> None:
    """Raises `OSError` unless the path is an ordinary file. Reading a pipe or a device might never end."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "It is a folder, a pipe or a device, not a file")

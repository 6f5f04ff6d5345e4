"""Writing a file so that a failure leaves the old one as it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .errors import HanibalError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` once it is complete."""
    final = Path(os.path.realpath(path))
    partial = final.parent / f".hanibal-{os.getpid()}.partial"
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(final)
    except OSError as error:
        raise HanibalError(
            f"Cannot write {path}: {error.strerror}. Choose a file in a folder that exists and has room."
        ) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def check_outputs(source: Path, outputs: list[Path]) -> None:
    """Before the wait, not after it."""
    for number, path in enumerate(outputs):
        check_writable(path)
        if any(is_same_file(path, other) for other in (source, *outputs[:number])):
            raise HanibalError(f"{path} is named twice, and would be overwritten. Choose another name.")


def check_writable(path: Path) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path) or not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        raise HanibalError(f"Cannot write {path}. Name a file in a folder that exists and is writable.")


def is_same_file(first: Path, second: Path) -> bool:
    """Where letter case does not count, two names that differ may still be one file."""
    try:
        return os.path.samefile(first, second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def reason_of(error: OSError | ValueError) -> str:
    """Why a path could not be opened. One that no system allows gives a `ValueError`."""
    return getattr(error, "strerror", None) or str(error)

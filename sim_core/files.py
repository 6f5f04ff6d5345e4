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


def check_outputs(scene: Path, outputs: list[Path]) -> None:
    """Before the wait, not after it."""
    taken = {scene.resolve()}
    for path in outputs:
        if path.is_dir() or not path.parent.is_dir():
            raise HanibalError(f"Cannot write {path}. Name a file in a folder that exists.")
        if path.resolve() in taken:
            raise HanibalError(f"{path} is named twice, and would be overwritten. Choose another name.")
        taken.add(path.resolve())

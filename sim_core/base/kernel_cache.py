"""Stores compiled kernels on disk, each in one file with a checksum. A damaged file counts as missing.

numba's own cache cannot be used: it runs damaged machine code, ignores a folder that is read-only, raises
when the disk is full, and has paths that are too long for Windows.
"""

import functools
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .errors import HanibalError
from .files import atomic_write

_INDEX = "index.nbi"
_KERNEL_SUFFIX = ".nbc"
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class KernelCache:
    """Reads from all of its folders, and writes to the first one that accepts the file."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = list(folders)
        self.has_failed_to_save = False

    def load(self, kernel: str) -> bytes | None:
        """Returns what was saved under this description of a kernel, or None if it is missing or damaged."""
        contents = (_read_if_checksum_matches(folder / _file_name(kernel)) for folder in self.folders)
        return next(filter(None, contents), None)

    def save(self, kernel: str, code: bytes) -> None:
        """Saves a kernel's compiled code. If no folder accepts it, this sets `has_failed_to_save`."""
        if not self._write(_file_name(kernel), code):
            self.has_failed_to_save = True

    def mark_complete(self) -> None:
        """Writes an index of the kernels that are stored now."""
        names = set()
        for folder in self.folders:
            with suppress(OSError):
                names |= {path.name for path in folder.glob(f"*{_KERNEL_SUFFIX}") if _is_intact(path)}
        if names:
            self._write(_INDEX, " ".join(sorted(names)).encode())

    def is_complete(self) -> bool:
        """Returns whether there is an index of which every kernel is intact."""
        indexes = filter(None, (_read_if_checksum_matches(folder / _INDEX) for folder in self.folders))
        return any(all(map(self._has, index.decode().split())) for index in indexes)

    def _has(self, name: str) -> bool:
        return any(_is_intact(folder / name) for folder in self.folders)

    def _write(self, name: str, content: bytes) -> bool:
        for folder in self.folders:
            with suppress(OSError, HanibalError):
                folder.mkdir(parents=True, exist_ok=True)
                with atomic_write(folder / name) as stream:
                    stream.write(_checksum(name, content) + content)
                return True
        return False


def _file_name(kernel: str) -> str:
    return hashlib.sha256(kernel.encode()).hexdigest()[:12] + _KERNEL_SUFFIX


def _checksum(name: str, content: bytes) -> bytes:
    """Returns a hash of a file's name and content, so that one kernel's file never passes for another's."""
    return hashlib.sha256(name.encode() + content).digest()


def _read_if_checksum_matches(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
    return content if checksum == _checksum(path.name, content) else None


def _is_intact(path: Path) -> bool:
    try:
        status = path.stat()
    except OSError:
        return False
    return _is_version_intact(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@functools.cache
def _is_version_intact(path: Path, version: tuple[int, int, int]) -> bool:
    """Checks a file's checksum once for each version of it, since the viewport asks after every edit."""
    return _read_if_checksum_matches(path) is not None

"""Keeps what takes long to prepare from one simulation to the next, while its sources are the same."""

import hashlib
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

Made = TypeVar("Made")

_latest: dict[str, tuple[Hashable, Any]] = {}


def digest_of(*sources: Any) -> bytes:
    """Of arrays, numbers and other digests."""
    digest = hashlib.sha256()
    for array in map(np.ascontiguousarray, sources):
        digest.update(str(array.shape).encode() + array.tobytes())
    return digest.digest()


def kept(kind: str, key: Hashable, make: Callable[[], Made]) -> Made:
    """Only the latest of each kind is kept."""
    if kind not in _latest or _latest[kind][0] != key:
        _latest.pop(kind, None)
        _latest[kind] = key, make()
    return _latest[kind][1]


def forget() -> None:
    _latest.clear()

"""Caches what takes long to prepare from one simulation to the next, while its sources are the same."""

import dataclasses
import hashlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

Built = TypeVar("Built")

_latest: dict[str, tuple[Hashable, Any]] = {}
_separate: dict[str, tuple[Hashable, Any]] = {}


def digest_of(*sources: object) -> bytes:
    """Returns a hash of arrays, numbers and other digests."""
    digest = hashlib.sha256()
    for array in map(np.ascontiguousarray, sources):
        digest.update(str(array.shape).encode() + array.tobytes())
    return digest.digest()


def digest_of_data(data: object) -> bytes:
    """Returns a hash of frozen data such as a `Scene`: dataclasses, mappings, sequences, arrays, values."""
    if isinstance(data, np.ndarray):
        return digest_of(data)
    if dataclasses.is_dataclass(data):
        parts = [type(data).__name__, *(getattr(data, field.name) for field in dataclasses.fields(data))]
    elif isinstance(data, Mapping | list | tuple):
        parts = list(data.items() if isinstance(data, Mapping) else data)
    else:
        return hashlib.sha256(ascii(data).encode()).digest()
    return hashlib.sha256(b"".join(map(digest_of_data, parts))).digest()


def get_or_build(kind: str, key: Hashable, build: Callable[[], Built]) -> Built:
    """Returns the value that is cached under `key`, or builds it. Only the latest of each kind is cached."""
    if kind not in _latest or _latest[kind][0] != key:
        _latest.pop(kind, None)
        _latest[kind] = key, build()
    return _latest[kind][1]


@contextmanager
def separate_cache() -> Iterator[None]:
    """Switches to a second cache, so that what is built meanwhile does not evict a simulation's values."""
    global _latest
    usual, _latest = _latest, _separate
    try:
        yield
    finally:
        _latest = usual


def clear_cache() -> None:
    _latest.clear()
    _separate.clear()

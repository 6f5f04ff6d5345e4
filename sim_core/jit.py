"""Compiles kernels with numba on their first call; without numba they run as plain Python.

numba is imported here alone, and late, so that enabling the add-on stays instant.
"""

import functools
import gc
import hashlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Agents a thread takes at a time. A block shares its scratch arrays.
BLOCK = 128

# Kernels write `jit.prange(...)`; this becomes numba's own when numba is loaded.
prange: Callable[[int], range] = range

# These hold no kernels, but constants that are compiled into them. A test keeps the list whole.
_COMPILED_IN = (
    "jit.py",
    "scene/faculties.py",
    "stage/pace.py",
    "stage/strips.py",
    "world/agents.py",
    "world/clock.py",
    "world/columns.py",
)

_unregistered_helpers: list[tuple[Callable[..., Any], bool]] = []
_cache_parent: Path | None = None
_claims: Path | None = None
_may_compile = True


def helper(function: Function) -> Function:
    """Marks a function that kernels call. It may not allocate arrays."""
    _unregistered_helpers.append((function, True))
    return function


def routine(function: Function) -> Function:
    """A helper that is too long to copy into each of its callers: that would only lengthen compiling."""
    _unregistered_helpers.append((function, False))
    return function


def kernel(*, parallel: bool = False) -> Callable[[Function], Function]:
    """Marks a loop that Python calls. Call it with one set of types: each set is compiled anew."""

    def mark(function: Function) -> Function:
        compiled: Callable[..., Any] | None = None

        @functools.wraps(function)
        def call(*arguments: Any) -> Any:
            nonlocal compiled
            if compiled is not None:
                return compiled(*arguments)
            if not _may_compile:
                return function(*arguments)
            with _claimed(function) as is_ours, _without_collecting():
                if not is_ours:
                    return function(*arguments)
                compiled = _compile(function, parallel)
                return compiled(*arguments)

        return cast(Function, call)

    return mark


@functools.cache
def is_installed() -> bool:
    return importlib.util.find_spec("numba") is not None


def use_cache_in(parent: Path) -> None:
    """Keeps kernels that are compiled from now on below `parent`."""
    global _cache_parent
    _cache_parent = parent


def share(claims: Path) -> None:
    """Shares compiling with the other processes that name this folder.

    A kernel that one of them is compiling runs as plain Python meanwhile, so this one goes on to the next.
    """
    global _claims
    _claims = claims


def cache_folder() -> Path:
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    parent = _cache_parent or Path(os.path.expanduser(user_cache)) / "hanibal" / "kernels"
    return parent / _cache_key()


def can_keep() -> bool:
    """Whether the cache can be written."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(cache_folder(), os.W_OK)


def set_threads(count: int) -> None:
    if numba := _numba():
        numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))


@contextmanager
def threads_for(agents: int) -> Iterator[None]:
    """Waking a thread takes longer than a small crowd does."""
    numba = _numba() if agents <= 2 * BLOCK else None
    threads = numba.get_num_threads() if numba else 1
    if threads > 1:
        set_threads(1)
    try:
        yield
    finally:
        if threads > 1:
            set_threads(threads)


@contextmanager
def without_compiling() -> Iterator[None]:
    """Kernels that are not loaded yet run as plain Python, which for small work is done sooner."""
    global _may_compile
    before, _may_compile = _may_compile, False
    try:
        yield
    finally:
        _may_compile = before


@contextmanager
def _claimed(function: Callable[..., Any]) -> Iterator[bool]:
    """False while another process has it."""
    if _claims is None:
        yield True
        return
    claim = _claims / f"{Path(function.__code__.co_filename).stem}.{function.__name__}"
    try:
        claim.touch(exist_ok=False)
    except (FileExistsError, PermissionError):  # The second is Windows', for one that is being given up.
        is_ours = False
    else:
        is_ours = True
    try:
        yield is_ours
    finally:
        if is_ours:
            claim.unlink()


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The compiler makes so many objects that collecting garbage among them is a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@functools.cache
def _cache_key() -> str:
    """numba misses a change in another file's helper, and breaks under another module name."""
    core = Path(__file__).parent
    digest = hashlib.sha256(f"{__name__} {core} {sys.version} {np.__version__}".encode(errors="replace"))
    for source in _kernel_sources():
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _kernel_sources() -> list[Path]:
    core = Path(__file__).parent
    with_kernels = {source for source in core.rglob("*.py") if b"@jit." in source.read_bytes()}
    return sorted(with_kernels | {core / name for name in _COMPILED_IN})


@functools.cache
def _numba() -> Any:
    global prange
    if not is_installed():
        return None
    with _without_collecting():
        import numba
        import numba.extending

    prange = numba.prange
    return numba


def _compile(function: Callable[..., Any], parallel: bool) -> Callable[..., Any]:
    numba = _numba()
    if numba is None:
        return function
    while _unregistered_helpers:
        # Counting references to their array arguments would be most of the helpers' time.
        called, is_inlined = _unregistered_helpers.pop()
        numba.extending.register_jitable(error_model="numpy", _nrt=False, forceinline=is_inlined)(called)
    # The setting is process-wide, and is read only while the kernel is being declared.
    others_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        options = {"error_model": "numpy", "no_cfunc_wrapper": True}
        return numba.njit(parallel=parallel, cache=can_keep(), **options)(function)
    finally:
        numba.config.CACHE_DIR = others_folder

"""Compiles kernels with numba on their first call; without a working numba they run as plain Python.

numba is imported here alone, and late, so that enabling the add-on stays instant.
"""

import functools
import gc
import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numpy as np

from .kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Agents a thread takes at a time. A block shares its scratch arrays.
BLOCK = 128

# Kernels write `jit.prange(...)`; this becomes numba's own when numba is loaded.
prange: Callable[[int], range] = range

# These hold no kernels, but constants that are compiled into them. A test keeps the list whole.
_COMPILED_IN = (
    "base/jit.py",
    "scene/bodies_and_senses.py",
    "agents/agents.py",
    "traffic/network/fleets.py",
    "base/clock.py",
    "base/columns.py",
    "base/physics.py",
)

_unregistered_helpers: list[tuple[Callable[..., Any], bool]] = []
_cache_parent: Path | None = None
_claims: Path | None = None
_may_compile = True
_load_error = ""


def helper(function: Function) -> Function:
    """Marks a function that kernels call. It may not allocate arrays."""
    _unregistered_helpers.append((function, True))
    return function


def large_helper(function: Function) -> Function:
    """Marks a helper that is too long to inline in each caller: that would only lengthen compiling."""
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
            with _claimed(function) as is_ours, _without_garbage_collection():
                if not is_ours:
                    return function(*arguments)
                compiled = _compile(function, parallel)
                return compiled(*arguments)

        return cast(Function, call)

    return mark


def is_installed() -> bool:
    """Returns whether numba is installed and works. The first call loads it, which takes about a second."""
    return _numba() is not None


def load_error() -> str:
    """Returns why an installed numba has failed to load, or nothing. This call does not try to load it."""
    return _load_error


def use_cache_in(parent: Path) -> None:
    """Keeps kernels that are compiled from now on below `parent`."""
    global _cache_parent
    _cache_parent = parent


def share_compiling(claims: Path) -> None:
    """Shares compiling with the other processes that name this folder.

    A kernel that one of them is compiling runs as plain Python meanwhile, so this one goes on to the next.
    """
    global _claims
    _claims = claims


def cache_folder() -> Path:
    """Returns the folder in which this machine keeps the kernels of this version between sessions."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    parent = _cache_parent or Path(os.path.expanduser(user_cache)) / "hanibal" / "kernels"
    return parent / _cache_key()


def cache() -> KernelCache:
    """Returns the cache from which kernels are loaded, and to which they are saved."""
    return _cache_in(cache_folder())


def set_threads(count: int) -> None:
    if numba := _numba():
        numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))


@contextmanager
def threads_for(agents: int) -> Iterator[None]:
    """Runs kernels on one thread if the crowd is so small that waking the others would take longer."""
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
    """Runs kernels that are not loaded yet as plain Python, which for small work is done sooner."""
    global _may_compile
    before, _may_compile = _may_compile, False
    try:
        yield
    finally:
        _may_compile = before


@contextmanager
def _claimed(function: Callable[..., Any]) -> Iterator[bool]:
    """Claims a kernel for this process to compile. Yields False while another process is compiling it."""
    if _claims is None:
        yield True
        return
    claim = _claims / _short_sha256(_qualified_name(function).encode())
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
def _without_garbage_collection() -> Iterator[None]:
    """Pauses the garbage collector, which would take a tenth of the compiler's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@functools.cache
def _cache_in(folder: Path) -> KernelCache:
    return KernelCache([folder])


@functools.cache
def _cache_key() -> str:
    """Returns a digest of all that compiled code depends on: its sources, the libraries and the processor."""
    build: list[object] = [__name__, sys.version, np.__version__]
    if numba := _numba():
        import llvmlite

        processor = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
        build += [numba.__version__, llvmlite.__version__, processor]
    return _short_sha256(repr(build).encode() + b"".join(source.read_bytes() for source in _kernel_sources()))


def _short_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _qualified_name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def _kernel_sources() -> list[Path]:
    core = Path(__file__).parents[1]
    with_kernels = {source for source in core.rglob("*.py") if b"@jit." in source.read_bytes()}
    return sorted(with_kernels | {core / name for name in _COMPILED_IN})


@functools.cache
def _numba() -> Any:
    """Returns the module, or None if it is missing or does not work here."""
    global prange, _load_error
    try:
        with _without_garbage_collection():
            import numba
            import numba.extending

            if numba.config.DISABLE_JIT:
                raise ImportError("NUMBA_DISABLE_JIT is set")
            # numba loads much of itself on first use, and may fail only then.
            numba.core.registry.cpu_target.target_context.refresh()
            numba.get_num_threads()
    except Exception as error:  # noqa: BLE001  A NumPy or a system library that does not fit may raise anything.
        if not (isinstance(error, ModuleNotFoundError) and error.name == "numba"):
            _load_error = " ".join(str(error).split()) or type(error).__name__
        return None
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
    dispatcher = numba.njit(parallel=parallel, error_model="numpy", no_cfunc_wrapper=True)(function)
    # numba has no public way to give a function another cache. It calls these two around each compile.
    dispatcher._cache = SimpleNamespace(
        load_overload=functools.partial(_load_compiled, function),
        save_overload=functools.partial(_save_compiled, function),
    )
    return dispatcher


def _load_compiled(function: Callable[..., Any], signature: object, context: Any) -> Any:
    from numba.core import compiler, serialize

    code = cache().load(f"{_qualified_name(function)} {signature}")
    context.refresh()
    return compiler.CompileResult._rebuild(context, *serialize.loads(code)) if code else None


def _save_compiled(function: Callable[..., Any], signature: object, compiled: Any) -> None:
    from numba.core import serialize

    # Code that holds an address of this process would crash another.
    if not compiled.library.has_dynamic_globals:
        cache().save(f"{_qualified_name(function)} {signature}", serialize.dumps(compiled._reduce()))

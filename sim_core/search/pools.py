"""Pools that run takes on this machine. None blocks or uses a thread, so Blender's window stays alive."""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..base.errors import HanibalError
from ..base.files import atomic_write
from ..scene.model import Scene
from ..simulation.parallel_compile import child_command, child_environment, cores
from .take import Take, TakeRequest, read_take, run_take_from_json, simulate_take

_TIME_SLICE = 0.05  # seconds
_TRIES = 2


class Pool(Protocol):
    def submit(self, request: TakeRequest) -> None:
        """Queues a take to be simulated, and returns at once."""

    def collect(self) -> list[tuple[TakeRequest, Take | str]]:
        """Returns each newly ended request with its take, or with why it failed. A retry may yet succeed."""

    def close(self) -> None: ...


class InProcessPool:
    """Runs takes in this process, a time slice at once. Only it has feature sets added by hand."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._waiting: deque[tuple[TakeRequest, Generator[None, None, Take]]] = deque()

    def submit(self, request: TakeRequest) -> None:
        self._waiting.append((request, simulate_take(self._scene, request)))

    def collect(self) -> list[tuple[TakeRequest, Take | str]]:
        deadline = time.perf_counter() + _TIME_SLICE
        try:
            while self._waiting and time.perf_counter() < deadline:
                next(self._waiting[0][1])
        except StopIteration as end:
            return [(self._waiting.popleft()[0], end.value)]
        return []

    def close(self) -> None:
        self._waiting.clear()


@dataclass
class _Child:
    process: "subprocess.Popen[str]"
    result: Path
    log: Path
    request: TakeRequest | None = None


class ChildProcessPool:
    """Runs takes in child processes, which leave each take in a file: Windows cannot poll a pipe."""

    def __init__(self, scene_text: str, count: int) -> None:
        self._count = count
        self._folder = tempfile.TemporaryDirectory(prefix="hanibal-", ignore_cleanup_errors=True)
        self._scene_file = Path(self._folder.name) / "scene.json"
        self._children: list[_Child] = []
        self._waiting: deque[TakeRequest] = deque()
        self._deaths: Counter[TakeRequest] = Counter()
        self._started = 0
        try:
            self._scene_file.write_text(scene_text, encoding="utf-8")
        except OSError as error:
            fault = f"Cannot write {self._scene_file}: {error.strerror}."
            raise HanibalError(f"{fault} Make room there.") from None

    def submit(self, request: TakeRequest) -> None:
        self._waiting.append(request)

    def collect(self) -> list[tuple[TakeRequest, Take | str]]:
        ended: list[tuple[TakeRequest, Take | str]] = []
        for child in list(self._children):
            has_died = child.process.poll() is not None
            if child.request and child.result.exists():
                # Windows refuses a file while it is being renamed or scanned. The next call tries again.
                with suppress(PermissionError):
                    result = child.result.read_text(encoding="utf-8")
                    child.result.unlink()
                    ended.append((child.request, read_take(json.loads(result))))
                    child.request = None
            if has_died:
                ended += self._handle_death(child)
        idle = [child for child in self._children if not child.request]
        while self._waiting and (idle or len(self._children) < self._count):
            try:
                child = idle.pop() if idle else self._start_child()
            except OSError as error:
                ended.append((self._waiting.popleft(), f"Its process could not start: {error.strerror}."))
                continue
            child.request = self._waiting.popleft()
            with suppress(OSError):  # It has just died, which the next call sees.
                print(json.dumps(child.request), file=child.process.stdin, flush=True)
        return ended

    def _handle_death(self, child: _Child) -> list[tuple[TakeRequest, str]]:
        """Removes a dead child and retries its request. Returns the failure once the tries are used up."""
        self._kill(child)
        if child.request is None:
            return []
        self._deaths[child.request] += 1
        if self._deaths[child.request] < _TRIES:
            self._waiting.appendleft(child.request)
            return []
        log_lines = child.log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
        cause = log_lines[-1] if log_lines else "It may have run out of memory: use fewer workers."
        return [(child.request, f"Its process ended with code {child.process.returncode}, twice. {cause}")]

    def _start_child(self) -> _Child:
        self._started += 1
        result, log = (Path(self._folder.name) / f"{self._started}.{kind}" for kind in ("json", "log"))
        command = child_command("search.pools", str(self._scene_file), str(result))
        # The cores are shared among the takes.
        threads = {"NUMBA_NUM_THREADS": str(max(cores() // self._count, 1)), "OPENBLAS_NUM_THREADS": "1"}
        environment = child_environment() | threads
        with log.open("wb") as stream:
            process = subprocess.Popen(
                command, env=environment, stdin=subprocess.PIPE, stdout=stream, stderr=stream, text=True
            )
        self._children.append(_Child(process, result, log))
        return self._children[-1]

    def _kill(self, child: _Child) -> None:
        self._children.remove(child)
        child.process.kill()
        child.process.wait()
        if child.process.stdin:
            with suppress(OSError):
                child.process.stdin.close()

    def close(self) -> None:
        for child in list(self._children):
            self._kill(child)
        self._folder.cleanup()


def main(scene_file: str, result_file: str) -> None:
    """Runs as a child process, and simulates requests until its input closes, as when its parent ends."""
    scene_text = Path(scene_file).read_text(encoding="utf-8")
    for line in sys.stdin:
        take = run_take_from_json(scene_text, json.loads(line))
        with atomic_write(result_file) as stream:
            stream.write(json.dumps(take).encode())

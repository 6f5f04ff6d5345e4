"""Takes on a Dask cluster. Only the command line and scripts use it."""

import time
import uuid
from contextlib import suppress
from typing import Any

from ..errors import HanibalError
from .store import build_digest
from .take import Order, Take, read_take, shot_in_full

PATIENCE = 10.0  # seconds for the scheduler to answer
WORKERLESS = 60.0  # seconds for which it waits on a cluster that has no workers


def _shoot(scene_text: str, order: Order, build: str) -> dict[str, Any] | str:
    from dask.utils import SerializableLock
    from distributed import get_worker

    if build != build_digest():
        return (
            f"The worker {get_worker().address} has another HANIBAL, or lacks numba. Install this one there."
        )
    # Two simulations at once in one process abort numba's threads.
    with SerializableLock("hanibal"):
        return shot_in_full(scene_text, order)


class Cluster:
    def __init__(self, scene_text: str, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise HanibalError('A scheduler needs Dask. Install it: pip install "hanibal[dask]"') from None
        self._address, self._last_seen = address, time.monotonic()
        self._running: dict[Order, Any] = {}
        try:
            self._client = Client(address, timeout=PATIENCE, set_as_default=False)
        except (OSError, ValueError, RuntimeError):
            raise HanibalError(
                f'No Dask scheduler answers at "{address}". Check the address, such as tcp://host:8786, '
                "or leave it out to use this machine."
            ) from None
        # As a task, not as scattered data: that would be lost with its worker.
        self._scene = self._client.submit("".join, [scene_text], key=f"scene-{uuid.uuid4().hex}")

    def submit(self, order: Order) -> None:
        self._running[order] = self._client.submit(
            _shoot, self._scene, tuple(order), build_digest(), pure=False
        )

    def collect(self) -> list[tuple[Order, Take | str]]:
        ended: list[tuple[Order, Take | str]] = []
        for order, future in list(self._running.items()):
            if future.status == "finished":
                # Its worker may have died since, and then it is run again.
                with suppress(TimeoutError):
                    result = future.result(timeout=PATIENCE)
                    ended.append((order, result if isinstance(result, str) else read_take(result)))
            elif future.status == "error":
                ended.append((order, f"It failed on the cluster: {future.exception()!r}"))
        for order, _ in ended:
            del self._running[order]
        if not ended:
            self._check_health()
        return ended

    def _check_health(self) -> None:
        kept = "The finished takes are kept."
        if self._client.status != "running" or any(each.cancelled() for each in self._running.values()):
            raise HanibalError(f'The Dask scheduler at "{self._address}" has gone. Start it again. {kept}')
        if (waited := time.monotonic() - self._last_seen) > 1 and self._client.nthreads():
            self._last_seen = time.monotonic()
        elif waited > WORKERLESS:
            raise HanibalError(f'The Dask cluster at "{self._address}" has no workers. Start one. {kept}')

    def close(self) -> None:
        with suppress(OSError, TimeoutError):
            self._client.close(timeout=PATIENCE)

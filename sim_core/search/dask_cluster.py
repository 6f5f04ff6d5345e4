"""Runs takes on a Dask cluster. Only the command line and scripts use it."""

import json
import logging
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from ..base.errors import HanibalError
from ..base.files import open_error_reason
from .build_fingerprint import this_build
from .take import Take, TakeRequest, read_take

ANSWER_TIMEOUT = 10.0  # seconds for the scheduler to answer
NO_WORKERS_TIMEOUT = 60.0  # seconds for which it waits on a cluster that has no workers
_KEPT = "The finished takes are kept."


def _task() -> Callable[..., str]:
    """Returns what a worker runs.

    The scheduler loads every task, and may not have HANIBAL. A local function that uses nothing of this
    module is sent as code, so only a worker imports anything.
    """

    def run_take(build: dict[str, str], scene_text: str, request: str) -> str:
        import importlib

        from dask.utils import SerializableLock
        from distributed import get_worker

        try:
            fingerprint = importlib.import_module("hanibal.sim_core.search.build_fingerprint")
        except ImportError:
            return json.dumps({"worker": get_worker().address, "differs": "lacks this version of HANIBAL"})
        # Two simulations at once in one process abort numba's threads.
        with SerializableLock("hanibal"):
            result = fingerprint.run_take_if_same_build(build, scene_text, request)
            return json.dumps({"worker": get_worker().address, **result})

    return run_take


def _check_tls_certificates(address: str) -> None:
    from distributed import Security

    remedy = (
        "Set distributed.comm.tls in Dask's configuration: ca-file, and the client's cert and key. "
        "For a cluster without encryption, use tcp://."
    )
    try:
        context = Security().get_connection_args("client")["ssl_context"]
    except (OSError, ValueError) as error:
        reason = open_error_reason(error)
        raise HanibalError(f"Dask's certificates cannot be read: {reason}. {remedy}") from None
    if context is None and address.lower().startswith(("tls://", "wss://")):
        raise HanibalError(f'"{address}" is encrypted, and Dask has no certificates for it. {remedy}')


def _take_from_result(result: dict[str, Any]) -> Take:
    """Returns the take in a worker's result. Raises an error if the worker's build differs from ours."""
    if "differs" in result:
        raise HanibalError(
            f"The worker {result['worker']} {result['differs']}. Its takes would not be this machine's. "
            f"Install the same there, on the same system and kind of processor, or stop that worker. {_KEPT}"
        )
    return read_take(result["take"])


class DaskPool:
    def __init__(self, scene_text: str, address: str) -> None:
        try:
            from distributed import Client, Future
        except ImportError:
            raise HanibalError("A scheduler needs Dask. Install it: pip install distributed") from None
        _check_tls_certificates(address)
        self._address, self._last_seen = address, time.monotonic()
        self._running: dict[TakeRequest, Future] = {}
        try:
            self._client = Client(address, timeout=ANSWER_TIMEOUT, set_as_default=False)
        except (OSError, ValueError, RuntimeError):
            raise HanibalError(
                f'No Dask scheduler answers at "{address}". Check the address, such as tcp://host:8786, '
                "or leave it out to use this machine."
            ) from None
        # As a task, not as scattered data: that would be lost with its worker.
        self._scene = self._client.submit("".join, [scene_text], key=f"scene-{uuid.uuid4().hex}")

    def submit(self, request: TakeRequest) -> None:
        with self._connection_checked():
            task = _task(), dict(this_build()), self._scene, json.dumps(request)
            self._running[request] = self._client.submit(*task, pure=False)

    def collect(self) -> list[tuple[TakeRequest, Take | str]]:
        ended: list[tuple[TakeRequest, Take | str]] = []
        with self._connection_checked():
            for request, future in self._running.items():
                if future.status == "error":
                    ended.append((request, f"It failed on the cluster: {future.exception()!r}"))
                elif future.done():
                    # Its worker may have died since, and then it is run again.
                    with suppress(TimeoutError):
                        result = json.loads(future.result(timeout=ANSWER_TIMEOUT))
                        ended.append((request, _take_from_result(result)))
            if not ended:
                self._check_workers()
        for request, _ in ended:
            del self._running[request]
        return ended

    @contextmanager
    def _connection_checked(self) -> Iterator[None]:
        """Reports a lost connection to the scheduler as a `HanibalError`."""
        gone = HanibalError(f'The Dask scheduler at "{self._address}" has gone. Start it again. {_KEPT}')
        if self._client.status != "running":
            raise gone
        try:
            yield
        except (OSError, CancelledError):
            raise gone from None

    def _check_workers(self) -> None:
        """Raises if the cluster has had no workers for too long."""
        if (waited := time.monotonic() - self._last_seen) > 1 and self._client.nthreads():
            self._last_seen = time.monotonic()
        elif waited > NO_WORKERS_TIMEOUT:
            raise HanibalError(f'The Dask cluster at "{self._address}" has no workers. Start one. {_KEPT}')

    def close(self) -> None:
        # A client that is trying to reconnect logs a traceback as it closes.
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, True
        with suppress(OSError, TimeoutError):
            self._client.close(timeout=ANSWER_TIMEOUT)
        log.disabled = was_disabled

"""Provides takes: from the store if they are there, and otherwise by simulating them in a pool."""

from collections.abc import Generator, Sequence
from pathlib import Path

from ..base import limits
from ..base.errors import BrainError, HanibalError
from ..base.files import PathLike
from ..features.library import has_local_feature_sets
from ..scene.model import Scene
from ..scene.parameters import search_parameters
from ..simulation.compiled_scene import compile_scene
from ..simulation.parallel_compile import children_can_work, compile_in_children, cores
from .pools import ChildProcessPool, InProcessPool, Pool
from .take import Take, TakeRequest, empty_take
from .take_store import TakeStore, scene_json


class TakeScheduler:
    def __init__(
        self,
        scene: Scene,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        store: PathLike | None = None,
    ) -> None:
        """With 0 workers, takes run in this process."""
        for problem in compile_scene(scene).outcome_problems:
            raise BrainError(problem)
        if workers is not None and not (isinstance(workers, int) and 0 <= workers <= limits.WORKERS):
            remedy = f"Give a number from 0 to {limits.WORKERS}."
            raise HanibalError(f"There cannot be {workers!r} workers. {remedy}")
        if scheduler and has_local_feature_sets():
            fault = "A cluster has only feature sets that are installed there as packages."
            raise HanibalError(f"{fault} Install yours.")
        self.scene, self.parameters = scene, search_parameters(scene)[0]
        self._scene_text, self._dask_address = scene_json(scene), scheduler
        self._workers = 0 if has_local_feature_sets() else cores() if workers is None else workers
        self._store = TakeStore(self._scene_text, None if store is None else Path(store))
        self._pool: Pool | None = None
        self.takes: dict[TakeRequest, Take] = {}  # all that were asked for and are done

    def __enter__(self) -> "TakeScheduler":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.close()

    @property
    def runs_in_process(self) -> bool:
        """Whether takes run in this process, so that its generators work rather than wait."""
        return not (self._workers or self._dask_address)

    def request_for(self, values: Sequence[float], seed_offset: int = 0) -> TakeRequest:
        """Returns the request for these values, with the seed moved out of them and offset."""
        pairs = list(zip(self.parameters, values, strict=True))
        seed = next((value for param, value in pairs if param.is_seed), self.scene.seed)
        values = tuple(float(param.start if param.is_seed else value) for param, value in pairs)
        return TakeRequest(values, int(seed) + seed_offset)

    def run(self, requests: Sequence[TakeRequest]) -> Generator[None, None, list[Take]]:
        """Returns a take for each request, and yields while the missing ones are simulated."""
        stored = self._store.takes
        self.takes |= {request: stored[request] for request in requests if request in stored}
        if missing := dict.fromkeys(request for request in requests if request not in self.takes):
            yield from self._simulate(missing)
        return [self.takes[request] for request in requests]

    def _simulate(self, missing: dict[TakeRequest, None]) -> Generator[None, None, None]:
        """Simulates and stores the missing takes, yielding each time it has polled the pool."""
        if not self._pool:
            yield from () if self._dask_address else compile_in_children()
            self._pool = self._new_pool()
        for request in missing:
            self._pool.submit(request)
        while missing:
            for request, take in self._pool.collect():
                if isinstance(take, Take):
                    self._store.add(request, take)
                elif isinstance(self._pool, ChildProcessPool) and not (yield from children_can_work()):
                    # No child process works here, so these takes and all later ones run in this process.
                    self._pool.close()
                    self._pool, self._workers = InProcessPool(self.scene), 0
                    yield from self._simulate(missing)
                    return
                else:
                    take = empty_take(self.scene, request, take)
                self.takes[request] = take
                del missing[request]
            yield

    def _new_pool(self) -> Pool:
        if self._dask_address:
            from .dask_cluster import DaskPool

            return DaskPool(self._scene_text, self._dask_address)
        if self._workers:
            return ChildProcessPool(self._scene_text, self._workers)
        return InProcessPool(self.scene)

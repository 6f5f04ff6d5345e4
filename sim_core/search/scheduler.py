"""Gets takes made: from the store if they are there, and otherwise by a pool."""

from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from types import TracebackType

from ..base import limits
from ..base.errors import BrainError, HanibalError
from ..base.files import PathLike
from ..features.library import has_local_feature_sets
from ..scene.model import Scene
from ..scene.parameters import dials_of
from ..simulation.compiled_scene import compile_scene
from ..simulation.parallel_compile import children_can_work, compile_in_children, cores
from .pools import Children, OwnProcess, Pool
from .take import Order, Take, unshot_take
from .take_store import Store, text_of


class Studio:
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
            raise HanibalError(
                f"There cannot be {workers!r} workers. Give a number from 0 to {limits.WORKERS}."
            )
        if scheduler and has_local_feature_sets():
            raise HanibalError(
                "A cluster has only feature sets that are installed there as packages. Install yours."
            )
        self.scene, self.dials = scene, dials_of(scene)[0]
        self._text, self._scheduler = text_of(scene), scheduler
        self._workers = 0 if has_local_feature_sets() else cores() if workers is None else workers
        self._store = Store(self._text, None if store is None else Path(store))
        self._pool: Pool | None = None
        self.takes: dict[Order, Take] = {}  # all that were asked for and are done

    def __enter__(self) -> "Studio":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._pool:
            self._pool.close()

    @property
    def is_busy_here(self) -> bool:
        """Its generators work, rather than wait."""
        return not (self._workers or self._scheduler)

    def order_of(self, values: Sequence[float], further: int = 0) -> Order:
        """With a seed so much further on. In an order the seed's dial stays at its start."""
        pairs = list(zip(self.dials, values, strict=True))
        seed = next((value for dial, value in pairs if dial.is_seed), self.scene.seed)
        return Order(
            tuple(float(dial.start if dial.is_seed else value) for dial, value in pairs), int(seed) + further
        )

    def shooting(self, orders: Sequence[Order]) -> Generator[None, None, list[Take]]:
        self.takes |= {order: self._store.takes[order] for order in orders if order in self._store.takes}
        missing = dict.fromkeys(order for order in orders if order not in self.takes)
        if missing and not self._pool:
            yield from () if self._scheduler else compile_in_children()
            self._pool = self._new_pool()
        for order in missing:
            assert self._pool
            self._pool.submit(order)
        while missing:
            assert self._pool
            for order, take in self._pool.collect():
                if isinstance(take, Take):
                    self._store.add(order, take)
                elif isinstance(self._pool, Children) and not (yield from children_can_work()):
                    self._move_to_own_process(missing)
                    break
                self.takes[order] = take if isinstance(take, Take) else unshot_take(self.scene, order, take)
                del missing[order]
            yield
        return [self.takes[order] for order in orders]

    def _move_to_own_process(self, orders: Iterable[Order]) -> None:
        """Runs these takes and all later ones in this process, because no child process works here."""
        assert self._pool
        self._pool.close()
        self._pool, self._workers = OwnProcess(self.scene), 0
        for order in orders:
            self._pool.submit(order)

    def _new_pool(self) -> Pool:
        if self._scheduler:
            from .dask_cluster import Cluster

            return Cluster(self._text, self._scheduler)
        return Children(self._text, self._workers) if self._workers else OwnProcess(self.scene)

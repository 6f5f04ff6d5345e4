"""Guards an update of existing agents: it is taken back unless it completes, and is never seen half done."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

import bpy
from bpy.types import ID, Object, Scene

from ...sim_core.base.errors import HanibalError
from ..blender.bake_marks import is_baked
from ..blender.job_data import is_removed
from ..blender.progress import Progress
from ..blender.stubs import not_none
from ..outputs.baked_agents import ALL_CROWDS, bake_collections, drop_pointers, hide_bake, restore_pointers
from ..outputs.proxy.disabled_rigs import are_rigs_disabled
from ..outputs.rigs.journal import Journal
from .real_agents import view_layer_of

Result = TypeVar("Result")

# Showing a hidden crowd has Blender evaluate all of it anew, so a small update had better not pause at all.
_PATIENCE = 0.25  # seconds


class Update:
    """The changes that a running bake has made to the agents of the last one."""

    def __init__(self, scene: Scene, created: list[ID]) -> None:
        self.journal = Journal()
        self._scene, self._created = scene, created
        self._is_hiding = self._has_dropped_pointers = self._is_abandoned = False
        self._selection: dict[str, list[Object]] = {}

    def run(
        self, steps: Generator[Progress, None, Result], *, is_small: bool
    ) -> Generator[Progress, None, Result]:
        """Runs steps that use the journal. The bake is hidden before any pause in which it is half done."""
        deadline = time.monotonic() + _PATIENCE * is_small
        with closing(steps):
            while True:
                try:
                    progress = next(steps)
                except StopIteration as end:
                    return end.value
                if self.journal and not self._is_hiding:
                    if time.monotonic() < deadline:
                        continue
                    self._hide(frees_memory=not is_small)
                yield progress
                if self._is_abandoned:
                    raise HanibalError(
                        "The bake was stopped, since the file was saved or changed while agents were being "
                        "updated. The last bake is as it was. Bake again."
                    )

    def abandon(self) -> None:
        """Takes back whatever has been changed so far. If anything has, the bake fails at its next step."""
        if self.journal:
            self._is_abandoned = True
            self.journal.undo(self._created)

    def show(self) -> None:
        """Shows the bake again, and selects what hiding it has deselected."""
        if self._has_dropped_pointers:
            restore_pointers(self._scene)
        if self._is_hiding:
            hide_bake(self._scene, False)
        for view_layer in self._scene.view_layers:
            for obj in self._selection.get(view_layer.name, ()):
                if not is_removed(obj) and obj.name in view_layer.objects:
                    obj.select_set(True, view_layer=view_layer)

    def _hide(self, *, frees_memory: bool) -> None:
        collection = bake_collections(self._scene).get(ALL_CROWDS)
        if collection and not collection.hide_viewport:
            for view_layer in self._scene.view_layers:
                # Until a view layer is next evaluated, it lists a deleted object as None.
                selected = filter(None, view_layer.objects.selected)
                self._selection[view_layer.name] = list(filter(is_baked, selected))
            self.journal.on_undo(self._scene, lambda _: self.show())
            self._is_hiding = True
            hide_bake(self._scene, True)
            if not are_rigs_disabled(self._scene):
                self._has_dropped_pointers = True
                drop_pointers(self._scene)
            # A window does this by itself. Evaluated rigs take more memory than their old and new keys.
            layer = view_layer_of(self._scene)
            if (
                frees_memory
                and self._has_dropped_pointers
                and collection.evaluated_get(not_none(layer.depsgraph)).is_evaluated
            ):
                layer.update()


_running: list[Update] = []


@contextmanager
def updating(scene: Scene, created: list[ID]) -> Iterator[Update]:
    """Yields an update, which is taken back if the block is left by an error or a cancel."""
    _running.append(update := Update(scene, created))
    try:
        yield update
    except BaseException:
        update.abandon()
        raise
    finally:
        _running.remove(update)


@bpy.app.handlers.persistent
def abandon_updates(*_: object) -> None:
    """Takes back any update that is half done. It runs before a save, which would keep it so."""
    for update in _running:
        update.abandon()

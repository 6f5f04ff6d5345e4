"""Runs the core's brush on a Blender scene: it reads the crowd, and stores the paint on the emitters."""

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext

import numpy as np
from bpy.types import Object, Scene

from ...sim_core.base import jit
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.stepwise import run_to_end
from ...sim_core.environment.geometry.tracks import move_by_track
from ...sim_core.simulation.brush import Brush, Dab, PaintedCrowd, positions_on
from ...sim_core.simulation.warm_up import is_warm
from ..blender.stubs import current_context
from ..blender.time_stretching import current_frame
from ..blender.units import metres_per_unit
from ..exchange.common.brush_paint import store_paint, stored_paint
from ..exchange.geometry.shapes import in_metres
from ..exchange.read.scene import read_shot_only
from ..properties import stored_recording
from ..properties.access import emitter_ids, store_emitter_ids


class BrushSession:
    """Some strokes on one frame. The scene is read once, and changed only by `store`."""

    def __init__(self, scene: Scene, emitters: Collection[Object], frame: int) -> None:
        """With no emitters it paints all that can be edited, but for those of a single agent."""
        store_emitter_ids(scene)
        self._scene, self._shot = scene, run_to_end(read_shot_only(scene)).scene
        by_id = {key: obj for obj, key in emitter_ids(scene).items()}
        self._objects = [by_id[emitter.id] for emitter in self._shot.emitters]
        chosen = [
            index
            for index, obj in enumerate(self._objects)
            if (obj in emitters if emitters else obj.is_editable and self._shot.emitters[index].count != 1)
        ]
        if not chosen:
            raise HanibalError(
                "There is no crowd to paint. Add one, or paint from the Emitter Density panel."
            )
        with _without_waiting():
            self.brush = Brush(self._shot, chosen, self._seen_on(frame))

    def dab(self, mode: str, dab: Dab, strength: float) -> None:
        with _without_waiting():
            self.brush.dab(mode, dab, strength)

    def store(self) -> bool:
        """Stores the paint on the emitters. Returns whether any has changed."""
        changed = [crowd for crowd in self.brush.crowds if crowd.paint != crowd.emitter.paint]
        current_context().view_layer.update()
        for crowd in changed:
            obj = self._objects[crowd.source.index]
            same = {
                agent.number + 1
                for agent in crowd.emitter.paint.added
                if crowd.added.get(agent.number) is agent
            }
            kept = {
                table["number"]: table
                for table in stored_paint(obj).get("added", [])
                if table["number"] in same
            }
            store_paint(obj, crowd.paint, self._to_own_space(obj, crowd), kept)
        return bool(changed)

    def _to_own_space(self, obj: Object, crowd: PaintedCrowd) -> Floats:
        """Returns the matrix from where an emitter lies at its first sample to its object's space."""
        now, track = self._shot.time_of(current_frame(self._scene)), np.eye(4)
        moved = move_by_track(self._shot, crowd.emitter.track, now, np.eye(4)[:, :3])
        track[:3, :3], track[:3, 3] = (moved[:3] - moved[3]).T, moved[3]
        placed, inverse = in_metres(obj.matrix_world, metres_per_unit(self._scene)), np.eye(4)
        # An emitter may be scaled flat.
        inverse[:3, :3] = np.linalg.pinv(placed[:3, :3])
        inverse[:3, 3] = -inverse[:3, :3] @ placed[:3, 3]
        return inverse @ track

    def _seen_on(self, frame: int) -> dict[int, dict[int, Floats]]:
        """Returns where the last bake has its agents on a frame, by emitter and birth number."""
        recording, seen = stored_recording.recording_of(self._scene), dict[int, dict[int, Floats]]()
        if recording is None:
            return seen
        owners = stored_recording.emitters_in_recording(self._scene)
        row = int(np.clip(frame - recording.first_frame, 0, recording.frames - 1))
        shown = np.concatenate([chunk.agents for chunk in recording.storage.chunks])
        is_hidden = ~np.isin(np.arange(len(recording.emitter)), shown)
        hidden = set(
            zip(
                recording.emitter[is_hidden].tolist(), recording.birth_number[is_hidden].tolist(), strict=True
            )
        )
        # Those who were thinned out are found where they were simulated.
        for source in filter(None, (recording, stored_recording.fixed_agents_as_simulated(self._scene))):
            agents = zip(source.emitter.tolist(), source.birth_number.tolist(), strict=True)
            for (emitter, number), position in zip(agents, positions_on(source, row), strict=True):
                if (owner := owners[emitter]) and (source is recording or (emitter, number) in hidden):
                    seen.setdefault(self._objects.index(owner), {})[number] = position
        return seen


def _without_waiting() -> AbstractContextManager[None]:
    """Runs kernels as plain Python until the first bake has compiled them."""
    return nullcontext() if is_warm() else jit.without_compiling()

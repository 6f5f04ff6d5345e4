"""Parts that neither joints nor blend shapes can describe. Their points are written on every frame."""

from collections.abc import Sequence
from typing import Any

from pxr import Vt

from ...evaluation.scratch_scene import Workbench
from .part_transforms import own_curves
from .shapes import pose_attributes, pose_values
from .stage.time_samples import Track

# These move with time, or with another object that the agent's bones move.
_MOVING = {"CLOTH", "SOFT_BODY", "WAVE", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "SURFACE_DEFORM", "MESH_DEFORM"}
_GUIDED = {"LATTICE": "object", "CURVE": "object", "HOOK": "object", "WARP": "object_to"}


def needs_point_cache(part: Any) -> bool:
    if part.type != "MESH":
        return False
    key, drivers = part.data.shape_keys, part.animation_data.drivers if part.animation_data else ()
    return (
        any(_moves(modifier) for modifier in part.modifiers if modifier.show_render)
        or any(curve.data_path.startswith("modifiers[") for curve in (*own_curves(part), *drivers))
        or bool(key and not key.use_relative and key.animation_data)
        or part.parent_type == "LATTICE"
    )


class PointCache:
    """The points and normals of one part's Mesh prim."""

    def __init__(self, prim: Any, part: Any) -> None:
        self._prim, self._part = prim, part
        self._count = len(prim.GetAttribute("points").Get())
        self._tracks: list[Track] = []

    def sample(self, bench: Workbench, times: Sequence[float]) -> None:
        """Takes a render bench. A frame on which the mesh has another number of points is left out."""
        mesh = bench.evaluated(self._part).data
        if len(mesh.vertices) != self._count:
            return
        if not self._tracks:
            self._tracks = [
                Track(each, Vt.Vec3fArray.FromNumpy) for each in pose_attributes(self._prim, mesh)
            ]
        for track, values in zip(self._tracks, pose_values(mesh), strict=True):
            track.add(times, values)


def _moves(modifier: Any) -> bool:
    if modifier.type == "ARMATURE":
        return modifier.use_bone_envelopes
    if modifier.type not in _GUIDED:
        return modifier.type in _MOVING
    guide = getattr(modifier, _GUIDED[modifier.type])
    return guide is not None and _is_animated(guide, modifier.id_data.parent)


def _is_animated(obj: Any, within: Any) -> bool:
    """Whether an object may move or change its shape, as seen from another."""
    if obj.pose or obj.modifiers or obj.constraints or getattr(obj.data, "shape_keys", None):
        return True
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    is_keyed = any(not curve.data_path.startswith(("hide_", "color", '["')) for curve in own_curves(obj))
    return bool(is_keyed or drivers) or (obj.parent, obj.parent_type) != (within, "OBJECT")

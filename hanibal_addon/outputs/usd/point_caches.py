"""Writes a mesh's points on every frame, for parts that neither joints nor blend shapes can describe."""

from collections.abc import Sequence

from bpy.types import ArmatureModifier, Modifier, Object
from pxr import Usd

from ...blender.keyframes import driver_curves
from ...blender.stubs import mesh_data
from ...characters.posing.curve_mapping import shape_keys_of
from ...evaluation.scratch_scene import ScratchScene
from .part_transforms import changing_paths, has_motion_keys
from .shapes import pose_attributes, pose_values
from .stage.time_samples import TimeSamples

# These modifiers deform with time, or with another object that the agent's bones move.
_MOVING = {"CLOTH", "SOFT_BODY", "WAVE", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "SURFACE_DEFORM", "MESH_DEFORM"}
# These deform only as the object in the named property moves.
_GUIDE_PROPERTIES = {"LATTICE": "object", "CURVE": "object", "HOOK": "object", "WARP": "object_to"}


def needs_point_cache(part: Object) -> bool:
    """Whether a part is a mesh that deforms in a way that UsdSkel cannot reproduce."""
    if part.type != "MESH":
        return False
    key = mesh_data(part).shape_keys
    return (
        any(_deforms_over_time(modifier, part) for modifier in part.modifiers if modifier.show_render)
        or any(path.startswith("modifiers[") for path in changing_paths(part))
        or bool(key and not key.use_relative and key.animation_data)
        or part.parent_type == "LATTICE"
    )


class PointCache:
    """Writes the points and normals of one part's Mesh prim over time."""

    def __init__(self, prim: Usd.Prim, part: Object) -> None:
        self._prim, self._part = prim, part
        self._count = len(prim.GetAttribute("points").Get())
        self._samples: list[TimeSamples] = []

    def sample(self, scratch: ScratchScene, times: Sequence[float]) -> None:
        """Adds the mesh on a render scratch scene's current frame, unless its number of points differs."""
        mesh = mesh_data(scratch.evaluated(self._part))
        if len(mesh.vertices) != self._count:
            return
        if not self._samples:
            self._samples = list(map(TimeSamples, pose_attributes(self._prim, mesh)))
        for samples, values in zip(self._samples, pose_values(mesh), strict=True):
            samples.add(times, values)


def _deforms_over_time(modifier: Modifier, part: Object) -> bool:
    """Whether a modifier may deform the part differently from frame to frame, beyond skinning by weights."""
    if isinstance(modifier, ArmatureModifier):
        return modifier.use_bone_envelopes
    if modifier.type not in _GUIDE_PROPERTIES:
        return modifier.type in _MOVING
    guide = getattr(modifier, _GUIDE_PROPERTIES[modifier.type])
    return guide is not None and _is_animated(guide, part.parent)


def _is_animated(obj: Object, within: Object | None) -> bool:
    """Whether an object may move or change its shape, as seen from another."""
    if obj.pose or obj.modifiers or obj.constraints or shape_keys_of(obj):
        return True
    is_child = (obj.parent, obj.parent_type) == (within, "OBJECT")
    return has_motion_keys(obj) or bool(driver_curves(obj)) or not is_child

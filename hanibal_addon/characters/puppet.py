"""A character made ready for copying: still, at the origin, facing +X and at its height.

All posing and measuring is done on this copy, so the artist's character and its actions are never touched.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bpy
from mathutils import Matrix

from ...sim_core.errors import HanibalError
from ...sim_core.scene.table import same_spelling
from ...sim_core.scene.text import Document
from ...sim_core.stage.stride import Stride, measure_stride
from ..bake_mark import mark_baked
from ..geometry import GEOMETRY_TYPES
from ..properties.access import check_format, settings_of
from ..units import as_typed, frames_per_second, metres_per_unit
from ..workbench import workbench
from .clips import ClipSource, clip_named, source_for, state_clips_of
from .parts import Copier, parts_of, rig_among
from .poser import Poser

GAITS = ("idle", "walk", "run")

_SQUARE_ON = math.radians(10)  # a walk this near one of the rig's axes is taken to follow it
_ORIGIN_AT_FEET = 0.1  # of its height: an origin this near the lowest point is the floor


@dataclass(frozen=True)
class Puppet:
    parts: list[bpy.types.Object]  # in no scene; the first is an empty above the rest
    part_names: list[str]
    clips: dict[str, ClipSource]
    description: Document  # its table in a scene file


def make_puppet(
    root: bpy.types.Object, scene: bpy.types.Scene, clip_names: Iterable[str], made: list[Any]
) -> Puppet:
    """It has all of `clip_names`, which brains play. The objects that it makes are added to `made`."""
    check_format(root)
    settings = settings_of(root).character
    originals = parts_of(root)
    _check_parts(root, originals)
    actions = {gait: action for gait in GAITS if (action := getattr(settings, gait))}
    gaits = {gait: same_spelling(action.name) for gait, action in actions.items()}
    rig = rig_among(originals)
    by_state = state_clips_of(root) if rig else {}
    clips = _find_clips(root, rig, [*actions.values(), *by_state.values()], clip_names)
    top = new_top(made)
    parts = Copier(originals).copy(made)
    _show(parts)
    with workbench(scene, [top, *parts]) as bench:
        poser = Poser(bench, parts)
        poser.freeze(scene.frame_start, top)
        modelled_height = poser.height_at_rest()
        if not math.isfinite(modelled_height):
            raise HanibalError(f'Character "{root.name}" has a NaN (not a number) in it. Retype that value.')
        if modelled_height == 0:
            raise HanibalError(f'Character "{root.name}" has no height. Give it a mesh, and a scale above 0.')
        moving = [gaits[gait] for gait in ("walk", "run") if gait in gaits]
        strides = {
            name: measure_stride(poser.joints_through(clips[name]), modelled_height) for name in moving
        }
        standing = next((clips[name] for name in gaits.values()), None)
        stride = next(filter(None, strides.values()), None)
        to_origin = _to_origin(poser, parts[0], standing, stride, modelled_height)
        poser.play(None)
    scale = (settings.height or modelled_height) / modelled_height
    fit = Matrix.Rotation(settings.turn, 4, "Z") @ Matrix.Scale(scale, 4) @ to_origin
    for part in parts:
        if part.parent == top:
            part.matrix_parent_inverse = fit @ part.matrix_parent_inverse
    metres = scale * metres_per_unit(scene)
    description = {
        "height": round(modelled_height * metres, 4),
        **gaits,
        "run_speed": as_typed(settings.run_speed),
        "state_clips": {state: same_spelling(action.name) for state, action in by_state.items()},
        "clip": {name: _clip_table(clip, strides.get(name), scene, metres) for name, clip in clips.items()},
    }
    return Puppet([top, *parts], ["", *(part.name for part in originals)], clips, description)


def new_top(made: list[Any]) -> bpy.types.Object:
    """The empty that will carry an agent's path, so that the character keeps its own transform."""
    top = bpy.data.objects.new("Agent", None)
    made.append(top)
    mark_baked(top)
    top.empty_display_size = 0.1
    return top


def _check_parts(root: bpy.types.Object, parts: list[bpy.types.Object]) -> None:
    if any(part.type in GEOMETRY_TYPES for part in parts):
        return
    if any(part.instance_collection for part in parts):
        raise HanibalError(
            f'Character "{root.name}" is a collection instance. '
            "Use Object > Apply > Make Instances Real first."
        )
    # Deleting a rig in the viewport leaves it in the file while an emitter points to it.
    if not root.users_collection:
        raise HanibalError(f'Character "{root.name}" has been deleted. Give its emitters another, or none.')


def _find_clips(
    root: bpy.types.Object, rig: Any, gaits: Iterable[bpy.types.Action], named: Iterable[str]
) -> dict[str, ClipSource]:
    # A character with no rig is a still, whatever its brain would have it play.
    if rig is None:
        for action in gaits:
            raise HanibalError(
                f'Character "{root.name}" has no armature to play "{action.name}". Clear that clip.'
            )
        return {}
    actions: dict[str, Any] = {same_spelling(action.name): action for action in gaits}
    for name in sorted(set(named) - actions.keys()):
        actions[name] = clip_named(name, rig, list(actions.values()))
    clips: dict[str, ClipSource] = {}
    for name, action in actions.items():
        source = source_for(action, rig)
        if source is None:
            raise HanibalError(
                f'Character "{root.name}": the clip "{name}" does not move its bones. '
                "Choose one made for its rig."
            )
        clips[name] = source
    return clips


def _show(parts: list[bpy.types.Object]) -> None:
    """Parts hidden from renders stay hidden, unless the artist has put the whole character out of sight."""
    is_all_hidden = all(part.hide_render for part in parts if part.type in GEOMETRY_TYPES)
    for part in parts:
        part.property_unset("hanibal")
        mark_baked(part)
        part.hide_render = part.hide_viewport = (
            part.hide_render and part.type in GEOMETRY_TYPES and not is_all_hidden
        )
        part.hide_select = part.show_in_front = part.use_fake_user = False


def _to_origin(
    poser: Poser, root: Any, standing: ClipSource | None, stride: Stride | None, height: float
) -> Matrix:
    """Takes the standing character's feet to the origin, and its front to +X."""
    lowest = poser.points(standing)[:, 2].min()
    placed = poser.matrix_of(root)
    feet = placed.translation.copy()
    if abs(feet.z - lowest) > _ORIGIN_AT_FEET * height:
        feet.z = lowest
    # Blender's characters face -Y, a quarter turn from their X axis.
    facing = math.atan2(placed[1][0], placed[0][0]) - math.pi / 2
    if stride:
        off_axis = math.remainder(stride.facing - facing, math.pi / 2)
        facing = stride.facing - off_axis if abs(off_axis) < _SQUARE_ON else stride.facing
    return Matrix.Rotation(-facing, 4, "Z") @ Matrix.Translation(-feet)


def _clip_table(clip: ClipSource, stride: Stride | None, scene: bpy.types.Scene, metres: float) -> Document:
    table: Document = {"duration": round((clip.last - clip.first) / frames_per_second(scene), 6)}
    if stride:
        table |= {"travel": (stride.travel * metres).round(6), "footfall": round(stride.footfall, 4)}
    return table

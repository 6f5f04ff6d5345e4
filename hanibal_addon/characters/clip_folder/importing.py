"""Imports clip files and caches their motions. It replaces the open file, so a second Blender runs it."""

import dataclasses
import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ....sim_core.base.errors import HanibalError
from ...blender.bake_marks import is_baked, without_copy_number
from ...blender.stubs import armature_data, current_scene, not_none
from ...blender.units import frames_per_second
from ...properties.access import role_of
from ...properties.character_parts import main_armature, parts_of
from ..borrowing import LentClip, read_motions
from ..clips import actions_of_parts, fitting_actions, own_rows
from ..posing.curve_mapping import actions_used_by
from .clip_cache import write_entry

_SAYS_NOTHING = re.compile(
    r"(mixamo\.com|(unreal )?take|(base|anim)? ?layer|base ?stack|anim ?stack|(armature)? ?action|armature"
    r"|scene|(base)?anim(ation)?|motion|clip|default|untitled)?[\s_.\d]*",
    re.IGNORECASE,
)


def follow_orders(orders: Path) -> None:
    """Writes an entry for each file that is ordered. Removing the orders shows that it has started."""
    files = json.loads(orders.read_bytes())
    orders.unlink()
    for path, entry, file, stamp in files:
        clips, fault = [], ""
        try:
            clips = _read_file(Path(path))
        except HanibalError as error:
            fault = str(error)
        except Exception as error:  # noqa: BLE001  An importer raises whatever a damaged file leads it to.
            lines = [line for line in str(error).splitlines() if line.strip() and "Location:" not in line]
            reason = "".join(lines[-1:]).replace(path, file).removeprefix("Error: ").strip(" .")[:120]
            fault = f"It is damaged, or of a kind that Blender cannot import ({reason})."
        write_entry(Path(entry), file, stamp, clips, fault)


def _read_file(path: Path) -> list[LentClip]:
    _open(path)
    scene, rigs = current_scene(), [obj for obj in bpy.data.objects if obj.pose and not is_baked(obj)]
    if not rigs:
        raise HanibalError("It has no armature.")
    clips, faults = [], []
    for rig in _rigs_with_clips(rigs):
        try:
            clips += read_motions(rig, scene)
        except HanibalError as error:
            faults.append(str(error))
    if not clips:
        remedy = "Import it, make it a character, correct that, and save it in the folder as a .blend."
        raise HanibalError(f"{faults[0]} {remedy}" if faults else "It has no clips.")
    return list(_named(clips, path.stem.rpartition("@")[2] or path.stem, frames_per_second(scene)))


def _open(path: Path) -> None:
    suffix, ops = path.suffix.lower(), bpy.ops
    if suffix == ".blend":
        ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
        return
    ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    current_scene().render.fps = 30
    importers: Any = ops.import_scene
    if suffix == ".fbx":
        importers.fbx(filepath=str(path), use_image_search=False)
    elif suffix == ".bvh":
        ops.import_anim.bvh(filepath=str(path), update_scene_fps=True)
        if _lies_along_y(rig := not_none(bpy.context.object)):
            rig.rotation_euler.x = -math.pi / 2
    else:
        importers.gltf(filepath=str(path))


def _lies_along_y(rig: Object) -> bool:
    """Tells whether a BVH had Z up, as Blender's own have, and so was imported lying down.

    It is then far longer than high. A quadruped is too, but its legs keep it from being that flat.
    """
    _, length, height = np.ptp([bone.head_local[:] for bone in armature_data(rig).bones], axis=0)
    return bool(length > 4 * height)


def _rigs_with_clips(rigs: list[Object]) -> Iterator[Object]:
    """Yields the rigs that have clips. An action that no rig holds is given to the first that it fits."""
    held = {action for rig in rigs for action in actions_used_by(rig)}
    characters = [obj for obj in bpy.data.objects if role_of(obj) == "CHARACTER"]
    for character in characters:
        if listed := {row.action for row in own_rows(character) if row.action}:
            held |= listed
            rigs = [rig for rig in rigs if rig not in parts_of(character)]
            yield character
    for rig in sorted(rigs, key=lambda rig: (not actions_used_by(rig), -len(not_none(rig.pose).bones))):
        if main_armature(parts := parts_of(rig)) != rig:
            continue
        for action in fitting_actions(parts, (each for each in bpy.data.actions if each not in held)):
            track = not_none(rig.animation_data_create()).nla_tracks.new()
            track.name, track.mute = action.name, True
            track.strips.new(action.name, 0, action)
            held.add(action)
        if actions_of_parts(parts):
            yield rig


def _named(clips: list[LentClip], file_name: str, fps: float) -> Iterator[LentClip]:
    """Yields the clips under distinct names. One whose own says nothing goes by the file's."""
    names = [_telling_name(clip.settings.name) for clip in clips]
    # Beside a Mixamo clip lies a nameless take that only holds the rest pose.
    kept = [(name, clip) for name, clip in zip(names, clips, strict=True) if name or _moves(clip)]
    counts: Counter[str] = Counter()
    for name, clip in kept or [("", clips[0])]:
        counts[name := name or file_name] += 1
        name += f" {counts[name]}" if counts[name] > 1 else ""
        yield clip._replace(
            settings=dataclasses.replace(clip.settings, name=name, fps=clip.settings.fps or fps)
        )


def _telling_name(name: str) -> str:
    """Returns "Walk" for "Armature|Walk|BaseLayer", and nothing for "Armature|mixamo.com|Layer0"."""
    *owners, last = name.replace(":Base", "|Base").split("|")
    parts = [*(part for part in owners if without_copy_number(part) not in bpy.data.objects), last]
    telling = (part.strip() for part in reversed(parts) if not _SAYS_NOTHING.fullmatch(part))
    return next((part for part in telling if part.removesuffix("Action") not in bpy.data.objects), "")


def _moves(clip: LentClip) -> bool:
    return any(np.ptp(rotations, axis=0).max() > 1e-3 for rotations in clip.motion.rotations.values())

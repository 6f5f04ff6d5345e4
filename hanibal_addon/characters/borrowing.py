"""Borrow Clips: writes one character's clips as new actions for another's bones."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import ID, Action, Object, Scene
from mathutils import Euler, Quaternion

from ...sim_core.animation.playback.key_reduction import LINEAR
from ...sim_core.animation.retargeting.body import Body
from ...sim_core.animation.retargeting.body_shape import BodyShape
from ...sim_core.animation.retargeting.retarget import motion_of
from ...sim_core.animation.retargeting.slots import FINGERS
from ...sim_core.animation.retargeting.standard_motion import StandardMotion
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.matrices import TransformParts, planar_transforms
from ..blender import versions
from ..blender.job_data import tracking_new_data
from ..blender.units import frames_per_second, metres_per_unit
from ..properties.access import role_of, settings_of
from ..properties.backup import restored_on_error
from ..properties.character import BORROWED_MARK, HanibalClip
from ..properties.character_parts import parts_of
from .analysis import StandingCopy, open_standing_copy
from .body_mapping import QUADRUPED
from .clips import ClipSettings, actions_of_parts, fitting_actions, own_rows, read_clip_row
from .posing.curve_mapping import clip_name
from .posing.poser import Poser
from .setup import measure_clip, set_up_character

_STANDING_CLIPS = 3  # by which a rig is measured if none has a role
_TOLERANCE = 1e-5  # of a rotation's parts, and of the rig's size


class LentClip(NamedTuple):
    """A clip of the source, on the standard body."""

    settings: ClipSettings
    alias: str
    frames: Floats  # of its action, on which the motion is sampled
    motion: StandardMotion


def borrow_clips(character: Object, source: Object, scene: Scene) -> list[str]:
    """Retargets the source's clips, and lists them in the character. Returns their names there.

    The source need not be a character. Clips that were borrowed under the same names are replaced, and
    those that both play already stay as they are.
    """
    if source == character:
        raise HanibalError(f'"{character.name}" cannot borrow from itself. Choose another character.')
    shared = {row.action: row.name for row in own_rows(character) if not row.donor}
    clips = read_motions(source, scene)
    lent = [clip for clip in clips if clip.settings.action not in shared]
    names = [shared[clip.settings.action] for clip in clips if clip.settings.action in shared]
    return names + (add_borrowed_clips(character, lent, source.name, scene) if lent else [])


def read_motions(source: Object, scene: Scene) -> list[LentClip]:
    """Returns the clips of a character, or of any rig with actions. They outlast the source itself."""
    clips, aliases = _clips_of(source, scene)
    metres, turn, lent = _to_metres(scene), settings_of(source).character.turn, []
    standing = [clip for clip in clips if clip.role != "NONE"] or clips[:_STANDING_CLIPS]
    with (
        tracking_new_data() as (_, temporary),
        open_standing_copy(source, scene, standing, temporary) as copy,
    ):
        shape = copy.mapping.shape(metres @ copy.fit)
        copy.reader.leave_out(_needless_paths(copy.reader.poser, shape.body))
        for clip in clips:
            samples, poses = copy.reader.read(clip, None, is_gait=False)
            seconds = float(np.ptp(samples.frames)) / copy.reader.fps_of(clip)
            placement = planar_transforms(
                np.zeros(1, complex), np.array([clip.turn + turn * (not clip.is_borrowed)])
            )
            placed = metres @ placement @ _start_of(copy, clip, poses) @ poses
            motion = motion_of(shape, placed, seconds)
            is_at_rest = bool(motion.seated.any() or (motion.lying > 0.5).any())
            # Legs of another length would make it seem to travel as it sits down or falls.
            if (
                is_at_rest
                and clip.motion == "AUTO"
                and clip.role == "NONE"
                and not copy.stand.travel_in(poses)
            ):
                clip = dataclasses.replace(clip, motion="TIME")
            lent.append(LentClip(clip, aliases.get(clip.name, ""), samples.frames, motion))
    return lent


def add_borrowed_clips(
    character: Object, lent: Sequence[LentClip], origin: str, scene: Scene, *, guesses_roles: bool = True
) -> list[str]:
    """Writes an action and a row for each of these clips. `origin` is what the list says they came from."""
    settings = settings_of(character).character
    standing = [read_clip_row(row) for row in own_rows(character) if row.role != "NONE"]
    earlier = {row.action for row in settings.clips if row.borrowed_from}
    with tracking_new_data() as (created, temporary), restored_on_error(settings):
        with open_standing_copy(character, scene, standing, temporary) as copy:
            fit = _to_metres(scene) @ copy.fit
            shape = copy.mapping.shape(fit)
            _check_kinds(character.name, copy.mapping.report.kind == QUADRUPED, origin, lent[0].motion.source)
            writer = _ActionWriter(copy.reader.poser, shape)
            actions = [
                writer.write(clip.frames, copy.mapping.transforms(clip.motion, shape, fit), created)
                for clip in lent
            ]
        names = [_add_row(character, *each, origin) for each in zip(lent, actions, strict=True)]
        for name in () if guesses_roles else names:
            # No role is guessed for a clip that has been measured.
            measure_clip(character, scene, settings.clips[name])
        set_up_character(character, scene, {}, measures_all=False)
        temporary += (action for action in earlier if action and not action.users)
    for name, action in zip(names, actions, strict=True):
        action.name = f"{character.name}|{name}"
    return names


def _to_metres(scene: Scene) -> Floats:
    return np.diag([*[metres_per_unit(scene)] * 3, 1])


def _clips_of(source: Object, scene: Scene) -> tuple[list[ClipSettings], dict[str, str]]:
    """Returns the source's own clips, and what each is also called."""
    rows = [row for row in own_rows(source) if row.action] if role_of(source) == "CHARACTER" else []
    clips, parts = list(map(read_clip_row, rows)), parts_of(source)
    if not rows:
        actions = fitting_actions(parts, sorted(actions_of_parts(parts), key=lambda action: action.name))
        clips = [
            ClipSettings(clip_name(each, parts), each, None, fps=frames_per_second(scene)) for each in actions
        ]
    if not clips:
        raise HanibalError(
            f'"{source.name}" has no clips to borrow. Choose a rig that has actions of its own.'
        )
    return clips, {clip.name: row.alias for clip, row in zip(clips, rows, strict=False)}


def _needless_paths(poser: Poser, body: Body) -> list[str]:
    """Returns the data paths of the source's bones that a motion does not depend on."""
    if poser.is_control_rig:
        return []
    is_under = body.rest.rig.is_under
    placed = [joint for slot, joint in body.slots.items() if not any(finger in slot for finger in FINGERS)]
    needed = {"location": is_under[placed].any(axis=0), "scale": is_under[body.slots["hips"]]}
    bones = [(index, joint) for index, joint in enumerate(poser.joints) if joint.bone]
    return [
        joint.path(name)
        for name, is_needed in needed.items()
        for index, joint in bones
        if not is_needed[index]
    ]


def _start_of(copy: StandingCopy, clip: ClipSettings, poses: Floats) -> Floats:
    """Returns the matrix that takes a clip to where the source's agents start it."""
    stand = dataclasses.replace(copy.stand, keeps_starts=clip.is_borrowed)
    placed = stand.in_place(poses, is_cut=False)
    is_from_elsewhere = not clip.is_borrowed and (clip.donor or stand.travel_in(poses))
    is_gait = clip.role != "NONE" or clip.motion == "DISTANCE"
    return np.asarray(
        (stand.grounded(placed, poses) if is_from_elsewhere and is_gait else placed).transforms[0]
    )


def _check_kinds(name: str, is_quadruped: bool, origin: str, source: BodyShape) -> None:
    if is_quadruped != source.body.is_quadruped:
        legs = ("two", "four")
        raise HanibalError(
            f'Character "{name}" goes on {legs[is_quadruped]} legs, and "{origin}" on '
            f"{legs[not is_quadruped]}. Borrow from a character of its own kind."
        )


def _add_row(character: Object, clip: LentClip, action: Action, origin: str) -> str:
    """Lists a borrowed clip behind the character's own, and returns its name."""
    settings, source = settings_of(character).character, clip.settings

    def is_own(row: HanibalClip) -> bool:
        """An action that fits by its bones' names alone gives way to its retargeted copy."""
        is_same = row.borrowed_from == origin or row.action == source.action
        return not (row.is_automatic or is_same)

    name = source.name
    while name in settings.clips and is_own(settings.clips[name]):
        name += f" ({origin})"
    row = settings.clips.get(name)
    if row and row.borrowed_from:
        row.action = action  # What the artist has corrected stays.
        return name
    for index in reversed(range(len(settings.clips))):
        if settings.clips[index].name == name or settings.clips[index].action == source.action:
            settings.clips.remove(index)
    others = [row for row in own_rows(character) if is_own(row)]
    role = "NONE" if any(row.role == source.role for row in others) else source.role
    role = source.footwork.upper() or role
    alias = "" if any(row.alias == clip.alias for row in others) else clip.alias
    row = settings.clips.add()
    row.name, row.action, row.borrowed_from, row.role, row.alias = name, action, origin, role, alias
    row.weight, row.play, row.motion, row.fps = source.weight, source.play, source.motion, source.fps
    if role == "NONE" and source.role != "NONE" and source.play == "AUTO":
        row.play = "LOOP"
        row.motion = (
            "DISTANCE" if source.role in ("WALK", "RUN") and source.motion == "AUTO" else source.motion
        )
    if source.frames:
        row.use_range, (row.first, row.last) = True, source.frames
    return name


class _ActionWriter:
    """Keys every bone that a clip moves, or that the character's pose would hold out of its rest."""

    def __init__(self, poser: Poser, shape: BodyShape) -> None:
        body, part = shape.body, poser.joints[shape.body.joints[0]].part
        self._poser, self._nodes = poser, set(body.joints.tolist())
        self._bones = [index for index, joint in enumerate(poser.joints) if joint.bone and joint.part == part]
        self._size = body.tree.height / float(np.linalg.norm(body.rest.pose[body.joints[0], :3, 0]))
        self._modes = [joint.resolve(poser.parts).rotation_mode for joint in poser.joints]

    def write(self, frames: Floats, local: TransformParts, created: list[ID]) -> Action:
        action, curves = versions.new_action("Borrowed")
        created.append(action)
        action[BORROWED_MARK] = True
        action.use_frame_range, action.frame_end, action.frame_start = True, frames[-1], frames[0]
        tolerances = (_TOLERANCE * self._size, _TOLERANCE, _TOLERANCE)
        for name, values, base, tolerance in zip(
            local._fields, local, self._poser.base, tolerances, strict=True
        ):
            differs = (np.abs(values - base).max(axis=(0, 2)) > tolerance).tolist()
            for joint in self._bones:
                if differs[joint] or (name == "rotation" and joint in self._nodes):
                    field, columns = name, values[:, joint]
                    if name == "rotation":
                        field, columns = _in_rotation_mode(columns, self._modes[joint])
                    _write_channels(curves, self._poser.joints[joint].path(field), frames, columns, tolerance)
        return action


def _write_channels(
    curves: versions.FCurves, path: str, frames: Floats, columns: Floats, tolerance: float
) -> None:
    """Writes a linear curve for each column. One that stands still gets a single key."""
    keys = np.empty((columns.shape[1], len(frames), 2), np.float32)
    keys[..., 0], keys[..., 1] = frames, columns.T
    moves = (keys[..., 1].max(axis=1) - keys[..., 1].min(axis=1) > tolerance).tolist()
    for index, coordinates in enumerate(keys.reshape(len(keys), -1)):
        points, count = curves.new(path, index=index).keyframe_points, len(frames) if moves[index] else 1
        points.add(count)
        points.foreach_set("co", coordinates[: 2 * count])
        points.foreach_set("interpolation", [LINEAR] * count)


def _in_rotation_mode(rotations: Floats, mode: Any) -> tuple[str, Floats]:
    """Returns the property that a bone in this mode plays, and these quaternions as its values."""
    if mode == "QUATERNION":
        return "rotation_quaternion", rotations
    turns = list(map(Quaternion, rotations.tolist()))
    if mode == "AXIS_ANGLE":
        return "rotation_axis_angle", np.array([(turn.angle, *turn.axis[:]) for turn in turns])
    last = Euler((0, 0, 0), mode)
    return "rotation_euler", np.array([(last := turn.to_euler(mode, last))[:] for turn in turns])

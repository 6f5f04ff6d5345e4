"""A character made ready for copying: at the origin, facing +X, at its height, with its agents' actions."""

import dataclasses
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...sim_core.animation.analysis.figure import places
from ...sim_core.animation.analysis.skeleton_builder import Finished, Wishes, skeleton_of
from ...sim_core.animation.corrections.skeleton import Skeleton
from ...sim_core.animation.corrections.terrain_adaptation import wheelbase_of
from ...sim_core.base.arrays import Bools, Floats
from ...sim_core.base.errors import HanibalError, suggestion
from ...sim_core.base.matrices import composed, decomposed
from ...sim_core.scene_file.characters import GAITS, ROLES, RUN_SPEED
from ...sim_core.scene_file.common.text import Document
from ..blender.units import as_typed, frames_per_second, metres_per_unit
from ..properties.access import settings_of
from .analysis import Study, study
from .body_size import body_table
from .clip_processing import Rehearsed
from .clips import ALOFT_ROLES, Clip, clip_in, clip_named, is_still, rows_of, state_table
from .posing.copier import Copier
from .posing.curve_mapping import Player
from .posing.sampled_clips import Curves, Joint, curves_of, write_actions
from .variation import Variety, variety_of

_PERSON = 1.8  # metres tall
_FASTEST_WALK = 1.4  # times its natural speed, that must still be a walk
_TWINS = 1e-4  # of its height


class Needs(NamedTuple):
    """What its brains ask of a character."""

    clips: Collection[str] = ()
    gestures: Collection[str] = ()
    goes_aloft: bool = False


class Playable(NamedTuple):
    name: str  # for its actions
    actions: dict[Player, Any]
    frames: float  # from 0


class Solver(NamedTuple):
    """How corrections become keys."""

    skeleton: Skeleton
    joints: list[Joint | None]  # for each of the skeleton's
    to_location: dict[int, Floats]  # of loose feet: from metres in the parent's frame
    body: Joint
    down: Floats  # a metre, as a change of the body's location


@dataclass(frozen=True)
class Puppet:
    parts: list[Any]  # in no scene
    top: Any  # an empty above them
    part_names: list[str]
    description: Document = field(default_factory=dict)  # its table in a scene file
    clips: dict[str, Playable] = field(default_factory=dict)
    gestures: dict[str, Playable] = field(default_factory=dict)
    solver: Solver | None = None
    variety: Variety = field(default_factory=Variety)
    wheelbase: Floats | None = None
    shared_data: list[Any] = field(default_factory=list)  # made for it, and to be kept for its agents

    @property
    def shaped_parts(self) -> set[int]:
        """The parts whose shape keys each agent keys for itself, by its clips or by its looks."""
        keyed = {player.part for clip in self.clips.values() for player in clip.actions if player.is_shapes}
        looks = {look.name for look in self.variety.looks if look.target == "SHAPE_KEY"}
        keys = (Player(part, True).among(self.parts) for part in range(len(self.parts)))
        return keyed | {part for part, key in enumerate(keys) if key and looks & set(key.key_blocks.keys())}

    def copier(self) -> Copier:
        """Returns what copies its parts and then its top, for one agent at a time."""
        return Copier([*self.parts, self.top], self.shaped_parts)


def make_puppet(character: Any, scene: bpy.types.Scene, needs: Needs, made: list[Any]) -> Puppet:
    """All that it makes is added to `made`."""
    settings, metres = settings_of(character).character, metres_per_unit(scene)
    found = study(character, scene, _clips_for(character, needs), made)
    clips, gestures, solver = {}, {}, None
    if found.clips:
        is_upper = _upper_body(found)
        if needs.gestures and not is_upper.any():
            raise HanibalError(
                f'Character "{character.name}" has no upper body to play "{min(needs.gestures)}" with. '
                "Under Body, choose its Upper Body."
            )
        solver = _solver(found, settings, is_upper, metres)
        for name, curves in zip(found.clips, _curves(found, solver), strict=True):
            frames, label = (
                found.clips[name].draft.seconds * frames_per_second(scene),
                f"{name} ({character.name})",
            )
            clips[name] = Playable(label, write_actions(label, curves, frames, made), frames)
            if name in needs.gestures:
                upper = {
                    channel: values
                    for channel, values in curves.items()
                    if channel.joint is not None and is_upper[channel.joint]
                }
                gestures[name] = Playable(
                    f"{label} gesture", write_actions(label, upper, frames, made), frames
                )
    names = [part.name for part in found.originals]
    variety = variety_of(character, found, scene, made)
    description = describe(found, settings, metres) | {
        "state_clips": state_table(character) if found.clips else {}
    }
    wheelbase = wheelbase_of(found.stand.anatomy.feet_in(found.pose[None])[0, :, 0] * metres)
    return Puppet(
        found.parts,
        found.top,
        names,
        description,
        clips,
        gestures,
        solver,
        variety,
        wheelbase,
        found.armatures,
    )


def describe(found: Study, settings: Any, metres: float) -> Document:
    height, clips = (
        found.stand.figure.height * metres,
        {name: _clip_table(each, metres) for name, each in found.clips.items()},
    )
    roles = {
        role: {
            name: each.draft.clip.weight
            for name, each in found.clips.items()
            if each.draft.clip.role == role.upper()
        }
        for role in ROLES
    }
    walk, run = (
        [
            clips[name]["travel"][-1] / clips[name]["duration"]
            for name in roles[role]
            if "travel" in clips[name]
        ]
        for role in GAITS[1:]
    )
    # Animals of any size change gait at about the same share of the root of their height.
    usual = RUN_SPEED * math.sqrt(height / _PERSON)
    run_speed = (
        max(min((max(walk) + min(run)) / 2, usual), _FASTEST_WALK * max(walk)) if walk and run else usual
    )
    return {
        "height": round(height, 4),
        **body_table(found, metres),
        **roles,
        "run_speed": as_typed(settings.run_speed) or round(float(run_speed), 3),
        **{
            key: dict(zip(("min", "max"), sorted(map(as_typed, getattr(settings, key))), strict=True))
            for key in ("size", "tempo")
        },
        "fit_steps": bool(settings.use_foot_lock and found.stand.anatomy.legs and clips),
        "clip": clips,
    }


def _clips_for(character: Any, needs: Needs) -> list[Clip]:
    clips = {
        clip.name: clip for clip in map(clip_in, rows_of(character)) if clip.role != "NONE" and clip.weight
    }
    on_foot = {name: clip for name, clip in clips.items() if clip.role not in ALOFT_ROLES}
    clips = clips if needs.goes_aloft else on_foot or clips
    listed = {name for weights in state_table(character).values() for name in weights}
    for name in (
        () if is_still(character) else sorted({*needs.clips, *needs.gestures, *listed} - clips.keys())
    ):
        clip = clip_named(name, character)
        if clip is None:
            hint = suggestion(name, (row.name for row in rows_of(character)), most=None)
            raise HanibalError(f'Character "{character.name}", State Clips: it has no clip "{name}". {hint}')
        clips[name] = dataclasses.replace(clip, role="NONE")
    return list(clips.values())


def _clip_table(clip: Rehearsed, metres: float) -> Document:
    table: Document = {
        "duration": max(round(float(clip.draft.seconds), 6), 0.001),
        "once": clip.draft.play == "ONCE",
    }
    if clip.travel is not None:
        steps = np.maximum(np.diff(clip.travel * metres), 3e-6)
        table |= {"travel": np.cumsum([0, *steps]).round(6), "footfall": round(clip.footfall, 4)}
    elif clip.draft.placed.path is not None:
        table["path"] = (clip.draft.placed.path * [metres, metres, 180 / np.pi]).round(6)
    return table


def _upper_body(found: Study) -> Bools:
    figure, upper = found.stand.figure, found.stand.anatomy.upper
    if upper is None:
        return np.zeros(len(figure.names), bool)
    if not found.poser.is_control_rig:
        return figure.is_under[:, upper]
    # Constraints held together what the hierarchy does not: all but the legs, and what bears them.
    hips = [leg.hip for leg in found.stand.anatomy.legs]
    is_lower = figure.is_under[hips].any(axis=0) | figure.is_under[:, hips].any(axis=1)
    return figure.is_under[:, upper] | (figure.is_bone & ~is_lower)


def _heads(found: Study) -> list[int]:
    """A control rig has several bones in the head's place, each with a part of the face."""
    figure, head = found.stand.figure, found.stand.anatomy.head
    if head is None or not found.poser.is_control_rig:
        return [] if head is None else [head]
    poses = np.concatenate([clip.poses for clip in found.clips.values()])
    apart = np.abs(places(poses) - places(poses)[:, head, None]).max(axis=(0, 2))
    twins = np.flatnonzero((apart < _TWINS * figure.height) & figure.is_bone & figure.carries_flesh)
    return [int(twin) for twin in twins if figure.is_under[twin, twins].sum() == 1] or [head]


def _solver(found: Study, settings: Any, is_upper: Bools, metres: float) -> Solver | None:
    figure, anatomy, poser = found.stand.figure, found.stand.anatomy, found.poser
    wishes = Wishes(
        settings.use_foot_lock, is_upper, _heads(found), (settings.look_sideways, settings.look_up)
    )
    if not (wishes.heads or (wishes.locks_feet and anatomy.legs)):
        return None
    in_metres = np.diag([metres, metres, metres, 1])
    clips = {
        name: Finished(in_metres @ each.poses, each.is_down, each.travel is not None)
        for name, each in found.clips.items()
    }
    skeleton, joints = skeleton_of(figure, anatomy, clips, wishes)
    # The frames in which the joints' locations are given.
    outer = (in_metres @ found.pose @ np.linalg.pinv(composed(poser.base)))[:, :3, :3]
    to_location = {}
    for leg in anatomy.legs if skeleton.legs else ():
        if leg.ankle is not None and not figure.is_under[leg.ankle, leg.knee]:
            parent = decomposed(found.pose[figure.parents[leg.ankle]])
            axes = composed(parent._replace(scale=np.ones(3)))[:3, :3]
            to_location[joints.index(leg.ankle)] = np.linalg.pinv(outer[leg.ankle]) @ axes
    body = figure.path_to(joints[0] or 0)[0]
    own = [None if joint is None else poser.joints[joint] for joint in joints]
    return Solver(skeleton, own, to_location, poser.joints[body], -np.linalg.pinv(outer[body])[:, 2])


def _curves(found: Study, solver: Solver | None) -> list[Curves]:
    poser, needed = found.poser, set()
    if solver:
        legs, neck = solver.skeleton.legs, solver.skeleton.neck
        turned = [
            *((*legs.hip, *legs.knee, *legs.ankle) if legs else ()),
            *((*neck.heads, neck.neck) if neck else ()),
        ]
        needed = {(solver.joints[joint], "rotation_quaternion") for joint in turned if joint is not None}
        needed |= {(solver.joints[joint], "location") for joint in solver.to_location}
        needed |= {(solver.body, "location")} if legs else set()
    indices = {(poser.joints.index(joint), name) for joint, name in needed if joint}
    curves = curves_of([clip.draft.take for clip in found.clips.values()], poser.joints, poser.base, indices)
    poser.use_quaternions(curves[0])
    return curves

"""A character made ready for copying: at the origin, facing +X, at its height, with its agents' actions."""

import math
from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from bpy.types import ID, Action, Object, Scene

from ...sim_core.animation.analysis.gaits import mean_leg_length
from ...sim_core.animation.corrections.terrain_adaptation import wheelbase_of
from ...sim_core.animation.posing.skeleton import Skeleton
from ...sim_core.animation.vehicles.chassis import Chassis
from ...sim_core.base.arrays import Floats
from ...sim_core.scene.actions.falls import FALLS, HITS, RISES
from ...sim_core.scene.actions.pairs import ATTACK, HANDSHAKE
from ...sim_core.scene.character import Character
from ...sim_core.scene.items import CARRY
from ...sim_core.scene.rides import RIDING_CLIPS
from ...sim_core.scene_file.characters import GAITS, ROLES, RUN_SPEED
from ...sim_core.scene_file.common.text import Document
from ...sim_core.scene_file.ragdolls import found_document
from ...sim_core.scene_file.rides import seat_document
from ..blender.units import frames_per_second, metres_per_unit, without_float_noise
from ..properties.access import settings_of
from ..properties.character import HanibalCharacter
from ..properties.declared import settings_table
from ..properties.ragdoll import changes_table
from .analysis import CharacterAnalysis, cached_analysis_steps
from .body_size import body_table
from .clip_processing import ProcessedClip
from .clips import clips_to_bake, state_clip_weights
from .contacts import ClipContacts
from .imposed_clips import imposed_set
from .library_clips import list_lent_clips
from .posing.curve_mapping import ActionTarget, shape_keys_of
from .posing.lazy_actions import LazyActions
from .posing.sampled_clips import Curves, Joint, curves_of
from .ragdoll import find_ragdoll
from .riding.seats import seats_of, vehicle_seats
from .skeleton import corrected_channels, links_of, shapes_of_mount, skeleton_of, with_ragdoll_rig
from .variation import Variation, read_variation
from .vehicle_character import build_vehicle

_PERSON_HEIGHT = 1.8  # metres
_FASTEST_WALK = 1.4  # times the walk's own speed: up to this, an agent must still walk


class RequiredClips(NamedTuple):
    """The clips and gestures that brains ask of a character, and whether it must fly or swim."""

    clips: Collection[str] = ()
    gestures: Collection[str] = ()
    goes_aloft: bool = False
    imposed: Collection[str] = ()  # the clips that places, alarms and notes may impose, which it may lack
    rides: bool = False  # it may sit on a mount, where its upper body plays its other clips
    seat_bones: Collection[str] | None = None  # None unless it may be ridden; else the bones that riders name
    falls: bool = False  # it may fall, and so needs a ragdoll
    asks_for_contacts: bool = False  # a brain reads the contacts of whatever clips it plays


class ClipActions(NamedTuple):
    """One clip's actions, ready for an agent's NLA strips."""

    name: str  # which its actions are named after
    actions: Mapping[ActionTarget, Action]
    frames: float  # its length; it starts on frame 0
    curves: Curves  # what the actions hold

    def without_shape_keys(self) -> "ClipActions":
        return self._replace(
            actions={key: action for key, action in self.actions.items() if not key.is_shape_keys}
        )


@dataclass(frozen=True)
class AgentTemplate:
    """The objects and actions from which each agent of one character is copied."""

    parts: list[Object]  # in no scene
    root: Object  # an empty above them
    part_names: list[str]
    description: Document = field(default_factory=dict)  # the character's table in a scene file
    clips: dict[str, ClipActions] = field(default_factory=dict)
    gestures: dict[str, ClipActions] = field(default_factory=dict)
    skeleton: Skeleton | None = None  # None if it has no clips
    joints: Sequence[Joint] = ()  # the bone or the part that each of the skeleton's first joints is
    variation: Variation = field(default_factory=Variation)
    wheelbase: Floats | None = None
    shared_data: Sequence[ID] = field(default_factory=list)  # made for it, and kept for its agents
    chassis: Chassis | None = None  # of a vehicle, whose first parts are its joints

    @property
    def shaped_parts(self) -> set[int]:
        """The indices of the parts whose shape keys each agent keys for itself, by clips or by looks."""
        targets = (target for clip in self.clips.values() for target in clip.actions)
        keyed = {target.part for target in targets if target.is_shape_keys}
        looks = {look.name for look in self.variation.looks if look.target == "SHAPE_KEY"}
        keys = map(shape_keys_of, self.parts)
        return keyed | {part for part, key in enumerate(keys) if key and looks & set(key.key_blocks.keys())}


def make_agent_template(
    character: Object, scene: Scene, needs: RequiredClips, created: list[ID]
) -> Generator[float, None, AgentTemplate]:
    """Builds the template of a character's agents, yielding progress.

    All new data is added to `created`: its clips' actions when they are first used, and the rest at once.
    """
    settings, metres = settings_of(character).character, metres_per_unit(scene)
    if settings.vehicle.is_vehicle:
        return _vehicle_template(character, scene, created)
    imposed = imposed_set(character, needs.imposed)
    needed = imposed.added_to(
        clips_to_bake(character, {*needs.clips, *needs.gestures}, goes_aloft=needs.goes_aloft)
    )
    is_mount = needs.seat_bones is not None
    analysis = yield from cached_analysis_steps(
        character, scene, needed, created, with_surface=is_mount, falls=needs.falls
    )
    clips, gestures, skeleton = {}, {}, None
    links = links_of(analysis, character, metres)
    ragdoll, fault = find_ragdoll(character, analysis, links, metres) if needs.falls else (None, "")
    as_gestures = _clips_in_the_saddle(analysis, needs) if needs.rides else set()
    as_gestures |= {CARRY} & {*needs.imposed} & analysis.clips.keys()
    as_gestures |= imposed_set(character, HITS if needs.falls else ()).clips.keys() & analysis.clips.keys()
    masked = {*needs.gestures, *(() if analysis.stand.anatomy.upper_body is None else as_gestures)}
    if analysis.clips:
        yield 1
        skeleton = skeleton_of(
            analysis,
            character,
            masked,
            metres,
            imposed.seated,
            holds=bool({CARRY, HANDSHAKE} & {*needs.imposed}),
        )
        skeleton = with_ragdoll_rig(skeleton, analysis, ragdoll) if ragdoll else skeleton
        shapes = shapes_of_mount(analysis, links, metres) if is_mount else None
        skeleton = replace(skeleton, links=links, shapes=shapes)
        yield 1
        for name, curves in zip(analysis.clips, _clip_curves(analysis, skeleton), strict=True):
            frames = analysis.clips[name].draft.seconds * frames_per_second(scene)
            label = f"{name} ({character.name})"
            clips[name] = ClipActions(label, LazyActions(label, curves, frames, created), frames, curves)
            if name in masked or name in as_gestures:
                covered = skeleton.gesture_masks.get(name, np.zeros(len(skeleton.names), bool))
                upper = {key: curves[key] for key in curves if key.joint is not None and covered[key.joint]}
                actions = LazyActions(label, upper, frames, created)
                gestures[name] = ClipActions(f"{label} gesture", actions, frames, upper)
    description = character_table(analysis, settings, metres)
    description["state_clips"] = state_clip_weights(character) if analysis.clips else {}
    description["ragdoll"] = changes_table(settings.ragdoll)
    description["ragdoll"] |= {"found": ragdoll and found_document(ragdoll), "fault": fault}
    for name, leads in imposed.leads.items():
        description["clip"][name] |= leads
    for name in skeleton.seated_clips() if skeleton else ():
        description["clip"][name]["seated"] = True
    if is_mount:
        seats = seats_of(
            analysis.mount_body(metres), analysis.originals, analysis.poser.joints, needs.seat_bones or ()
        )
        description["seat"] = list(map(seat_document, seats))
    variation = read_variation(
        character, analysis.originals, analysis.poser.parts, analysis.hands, analysis.scale, scene, created
    )
    if skeleton and (needs.asks_for_contacts or {ATTACK, HANDSHAKE} & {*needs.imposed}):
        contacts = ClipContacts(analysis, metres, variation.groups)
        tables = contacts.tables(skeleton, description["state_clips"], of_all=needs.asks_for_contacts)
        for name, table in tables.items():
            description["clip"][name] |= table
    list_lent_clips(character, [clip.draft.clip for clip in analysis.clips.values()])
    return AgentTemplate(
        parts=analysis.poser.parts,
        root=analysis.poser.root,
        part_names=[part.name for part in analysis.originals],
        description=description,
        clips=clips,
        gestures=gestures,
        skeleton=skeleton,
        joints=analysis.poser.joints,
        variation=variation,
        wheelbase=wheelbase_of(analysis.stand.anatomy.feet_in(analysis.pose[None])[0, :, 0] * metres),
        shared_data=analysis.armatures,
    )


def _clips_in_the_saddle(analysis: CharacterAnalysis, needs: RequiredClips) -> set[str]:
    """Returns the clips that a rider's upper body may play: all that a state or a note may ask for."""
    names = (
        name for name, clip in analysis.clips.items() if clip.draft.clip.role == "NONE" or name in needs.clips
    )
    return set(names).difference(RIDING_CLIPS, FALLS, RISES)


def _vehicle_template(character: Object, scene: Scene, created: list[ID]) -> AgentTemplate:
    copy, root, chassis, sizes, variation = build_vehicle(character, scene, created)
    return AgentTemplate(
        parts=copy.parts,
        root=root,
        part_names=copy.names,
        description=sizes
        | {"seat": list(map(seat_document, vehicle_seats(chassis)))}
        | {"size": _range_table(settings_of(character).character.size[:])},
        joints=list(map(Joint, range(len(chassis.joints)))),
        variation=variation,
        shared_data=list(copy.meshes),
        chassis=chassis,
    )


def character_table(analysis: CharacterAnalysis, settings: HanibalCharacter, metres: float) -> Document:
    """Returns a character's table for a scene file: its size, roles, run speed and clips."""
    height = analysis.stand.rig.height * metres
    clips = {name: _clip_table(clip, metres) for name, clip in analysis.clips.items()}
    rows = [clip.draft.clip for clip in analysis.clips.values()]
    roles = {role: {row.name: row.weight for row in rows if row.role == role.upper()} for role in ROLES}
    speeds = {name: clip["travel"][-1] / clip["duration"] for name, clip in clips.items() if "travel" in clip}
    walk, run = ([speeds[name] for name in roles[role] if name in speeds] for role in GAITS[1:])
    anatomy = analysis.stand.anatomy
    leg_length = mean_leg_length(analysis.stand.rig, anatomy, analysis.idle_pose[None]) * metres
    # Animals of any size change gait at about the same share of the root of their height.
    run_speed = RUN_SPEED * math.sqrt(height / _PERSON_HEIGHT)
    if walk and run:
        run_speed = max(min((max(walk) + min(run)) / 2, run_speed), _FASTEST_WALK * max(walk))
    return {
        "height": round(height, 4),
        **body_table(analysis, metres),
        **roles,
        **_footwork_table(analysis),
        "run_speed": without_float_noise(settings.run_speed) or round(float(run_speed), 3),
        "size": _range_table(settings.size[:]),
        "tempo": _range_table(settings.tempo[:]),
        **settings_table(settings, Character),
        "fit_steps": bool(settings.use_foot_lock and anatomy.legs and clips),
        **({"leg_length": round(leg_length, 4)} if anatomy.legs and leg_length > 1e-4 else {}),
        "clip": clips,
    }


def _footwork_table(analysis: CharacterAnalysis) -> Document:
    """Returns the clips' weights in each role of footwork, without those in which no steps were found."""
    table: Document = {}
    for name, clip in analysis.clips.items():
        if (settings := clip.draft.clip).footwork and (
            clip.travel is not None or clip.draft.is_start_stop_or_turn
        ):
            table.setdefault(settings.footwork, {})[name] = settings.weight
    return table


def _range_table(ends: Collection[float]) -> Document:
    return {"min": without_float_noise(min(ends)), "max": without_float_noise(max(ends))}


def _clip_table(clip: ProcessedClip, metres: float) -> Document:
    """Returns a clip's duration, looping and travel or root path as a table of a scene file."""
    duration = max(round(float(clip.draft.seconds), 6), 0.001)
    table: Document = {"duration": duration, "once": clip.draft.play == "ONCE"}
    if clip.travel is not None:
        steps = np.maximum(np.diff(clip.travel * metres), 3e-6)
        table |= {"travel": np.cumsum([0, *steps]).round(6), "footfall": round(clip.footfall, 4)}
        table |= {} if clip.passing is None else {"passing": round(clip.passing, 4)}
        table |= {"direction": round(math.degrees(clip.draft.direction), 2)} if clip.draft.direction else {}
    elif clip.draft.placed.path is not None:
        table["path"] = (clip.draft.placed.path * [metres, metres, 180 / np.pi]).round(6)
        table |= {"phases": list(clip.phases)} if clip.phases else {}
    return table


def _clip_curves(analysis: CharacterAnalysis, skeleton: Skeleton) -> list[Curves]:
    """Returns each clip's curves, including the channels that corrections build on."""
    poser, sampled = analysis.poser, [clip.draft.samples for clip in analysis.clips.values()]
    needed = {(joint, name) for joint, name in corrected_channels(skeleton) if joint < len(poser.joints)}
    curves = curves_of(sampled, poser.joints, poser.base, needed)
    poser.use_quaternions(curves[0])
    return curves

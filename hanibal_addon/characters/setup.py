"""Takes a rig in as a character: fills in its settings with guesses, and tells the artist what was found."""

import dataclasses
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...sim_core.animation.analysis.anatomy import Leg
from ...sim_core.animation.analysis.gaits import goes_anywhere, leg_length, strides
from ...sim_core.animation.analysis.limbs import has_wings, is_humanoid
from ...sim_core.base.arrays import runs
from ..blender.pending_data import building
from ..blender.units import frames_per_second, metres_per_unit
from ..properties.access import settings_of
from ..properties.backup import restored_on_error
from ..properties.sources import parts_of, rig_among
from .agent_template import Needs, describe, make_puppet
from .analysis import Study, study
from .body_size import keep_measures
from .clip_processing import Rehearsed
from .clips import (
    ALIAS_WORDS,
    ALOFT_ROLES,
    ROLE_WORDS,
    actions_for,
    clip_in,
    has_word,
    own_actions,
    plainest,
    rows_of,
)
from .guessed_size import guess_height
from .posing.curve_mapping import clip_name, donor_of

_GAITS = ("WALK", "RUN")
_MOST_TRIED = 16  # clips whose names say nothing
_RUNS_FROM = 0.7  # speed over the root of gravity times the leg's length
_STRIDES = 0.5  # of its leg's length: anything shorter is a shuffle or a dance
_SLOWEST_CYCLE, _USUAL_CYCLE, _CAPTURE_RATES = 2.5, 1.1, (60, 120)  # seconds; frames a second
_AT_REST = 0.04  # of its height: how far its flesh moves in an idle, on average
_COPY_NUMBER = re.compile(r"\.\d{3,}")  # in an FBX clip's name, it follows the rig's: "Armature.001|Walk"
_MEANINGLESS = re.compile("mixamo|action|take|scene|layer", re.IGNORECASE)
_PLAYS = {"LOOP": "Loops", "PING_PONG": "Plays to and fro", "ONCE": "Plays once"}


def take_in(
    character: Any, scene: bpy.types.Scene, roles: Mapping[str, Mapping[Any, float]], **chosen: Any
) -> None:
    """Sets the `chosen` settings that are not None, and the actions of `roles`. It guesses the rest."""
    settings = settings_of(character).character
    with restored_on_error(settings):
        for name, value in chosen.items():
            if value is not None:
                setattr(settings, name, value)
        is_new = not settings.clips
        lacks_height = not settings.measures and chosen.get("height") is None
        _list_clips(character, scene)
        for role, weights in roles.items():
            _give_role(character, scene, role, weights)
        _guess_from_names(character, is_new)
        if not any(row.role in _GAITS for row in rows_of(character)) or (
            is_new and not _has_role(character, "IDLE")
        ):
            _guess_from_motion(character, scene)
        is_settled, rows, metres = False, rows_of(character), metres_per_unit(scene)
        while not is_settled:
            with studied(character, scene, rows) as found:
                is_resized = lacks_height and guess_height(settings, found, metres)
                is_settled = not (_guess_frame_rates(character, found) or is_resized)
                _show(character, found, metres, rows)
    settings_of(character).role = "CHARACTER"


def measure_clip(character: Any, scene: bpy.types.Scene, row: Any) -> None:
    """One row, which must be free of faults."""
    rows = [each for each in rows_of(character) if each.role != "NONE" or each == row]
    with studied(character, scene, rows, is_lenient=False) as found:
        _show(character, found, metres_per_unit(scene), rows)


def check_settings(character: Any, scene: bpy.types.Scene) -> None:
    """Raises what a bake would."""
    with building() as (_, scaffolding):
        make_puppet(character, scene, Needs(), scaffolding)


def row_for(character: Any, scene: bpy.types.Scene, action: Any) -> Any:
    rows = settings_of(character).character.clips
    row = next((row for row in rows if row.action == action), None)
    if row is None:
        name = clip_name(action, parts_of(character))
        while name in rows:
            name += "+"
        row = rows.add()
        row.name, row.action, row.fps = name, action, frames_per_second(scene)
        row.donor = donor_of(action, parts_of(character))
    return row


@contextmanager
def studied(
    character: Any, scene: bpy.types.Scene, rows: Sequence[Any], *, is_lenient: bool = True, **changes: Any
) -> Iterator[Study]:
    with building() as (_, scaffolding):
        yield study(
            character,
            scene,
            [dataclasses.replace(clip_in(row), **changes) for row in rows],
            scaffolding,
            is_lenient=is_lenient,
        )


def _list_clips(character: Any, scene: bpy.types.Scene) -> None:
    """A second import of one file brings the same clips again, which are left out."""
    parts = parts_of(character)
    own = own_actions(parts)
    stems = {_COPY_NUMBER.sub("", action.name) for action in own}
    for action in actions_for(parts, bpy.data.actions):
        stem = _COPY_NUMBER.sub("", action.name)
        if action in own or stem not in stems or _MEANINGLESS.search(stem):
            row_for(character, scene, action)


def _give_role(character: Any, scene: bpy.types.Scene, role: str, weights: Mapping[Any, float]) -> None:
    for row in rows_of(character):
        row.role = "NONE" if row.role == role else row.role
    for action, weight in weights.items():
        row = row_for(character, scene, action)
        row.role, row.weight = role, weight


def _has_role(character: Any, role: str) -> bool:
    return any(row.role == role for row in rows_of(character))


def _guess_from_names(character: Any, is_new: bool) -> None:
    rows, own = rows_of(character), own_actions(parts_of(character))
    for role, words in ROLE_WORDS.items():
        free = [row for row in rows if row.role == "NONE" and (is_new or not row.found)]
        free = [row for row in free if role not in _GAITS or not has_word(row.name, ALIAS_WORDS["dance"])]
        if not _has_role(character, role) and (row := plainest(free, words, own)):
            row.role = role
    for alias, words in ALIAS_WORDS.items():
        free = [row for row in rows if not row.alias and not row.found]
        if not any(row.alias == alias for row in rows) and (row := plainest(free, words, own)):
            row.alias = alias


def _guess_from_motion(character: Any, scene: bpy.types.Scene) -> None:
    """For names such as "mixamo.com": the slowest gait is the walk, and the calmest loop the idle."""
    rows = [row for row in rows_of(character) if row.role == "NONE" and not row.found]
    rows = [row for row in rows if row.alias in ("", "fly", "swim")][:_MOST_TRIED]
    if not rows:
        return
    with studied(character, scene, rows, role="WALK") as found:
        tried = [(row, found.clips[clip_in(row).name]) for row in rows]
        paces = {row.name: _pace(found, clip) for row, clip in tried}
        calm = {
            row.name: float(np.ptp(found.stand.figure.flesh_in(clip.poses, 100), axis=0).mean())
            for row, clip in tried
        }
    gaits = sorted((row for row in rows if paces[row.name]), key=lambda row: paces[row.name])
    # One that walks can stand without a clip, which is better than for ever falling or kicking.
    can_stand = gaits or any(_has_role(character, role) for role in _GAITS)
    restless = [
        row
        for row, clip in tried
        if can_stand and (clip.draft.had_seam or calm[row.name] > _AT_REST * found.stand.figure.height)
    ]
    guesses = {
        "WALK": [row for row in gaits if paces[row.name] < _RUNS_FROM],
        "RUN": [row for row in gaits if paces[row.name] >= _RUNS_FROM],
        "IDLE": sorted(
            (row for row in rows if row not in gaits and row not in restless),
            key=lambda row: (not row.alias, not calm[row.name], calm[row.name]),
        ),
    }
    for role, candidates in guesses.items():
        if candidates and not _has_role(character, role):
            candidates[0].role = role


def _pace(found: Study, clip: Rehearsed) -> float:
    """Its Froude number at a person's size, or 0 for what is no gait."""
    body, uncut = (found.stand.figure, found.stand.anatomy), clip.draft.uncut
    leg = leg_length(*body, clip.poses)
    if clip.travel is None or clip.travel[-1] < _STRIDES * leg:
        return 0.0
    # With no feet to go by, its root motion is all that tells.
    if found.stand.anatomy.feet and not strides(*body, clip.poses):
        return 0.0
    # A dance may have a stride in it.
    if uncut is not None and not (goes_anywhere(*body, uncut) or strides(*body, uncut)):
        return 0.0
    return clip.travel[-1] / leg / clip.draft.seconds / math.sqrt(9.81 / 0.9)


def _guess_frame_rates(character: Any, found: Study) -> bool:
    """Blender's BVH importer puts a capture's frames on the scene's, however fast they were taken."""
    slow = [
        (row, clip.draft)
        for row in rows_of(character)
        if not row.found and (clip := found.clips.get(clip_in(row).name))
        if clip.draft.is_cut and clip.travel is not None and clip.draft.seconds > _SLOWEST_CYCLE
    ]
    for row, draft in slow:
        row.fps = min(
            _CAPTURE_RATES, key=lambda fps: abs((draft.frames[1] - draft.frames[0]) / fps - _USUAL_CYCLE)
        )
    return bool(slow)


def _show(character: Any, found: Study, metres: float, rows: Sequence[Any]) -> None:
    settings, figure, anatomy = settings_of(character).character, found.stand.figure, found.stand.anatomy
    if not settings.legs:
        for leg in anatomy.legs:
            row = settings.legs.add()
            for field, joint in zip(Leg._fields, leg, strict=True):
                setattr(row, field, "" if joint is None else figure.names[joint])
    settings.head, settings.upper = (
        "" if joint is None else figure.names[joint] for joint in (anatomy.head, anatomy.upper)
    )
    for row in rows:
        clip = found.clips.get(clip_in(row).name)
        fault = found.faults.get(clip_in(row).name, "")
        row.found = "\n".join(_findings(clip, metres)) if clip else fault
        if clip:
            row.first, row.last = clip.draft.frames
            _show_contacts(row, clip, [figure.names[leg.knee] for leg in anatomy.legs])
    description = describe(found, settings, metres)
    keep_measures(settings, description)
    lines = [f"{description['height']:.2f} m tall, facing {_direction(found.facing)}"]
    for clip in found.clips.values():
        if clip.travel is not None and clip.draft.clip.role != "NONE":
            lines.append(
                f"{clip.draft.clip.role.title()}: {clip.travel[-1] * metres / clip.draft.seconds:.2f} m/s"
            )
    lines += (
        [f"Runs above {description['run_speed']:.2f} m/s"]
        if description["walk"] and description["run"]
        else []
    )
    lines += [f'One of {len(hand.alternatives)} props in "{hand.bone}"' for hand in found.hands]
    settings.measures, settings.notes = "\n".join(lines), "\n".join(_notes(character, found))


def _findings(clip: Rehearsed, metres: float) -> Iterator[str]:
    draft = clip.draft
    yield f"{_PLAYS[draft.play]}, {draft.seconds:.2f} s" + (
        ", cut from a longer take" if draft.is_cut else ""
    )
    if clip.travel is not None:
        kind = "with root motion" if draft.placed.travel else "in place"
        stride = clip.travel[-1] * metres
        yield f"A gait {kind}: {stride:.2f} m at {stride / draft.seconds:.2f} m/s"
    elif draft.placed.path is not None:
        x, y, turn = draft.placed.path[-1]
        yield f"Moves its agent {math.hypot(x, y) * metres:.2f} m, turning {math.degrees(turn):.0f}°"


def _show_contacts(row: Any, clip: Rehearsed, knees: list[str]) -> None:
    typed = {contact.name: contact.frames for contact in row.contacts}
    row.contacts.clear()
    frames = clip.draft.take.frames[: clip.draft.take.frames.argmax() + 1]
    for knee, is_down in zip(knees, clip.is_down[: len(frames)].T, strict=True):
        spans = [
            f"{frames[first]:.4g}-{frames[stop - 1]:.4g}" for first, stop in runs(is_down) if is_down[first]
        ]
        contact = row.contacts.add()
        contact.name, contact.frames, contact.found = knee, typed.get(knee, ""), ", ".join(spans) or "none"


def _notes(character: Any, found: Study) -> Iterator[str]:
    rows, has_rig = rows_of(character), rig_among(found.originals) is not None
    gaits = [clip for clip in found.clips.values() if clip.draft.clip.role in _GAITS]
    if not rows:
        yield "No action fits it, so its agents are stills. Import its clips, or add one under Clips."
    elif not gaits and not _lives_aloft(found):
        yield "No walk was found, so its agents cannot stride. If it has one, set its Role under Clips."
    for clip in gaits:
        if clip.travel is None:
            name = clip.draft.clip.name
            yield f'No steps were found in "{name}", so it may slide. Give its Speed under Clips.'
    if gaits and has_rig and not found.stand.anatomy.legs:
        yield "No feet were found, so none are locked. Under Body, add a leg for each, and choose its bones."


def _lives_aloft(found: Study) -> bool:
    """Whether it is a bird or a fish, which needs no walk. A person who can swim needs one."""
    body = found.stand.figure, found.stand.anatomy, found.usual_pose
    has_clip = any(clip.draft.clip.role in ALOFT_ROLES for clip in found.clips.values())
    return has_wings(*body) or (has_clip and not is_humanoid(*body))


def _direction(facing: float) -> str:
    quarters = facing / (math.pi / 2)
    is_square = abs(quarters - round(quarters)) < 0.01
    return (
        ("+X", "+Y", "-X", "-Y")[round(quarters) % 4] if is_square else f"{math.degrees(facing):.0f}° from +X"
    )

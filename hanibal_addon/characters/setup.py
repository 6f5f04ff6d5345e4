"""Sets a rig up as a character: fills in its settings with guesses, and tells the artist what was found."""

import dataclasses
import functools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...sim_core.animation.analysis.gaits import is_gait_clip, mean_leg_length, travels_far
from ...sim_core.animation.analysis.limbs import has_wings, is_humanoid
from ...sim_core.animation.swinging.finding import find_chains
from ...sim_core.base.arrays import equal_runs
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.stepwise import run_to_end
from ..blender.job_data import tracking_new_data
from ..blender.stubs import armature_data
from ..blender.units import frames_per_second, metres_per_unit
from ..evaluation import bulk_checksums
from ..properties.access import settings_of
from ..properties.backup import restored_on_error
from ..properties.character import HanibalClip, store_found_chains
from ..properties.character_parts import main_armature, parts_of
from . import clips
from .agent_template import RequiredClips, character_table, make_agent_template
from .analysis import CharacterAnalysis, analyse_character
from .body_mapping import BIPED, HUMANOID, store_report
from .body_size import guess_height, store_body_size
from .clip_processing import ProcessedClip
from .clips import (
    ALIAS_WORDS,
    ALOFT_ROLES,
    ROLE_WORDS,
    best_named,
    clip_rows,
    has_word,
    own_rows,
    read_clip_row,
)
from .contacts import ClipContacts, FoundContact, kind_of
from .footwork_roles import guess_footwork_roles, may_be_footwork
from .library_clips import fill_roles
from .origin_and_facing import direction_label
from .posing.curve_mapping import clip_name, donor_of
from .ragdoll import measure_ragdoll
from .skeleton import figure_of
from .vehicle_character import measure_vehicle

_GAITS = ("WALK", "RUN")
_ASIDE_WORDS = "strafe strafing sideways backward backwards bwd"  # such a run is no forward one
_MAX_TRIED = 16  # clips whose names say nothing
_RUN_FROUDE = 0.7  # speed over the root of gravity times the leg's length
_MIN_STRIDE = 0.5  # of its leg's length: anything shorter is a shuffle or a dance
_SLOWEST_CYCLE, _USUAL_CYCLE, _CAPTURE_RATES = 2.5, 1.1, (60, 120)  # seconds; frames a second
_MAX_IDLE_MOVEMENT = 0.04  # of its height: how far its mesh moves in an idle, on average
_MOTIONLESS = 1e-4  # of its height
_SHORTEST_GLTF_BONE = 0.004  # in its rig's own units
_COPY_NUMBER = re.compile(r"\.\d{3,}")  # in an FBX clip's name, it follows the rig's: "Armature.001|Walk"
_MEANINGLESS = re.compile("mixamo|action|take|scene|layer", re.IGNORECASE)
_PLAY_LABELS = {"LOOP": "Loops", "PING_PONG": "Plays to and fro", "ONCE": "Plays once"}


def set_up_character(
    character: Object,
    scene: Scene,
    roles: Mapping[str, Mapping[Action, float]],
    *,
    measures_all: bool = True,
    **chosen: object,
) -> None:
    """Makes an object a character, with the `chosen` settings and `roles`. It guesses all that is None.

    Without `measures_all`, it looks for no more actions, and measures only the clips that have a role.
    """
    settings = settings_of(character).character
    with restored_on_error(settings):
        for name, value in chosen.items():
            if value is not None:
                setattr(settings, name, value)
        is_new = all(row.is_automatic or (row.borrowed_from and not row.found) for row in settings.clips)
        lacks_height = not settings.measures and chosen.get("height") is None
        if settings.vehicle.is_vehicle:
            measure_vehicle(character, scene, may_resize=lacks_height)
            settings_of(character).role = "CHARACTER"
            return
        if measures_all:
            _add_clip_rows(character, scene)
        for role, weights in roles.items():
            _assign_role(character, scene, role, weights)
        _guess_clip_roles_and_aliases(character, is_new)
        if not _has_clip_with_role(character, *_GAITS) or (
            is_new and not _has_clip_with_role(character, "IDLE")
        ):
            _guess_from_motion(character, scene)
        metres, is_settled, is_lent = metres_per_unit(scene), False, False
        unmeasured = {row.name for row in own_rows(character) if not row.found}
        while not is_settled:
            # Built-in clips wait until it is known to be a humanoid.
            listed = [row for row in clip_rows(character) if is_lent or row.action]
            rows = [row for row in listed if measures_all or row.role != "NONE"]
            rows += [
                row
                for row in listed
                if row not in rows and row.name in unmeasured and may_be_footwork(row.name)
            ]
            with temporary_analysis(character, scene, rows) as analysis:
                is_resized = lacks_height and guess_height(settings, analysis, metres)
                is_settled = not (_guess_frame_rates(character, analysis) or is_resized)
                _store_findings(character, analysis, metres, rows)
                is_flier = _has_clip_with_role(character, *ALOFT_ROLES) and _lives_aloft(analysis)
            if not is_lent:
                fill_roles(character, BIPED if is_flier else analysis.slots.kind)
                is_lent = analysis.slots.kind in (HUMANOID, BIPED) and len(listed) < len(clip_rows(character))
                is_settled &= not is_lent
        if found := guess_footwork_roles(character, analysis, unmeasured):
            _give_footwork_roles(character, scene, found, analysis)
        if settings.ragdoll.found or settings.ragdoll.fault:
            measure_ragdoll(character, scene)
    settings_of(character).role = "CHARACTER"


def _give_footwork_roles(
    character: Object, scene: Scene, roles: Mapping[str, str], analysis: CharacterAnalysis
) -> None:
    """Gives these clips their roles, and a frame rate if they are too slow. Then it measures them anew."""
    for row in (row for row in own_rows(character) if row.name in roles):
        draft = analysis.clips[read_clip_row(row).name].draft
        if draft.stride_frames > _SLOWEST_CYCLE * row.fps > 0 and draft.placed.path is not None:
            row.fps = _capture_rate(draft.stride_frames)
        row.role = roles[row.name]
    rows = [row for row in clip_rows(character) if row.role != "NONE"]
    with temporary_analysis(character, scene, rows) as measured:
        _store_findings(character, measured, metres_per_unit(scene), rows)


def measure_clip(character: Object, scene: Scene, row: HanibalClip) -> FoundContact | None:
    """Measures one clip, stores the findings in its row, and returns its contact. Raises if it is faulty."""
    rows = [each for each in clip_rows(character) if each.role != "NONE" or each == row]
    with temporary_analysis(character, scene, rows, is_lenient=False) as analysis:
        _store_findings(character, analysis, metres_per_unit(scene), rows)
        clip = analysis.clips[read_clip_row(row).name]
        if row.role != "NONE" or clip.travel is not None:
            return None
        found = ClipContacts(analysis, metres_per_unit(scene)).finding(clip)
        _store_contact(row, clip, found, metres_per_unit(scene))
        return found


def check_settings(character: Object, scene: Scene) -> None:
    """Raises any error that a bake would find in a character's settings."""
    bulk_checksums.forget_all()  # A script's edits may not have been reported yet.
    with tracking_new_data() as (_, temporary):
        run_to_end(make_agent_template(character, scene, RequiredClips(), temporary))


def ensure_clip_row(character: Object, scene: Scene, action: Action) -> HanibalClip:
    """Returns the row of an action in a character's clip list, and adds one if there is none."""
    rows = settings_of(character).character.clips
    row = next((row for row in rows if row.action == action), None)
    if row is None:
        name = clip_name(action, parts_of(character))
        if name in rows and rows[name].is_automatic:
            rows.remove(rows.find(name))
        while name in rows:
            name += "+"
        row = rows.add()
        row.name, row.action, row.fps = name, action, frames_per_second(scene)
        row.donor = donor_of(action, parts_of(character))
    return row


@contextmanager
def temporary_analysis(
    character: Object, scene: Scene, rows: Sequence[HanibalClip], *, is_lenient: bool = True, **changes: Any
) -> Iterator[CharacterAnalysis]:
    """Yields an analysis of a character and these clips, with `changes` to each, on a temporary copy."""
    with tracking_new_data() as (_, temporary):
        changed = [dataclasses.replace(read_clip_row(row), **changes) for row in rows]
        yield analyse_character(character, scene, changed, temporary, is_lenient=is_lenient)


def _add_clip_rows(character: Object, scene: Scene) -> None:
    """Lists the actions that fit a character, without the duplicates that a second import brings."""
    parts = parts_of(character)
    used_actions = clips.actions_of_parts(parts)
    stems = {_COPY_NUMBER.sub("", action.name) for action in used_actions}
    borrowed = {row.name for row in own_rows(character) if row.borrowed_from}
    for action in clips.fitting_actions(parts, bpy.data.actions):
        stem = _COPY_NUMBER.sub("", action.name)
        if action not in used_actions and action.name in borrowed:
            continue  # It has the retargeted copy.
        if action in used_actions or stem not in stems or _MEANINGLESS.search(stem):
            ensure_clip_row(character, scene, action)


def _assign_role(character: Object, scene: Scene, role: str, weights: Mapping[Action, float]) -> None:
    """Gives a clip role to these actions, with their weights, and takes it from all other clips."""
    for row in own_rows(character):
        row.role = "NONE" if row.role == role else row.role
    for action, weight in weights.items():
        row = ensure_clip_row(character, scene, action)
        row.role, row.weight = role, weight


def _has_clip_with_role(character: Object, *roles: str) -> bool:
    return any(row.role in roles for row in own_rows(character))


def _guess_clip_roles_and_aliases(character: Object, is_new: bool) -> None:
    rows, used_actions = own_rows(character), clips.actions_of_parts(parts_of(character))
    for role, words in ROLE_WORDS.items():
        free = [row for row in rows if row.role == "NONE" and (is_new or not row.found)]
        free = [row for row in free if role not in _GAITS or not has_word(row.name, ALIAS_WORDS["dance"])]
        if role == "RUN" and _has_clip_with_role(character, "WALK"):
            free = [row for row in free if not has_word(row.name, _ASIDE_WORDS)]
        if not _has_clip_with_role(character, role) and (row := best_named(free, words, used_actions)):
            row.role = role
    for alias, words in ALIAS_WORDS.items():
        free = [row for row in rows if not row.alias and not row.found]
        free = [row for row in free if alias != "ready" or has_word(row.name, "idle stance")]
        if not any(row.alias == alias for row in rows) and (row := best_named(free, words, used_actions)):
            row.alias = alias


def _guess_from_motion(character: Object, scene: Scene) -> None:
    """Guesses roles for names such as "mixamo.com": the slowest gait walks, and the calmest loop idles."""
    rows = [row for row in own_rows(character) if row.role == "NONE" and row.action and not row.found]
    rows = [row for row in rows if row.alias in ("", "fly", "swim")][:_MAX_TRIED]
    if not rows:
        return
    with temporary_analysis(character, scene, rows, role="WALK") as analysis:
        tried = [(row, analysis.clips[read_clip_row(row).name]) for row in rows]
        froude = {row.name: _froude_number(analysis, clip) for row, clip in tried}
        points = {row.name: analysis.stand.rig.mesh_samples_in(clip.poses, 100) for row, clip in tried}
        movement = {name: float(np.ptp(samples, axis=0).mean()) for name, samples in points.items()}
    # A start, a turn or a walk backwards has a stride in it too, but serves only if nothing else does.
    ranks = {
        row.name: (clip.draft.likeness.is_plain and bool(clip.draft.likeness.role), froude[row.name])
        for row, clip in tried
    }
    gaits = sorted((row for row in rows if froude[row.name]), key=lambda row: ranks[row.name])
    # One that walks can stand without a clip, which is better than for ever falling or kicking.
    can_stand = gaits or all(row.borrowed_from for row in rows) or _has_clip_with_role(character, *_GAITS)
    limit = _MAX_IDLE_MOVEMENT * analysis.stand.rig.height
    restless = [row for row, clip in tried if clip.draft.had_seam or movement[row.name] > limit]
    idles = [row for row in rows if row not in gaits and not (can_stand and row in restless)]
    if analysis.slots.kind == HUMANOID and settings_of(character).character.use_library:
        # A take in which nothing moves holds the pose that it was exported in.
        idles = [row for row in idles if movement[row.name] > _MOTIONLESS * analysis.stand.rig.height]
    guesses = {
        "WALK": [row for row in gaits if froude[row.name] < _RUN_FROUDE],
        "RUN": [row for row in gaits if froude[row.name] >= _RUN_FROUDE],
        "IDLE": sorted(idles, key=lambda row: (not row.alias, not movement[row.name], movement[row.name])),
    }
    for role, candidates in guesses.items():
        if candidates and not _has_clip_with_role(character, role):
            candidates[0].role = role


def _froude_number(analysis: CharacterAnalysis, clip: ProcessedClip) -> float:
    """Returns a clip's Froude number at a person's size, or 0 if it is no gait."""
    body, uncut = (analysis.stand.rig, analysis.stand.anatomy), clip.draft.uncut
    leg = mean_leg_length(*body, clip.poses)
    if clip.travel is None or clip.travel[-1] < _MIN_STRIDE * leg:
        return 0.0
    # With no feet to go by, its root motion is all that tells.
    if analysis.stand.anatomy.feet and not is_gait_clip(*body, clip.poses):
        return 0.0
    # A dance may have a stride in it.
    if uncut is not None and not (travels_far(*body, uncut) or is_gait_clip(*body, uncut)):
        return 0.0
    return clip.travel[-1] / leg / clip.draft.seconds / math.sqrt(9.81 / 0.9)


def _guess_frame_rates(character: Object, analysis: CharacterAnalysis) -> bool:
    """Sets the frame rate of captures that are too slow to be gaits, and returns whether there were any.

    Blender's BVH importer puts a capture's frames on the scene's, however fast they were taken.
    """
    slow = [
        (row, clip.draft)
        for row in clip_rows(character)
        if not row.found and (clip := analysis.clips.get(read_clip_row(row).name))
        if clip.draft.is_cut and clip.travel is not None and clip.draft.seconds > _SLOWEST_CYCLE
    ]
    for row, draft in slow:
        first, last = draft.frames
        row.fps = _capture_rate(last - first)
    return bool(slow)


def _capture_rate(stride_frames: float) -> int:
    return min(_CAPTURE_RATES, key=lambda fps: abs(stride_frames / fps - _USUAL_CYCLE))


def _store_findings(
    character: Object, analysis: CharacterAnalysis, metres: float, rows: Sequence[HanibalClip]
) -> None:
    """Writes what was measured into the character's settings, for the sidebar to show."""
    settings = settings_of(character).character
    rig, anatomy = analysis.stand.rig, analysis.stand.anatomy

    def name_of(joint: int | None) -> str:
        return "" if joint is None else rig.names[joint]

    if not settings.legs:
        for leg in anatomy.legs:
            leg_row = settings.legs.add()
            leg_row.hip, leg_row.knee, leg_row.ankle, leg_row.toe = map(name_of, leg)
    settings.head, settings.upper = name_of(anatomy.head), name_of(anatomy.upper_body)
    contacts = functools.cache(lambda: ClipContacts(analysis, metres))
    for row in rows:
        clip = analysis.clips.get(name := read_clip_row(row).name)
        row.found = (
            "\n".join(_clip_description_lines(clip, metres)) if clip else analysis.errors.get(name, "")
        )
        if clip:
            row.first, row.last = clip.draft.frames
            _store_contacts(row, clip, [rig.names[leg.knee] for leg in anatomy.legs])
        if clip and row.role == "NONE" and clip.travel is None and kind_of(clip):
            # A faulty correction is reported when that clip is measured, or baked.
            with suppress(HanibalError):
                _store_contact(row, clip, contacts().finding(clip), metres)
    description = character_table(analysis, settings, metres)
    store_body_size(settings, description)
    store_report(settings, analysis.slots)
    store_found_chains(settings, find_chains(figure_of(analysis, metres)) if analysis.clips else [])
    lines = [f"{description['height']:.2f} m tall, facing {direction_label(analysis.facing)}"]
    for clip in analysis.clips.values():
        if clip.travel is not None and clip.draft.clip.role != "NONE":
            speed = clip.travel[-1] * metres / clip.draft.seconds
            lines.append(f"{clip.draft.clip.role.title()}: {speed:.2f} m/s")
    if description["walk"] and description["run"]:
        lines.append(f"Runs above {description['run_speed']:.2f} m/s")
    lines += [f'One of {len(hand.alternatives)} props in "{hand.bone}"' for hand in analysis.hands]
    settings.measures, settings.notes = "\n".join(lines), "\n".join(_warning_notes(character, analysis))


def _clip_description_lines(clip: ProcessedClip, metres: float) -> Iterator[str]:
    draft = clip.draft
    origin = ", cut from a longer take" if draft.is_cut else ""
    yield f"{_PLAY_LABELS[draft.play]}, {draft.seconds:.2f} s{origin}"
    if clip.travel is not None:
        kind = "with root motion" if draft.placed.travel else "in place"
        stride = clip.travel[-1] * metres
        yield f"A gait {kind}: {stride:.2f} m at {stride / draft.seconds:.2f} m/s"
        if abs(draft.direction) > math.radians(170):
            yield "Goes backwards"
        elif draft.direction:
            side = "left" if draft.direction > 0 else "right"
            yield f"Goes {abs(math.degrees(draft.direction)):.0f}° to the {side} of the way it faces"
    elif draft.placed.path is not None:
        x, y, turn = draft.placed.path[-1]
        verb = "Covers" if draft.clip.footwork else "Moves its agent"
        yield f"{verb} {math.hypot(x, y) * metres:.2f} m, turning {math.degrees(turn):.0f}°"


def _store_contact(row: HanibalClip, clip: ProcessedClip, found: FoundContact, metres: float) -> None:
    """Stores in a clip's row its description, with its moment of contact and its reach."""
    lines = [
        *_clip_description_lines(clip, metres),
        f"Contact on frame {found.frame:g}, at {found.seconds:.2f} s",
    ]
    row.found = "\n".join(
        [*lines, f"Reaches {found.reach:.2f} m with its {found.limb}"] if found.limb else lines
    )
    if not row.use_contact_frame:
        row.contact_frame = found.frame


def _store_contacts(row: HanibalClip, clip: ProcessedClip, knees: list[str]) -> None:
    """Stores in a clip's row the frames on which each foot was found to be down, keeping any typed ones."""
    typed = {contact.name: contact.frames for contact in row.contacts}
    row.contacts.clear()
    frames = clip.draft.samples.frames[: clip.draft.samples.frames.argmax() + 1]
    for knee, is_down in zip(knees, clip.is_down[: len(frames)].T, strict=True):
        runs = ((first, stop - 1) for first, stop in equal_runs(is_down) if is_down[first])
        spans = [f"{frames[first]:.4g}-{frames[last]:.4g}" for first, last in runs]
        contact = row.contacts.add()
        contact.name, contact.frames, contact.found = knee, typed.get(knee, ""), ", ".join(spans) or "none"


def _warning_notes(character: Object, analysis: CharacterAnalysis) -> Iterator[str]:
    rows, has_rig = clip_rows(character), main_armature(analysis.originals) is not None
    gaits = [clip for clip in analysis.clips.values() if clip.draft.clip.role in _GAITS]
    if _has_parts_displaced_by_import(analysis.originals):
        yield (
            "Blender's glTF importer has moved the parts that hang from its bones. If they look out of "
            "place, import it again with Bone Dir set to Temperance."
        )
    if not rows:
        yield "No action fits it, so its agents are stills. Import its clips, or add one under Clips."
        if has_rig and analysis.slots.fault:
            yield f"It can borrow no clips, since {analysis.slots.fault}"
    elif not gaits and not _lives_aloft(analysis):
        yield "No walk was found, so its agents cannot stride. If it has one, set its Role under Clips."
    for clip in gaits:
        if clip.travel is None:
            name = clip.draft.clip.name
            yield f'No steps were found in "{name}", so it may slide. Give its Speed under Clips.'
    if gaits and has_rig and not analysis.stand.anatomy.legs:
        yield "No feet were found, so none are locked. Under Body, add a leg for each, and choose its bones."


def _has_parts_displaced_by_import(parts: Sequence[Object]) -> bool:
    """Tells whether meshes hang from bones whose lengths the glTF importer divided by their rig's scale.

    It places those meshes as if it had not, and so each is off by the difference.
    """
    rig = main_armature(parts)
    if rig is None or math.isclose(scale := max(rig.scale[:]), 1, rel_tol=0.1):
        return False
    hung = (part for part in parts if part.parent == rig and part.parent_type == "BONE")
    if not any(part.type == "MESH" and part.matrix_parent_inverse.is_identity for part in hung):
        return False
    are_divided = []
    for bone in armature_data(rig).bones:
        # The importer's length is that to the nearest child, of those that are not too near.
        lengths = (math.dist(child.head_local[:], bone.head_local[:]) for child in bone.children)
        if nearest := min((length for length in lengths if length > _SHORTEST_GLTF_BONE), default=0):
            are_divided.append(math.isclose(nearest, bone.length * scale, rel_tol=0.01))
    return sum(are_divided) > len(are_divided) / 2


def _lives_aloft(analysis: CharacterAnalysis) -> bool:
    """Tells whether a character is a bird or a fish, which needs no walk. A swimming person needs one."""
    body = analysis.stand.rig, analysis.stand.anatomy, analysis.idle_pose
    has_clip = any(clip.draft.clip.role in ALOFT_ROLES for clip in analysis.clips.values())
    return has_wings(*body) or (has_clip and not is_humanoid(*body))

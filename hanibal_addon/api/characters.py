"""The part of `api` that sets characters up."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Action, Object, Scene

from ...sim_core.animation.analysis.anatomy import Leg
from ...sim_core.animation.ragdolls.changes import limits_of
from ...sim_core.animation.retargeting.slots import SLOTS
from ...sim_core.base.errors import HanibalError, suggest_name
from ...sim_core.scene.character import FOOTWORK_ROLES, Character
from ...sim_core.scene.ragdoll import PartChanges, RagdollChanges
from ...sim_core.scene_file.characters import ROLES, read_variety
from ...sim_core.scene_file.common.settings import read_settings
from ...sim_core.scene_file.common.table import Table
from ..blender.stubs import current_scene, not_none
from ..blender.units import frames_per_second, metres_per_unit
from ..characters import borrowing
from ..characters.body_mapping import choose_slot, stored_report
from ..characters.body_size import size_notes
from ..characters.clips import clip_named, clip_rows
from ..characters.library_clips import add_library_row
from ..characters.posing.curve_mapping import donor_of
from ..characters.ragdoll import measure_ragdoll
from ..characters.setup import check_settings, ensure_clip_row, measure_clip, set_up_character
from ..characters.vehicle_character import find_model, make_vehicle
from ..properties.access import role_of, settings_of
from ..properties.backup import restored_on_error
from ..properties.character import LIMBS, HanibalCharacter
from ..properties.character_parts import character_root, parts_of, source_of
from ..properties.declared import store_values
from ..properties.ragdoll import shown_ragdoll, store_changes
from . import require
from .arguments import as_weights, editable_scene, named_arguments, to_plain_data
from .setting_keywords import takes_settings

_ROLES = {role: role.upper() for role in (*ROLES, *FOOTWORK_ROLES, "none")}
_BONES = {"head": "head", "upper_body": "upper"}  # each argument, and the setting that stores it
_PLAYS = {"loop": "LOOP", "ping-pong": "PING_PONG", "once": "ONCE", "auto": "AUTO"}
_MOTIONS = {"in place": "TIME", "gait": "DISTANCE", "moves agent": "ROOT", "auto": "AUTO"}

Actions = Action | Sequence[Action] | Mapping[Action, float]  # one, several, or each with its weight


def add_character(
    armature_or_root: Object,
    height: float | None = None,
    *,
    idle: Actions | None = None,
    walk: Actions | None = None,
    run: Actions | None = None,
    flap: Actions | None = None,
    glide: Actions | None = None,
    state_clips: Mapping[str, Any] | None = None,
    lock_feet: bool | None = None,
    legs: Sequence[Sequence[str]] | None = None,
    head: str | None = None,
    upper_body: str | None = None,
    size: float | Mapping[str, float] | None = None,
    tempo: float | Mapping[str, float] | None = None,
    individuality: float | None = None,
    parts: Mapping[str, Any] | None = None,
    colours: Mapping[str, Sequence[Sequence[float]]] | None = None,
    slots: Mapping[str, str | None] | None = None,
    built_in_clips: bool | None = None,
) -> Object:
    """Makes an object and its children a character, finding whatever is not given, and measures it.

    Its agents are `height` metres tall, and with 0 as tall as it is. Left out, that is 0 unless no creature
    could be of its size. Called again, it changes what is given. What stands on wheels is a vehicle.
    """
    scene, root = editable_scene(), character_root(require.unbaked_object(armature_or_root, "a character"))
    bones = {"head": head, "upper_body": upper_body}
    arguments = named_arguments(
        "character",
        root.name,
        height=height,
        lock_feet=lock_feet,
        built_in_clips=built_in_clips,
        **bones,
        size=size,
        tempo=tempo,
        individuality=individuality,
    )
    chosen = {
        "height": None if height is None else _read_height(arguments) / metres_per_unit(scene),
        "use_foot_lock": arguments.flag("lock_feet") if "lock_feet" in arguments else None,
        "use_library": arguments.flag("built_in_clips") if "built_in_clips" in arguments else None,
        **{stored_as: arguments.text(key) for key, stored_as in _BONES.items() if key in arguments},
        **{key: read_variety(arguments, key) for key in ("size", "tempo") if key in arguments},
        **{key: value for key, value in read_settings(arguments, Character).items() if key in arguments},
    }
    roles = {
        key: {require.action(action): weight for action, weight in as_weights(clips, arguments.where).items()}
        for key, clips in (("IDLE", idle), ("WALK", walk), ("RUN", run), ("FLAP", flap), ("GLIDE", glide))
        if clips is not None
    }
    is_new = role_of(root) in ("NONE", "CHARACTER") and not (
        (root.is_property_set("hanibal") and settings_of(root).character.measures) or roles or legs or slots
    )
    model = find_model(root, scene, is_asked=False) if is_new else None
    with changing_character(model[0] if model else root, scene) as character:
        settings = settings_of(character).character
        if model:
            make_vehicle(character, model[1])
        _set_legs(settings, legs, arguments)
        _set_slots(character, {} if slots is None else slots, arguments)
        _set_parts_and_colours(settings, parts or {}, colours or {}, arguments)
        set_up_character(character, scene, roles, measures_all=True, **chosen)
        _set_state_clips(character, state_clips or {}, arguments)
        if parts or colours or state_clips:
            check_settings(character, scene)
    return character


@contextmanager
def changing_character(root: Object, scene: Scene) -> Iterator[Object]:
    """Yields the object that holds a root's settings as a character. An error leaves all as it was."""
    character = _settings_holder(root, scene)
    role = role_of(character)
    try:
        with restored_on_error(settings_of(character).character):
            yield character
    except HanibalError:
        settings_of(character).role = role
        if role == "NONE" and character != root:
            bpy.data.objects.remove(character)
        raise


def set_clip(
    character: Object,
    action: Action,
    name: str | None = None,
    *,
    role: str | None = None,
    weight: float | None = None,
    play: str | None = None,
    motion: str | None = None,
    frames: Sequence[float] | None = None,
    fps: float | None = None,
    speed: float | None = None,
    turn: float | None = None,
    contacts: Sequence[str] | None = None,
) -> None:
    """Changes the settings that are given of an action's clip. With a new `name`, it adds another clip."""
    scene, settings, action = current_scene(), _editable_settings(character), require.action(action)
    menus = {"role": role, "play": play, "motion": motion}
    amounts = {"weight": weight, "fps": fps, "speed": speed}
    arguments = named_arguments(
        "clip", name or action.name, **menus, **amounts, frames=frames, turn=turn, contacts=contacts
    )
    with restored_on_error(settings):
        if name:
            row = settings.clips.get(name) or settings.clips.add()
        else:
            row = ensure_clip_row(character, scene, action)
        if row.action != action:
            original = next((clip for clip in settings.clips if clip.action == action), None)
            row.name, row.action = not_none(name), action
            row.donor = donor_of(action, parts_of(character))
            row.fps = original.fps if original else frames_per_second(scene)
        for key, choices in (("role", _ROLES), ("play", _PLAYS), ("motion", _MOTIONS)):
            if choice := arguments.reference(key, choices, key):
                setattr(row, key, choices[choice])
        for key in amounts:
            setattr(row, key, arguments.number(key, getattr(row, key), least=0))
        row.turn = math.radians(arguments.number("turn", math.degrees(row.turn)))
        if "frames" in arguments:
            if len(ends := arguments.numbers("frames")) != 2:
                arguments.fail('"frames" is the first and the last, such as (10, 42).')
            row.use_range, (row.first, row.last) = True, ends
        if "contacts" in arguments:
            typed = arguments.texts("contacts", like='"0-12"', keep_repeats=True)
            if len(typed) != len(settings.legs):
                arguments.fail(f'give "contacts" for each of its {len(settings.legs)} legs.')
            row.contacts.clear()
            for leg, text in zip(settings.legs, typed, strict=True):
                contact = row.contacts.add()
                contact.name, contact.frames = leg.knee, text
        measure_clip(character, scene, row)


def clip_contact(
    character: Object,
    clip: str,
    *,
    frame: float | str | None = None,
    reach: float | None = None,
    limb: str | None = None,
) -> dict[str, float | str]:
    """Corrects what is given of the contact of the clip that brains call so, and returns that contact.

    A `frame` or a `limb` of "auto", or a `reach` of 0, has it found again.
    """
    scene, settings = editable_scene(), _editable_settings(character)
    name = named_arguments("clip", "", clip=clip).text("clip")
    arguments = named_arguments("clip", name, frame=frame, reach=reach, limb=limb)
    if not (found := clip_named(name, character)):
        hint = suggest_name(name, (row.name for row in clip_rows(character)))
        raise HanibalError(f'Character "{character.name}" has no clip "{name}". {hint}')
    with restored_on_error(settings):
        row = settings.clips.get(name)
        if row is None and found.action:
            row = ensure_clip_row(character, scene, found.action)
        elif row is None:
            listed = (each for each in settings.clips if each.library_clip == found.library_clip)
            row = next(listed, None) or add_library_row(character, found.library_clip, name)
        if "frame" in arguments:
            row.use_contact_frame = frame != "auto"
            row.contact_frame = arguments.number("frame") if row.use_contact_frame else row.contact_frame
        if "reach" in arguments:
            row.reach = arguments.number("reach", least=0, most=1000) * metres_per_unit(scene)
        if chosen := arguments.reference("limb", ["auto", *LIMBS], "limb"):
            row.limb = chosen.upper().replace(" ", "_")
        if not (contact := measure_clip(character, scene, row)):
            arguments.fail("it is an idle or a gait, and so has no contact. Choose another clip.")
    return contact._asdict() | {"reach": contact.reach / metres_per_unit(scene)}


def add_look(
    character: Object,
    name: str,
    between: Sequence[float] = (0, 1),
    *,
    scale: Sequence[float] | None = None,
    shape_key: str | None = None,
    attribute: str | None = None,
    colours: Sequence[Sequence[float]] | None = None,
) -> None:
    """Lets an agent property, `between` two values, drive a `scale`, a `shape_key` or an `attribute`."""
    settings = _editable_settings(character)
    arguments = named_arguments(
        "look", name, between=between, scale=scale, shape_key=shape_key, attribute=attribute, colours=colours
    )
    target = arguments.one_of("scale", "shape_key", "attribute")
    ends: Any = (0, 1)
    if target == "attribute":
        ends = arguments.points("colours")
    elif target == "scale":
        ends = arguments.numbers("scale")
    if len(ends) != 2 or len(arguments.numbers("between")) != 2:
        arguments.fail("give two values of the property, and what each of them gives.")
    with restored_on_error(settings):
        row = settings.looks.add()
        row.name, (row.low, row.high) = name, arguments.numbers("between")
        row.target_name = "" if target == "scale" else arguments.text(target)
        row.target = "COLOUR" if target == "attribute" else target.upper()
        if target == "attribute":
            row.colour_at_low, row.colour_at_high = ends
        else:
            row.at_low, row.at_high = ends
        check_settings(character, current_scene())


def borrow_clips(character: Object, source: Object) -> list[str]:
    """Retargets all of another character's clips to this one, under their own names, and returns those.

    Both must be humanoids, or both quadrupeds. The source may be any rig with actions, and is not changed.
    """
    scene, source = editable_scene(), require.unbaked_object(source, "a source of clips")
    source = source if role_of(source) == "CHARACTER" else character_root(source)
    _editable_settings(character)
    return borrowing.borrow_clips(character, source, scene)


def bone_slots(character: Object) -> dict[str, str]:
    """Returns the bone in each of a character's slots, as it was when the character was last measured."""
    return stored_report(settings_of(require.role(character, "a character", "CHARACTER")).character).bones


def character_notes(character: Object) -> list[str]:
    """Returns what was guessed or not found when a character was last measured, and what to set by hand."""
    settings = settings_of(require.role(character, "a character", "CHARACTER")).character
    faults = [f"It has no ragdoll, since {settings.ragdoll.fault}"] * bool(settings.ragdoll.fault)
    return [*size_notes(settings, current_scene()), *settings.notes.splitlines(), *faults]


def ragdoll_parts(character: Object) -> dict[str, dict[str, float]]:
    """Finds a character's ragdoll, and returns each part's mass and limits, in kilograms and degrees.

    If none can be made, there are no parts, and `character_notes` says why.
    """
    settings = _editable_settings(character).ragdoll
    measure_ragdoll(character, current_scene())
    shown = shown_ragdoll(settings)
    return {
        part.name: {"mass": part.mass} | {key: math.degrees(angle) for key, angle in limits_of(part).items()}
        for part in (shown.ragdoll.parts if shown else ())
    }


@takes_settings(PartChanges, only_changes=True)
def adjust_ragdoll(character: Object, part: str | None = None, **settings: float | None) -> None:
    """Changes the settings that are given of one part of a character's ragdoll, or else its total `mass`."""
    stored, parts = _editable_settings(character).ragdoll, ragdoll_parts(character)
    arguments = named_arguments("character", character.name, **settings)
    if not parts:
        arguments.fail(f"it has no ragdoll, since {stored.fault}")
    if part is None:
        arguments.refuse("no part is named", *(key for key in settings if key != "mass"))
    elif not isinstance(part, str) or part not in parts:
        arguments.fail(f'its ragdoll has no part "{part}". {suggest_name(str(part), parts, most=None)}')
    else:
        lacking = (key for key in settings if key not in ("thickness", *parts[part]))
        arguments.refuse(f'"{part}" has only {", ".join(("thickness", *parts[part]))}', *lacking)
    group, model = (stored, RagdollChanges) if part is None else (stored.parts[part], PartChanges)
    store_values(
        group,
        model,
        {key: value for key, value in read_settings(arguments, model).items() if key in arguments},
    )


def reset_ragdoll(character: Object) -> None:
    """Takes back all changes to a character's ragdoll."""
    store_changes(_editable_settings(character).ragdoll, RagdollChanges())


def _read_height(arguments: Table) -> float:
    """Returns the height in metres. It must be 0, for as modelled, or from 0.001 to 1000."""
    return arguments.number("height", least=0) and arguments.number("height", least=0.001, most=1000)


def _editable_settings(character: object) -> HanibalCharacter:
    obj = require.any_object(character, "a character")
    if role_of(obj) != "CHARACTER" or not obj.is_editable:
        remedy = "Give what add_character has returned."
        raise HanibalError(f'"{obj.name}" is no character of this file. {remedy}')
    return settings_of(require.editable(obj)).character


def _settings_holder(root: Object, scene: Scene) -> Object:
    """Returns the object to hold a character's settings: its root, or a local empty if that is linked."""
    if root.is_editable and not root.override_library:
        return root
    holder = next((obj for obj in scene.objects if obj != root and source_of(obj) == root), None)
    if holder is None:
        holder = bpy.data.objects.new(f"{root.name} character", None)
        scene.collection.objects.link(holder)
        holder.location, holder.hide_render, holder.show_name = root.location, True, True
        settings_of(holder).character.source = root
    return holder


def _set_legs(settings: HanibalCharacter, legs: Sequence[Sequence[str]] | None, arguments: Table) -> None:
    if legs is not None:
        settings.legs.clear()
    for leg in legs or ():
        table = Table({"legs": to_plain_data(leg)}, arguments.where)
        bones = table.texts("legs", like='"thigh.L"', keep_repeats=True)
        if not 2 <= len(bones) <= len(Leg._fields):
            table.fail("a leg is the names of its hip, knee, ankle and toe. The last two may be left out.")
        row = settings.legs.add()
        for field, bone in zip(Leg._fields, bones, strict=False):
            setattr(row, field, bone)


def _set_slots(character: Object, slots: Mapping[str, str | None], arguments: Table) -> None:
    if not isinstance(slots, Mapping):
        arguments.fail('"slots" names a bone for each slot, such as {"leftHand": "hand.L"}.')
    bones = [bone.name for part in parts_of(character) if slots and part.pose for bone in part.pose.bones]
    for slot, bone in slots.items():
        if slot not in SLOTS:
            arguments.fail(f'there is no slot "{slot}". {suggest_name(str(slot), SLOTS)}')
        if bone not in (None, "", *bones):
            arguments.fail(f'it has no bone "{bone}" for the slot "{slot}". {suggest_name(str(bone), bones)}')
        choose_slot(settings_of(character).character, slot, bone)


def _set_parts_and_colours(
    settings: HanibalCharacter, parts: Mapping[str, object], colours: Mapping[str, object], arguments: Table
) -> None:
    for group, options in parts.items():
        weights = as_weights(options, arguments.where)
        _remove_rows_named(settings.parts, group)
        for part, weight in weights.items():
            row = settings.parts.add()
            row.name, row.part, row.weight = group, part and require.any_object(part, "a part"), weight
    for attribute in (palettes := Table(to_plain_data(colours), arguments.where)):
        swatches = palettes.points(attribute)
        _remove_rows_named(settings.palettes, attribute)
        palette = settings.palettes.add()
        palette.name = attribute
        for colour in swatches:
            palette.colours.add().colour = colour


def _set_state_clips(character: Object, table: Mapping[str, object], arguments: Table) -> None:
    """Replaces the weighted clips, or objects to show, that a character has for each of these states."""
    settings = settings_of(character).character
    for state, options in table.items():
        weights = as_weights(options, arguments.where)
        _remove_rows_named(settings.state_clips, state)
        for option, weight in weights.items():
            row = settings.state_clips.add()
            row.name, row.weight = state, weight
            if isinstance(option, Object):
                row.shows = require.unbaked_object(option, "shown in a state")
            elif not isinstance(option, str):
                row.clip = ensure_clip_row(character, current_scene(), require.action(option)).name
            elif clip_named(option, character):
                row.clip = option
            else:
                hint = suggest_name(option, settings.clips.keys(), most=None)
                arguments.fail(f'it has no clip "{option}". {hint}')


def _remove_rows_named(rows: Any, name: object) -> None:
    text = Table({"name": name}).text("name")
    while text in rows:
        rows.remove(rows.find(text))

"""Asks the core who may ride, carry or fall, and which clips may be imposed, before characters are measured.

The core tells that from a `Scene`, so the shot is read once with stand-ins for its characters.
"""

from pathlib import Path

from bpy.types import Object

from ....sim_core.scene.actions.falls import may_fall
from ....sim_core.scene.actions.imposed_clips import clips_imposed_on
from ....sim_core.scene.actions.pairs import CONTACT_CALLS
from ....sim_core.scene.called_functions import calls_anywhere
from ....sim_core.scene.character import BodySize
from ....sim_core.scene.model import Scene
from ....sim_core.scene.rides import RIDING_CLIPS, may_take_seat
from ....sim_core.scene_file.common.table import normalize_name
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.read_scene import read_scene
from ...characters.body_mapping import is_humanoid_character
from ...characters.riding.mounts import cast_of, ridden_by
from ...properties.access import public_name, settings_of
from ...properties.character_parts import is_vehicle
from ..common.locks import characters_by_name
from .entities import EntityTables
from .required_clips import ClipNeeds

_IRRELEVANT = ("fix", "outcome", "vary", "keys", "area")


def add_imposed_needs(needs: ClipNeeds, tables: EntityTables, document: Document) -> None:
    """Adds to each character what its emitters may be made to do. The document has no characters yet."""
    by_name = {normalize_name(public_name(character)): character for character in needs}
    shot = _draft_of(document, tables, by_name)
    asks_for_contacts = calls_anywhere(shot, CONTACT_CALLS)
    for emitter in shot.emitters:
        clips, falls = set(clips_imposed_on(shot, emitter)), may_fall(shot, emitter)
        takes_seat = may_take_seat(shot, emitter)
        for character in (by_name[name] for name in emitter.characters):
            need, rides = needs[character], takes_seat and bool(emitter.rides or not _is_beast(character))
            needs[character] = need._replace(
                imposed={*need.imposed, *(clips.difference(RIDING_CLIPS) if takes_seat > rides else clips)},
                rides=need.rides or rides,
                falls=need.falls or falls,
                asks_for_contacts=asks_for_contacts,
            )
    if any(need.rides for need in needs.values()):
        herds = {direction.rides for direction in shot.directions}
        for obj in tables.emitters:
            for mount in (each for each in cast_of(obj) if _is_beast(each) or public_name(obj) in herds):
                needs[mount] = needs[mount]._replace(seat_bones=needs[mount].seat_bones or ())
    for ridden in filter(None, map(ridden_by, tables.emitters)):
        for mount in (mount for mount in ridden.characters if mount in needs):
            needs[mount] = needs[mount]._replace(seat_bones={*(needs[mount].seat_bones or ()), ridden.bone})


def _draft_of(document: Document, tables: EntityTables, cast: dict[str, Object]) -> Scene:
    """Returns the shot with characters that have only their seats, and without its still obstacles."""
    bones = {character: [""] * _is_beast(character) for character in cast.values()}
    for ridden in filter(None, map(ridden_by, tables.emitters)):
        for mount in (mount for mount in ridden.characters if mount in bones):
            bones[mount].append(ridden.bone)
    # A lock may have characters that no emitter has any longer.
    locks = (table["lock"] for table in document["emitter"] if table.get("lock"))
    locked = {name for lock in locks for name in lock.character_names}
    characters: Document = {name: {} for name in locked & characters_by_name().keys()} if locked else {}
    for name, character in cast.items():
        seats = [{"position": [0, 0, 0], "bone": bone} for bone in dict.fromkeys(bones[character])]
        characters[name] = {"seat": seats}
    draft = {key: value for key, value in document.items() if key not in _IRRELEVANT}
    moving = [table for table in document.get("obstacle", ()) if _may_move(table)]
    return read_scene(draft | {"character": characters, "obstacle": moving}, Path())


def _may_move(obstacle: Document) -> bool:
    return bool(obstacle.get("track") or obstacle.get("knocks_down"))


def _is_beast(character: Object) -> bool:
    """Tells whether a character is a vehicle or has a long body, and so can be ridden without being named."""
    settings = settings_of(character).character
    is_long = bool(settings.body[0]) and BodySize(*settings.body[1:]).is_long
    return is_vehicle(character) or (is_long and not is_humanoid_character(character))

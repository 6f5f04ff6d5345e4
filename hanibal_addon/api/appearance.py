"""The part of `api` that changes how a character looks: its recolouring and its swinging chains."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from bpy.types import Material, Object

from ...sim_core.animation.swinging import finding
from ...sim_core.animation.swinging.chains import Chain
from ...sim_core.animation.swinging.measuring import first_joint_of
from ...sim_core.base.errors import HanibalError, suggest_name
from ...sim_core.scene.settings import SettingValue
from ...sim_core.scene_file.common.settings import read_settings
from ...sim_core.scene_file.common.table import Table
from ..blender.job_data import tracking_new_data
from ..blender.keyframes import remove_row
from ..blender.stubs import current_scene
from ..blender.units import metres_per_unit
from ..characters.analysis import CharacterAnalysis, analyse_character
from ..characters.clips import clips_to_bake
from ..characters.skeleton import figure_of, links_of
from ..characters.variation import read_recolours
from ..outputs.recolouring import surface_colours
from ..properties.access import settings_of
from ..properties.backup import restored_on_error
from ..properties.character import RECOLOUR_TOLERANCE, HanibalCharacter, store_found_chains
from ..properties.character_parts import parts_of
from ..properties.declared import store_values
from . import require
from .arguments import named_arguments, to_plain_data
from .setting_keywords import takes_settings

_MOST_COLOURS = 8


def add_recolour(
    character: Object,
    material: Material | str | None = None,
    *,
    colour: Sequence[float] | None = None,
    tolerance: float | None = None,
    palette: Sequence[Sequence[float]] | None = None,
    hue: float | None = None,
    brightness: Sequence[float] | None = None,
) -> None:
    """Varies a material of a character, or all of them, from agent to agent; or only one `colour` in it.

    Agents draw from a `palette`; or their `hue` turns by up to so many degrees either way, and their
    `brightness` is multiplied by a factor between two. Colours are linear.
    """
    settings = _editable_settings(character)
    ranges = {"hue": hue, "brightness": brightness}
    arguments = named_arguments(
        "character", character.name, colour=colour, tolerance=tolerance, palette=palette, **ranges
    )
    if palette is not None and any(key in arguments for key in ranges):
        arguments.fail('give a "palette", or else "hue" and "brightness".')
    with restored_on_error(settings):
        seed = max((row.seed + 1 for row in settings.recolours), default=0)
        row = settings.recolours.add()
        row.seed, row.material = seed, _material_of(character, material, arguments)
        row.tolerance = arguments.number("tolerance", RECOLOUR_TOLERANCE, least=0, most=2)
        if colour is not None:
            row.use_colour, row.colour = True, _checked_colour(colour, "colour", arguments)
        if palette is not None:
            if not isinstance(swatches := to_plain_data(palette), list) or not swatches:
                arguments.fail('"palette" is a list of colours, such as [(1, 0, 0), (0, 0, 1)].')
            row.kind = "PALETTE"
            for swatch in swatches:
                row.colours.add().colour = _checked_colour(swatch, "palette", arguments)
        elif any(key in arguments for key in ranges):
            row.hue = math.radians(arguments.number("hue", 0, least=0, most=180))
            ends = (1.0, 1.0) if brightness is None else arguments.numbers("brightness")
            if len(ends) != 2 or min(ends) < 0:
                arguments.fail('"brightness" is two factors, such as (0.6, 1.2).')
            row.brightness = ends
        read_recolours(character, parts_of(character))


def main_colours(character: Object, material: Material | str | None = None) -> list[tuple[float, ...]]:
    """Returns the colours that cover most of a character, or of one of its materials, the commonest first."""
    name = require.role(character, "a character", "CHARACTER").name
    chosen = _material_of(character, material, named_arguments("character", name))
    parts = [part for part in parts_of(character) if not part.hide_render] or parts_of(character)
    colours, areas = surface_colours.surface_colours(parts, chosen)
    found = surface_colours.main_colours(colours, areas, RECOLOUR_TOLERANCE, _MOST_COLOURS)
    return [tuple(colour.tolist()) for colour in found]


def _material_of(character: Object, material: object, arguments: Table) -> Material | None:
    """Returns the character's material that is given or named, or None for None."""
    slots = (slot for part in parts_of(character) for slot in part.material_slots)
    own = {slot.material.name: slot.material for slot in slots if slot.material}
    name = require.not_removed(material).name if isinstance(material, Material) else material
    if name is not None and str(name) not in own:
        arguments.fail(f'it has no material "{name}". {suggest_name(str(name), own, most=None)}')
    return None if name is None else own[str(name)]


def _checked_colour(value: object, key: str, arguments: Table) -> Sequence[float]:
    channels = Table({key: to_plain_data(value)}, arguments.where).numbers(key)
    if len(channels) not in (3, 4) or not 0 <= min(channels) <= max(channels) <= 1:
        arguments.fail(f'a colour in "{key}" is red, green and blue from 0 to 1, such as (0.8, 0.1, 0.1).')
    return list(channels[:3])


def find_chains(character: Object) -> dict[str, str]:
    """Returns the chains that are found on a character: the kind of each, by its first bone."""
    with _analysed(require.role(character, "a character", "CHARACTER")) as (analysis, metres):
        return {chain.bone: chain.kind for chain in finding.find_chains(figure_of(analysis, metres))}


def add_found_chains(character: Object) -> list[str]:
    """Lets the chains that are found swing, unless they do already. Returns the new ones' first bones."""
    settings = _editable_settings(character)
    with restored_on_error(settings), _analysed(character) as (analysis, metres):
        figure, links = figure_of(analysis, metres), links_of(analysis, character, metres)
        store_found_chains(settings, found := finding.find_chains(figure))
        swinging = np.asarray(figure.rig.is_under[links.joint if links else []].any(axis=0))
        new = [chain for chain in found if not swinging[first_joint_of(figure, chain.bone)]]
        for chain in new:
            row = settings.chains.add()
            row.name, row.kind = chain.bone, chain.kind.upper()
        links_of(analysis, character, metres)
    return [chain.bone for chain in new]


@takes_settings(Chain, only_changes=True)
def add_chain(
    character: Object, bone: str | Sequence[str], *, held_by: str | None = None, **settings: SettingValue
) -> None:
    """Lets a bone swing with all those below it, or each of several. An object on a bone swings as a whole.

    What is left out follows from its `kind`, and that from its shape. Called again, it changes what is given.
    """
    stored = _editable_settings(character)
    arguments = named_arguments("character", character.name, bone=bone, held_by=held_by, **settings)
    given = {key: value for key, value in read_settings(arguments, Chain).items() if key in arguments}
    with restored_on_error(stored), _analysed(character) as (analysis, metres):
        figure = figure_of(analysis, metres)
        for name in arguments.texts("bone", like='"tail"') or [arguments.text("bone")]:
            with arguments.locating_errors():
                first = first_joint_of(figure, name)
            if name not in stored.chains:
                row = stored.chains.add()
                row.name, row.kind = name, finding.likely_kind(figure, first).upper()
            store_values(stored.chains[name], Chain, given)
            stored.chains[name].held_by = arguments.text("held_by", stored.chains[name].held_by)
        links_of(analysis, character, metres)


def remove_chain(character: Object, bone: str) -> None:
    """Makes the chain that starts at this bone stiff again."""
    chains, arguments = (
        _editable_settings(character).chains,
        named_arguments("character", character.name, bone=bone),
    )
    name = arguments.reference("bone", chains.keys(), "chain") or arguments.text("bone")
    remove_row(chains, chains.find(name))


def _editable_settings(character: Object) -> HanibalCharacter:
    return settings_of(require.editable(require.role(character, "a character", "CHARACTER"))).character


@contextmanager
def _analysed(character: Object) -> Iterator[tuple[CharacterAnalysis, float]]:
    """Yields an analysis of a character that can swing chains, and the metres in one of the scene's units."""
    if settings_of(character).character.vehicle.is_vehicle:
        raise HanibalError(f'Character "{character.name}" is a vehicle, and so can swing no chains.')
    with tracking_new_data() as (_, temporary):
        clips = [clip for clip in clips_to_bake(character, set(), goes_aloft=False) if not clip.footwork]
        analysis = analyse_character(character, current_scene(), clips, temporary, is_lenient=True)
        if not analysis.clips:
            raise HanibalError(
                f'Character "{character.name}" has no clips, so nothing of it can swing. Give it an idle.'
            )
        yield analysis, metres_per_unit(current_scene())

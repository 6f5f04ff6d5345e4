"""The part of `api` that varies the colours of a character's materials."""

import math
from collections.abc import Sequence

from bpy.types import Material, Object

from ...sim_core.base.errors import suggest_name
from ...sim_core.scene_file.common.table import Table
from ..characters.variation import read_recolours
from ..outputs.recolouring import surface_colours
from ..properties.access import settings_of
from ..properties.backup import restored_on_error
from ..properties.character import RECOLOUR_TOLERANCE
from ..properties.character_parts import parts_of
from . import require
from .arguments import named_arguments, to_plain_data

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
    settings = settings_of(require.editable(require.role(character, "a character", "CHARACTER"))).character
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

"""How a character's agents differ: their parts and colours, and what properties and states change."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

import numpy as np
from bpy.types import ID, Object, Scene
from mathutils import Matrix

from ...sim_core.animation.analysis.sampled_rig import joint_positions
from ...sim_core.base import random_numbers
from ...sim_core.base.arrays import Floats, RandomKeys
from ...sim_core.base.errors import HanibalError, suggest_name
from ...sim_core.scene.sub_brains import path_suffixes
from ...sim_core.scene_file.common.table import normalize_name
from ..blender.bake_marks import is_baked
from ..blender.object_validity import is_deleted
from ..properties.access import settings_of
from ..properties.character import HanibalLook
from ..properties.character_parts import parts_of
from ..properties.random_ids import ids_of_groups
from .analysis import part_visibility, posable_copy
from .body_detection import Hand
from .posing.curve_mapping import shape_keys_of
from .posing.sampled_clips import Joint

RANDOM_ATTRIBUTE = "hanibal_random"
OUTFITS = 32  # the sets of colours in which a recoloured character comes; a Color Ramp holds no more
_NAME_BYTES = 63


class PartOption(NamedTuple):
    """One of the choices in a group of parts, of which each agent draws one."""

    parts: frozenset[int]  # with all their children; empty for the option of going without
    weight: float


class Look(NamedTuple):
    """Maps an agent's property to its scale, a colour or a shape key."""

    property: str
    target: str  # as in the settings
    name: str
    ends: tuple[float, float]  # the property's low and high value
    values: Floats  # the target's values at those two

    def evaluate(self, values: Floats) -> Floats:
        """Returns the target's value for each of the property's values, as frames x channels."""
        low, high = self.ends
        share = ((values - low) / (high - low)).clip(0, 1) if high != low else values >= low
        return self.values[0] + share[:, None] * (self.values[1] - self.values[0])


class Recolour(NamedTuple):
    """Varies some of a character's materials, or one colour in them."""

    slots: frozenset[tuple[int, int]]  # the index of a part, and of one of its material slots
    colour: tuple[float, ...] | None  # None for all colours
    tolerance: float
    palette: Floats | None  # None if it goes by the two ranges
    hue: float  # in radians, either way
    brightness: tuple[float, float]
    seed: int


class Double(NamedTuple):
    """An object that is shown instead of the character in some states."""

    parts: list[Object]
    names: list[str]


@dataclass(frozen=True)
class Variation:
    groups: dict[str, list[PartOption]] = field(default_factory=dict)  # by id
    palettes: dict[str, Floats] = field(default_factory=dict)
    looks: list[Look] = field(default_factory=list)
    doubles: list[Double] = field(default_factory=list)
    double_of_state: dict[str, int] = field(default_factory=dict)
    palette_ids: dict[str, str] = field(default_factory=dict)
    recolours: list[Recolour] = field(default_factory=list)

    def left_out(self, keys: RandomKeys) -> list[frozenset[int]]:
        """Returns for each agent the indices of the parts that it has not drawn."""
        found: list[frozenset[int]] = [frozenset()] * len(keys)
        for name, options in self.groups.items():
            everything = frozenset().union(*(option.parts for option in options))
            drawn = random_numbers.by_weight(keys, (option.weight for option in options), "parts", name)
            others = [everything - option.parts for option in options]
            found = [parts | others[index] for parts, index in zip(found, drawn, strict=True)]
        return found

    def attributes(self, keys: RandomKeys) -> dict[str, list[float] | list[list[float]]]:
        """Returns every agent's random number and palette colours, by the attribute's name."""
        found = {RANDOM_ATTRIBUTE: random_numbers.uniform(keys, "attribute").tolist()}
        for name, colours in self.palettes.items():
            drawn = random_numbers.by_weight(keys, [1] * len(colours), "colour", self.palette_ids[name])
            found[name] = colours[drawn].tolist()
        return found

    def double_in(self, path: str) -> int:
        """Returns the index of the double that a state shows, or -1. The innermost state counts."""
        while path:
            for ending in path_suffixes(path):
                if ending in self.double_of_state:
                    return self.double_of_state[ending]
            path = path.rpartition("/")[0]
        return -1


def read_variation(
    character: Object,
    originals: list[Object],
    parts: list[Object],
    hands: Sequence[Hand],
    scale: float,
    scene: Scene,
    created: list[ID],
) -> Variation:
    """Reads and checks a character's parts, colours, looks and doubles.

    `parts` stand for the `originals`, and tell what hangs from what. `scale` takes the model to its height.
    """

    def fail(section: str, message: str) -> NoReturn:
        raise HanibalError(f'Character "{character.name}", {section}: {message}')

    settings, by_id = settings_of(character).character, read_part_groups(character, originals, parts, hands)
    filled = (row for row in settings.palettes if row.colours)
    palettes = {row.name: np.array([swatch.colour[:] for swatch in row.colours]) for row in filled}
    looks = [_read_look(row) for row in settings.looks if row.name]
    for name in (*palettes, *(look.name for look in looks if look.target == "COLOUR")):
        if not 0 < len(name.encode()) <= _NAME_BYTES or name.startswith("hanibal"):
            advice = f'Use up to {_NAME_BYTES} letters, such as "tint".'
            fail("colours", f'"{name}" cannot name an attribute. {advice}')
    shapes = {block.name for key in map(shape_keys_of, originals) if key for block in key.key_blocks}
    for look in looks:
        if look.target == "SHAPE_KEY" and look.name not in shapes:
            fail("Looks", f'it has no shape key "{look.name}". {suggest_name(look.name, shapes)}')
    shown = {normalize_name(row.name): row.shows for row in settings.state_clips if row.name and row.shows}
    objects = list(dict.fromkeys(shown.values()))
    for obj in objects:
        if obj.is_missing or is_baked(obj):
            advice = "Show another object."
            fail("State Clips", f'"{obj.name}" is part of a bake, or its library is missing. {advice}')
    doubles = [_make_double(obj, scale, scene, created) for obj in objects]
    double_of_state = {state: objects.index(obj) for state, obj in shown.items()}
    palette_ids, recolours = ids_of_groups(settings.palettes), read_recolours(character, originals)
    return Variation(by_id, palettes, looks, doubles, double_of_state, palette_ids, recolours)


def read_part_groups(
    character: Object, originals: list[Object], parts: list[Object], hands: Sequence[Hand]
) -> dict[str, list[PartOption]]:
    """Reads and checks the groups of parts from which each agent draws one, and returns them by id."""

    def fail(message: str) -> NoReturn:
        raise HanibalError(f'Character "{character.name}", Parts: {message}')

    settings, groups = settings_of(character).character, defaultdict(list)
    for row in settings.parts:
        if row.part and (row.part not in originals[1:] or row.part.type == "ARMATURE"):
            fail(f'"{row.part.name}" is not one of its parts. Choose an object that hangs from it.')
        if row.part and is_deleted(row.part) and not is_deleted(originals[0]):
            fail(f'"{row.part.name}" has been deleted. Remove its row.')
        chosen = [originals.index(row.part)] if row.part else []
        groups[row.name].append(PartOption(_with_dependants(chosen, parts), row.weight))
    for hand in hands:
        things = (_with_dependants(thing, parts) for thing in hand.alternatives)
        groups[f"hanibal hand {hand.number}"] = [PartOption(thing, 1) for thing in things]
    for name, options in groups.items():
        if not any(option.weight for option in options):
            fail(f'every weight in the group "{name}" is 0. Raise one.')
    ids = ids_of_groups(settings.parts)
    return {ids.get(name, name): options for name, options in groups.items()}


def read_recolours(character: Object, parts: Sequence[Object]) -> list[Recolour]:
    """Reads and checks a character's recolours. One with an empty palette is left out."""
    found, where = [], f'Character "{character.name}", Recolour'
    for row in settings_of(character).character.recolours:
        slots = frozenset(
            (index, number)
            for index, part in enumerate(parts)
            for number, slot in enumerate(part.material_slots)
            if slot.material and row.material in (None, slot.material)
        )
        if not slots and row.material:
            raise HanibalError(f'{where}: it has no material "{row.material.name}". Choose one of its own.')
        if not slots:
            raise HanibalError(f"{where}: it has no material to vary. Give it one first.")
        palette = np.array([swatch.colour[:] for swatch in row.colours]) if row.kind == "PALETTE" else None
        if palette is not None and len(palette) > OUTFITS:
            raise HanibalError(f"{where}: a palette can have up to {OUTFITS} colours. Remove some.")
        if palette is None or len(palette):
            colour, (low, high) = tuple(row.colour[:]) if row.use_colour else None, row.brightness
            found.append(Recolour(slots, colour, row.tolerance, palette, row.hue, (low, high), row.seed))
    return found


def _with_dependants(chosen: Iterable[int], parts: Sequence[Object]) -> frozenset[int]:
    """Returns these parts' indices, and those of all the parts that hang from them."""
    found = {parts[index] for index in chosen}
    while more := {part for part in parts if part.parent in found} - found:
        found |= more
    return frozenset(map(parts.index, found))


def _read_look(row: HanibalLook) -> Look:
    is_colour = row.target == "COLOUR"
    values = [row.colour_at_low[:], row.colour_at_high[:]] if is_colour else [[row.at_low], [row.at_high]]
    name = "" if row.target == "SCALE" else row.target_name
    return Look(row.name.strip(), row.target, name, (row.low, row.high), np.array(values))


def _make_double(obj: Object, scale: float, scene: Scene, created: list[ID]) -> Double:
    """Copies an object as a still: its origin at the agent's feet, -Y ahead, at the character's scale."""
    originals = parts_of(obj)
    with posable_copy(originals, scene, created) as poser:
        poser.remove_constraints()
        origin = joint_positions(poser.current_pose())[poser.joints.index(Joint(0))]
    fit = Matrix.Rotation(math.pi / 2, 4, "Z") @ Matrix.Scale(scale, 4) @ Matrix.Translation(-origin)
    for part, shows in zip(poser.parts, part_visibility(originals), strict=True):
        part.hide_render = part.hide_viewport = not shows
        if part.parent == poser.root:
            matrix = fit @ part.matrix_parent_inverse @ part.matrix_basis
            part.parent, part.matrix_basis = None, matrix
    return Double(poser.parts, [part.name for part in originals])

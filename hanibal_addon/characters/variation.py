"""How a character's agents differ: their parts and colours, and what properties and states change."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np
from mathutils import Matrix

from ...sim_core.animation.analysis.figure import places
from ...sim_core.base import random_numbers
from ...sim_core.base.arrays import Floats, Keys
from ...sim_core.base.errors import HanibalError, suggestion
from ...sim_core.scene.sub_brains import endings_of
from ...sim_core.scene_file.common.table import same_spelling
from ..blender.bake_mark import is_baked
from ..blender.object_validity import is_deleted
from ..evaluation.scratch_scene import workbench
from ..properties.access import settings_of
from ..properties.random_ids import ids_of_groups
from ..properties.sources import parts_of
from .analysis import Study, copied, new_top, which_show
from .posing.curve_mapping import Player
from .posing.poser import Poser
from .posing.sampled_clips import Joint

RANDOM_ATTRIBUTE = "hanibal_random"
_NAME_BYTES = 63


class Option(NamedTuple):
    parts: frozenset[int]  # with all that hangs from it; none, to go without
    weight: float


class Look(NamedTuple):
    property: str
    target: str  # as in the settings
    name: str
    ends: tuple[float, float]
    values: Floats  # at those two

    def of(self, values: Floats) -> Floats:
        """frames x its channels."""
        low, high = self.ends
        share = ((values - low) / (high - low)).clip(0, 1) if high != low else values >= low
        return self.values[0] + share[:, None] * (self.values[1] - self.values[0])


class Double(NamedTuple):
    """An object that takes the character's place."""

    parts: list[Any]
    names: list[str]


@dataclass(frozen=True)
class Variety:
    groups: dict[str, list[Option]] = field(default_factory=dict)  # by id
    palettes: dict[str, Floats] = field(default_factory=dict)
    looks: list[Look] = field(default_factory=list)
    doubles: list[Double] = field(default_factory=list)
    double_of_state: dict[str, int] = field(default_factory=dict)
    palette_ids: dict[str, str] = field(default_factory=dict)

    def left_out(self, keys: Keys) -> list[frozenset[int]]:
        """For each agent, the parts that it has not drawn."""
        found: list[frozenset[int]] = [frozenset()] * len(keys)
        for name, options in self.groups.items():
            everything = frozenset().union(*(option.parts for option in options))
            drawn = random_numbers.by_weight(keys, (option.weight for option in options), "parts", name)
            found = [
                own | (everything - options[index].parts) for own, index in zip(found, drawn, strict=True)
            ]
        return found

    def attributes(self, keys: Keys) -> dict[str, list[Any]]:
        """Each agent's value of each."""
        found = {
            name: colours[
                random_numbers.by_weight(keys, [1] * len(colours), "colour", self.palette_ids[name])
            ].tolist()
            for name, colours in self.palettes.items()
        }
        return {RANDOM_ATTRIBUTE: random_numbers.uniform(keys, "attribute").tolist(), **found}

    def double_in(self, path: str) -> int:
        """The index of what a state shows, or -1. As with clips, the innermost state that says so counts."""
        while path:
            for ending in endings_of(path):
                if ending in self.double_of_state:
                    return self.double_of_state[ending]
            path = path.rpartition("/")[0]
        return -1


def variety_of(character: Any, found: Study, scene: Any, made: list[Any]) -> Variety:
    def fail(place: str, fault: str) -> NoReturn:
        raise HanibalError(f'Character "{character.name}", {place}: {fault}')

    settings, originals = settings_of(character).character, found.originals
    groups = defaultdict(list)
    for row in settings.parts:
        if row.part and (
            row.part not in originals or row.part.type == "ARMATURE" or row.part == originals[0]
        ):
            fail("Parts", f'"{row.part.name}" is not one of its parts. Choose an object that hangs from it.')
        if row.part and is_deleted(row.part) and not is_deleted(originals[0]):
            fail("Parts", f'"{row.part.name}" has been deleted. Remove its row.')
        own = [originals.index(row.part)] if row.part else []
        groups[row.name].append(Option(_with_dependants(own, found.parts), row.weight))
    for hand in found.hands:
        things = (_with_dependants(thing, found.parts) for thing in hand.alternatives)
        groups[f"hanibal hand {hand.number}"] = [Option(thing, 1) for thing in things]
    for name, options in groups.items():
        if not any(option.weight for option in options):
            fail("Parts", f'every weight in the group "{name}" is 0. Raise one.')
    palettes = {
        row.name: np.array([swatch.colour[:] for swatch in row.colours])
        for row in settings.palettes
        if row.colours
    }
    looks = [_look(row) for row in settings.looks if row.name]
    for name in (*palettes, *(look.name for look in looks if look.target == "COLOUR")):
        if not 0 < len(name.encode()) <= _NAME_BYTES or name.startswith("hanibal"):
            fail(
                "colours",
                f'"{name}" cannot name an attribute. Use up to {_NAME_BYTES} letters, such as "tint".',
            )
    shapes = {
        name
        for part in range(len(originals))
        if (key := Player(part, True).among(originals))
        for name in (block.name for block in key.key_blocks)
    }
    for look in looks:
        if look.target == "SHAPE_KEY" and look.name not in shapes:
            fail("Looks", f'it has no shape key "{look.name}". {suggestion(look.name, shapes)}')
    shown = {same_spelling(row.name): row.shows for row in settings.state_clips if row.name and row.shows}
    objects = list(dict.fromkeys(shown.values()))
    for obj in objects:
        if obj.is_missing or is_baked(obj):
            fail(
                "State Clips",
                f'"{obj.name}" is part of a bake, or its library is missing. Show another object.',
            )
    doubles = [_double(obj, found, scene, made) for obj in objects]
    ids = ids_of_groups(settings.parts)
    return Variety(
        {ids.get(name, name): options for name, options in groups.items()},
        palettes,
        looks,
        doubles,
        {state: objects.index(obj) for state, obj in shown.items()},
        ids_of_groups(settings.palettes),
    )


def _with_dependants(chosen: Iterable[int], parts: Sequence[Any]) -> frozenset[int]:
    """Returns these parts' indices, and those of all the parts that hang from them."""
    found = {parts[index] for index in chosen}
    while more := {part for part in parts if part.parent in found} - found:
        found |= more
    return frozenset(map(parts.index, found))


def _look(row: Any) -> Look:
    ends = (
        (row.colour_at_low[:], row.colour_at_high[:])
        if row.target == "COLOUR"
        else ([row.at_low], [row.at_high])
    )
    return Look(
        row.name.strip(),
        row.target,
        "" if row.target == "SCALE" else row.target_name,
        (row.low, row.high),
        np.array(ends),
    )


def _double(obj: Any, found: Study, scene: Any, made: list[Any]) -> Double:
    """A still, with its origin at the agent's feet and its -Y ahead, scaled as the character is."""
    originals = parts_of(obj)
    top, parts = new_top(made), copied(originals, made)
    with workbench(scene, [top, *parts]) as bench:
        bench.deselect(parts)
        poser = Poser(bench, parts, top, scene.frame_start)
        poser.remove_constraints()
        origin = places(poser.present_pose())[poser.joints.index(Joint(0))]
    fit = Matrix.Rotation(math.pi / 2, 4, "Z") @ Matrix.Scale(found.scale, 4) @ Matrix.Translation(-origin)
    for part, shows in zip(parts, which_show(originals), strict=True):
        part.hide_render = part.hide_viewport = not shows
        if part.parent == top:
            matrix = fit @ part.matrix_parent_inverse @ part.matrix_basis
            part.parent, part.matrix_basis = None, matrix
    return Double(parts, [part.name for part in originals])

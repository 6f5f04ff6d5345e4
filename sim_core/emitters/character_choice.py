"""Which character each agent is, how large and how quick. It follows from the agent's key alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..agents.heights import STAND_IN_HEIGHT
from ..agents.initial_values import largest_initial_value
from ..base import random_numbers
from ..base.arrays import Floats, Ints, RandomKeys
from ..base.columns import NONE
from ..scene.bodies_and_senses import VEHICLE
from ..scene.model import Scene
from ..scene.sub_brains import agent_properties, body_of, is_born_aloft

_CADENCE_SPREAD = 0.14  # either way at the most, at an individuality of 1


class CharacterChoice(NamedTuple):
    character: Ints  # an index into the scene's characters, or NONE
    size: Floats
    tempo: Floats
    cadence: Floats  # its tempo in gaits whose strides are fitted


def choose_characters(scene: Scene, emitters: Ints, keys: RandomKeys) -> CharacterChoice:
    choice = CharacterChoice(np.full(len(keys), NONE), *np.ones((3, len(keys))))
    names = list(scene.characters)
    for index in np.unique(emitters).tolist():
        if weights := scene.emitters[index].characters:
            rows = np.flatnonzero(emitters == index)
            drawn = random_numbers.by_weight(keys[rows], weights.values(), "character")
            choice.character[rows] = np.array([names.index(name) for name in weights])[drawn]
        elif body_of(scene.brains, (emitter := scene.emitters[index]).brain) == VEHICLE:
            continue  # It is the standard car.
        elif is_born_aloft(scene.brains, emitter):
            # A stand-in as tall as a person would hide the flock.
            usual = agent_properties(scene.brains, emitter.brain)["radius"].default
            radius = largest_initial_value(emitter.properties.get("radius", usual))
            choice.size[emitters == index] = 2 * radius / STAND_IN_HEIGHT
    for index, character in enumerate(scene.characters.values()):
        rows = np.flatnonzero(choice.character == index)
        low, high = character.size
        choice.size[rows] = low + (high - low) * random_numbers.uniform(keys[rows], "character", "size")
    choice.tempo[:], choice.cadence[:] = draw_tempos(scene, names, choice.character, keys)
    return choice


def draw_tempos(scene: Scene, names: Sequence[str], chosen: Ints, keys: RandomKeys) -> tuple[Floats, Floats]:
    """Returns the tempos and the cadences of agents whose characters are `chosen` among these names."""
    tempo, cadence = np.ones((2, len(keys)))
    for index, name in enumerate(names):
        if (character := scene.characters.get(name)) and len(rows := np.flatnonzero(chosen == index)):
            low, high = character.tempo
            tempo[rows] = low + (high - low) * random_numbers.uniform(keys[rows], "character", "tempo")
            own = sum(random_numbers.uniform(keys[rows], "own walk", "cadence", draw) for draw in (0, 1)) - 1
            cadence[rows] = tempo[rows] * (1 + _CADENCE_SPREAD * character.individuality * own)
    return tempo, cadence

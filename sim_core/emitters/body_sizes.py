"""Gives agents bodies of their characters' sizes.

Seen from above, a body on foot is a capsule: all that lies within its radius of its *spine*, a line along its
heading. A person's spine has no length. An agent that is born aloft is a sphere round its character.
Round bodies are squeezed into seats and ranks that are too tight for their characters, until they walk off.
"""

import math

import numpy as np

from ..agents.agents import Agents
from ..agents.heights import STAND_IN_HEIGHT
from ..agents.initial_values import largest_initial_value
from ..base.arrays import Floats
from ..base.clock import DT
from ..base.columns import NONE
from ..base.values import BODY_LIMITS, BODY_PROPERTIES
from ..scene.bodies_and_senses import BALL, ITEM, VEHICLE
from ..scene.body_sizes import GIANT, SHORTEST, TALLEST, has_automatic_radius, is_person
from ..scene.character import Character
from ..scene.model import Emitter, Scene
from ..scene.sub_brains import agent_properties, body_of, is_born_aloft
from ..spatial.spacing import select_spaced

# The pedestrian is fitted to real people of all builds with one radius, which is less than their shoulders'.
_PERSON_RADIUS = 0.2
_USUAL_BUILD = 0.3  # a person's width, as a share of the height
_STRIDE = 0.12  # of a giant's height: how far its feet swing out beyond its radius
# Only bodies without a spine squeeze past each other, as people do. Other round ones get this stub, in radii.
_STUB = 1e-3
ROUND_BODY_REACH = 1.01  # a body is round if it reaches no farther than so many radii
_NIMBLE_LENGTH = 1.2  # metres: a longer body turns more slowly, so that its ends swing no faster
_SQUEEZE_STEP = 0.95  # from each radius that is tried to the next
_GROWTH = 0.25  # of a squeezed body's full radius, in a second


class BodySizes:
    """The body sizes of one emitter's agents. Its lengths are those of the largest."""

    def __init__(self, scene: Scene, emitter: Emitter) -> None:
        declared = agent_properties(scene.brains, emitter.brain)["radius"].default
        self.declared_radius = largest_initial_value(emitter.properties.get("radius", declared))
        self._is_automatic = has_automatic_radius(scene, emitter)
        self._is_item = body_of(scene.brains, emitter.brain) == ITEM
        is_vehicle = body_of(scene.brains, emitter.brain) == VEHICLE
        self._is_aloft = is_born_aloft(scene.brains, emitter) and not is_vehicle
        self._is_ball = body_of(scene.brains, emitter.brain) == BALL
        self._is_person = declared == _PERSON_RADIUS and not (self._is_aloft or is_vehicle)
        rate = agent_properties(scene.brains, emitter.brain)["turn_rate"].default
        is_usual = "turn_rate" not in emitter.properties and rate == BODY_PROPERTIES["turn_rate"].default
        self._turns_by_length = is_usual and not (self._is_aloft or is_vehicle)
        self._characters = list(scene.characters.values())
        characters = [scene.characters[name] for name, weight in emitter.characters.items() if weight]
        sizes = [np.array(character.size, float) for character in characters]
        extremes = list(map(self.radii_and_spines, characters, sizes))
        lengths = np.concatenate(extremes or [self.radii_and_spines(None, np.ones(1))])
        radii, backs, fronts = lengths.T
        self.radius = float(radii.max())
        self.front, self.back = float((radii + fronts).max()), float((radii + backs).max())
        self.reach = max(self.front, self.back)
        self.is_long = self.reach > ROUND_BODY_REACH * self.radius
        # The least that they can be squeezed to. A long body is never squeezed.
        self.narrowest_radius = self.radius if self.is_long else min(self.radius, self.declared_radius)
        # The radius of a disc that covers as much ground.
        self.equivalent_radius = float(np.hypot(radii, np.sqrt(2 * radii * (backs + fronts) / math.pi)).max())

    def write_sizes(self, agents: Agents) -> None:
        """Writes the radius and the spine of each newborn agent whose radius nobody has set.

        A long one whose turn rate nobody has set gets one that suits its length.
        """
        for index in np.unique(agents.character[agents.character != NONE]).tolist():
            rows, character = np.flatnonzero(agents.character == index), self._characters[index]
            if self._turns_by_length and (body := character.body) and body.is_long:
                length = (body.front + body.back) * agents.size[rows]
                agents.properties["turn_rate"][rows] *= np.minimum(_NIMBLE_LENGTH / length, 1)
            if self._is_sized_by(character):
                lengths = self.radii_and_spines(character, agents.size[rows])
                agents.properties["radius"][rows] = lengths[:, 0]
                if agents.has_spines:
                    agents.spine[rows] = lengths[:, 1:] / lengths[:, :1]

    def radius_that_fits(self, positions: Floats) -> float:
        """Returns the largest radius at which bodies at the positions do not overlap, or the narrowest."""
        radius, count = self.radius, len(positions)
        while radius > self.narrowest_radius:
            if len(select_spaced(positions, None, 2 * ROUND_BODY_REACH * radius, count)) >= count:
                break
            radius = max(radius * _SQUEEZE_STEP, self.narrowest_radius)
        return radius

    def _is_sized_by(self, character: Character | None) -> bool:
        """Returns whether a character's size decides the body. With no width, only a person's can."""
        return self._is_automatic and (self._is_person or bool(character and character.body))

    def radii_and_spines(self, character: Character | None, sizes: Floats) -> Floats:
        """Returns a row for each size: the radius, and how far the spine reaches back and ahead."""
        body, height = (character.body, character.height or 0.0) if character else (None, 0.0)
        spine: Floats = np.zeros((len(sizes), 2))
        if not self._is_sized_by(character):
            radius = np.full(len(sizes), self.declared_radius)
        elif character is None or body is None:
            radius, spine = _body_of_person(sizes * (height or STAND_IN_HEIGHT), _USUAL_BUILD)
        elif self._is_ball:
            radius = sizes * (height or body.width) / 2
        elif self._is_item:
            radius = sizes * max(body.width / 2, body.front, body.back)
        elif self._is_aloft:
            radius = sizes * max(body.width / 2, height / 2, body.front, body.back)
        elif body.is_long:
            radius = sizes * body.width / 2
            spine = np.outer(sizes, np.array([body.back, body.front]) - body.width / 2)
        elif is_person(character):
            radius, spine = _body_of_person(sizes * height, body.width / height)
        else:
            radius = sizes * body.width / 2
            spine += _STUB * radius[:, None]
        least, most = BODY_LIMITS["radius"]
        return np.column_stack([radius.clip(least, most), spine.clip(0, most)])


def _body_of_person(heights: Floats, build: float) -> tuple[Floats, Floats]:
    """Returns radii and spines. Grown people have the pedestrian's radius, and children less.

    A giant has its whole width, and is as long as its stride.
    """
    giant = max(build / 2, _PERSON_RADIUS / TALLEST) * GIANT
    radius = np.interp(heights, (0, SHORTEST, TALLEST, GIANT), (0, _PERSON_RADIUS, _PERSON_RADIUS, giant))
    stride = _STRIDE * heights * np.interp(heights, (GIANT, 1.2 * GIANT), (0, 1))
    return radius * np.maximum(heights / GIANT, 1), np.column_stack([stride, stride])


def squeeze_radius(agents: Agents, max_radius: float) -> None:
    """Limits the radius of newborn agents, and notes the full radius of those that it squeezes."""
    radius = agents.properties["radius"]
    agents.full_radius = np.where(radius > max_radius, radius, 0.0)
    agents.properties["radius"] = np.minimum(radius, max_radius)


def regain_size(agents: Agents) -> None:
    """Lets squeezed agents grow back to their full radius while they move."""
    if hasattr(agents, "full_radius"):
        radius, full = agents.properties["radius"], agents.full_radius
        rows = np.flatnonzero((full > 0) & ~agents.standing)
        radius[rows] = np.minimum(radius[rows] + _GROWTH * DT * full[rows], full[rows])
        full[rows[radius[rows] == full[rows]]] = 0

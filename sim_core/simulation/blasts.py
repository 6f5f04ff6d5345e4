"""Sets off blasts, which throw whoever and whatever is within their radius outwards, whatever its brain."""

import math

import numpy as np

from ..agents.heights import agent_heights
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import TICK_EPSILON, TICK_RATE, tick_at
from ..base.vector_kernels import norms
from ..base.vectors import dots, forward_of, unit, xy_lengths
from ..carrying.orders import throw_items
from ..environment.controls.transforms import PosedControl
from ..environment.geometry.deck_frames import seen_from
from ..environment.solids.colliders import OPAQUE
from ..falling.blows import knock_down, stagger
from ..motion.vehicle_model import have_body
from ..riding.carriers import rows_of
from ..scene.bodies_and_senses import BALL, ITEM, VEHICLE
from ..scene.controls import Blast
from ..world.world import World

# These are in m/s at a strength of 1: at the edge, and at the centre.
_OUTWARDS, _UPWARDS = (2.5, 5.3), (1.7, 3.6)
_STAGGERING = 0.7, 2.0  # m/s: at the far side of the rim in which people stagger, and at the radius
_LOOSE_THINGS = 1.3  # times as fast as a person
_UNEVENNESS, _SCATTER = 0.05, 0.12  # a share of the speed, and radians, by which two at one spot differ
_STRUCK_AT = 0.55, 0.65  # shares of a body's height, between which the push lands
_DOWN_FOR = 0.5, 1.5  # times what the blast says
_AT_THE_CENTRE = 0.02  # metres, within which an agent is thrown backwards
_EXPOSED_AT = 0.3, 0.6, 0.9  # shares of a body's height, any of which the blast must reach
_CLEAR_OF_THE_FLOOR = 0.3  # metres above a blast, from where it is seen
_OWN_SIZE = 4.0  # metres: an obstacle that holds the blast, such as a car, shields nobody this far


def set_off_blasts(world: World) -> None:
    """Sets off each blast on the first tick that is not before its frame."""
    scene = world.scene
    for blast in world.controls.blasts.values():
        tick = math.ceil(scene.time_of(blast.form.frame) * TICK_RATE - TICK_EPSILON)
        if world.tick == max(tick, tick_at(-scene.preroll)) and len(world.agents):
            _Explosion(world, blast).go_off()


class _Explosion:
    """A blast in the tick in which it goes off. Its arrays have a row for each agent."""

    def __init__(self, world: World, blast: PosedControl[Blast]) -> None:
        self._world, self._blast, agents = world, blast, world.agents
        position = world.static_entities.position[world.entity_index.entities[blast.name]]
        centres = seen_from(world.scene, agents.position, position, world.time)
        self._centres = np.broadcast_to(centres, agents.position.shape)
        self._heights = agent_heights(agents, np.arange(len(agents)), world.playback.clips.height)
        # From the blast to the nearest point between an agent's feet and its head.
        self._offsets = agents.position - self._centres
        self._offsets[:, 2] += (-self._offsets[:, 2]).clip(0, self._heights)
        self._distances = norms(self._offsets)

    def go_off(self) -> None:
        world, agents, radius = self._world, self._world.agents, self._blast.form.radius
        rim = self._parameter("stagger")
        is_reached = (self._distances <= radius + rim + 1e-6) & world.unlocked_mask()
        is_reached &= self._blast.is_heeded.take(agents.emitter)
        if self._blast.form.walls_shield:
            is_reached[is_reached] = self._are_exposed(np.flatnonzero(is_reached))
        is_inside = is_reached & (self._distances <= radius + 1e-6)
        is_ball, is_item, is_vehicle = (have_body(world, body) for body in (BALL, ITEM, VEHICLE))
        is_creature = ~(is_ball | is_item | is_vehicle)

        self._throw_creatures(np.flatnonzero(is_inside & is_creature))
        if len(rows := np.flatnonzero(is_reached & ~is_inside & is_creature)):
            speeds = np.interp(self._distances[rows], (radius, radius + rim), _STAGGERING[::-1])
            stagger(world, rows, self._outwards(rows) * speeds[:, None])
        if len(rows := np.flatnonzero(is_inside & is_vehicle)):
            agents.properties["speed_factor"][rows] = 0
        is_thrown = is_inside & (is_ball | is_item)
        if agents.has_items:
            # What is held goes with whoever holds it.
            held = np.flatnonzero((is_ball | is_item) & agents.is_attached)
            carriers = rows_of(world, agents.carrier[held])
            is_thrown[held] = np.append(is_inside & is_creature, False)[carriers]
        if len(rows := np.flatnonzero(is_thrown)):
            velocities = self._pushes(rows, _LOOSE_THINGS) + agents.velocities_3d(rows)
            if agents.has_items:
                throw_items(world, rows)
            agents.velocity[rows], agents.climb[rows] = velocities[:, :2], velocities[:, 2]

    def _throw_creatures(self, rows: Ints) -> None:
        """Knocks these agents down. Those who get up again are mostly the farthest."""
        luck = self._distances[rows] + self._blast.form.radius * self._draw(rows, "gets up", (0, 0.5))
        lucky = np.argsort(-luck, kind="stable")[: round(self._parameter("get_up") * len(rows))]
        seconds = np.full(len(rows), np.inf)
        seconds[lucky] = self._parameter("down_for") * self._draw(rows[lucky], "down for", _DOWN_FOR)
        heights = self._draw(rows, "struck at", _STRUCK_AT)
        knock_down(self._world, rows, self._pushes(rows), seconds, height=heights)

    def _pushes(self, rows: Ints, factor: float = 1) -> Floats:
        """Returns each agent's change of velocity, which also takes away any motion towards the blast."""
        nearness = (1 - self._distances[rows] / max(self._blast.form.radius, 1e-6)).clip(0, 1)
        outwards, upwards = (np.interp(nearness, (0, 1), ends) for ends in (_OUTWARDS, _UPWARDS))
        # One below the blast is lifted less, and one above it more.
        upwards *= 1 + unit(self._offsets[rows])[:, 2] / 2
        directions = self._outwards(rows)
        pushes = directions * outwards[:, None] + np.outer(upwards, [0, 0, 1])
        # How far a thing flies grows with the square of its speed.
        pushes *= factor * math.sqrt(self._parameter("strength"))
        pushes *= 1 + self._draw(rows, "speed", (-_UNEVENNESS, _UNEVENNESS))[:, None]
        approach = np.minimum(dots(self._world.agents.velocity[rows], directions[:, :2]), 0)
        return pushes - directions * approach[:, None]

    def _outwards(self, rows: Ints) -> Floats:
        """Returns level unit vectors that point away from the blast, each a little askew."""
        offsets = self._offsets[rows]
        angles = np.where(
            xy_lengths(offsets) > _AT_THE_CENTRE,
            np.arctan2(offsets[:, 1], offsets[:, 0]),
            self._world.agents.heading[rows] + np.pi,
        )
        return forward_of(angles + self._draw(rows, "askew", (-_SCATTER, _SCATTER)))

    def _are_exposed(self, rows: Ints) -> Bools:
        """Returns who is not wholly hidden from the blast by walls or floors."""
        opaque, is_exposed = self._world.colliders_for(OPAQUE), np.zeros(len(rows), bool)
        sources = self._centres[rows] + np.array([0, 0, _CLEAR_OF_THE_FLOOR])
        is_enclosed = opaque.encloses(sources)
        for share in _EXPOSED_AT:
            starts = self._world.agents.position[rows] + np.outer(self._heights[rows], [0, 0, share])
            rays = sources - starts
            hidden_from = (1 - np.minimum(opaque.cast_rays(starts, rays).shares, 1)) * norms(rays)
            is_exposed |= hidden_from <= np.where(is_enclosed, _OWN_SIZE, 0.05)
        return is_exposed

    def _parameter(self, name: str) -> float:
        return self._world.control_parameter(self._blast.name, name)

    def _draw(self, rows: Ints, what: str, ends: tuple[float, float]) -> Floats:
        """Returns each agent's own number between two ends, for this blast."""
        name = self._blast.control.entity.id or self._blast.name
        shares = random_numbers.uniform(self._world.agents.key[rows], "blast", name, what)
        return ends[0] + (ends[1] - ends[0]) * shares

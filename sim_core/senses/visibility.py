"""Tests what can be seen from where: each agent's field of view, and what the set hides."""

import numpy as np

from ..agents.heights import EYE_LEVEL, agent_heights
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import property_column
from ..base.values import Type
from ..base.vector_kernels import norms
from ..base.vectors import dots, left_of, unit
from ..environment.solids.colliders import OPAQUE
from ..language.call import Call
from ..world.world import World

_OFF_THE_FLOOR = 0.02  # metres, so that the ground hides nothing that lies on it
_ROUNDING = 1e-9


class Eyes:
    """The position and field of view of each caller's eyes. All the callers have sight."""

    def __init__(self, call: Call) -> None:
        agents, rows, self._world = call.agents, call.rows, call.world
        self.positions = call.position
        body_heights = agent_heights(agents, rows, call.world.playback.clips.height)
        self.heights = body_heights * np.where(call.is_aloft, 0.5, EYE_LEVEL)
        self.positions[:, 2] += self.heights
        heading, pitch = agents.heading[rows], agents.pitch[rows] if agents.has_non_walkers else 0.0 * rows
        level = np.cos(pitch)
        self.ahead = np.column_stack([np.cos(heading) * level, np.sin(heading) * level, np.sin(pitch)])
        self.left = np.column_stack([-np.sin(heading), np.cos(heading), 0 * heading])
        vision = agents.properties[property_column("vision", Type.TEXT)][rows]
        code = call.world.entity_index.texts.code
        sees_all, self.is_frustum = vision == code("everything"), vision == code("frustum")
        self.range = np.where(sees_all, np.inf, agents.properties["sight_range"][rows])
        has_rim = self.is_frustum | (vision == code("cone"))
        self.half_width = np.where(has_rim, np.radians(agents.properties["sight_angle"][rows]) / 2, np.pi)
        self.half_height = np.radians(agents.properties["sight_height"][rows]) / 2
        self.sees_through = sees_all | agents.properties[property_column("sees_through", Type.BOOLEAN)][rows]

    def see(self, rows: Ints, points: Floats) -> Bools:
        """Returns for each row whether its point is in the field of view, and not hidden."""
        offsets = points - self.positions[rows]
        is_seen = self._are_in_view(rows, offsets)
        tried = np.flatnonzero(is_seen)
        is_seen[tried] = np.isinf(self.hit_fractions(rows[tried], offsets[tried]))
        return is_seen

    def hit_fractions(self, rows: Ints, offsets: Floats) -> Floats:
        """Returns the fraction of each offset at which the set blocks the view, or inf if it does not."""
        shares, tried = np.full(len(rows), np.inf), np.flatnonzero(~self.sees_through[rows])
        opaque = self._world.colliders_for(OPAQUE)
        shares[tried] = opaque.cast_rays(self.positions[rows[tried]], offsets[tried]).shares
        return shares

    def view_axes(self, rows: Ints, points: Floats) -> tuple[Floats, Floats]:
        """Returns the left and up vectors of a view from the eyes to each point."""
        offsets = unit(points - self.positions[rows])
        left = left_of(offsets + _ROUNDING * self.ahead[rows])
        return left, np.cross(offsets, left)

    def _are_in_view(self, rows: Ints, offsets: Floats) -> Bools:
        distance, ahead, half_width = norms(offsets), dots(offsets, self.ahead[rows]), self.half_width[rows]
        is_within = ahead >= distance * (np.cos(half_width) - _ROUNDING)
        if len(frustums := np.flatnonzero(self.is_frustum[rows])):
            offsets, ahead, half_width = offsets[frustums], ahead[frustums], half_width[frustums]
            eyes = rows[frustums]
            left = dots(offsets, self.left[eyes])
            up = dots(offsets, np.cross(self.ahead[eyes], self.left[eyes]))
            # From half a turn on, its top and bottom can no longer be planes.
            run = np.where(half_width < np.pi / 2 - _ROUNDING, ahead, np.hypot(ahead, left))
            fits_across = np.arctan2(np.abs(left), ahead) <= half_width + _ROUNDING
            fits_upright = np.arctan2(np.abs(up), run) <= self.half_height[eyes] + _ROUNDING
            is_within[frustums] = fits_across & fits_upright
        return is_within & (distance <= self.range[rows])


def body_extents(world: World, slots: Ints) -> tuple[Floats, Floats, Floats]:
    """Returns each entity's centre, half-width and half-height. A non-agent is a sphere of its `radius`."""
    snapshot = world.snapshot
    centers, radius = snapshot.position.take(slots, axis=0), snapshot.column("radius")[slots]
    half_heights, is_agent = radius.copy(), slots >= snapshot.first_agent
    rows = slots[is_agent] - snapshot.first_agent
    half_heights[is_agent] = agent_heights(world.agents, rows, world.playback.clips.height) / 2
    centers[:, 2] += np.where(is_agent, half_heights, _OFF_THE_FLOOR)
    return centers, radius, half_heights

"""What can be seen from where: the shape of each one's sight, and what the set hides."""

import numpy as np

from ..agents.heights import EYES, statures_of
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import column_for
from ..base.values import Type
from ..base.vector_kernels import norms
from ..base.vectors import dots, left_of, unit
from ..environment.solids.solids import OPAQUE
from ..language.call import Call
from ..world.world import World

_OFF_THE_FLOOR = 0.02  # metres, so that the ground hides nothing that lies on it
_ROUNDING = 1e-9


class Eyes:
    """One row for each caller. All have sight."""

    def __init__(self, call: Call) -> None:
        agents, rows, self._world = call.agents, call.rows, call.world
        self.places = call.position
        statures = statures_of(agents, rows, call.world.playback.clips.height)
        self.heights = statures * np.where(call.is_aloft, 0.5, EYES)
        self.places[:, 2] += self.heights
        heading, pitch = agents.heading[rows], agents.pitch[rows] if agents.has_bodies else 0.0 * rows
        self.ahead = np.column_stack(
            [np.cos(heading) * np.cos(pitch), np.sin(heading) * np.cos(pitch), np.sin(pitch)]
        )
        self.left = np.column_stack([-np.sin(heading), np.cos(heading), 0 * heading])
        vision, code = (
            agents.properties[column_for("vision", Type.TEXT)][rows],
            call.world.directory.texts.code,
        )
        sees_all, self.is_frustum = vision == code("everything"), vision == code("frustum")
        self.range = np.where(sees_all, np.inf, agents.properties["sight_range"][rows])
        has_rim = self.is_frustum | (vision == code("cone"))
        self.half_width = np.where(has_rim, np.radians(agents.properties["sight_angle"][rows]) / 2, np.pi)
        self.half_height = np.radians(agents.properties["sight_height"][rows]) / 2
        self.sees_through = sees_all | agents.properties[column_for("sees_through", Type.BOOLEAN)][rows]

    def see(self, rows: Ints, points: Floats) -> Bools:
        ways = points - self.places[rows]
        is_seen = self._cover(rows, ways)
        tried = np.flatnonzero(is_seen)
        is_seen[tried] = np.isinf(self.shares(rows[tried], ways[tried]))
        return is_seen

    def shares(self, rows: Ints, ways: Floats) -> Floats:
        """Of each way, to what blocks it; inf for nothing."""
        shares, tried = np.full(len(rows), np.inf), np.flatnonzero(~self.sees_through[rows])
        shares[tried] = self._world.view(OPAQUE).cast(self.places[rows[tried]], ways[tried]).shares
        return shares

    def across(self, rows: Ints, points: Floats) -> tuple[Floats, Floats]:
        """Left and up, for one who looks at each point."""
        ways = unit(points - self.places[rows])
        left = left_of(ways + _ROUNDING * self.ahead[rows])
        return left, np.cross(ways, left)

    def _cover(self, rows: Ints, ways: Floats) -> Bools:
        distance, ahead, half_width = norms(ways), dots(ways, self.ahead[rows]), self.half_width[rows]
        is_within = ahead >= distance * (np.cos(half_width) - _ROUNDING)
        if len(own := np.flatnonzero(self.is_frustum[rows])):
            ways, ahead, half_width, eyes = ways[own], ahead[own], half_width[own], rows[own]
            left, up = dots(ways, self.left[eyes]), dots(ways, np.cross(self.ahead[eyes], self.left[eyes]))
            # From half a turn on, its top and bottom can no longer be planes.
            run = np.where(half_width < np.pi / 2 - _ROUNDING, ahead, np.hypot(ahead, left))
            is_within[own] = (np.arctan2(np.abs(left), ahead) <= half_width + _ROUNDING) & (
                np.arctan2(np.abs(up), run) <= self.half_height[eyes] + _ROUNDING
            )
        return is_within & (distance <= self.range[rows])


def figures_of(world: World, slots: Ints) -> tuple[Floats, Floats, Floats]:
    """Each one's middle, and half of its width and height. What is no agent is a sphere of its `radius`."""
    everyone = world.everyone
    middles, radius = everyone.position.take(slots, axis=0), everyone.column("radius")[slots]
    half_heights, is_agent = radius.copy(), slots >= everyone.first_agent
    rows = slots[is_agent] - everyone.first_agent
    half_heights[is_agent] = statures_of(world.agents, rows, world.playback.clips.height) / 2
    middles[:, 2] += np.where(is_agent, half_heights, _OFF_THE_FLOOR)
    return middles, radius, half_heights

"""Steers the living round those who are down. Where there is no way round, they step over.

A body is no wall and is on no route, so it can shut nobody in. Vectors here are complex numbers.
"""

from typing import NamedTuple

import numpy as np

from ..agents.fall_columns import DISCS, Fall
from ..agents.visit_columns import Visit
from ..base.arrays import Array, Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex, wrap_angles, xy_lengths
from ..navigation.wall_probes import probe_walls
from ..spatial.radius_search import RadiusSearch
from ..world.world import World
from .stages import floors_under

# These are in metres.
_SIGHT, _SAME_FLOOR, _OVERHEAD, _CAREFUL = 3.0, 1.4, 1.0, 0.6
_BERTH, _FEET = 1.15, 0.6  # shares of a walker's radius that it aims to keep clear, and that it must
_WIDEST_TURN, _BACKING_OUT = np.radians(100), np.radians(140)  # the second for one who is pressed to a body
_SIDEWAYS = np.radians(55)  # a turn beyond which it gets no nearer to its goal
_PERSISTENCE = 0.8  # what a radian of turning back costs, against one of detour
_PATIENCE, _STEPPING_OVER = 3.0, 2.5  # seconds
_CAREFUL_SPEED, _STEPPING_OFF, _HELD_UP = 0.9, 0.8, 0.25  # m/s
_CLOSING_TIME, _FRESH = 0.25, 1.5  # seconds
_WIDENINGS = 8


class Bodies(NamedTuple):
    """The discs that cover those who are down, on the ground."""

    rows: Ints  # whose each is
    centres: Floats  # n x 3
    radii: Floats
    is_fresh: Bools  # it has only just come to lie there


def bodies_down(world: World) -> Bodies | None:
    """Returns the bodies that are on the ground or about to be, or None if there are none."""
    agents = world.agents
    if not agents.has_falls or not len(rows := np.flatnonzero(agents.is_down)):
        return None
    heights = agents.position[rows, 2]
    if len(moving := np.flatnonzero(agents.fall_stage[rows] == Fall.MOVING)):
        above = heights[moving] - floors_under(world, rows[moving], agents.position[rows[moving]])
        rows = np.delete(rows, moving[above > _OVERHEAD * agents.size[rows[moving]] + _CAREFUL])
    owners, discs = np.repeat(rows, DISCS), agents.lying_discs[rows].reshape(-1, 3)
    owners, discs = owners[discs[:, 2] > 0], discs[discs[:, 2] > 0]
    is_fresh = (agents.fall_stage[owners] == Fall.MOVING) | (world.time < agents.fall_since[owners] + _FRESH)
    is_fresh &= agents.fall_stage[owners] <= Fall.LYING
    centres = np.column_stack([discs[:, :2], agents.position[owners, 2]])
    return Bodies(owners, centres, discs[:, 2], is_fresh) if len(owners) else None


class Detours:
    """The pairs of a walker and a disc that it sees, in one tick. Only those on foot are in the world."""

    def __init__(self, world: World, bodies: Bodies) -> None:
        self._world, agents = world, world.agents
        is_free = (agents.fall_stage == Fall.UP) & (~agents.standing | bodies.is_fresh.any())
        if agents.has_places:
            is_free &= agents.visit <= Visit.HEADING
        rows, nobody = np.flatnonzero(is_free), np.zeros(0, np.int64)
        search = RadiusSearch(np.arange(len(bodies.radii)), bodies.centres)
        reach = np.where(agents.standing[rows], 1, _SIGHT) + bodies.radii.max()
        found = search.pairs(np.full(len(rows), NONE), agents.position[rows], reach)
        entries, discs = map(np.concatenate, zip((nobody, nobody), *found, strict=True))
        offsets = bodies.centres[discs] - agents.position[rows[entries]]
        is_level = np.abs(offsets[:, 2]) < _SAME_FLOOR
        seeing, self._walkers = np.unique(entries[is_level], return_inverse=True)
        self._rows, discs = rows[seeing], discs[is_level]
        self._offsets, self._is_fresh = as_complex(offsets[is_level]), bodies.is_fresh[discs]
        self._disc_radii, self._radii = bodies.radii[discs], agents.properties["radius"][self._rows]
        self._metres = np.abs(self._offsets).clip(1e-6)
        self._keeps_off = np.zeros(len(self._rows), bool)

    def steer(self) -> None:
        """Turns each desired velocity past the bodies in its way, or slows it for a step over them."""
        agents, rows, walkers = self._world.agents, self._rows, self._walkers
        wishes, gaps = as_complex(agents.desired_velocity[rows]), self._metres - self._disc_radii
        speeds, ways = np.abs(wishes), np.exp(1j * np.angle(wishes))
        clearance = self._disc_radii + _BERTH * self._radii[walkers]
        bearings = np.angle(self._offsets / ways[walkers])
        halves = np.arcsin((clearance / self._metres).clip(0, 1))
        # Nothing beyond its goal is in the way, nor is a body that lies on that.
        left = np.abs(agents.distance_left[rows])[walkers]
        is_at_goal = np.abs(self._offsets - ways[walkers] * np.minimum(left, 1e6)) < clearance
        halves[
            (self._metres - clearance > left) | (is_at_goal & (agents.distance_left[rows][walkers] > 0))
        ] = 0
        blocks = np.abs(bearings) < halves
        beyond, nearest = np.zeros(len(rows)), np.full(len(rows), np.inf)
        np.maximum.at(beyond, walkers[blocks], (self._metres + clearance)[blocks])
        np.minimum.at(nearest, walkers[blocks], gaps[blocks])
        is_on_body = np.bincount(walkers, gaps < 0, len(rows)) > 0

        facing, best, turns = (
            np.angle(np.exp(1j * agents.heading[rows]) / ways),
            np.full(len(rows), np.inf),
            0 * speeds,
        )
        widest = np.where(nearest < _BERTH * self._radii, _BACKING_OUT, _WIDEST_TURN)
        for side in (-1, 1):
            turn, metres = self._turns_to_edge(side * bearings, halves)
            cost = turn + _PERSISTENCE * np.abs(wrap_angles(side * turn - facing))
            is_better = (turn > 0) & (turn < widest) & (cost < best)
            passing = ways * np.exp(1j * side * turn) * metres
            is_better[is_better] = self._are_open(
                rows[is_better], passing[is_better], (ways * beyond)[is_better]
            )
            best[is_better], turns[is_better] = cost[is_better], side * turn[is_better]

        steps_over = ((beyond > 0) & np.isinf(best)) | is_on_body | self._have_lost_patience(turns)
        speeds = np.where(steps_over & (nearest < _CAREFUL), np.minimum(speeds, _CAREFUL_SPEED), speeds)
        moves = ~agents.standing[rows]
        wishes = speeds * ways * np.exp(1j * turns * ~steps_over)
        agents.desired_velocity[rows[moves]], self._keeps_off = (
            from_complex(wishes[moves]),
            moves & ~steps_over,
        )
        self._step_off(gaps)

    def keep_off(self, velocities: Floats) -> None:
        """Cuts the velocities from avoidance, so that nobody swerves on to a body unless it is held up."""
        rows = self._rows[self._walkers]
        towards = self._offsets / self._metres
        allowed = (self._metres - self._disc_radii - _FEET * self._radii[self._walkers]).clip(
            0
        ) / _CLOSING_TIME
        is_bound = self._keeps_off[self._walkers] & (self._world.agents.stalled[rows] < 1)
        for _ in range(2):
            excess = (as_complex(velocities[rows]) * towards.conj()).real - allowed
            order = np.lexsort((-excess, rows))
            worst = order[(np.diff(rows[order], prepend=NONE) != 0) & (excess[order] > 0) & is_bound[order]]
            velocities[rows[worst]] -= from_complex(towards[worst] * excess[worst])

    def _turns_to_edge(self, bearings: Floats, halves: Floats) -> tuple[Floats, Floats]:
        """Returns the least turn to the left that clears all discs, and the metres to the last it grazes."""
        turns, metres = np.zeros((2, len(self._rows)))
        for _ in range(_WIDENINGS):
            hides = np.flatnonzero(np.abs(bearings - turns[self._walkers]) < halves - 1e-9)
            if not len(hides):
                return turns, metres
            np.maximum.at(turns, self._walkers[hides], (bearings + halves)[hides])
            np.maximum.at(metres, self._walkers[hides], self._metres[hides])
        turns[self._walkers[hides]] = np.inf
        return turns.clip(0, np.pi), metres

    def _are_open(self, rows: Ints, passing: Array, beyond: Array) -> Bools:
        """Returns for whom no wall lies on the way to a point beside the bodies, nor from there to beyond."""
        world, is_open = self._world, np.ones(len(rows), bool)
        for layer, part in world.rows_by_nav_layer(rows):
            if len(layer.walls.segments) and len(some := rows[part]):
                starts, out, back = world.agents.position[some], passing[part], (beyond - passing)[part]
                gaps, _, crossings = probe_walls(layer.walls, starts, from_complex(out), 0.0).T
                starts[:, :2] += from_complex(out)
                crossings += probe_walls(layer.walls, starts, from_complex(back / 2), 0.0)[:, 2]
                is_open[part] = (crossings == 0) & (gaps > _FEET * world.agents.properties["radius"][some])
        return is_open

    def _have_lost_patience(self, turns: Floats) -> Bools:
        """Returns who has gone sideways or been held up for so long that it now steps over."""
        agents, rows = self._world.agents, self._rows
        is_held_up = (turns != 0) & (xy_lengths(agents.velocity[rows]) < _HELD_UP)
        seconds = agents.detour_for[rows]
        counted = (seconds + np.where((np.abs(turns) > _SIDEWAYS) | is_held_up, DT, -DT / 4)).clip(0)
        seconds = np.where(seconds < 0, np.minimum(seconds + DT, 0), counted)
        agents.detour_for[rows] = seconds = np.where(seconds > _PATIENCE, -_STEPPING_OVER, seconds)
        return seconds < 0

    def _step_off(self, gaps: Floats) -> None:
        """Moves aside those who stand where a body has just come down."""
        agents, rows = self._world.agents, self._rows
        depths = (_FEET * self._radii[self._walkers] - gaps).clip(0) * self._is_fresh
        away = np.zeros(len(rows), complex)
        np.add.at(away, self._walkers, -self._offsets / self._metres * depths)
        # A long body would only turn on the spot.
        moves = agents.standing[rows] & (np.abs(away) > 1e-6) & ~agents.spine_lengths()[rows].any(axis=1)
        agents.desired_velocity[rows[moves]] = from_complex(away[moves] / np.abs(away[moves]) * _STEPPING_OFF)
        agents.standing[rows[moves]], agents.distance_left[rows[moves]] = False, _CAREFUL

"""Limp bodies in a set. This module needs Rapier: see `why_no_rapier`."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..animation.ragdolls.part_poses import joint_angles, within_limits
from ..base import quaternions
from ..base.arrays import Floats
from ..base.clock import DT, tick_at
from ..environment.geometry.deck_frames import WORLD, transformed
from ..scene.model import Scene
from ..scene.ragdoll import Ragdoll
from .arena import Arena, SavedArena
from .bodies import Awake, Easing, Figure, Resting, bounding_sphere, moved_by
from .freeing import stuck_parts, way_out
from .models import Model, model_of
from .muscles import motors_of, relaxed_angles
from .pieces import boxes_about, boxes_round
from .props import escalator_props, floor_props, mover_props, resting_prop, set_props, speeds_near
from .resting import RestingBodies, is_deep_in
from .scenery import Scenery, Solid
from .settling import CALM_TICKS, braking_of, follow, joined_origins, shown_pose
from .states import NO_MOVERS, Movers, Pose, Start, Step

_FASTEST, _FASTEST_SPIN = 40.0, 30.0  # metres and radians a second
_LOST_BELOW = 30.0  # metres below the lowest ground
_ARENA_REACH = 400.0  # metres from an arena's first body, beyond which another begins
_SAME_FLOOR = 0.03  # metres
_MARGIN = 0.3  # metres beyond a body's reach within which props are placed
_MOTOR_TICKS = 3  # between two settings of a body's motors


class SavedPhysics(NamedTuple):
    time: float
    arenas: list[SavedArena]
    awake: dict[int, Awake]
    resting: dict[int, Resting]
    still: dict[int, Resting]
    woken: list[int]


class RagdollPhysics:
    """Bodies by their ids, which are not negative. All positions are in the world, and never parked.

    Only those that move are in Rapier. With none awake and nothing moving near them, a step does no work.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene, self._time = scene, 0.0
        self._arenas: list[Arena] = []
        self._awake: dict[int, Awake] = {}
        self._resting = RestingBodies({})
        self._still = RestingBodies({})
        self._woken: list[int] = []  # since the last step

    def __len__(self) -> int:
        return len(self._awake) + len(self._resting.bodies)

    def __contains__(self, number: int) -> bool:
        return number in self._awake or self.is_resting(number)

    def is_resting(self, number: int) -> bool:
        return number in self._resting.bodies

    def pose(self, number: int) -> Pose:
        if number in self._awake:
            return shown_pose(self._awake[number])
        pose = self._resting.bodies[number].pose
        return moved_by(self._scenery.deck_matrices(self._time)[pose.deck], pose)

    def add(self, number: int, start: Start, time: float) -> bool:
        """Lets a body go limp. Returns False, and adds nothing, if it is too far inside the set."""
        given = start.origins, start.rotations, start.velocities, start.spins
        if not all(np.isfinite(each).all() for each in given):
            return False
        model, size, scenery, self._time = model_of(start.ragdoll), float(start.size), self._scenery, time
        figure, rotations = (
            Figure(model, size, start.emitter, start.floor),
            quaternions.normalized(start.rotations),
        )
        limited = within_limits(model.parts, rotations[None])
        pose = Pose(joined_origins(model, np.array([size]), start.origins[:1], limited)[0], limited[0], WORLD)
        centre, radius = bounding_sphere(figure, pose)
        solids = scenery.solids_at(time, boxes_about(centre[None], np.array([2 * radius]))[0])
        if (found := way_out(scenery, solids, figure, pose)) is None:
            return False
        shift, stuck = found
        deck = int(scenery.decks_below(pose.origins[:1] + shift, solids)[0])
        spins = _at_most(start.spins, _FASTEST_SPIN)
        velocities = start.velocities + np.cross(spins, quaternions.rotate(rotations, model.centres * size))
        body = Awake(figure, Pose(pose.origins + shift, pose.rotations, deck), 0.0, tone=start.tone)
        body.held = joint_angles(model.parts, limited)[0]
        body.relaxed, body.stuck = relaxed_angles(model, body.held, start.key), stuck if stuck.any() else None
        turns = quaternions.multiply(quaternions.inverse(pose.rotations), rotations)
        if shift.any() or np.abs(turns[:, 1:]).max() > 1e-6:
            body.easing = Easing(-shift, np.where(turns[:, :1] < 0, -turns, turns))
        if number in self:
            self.remove(number)
        self._enter(number, body, _at_most(velocities, _FASTEST), spins)
        return True

    def add_still(self, number: int, ragdoll: Ragdoll, size: float, pose: Pose, time: float) -> None:
        """Lays down a body that others hit, but that is never woken or reported. Its id is negative."""
        figure, pose = Figure(model_of(ragdoll), size, 0, 0.0), pose._replace(deck=WORLD)
        nothing: frozenset[int] = frozenset()
        self._still.add(
            number, Resting(figure, pose, *bounding_sphere(figure, pose), nothing, nothing, tick_at(time))
        )

    def push(self, number: int, velocities: Floats) -> None:
        """Adds a velocity to a body, or one to each of its parts. That wakes it, and those who lie on it."""
        if self.is_resting(number):
            self._wake([number])
            self._woken.remove(number)
        body = self._awake[number]
        changes = _at_most(np.broadcast_to(np.nan_to_num(velocities), body.pose.origins.shape), _FASTEST)
        self._arena_of(number).push(number, changes)
        body.speed, body.lain, body.calm = body.speed + float(quaternions.norm(changes).max()), 0, 0
        self._arena_of(number).set_motors(number, body, motors_of(body))

    def remove(self, number: int) -> None:
        """Takes a body away, and wakes those who lie on it."""
        if number in self._still.bodies:
            self._still.pop(number)
        elif self.is_resting(number):
            self._resting.pop(number)
            self._wake(self._resting.lying_on([number]))
        else:
            self._leave(number)
        self._woken = [each for each in self._woken if each != number]

    def step(self, time: float, movers: Movers = NO_MOVERS) -> Step:
        """Advances the tick that starts at a time."""
        self._time, done = time, Step({}, [], [], [])
        if self._resting.bodies:
            self._disturb(movers)
        done.woken.extend(self._woken)
        self._woken = []
        for arena in list(self._arenas):
            self._step_arena(arena, movers, done)
        if self._resting.bodies and self._scenery.decks:
            matrices = map(self._scenery.deck_matrices, (time, time + DT))
            done.moved.update(self._resting.carried(*matrices))
        self._time = time + DT
        return done

    def saved(self) -> SavedPhysics:
        """Returns a copy of all its state, for `restore`."""
        arenas, awake = [arena.saved() for arena in self._arenas], _copied(self._awake)
        return SavedPhysics(
            self._time, arenas, awake, dict(self._resting.bodies), dict(self._still.bodies), list(self._woken)
        )

    def restore(self, saved: SavedPhysics) -> None:
        """Goes back to a saved state, which stays as it is and can be restored again."""
        self._time, self._woken, self._awake = saved.time, list(saved.woken), _copied(saved.awake)
        self._arenas = [Arena(self._scenery, arena) for arena in saved.arenas]
        self._resting, self._still = RestingBodies(dict(saved.resting)), RestingBodies(dict(saved.still))

    @cached_property
    def _scenery(self) -> Scenery:
        return Scenery(self._scene)

    def _arena_of(self, number: int) -> Arena:
        return next(arena for arena in self._arenas if number in arena.bodies)

    def _enter(self, number: int, body: Awake, velocities: Floats, spins: Floats) -> None:
        """Puts a body into the arena that is nearest, or into a new one."""
        pelvis, floor = body.pose.origins[0], None if self._scene.grounds else body.figure.floor
        arenas = [each for each in self._arenas if abs((each.floor or 0) - (floor or 0)) < _SAME_FLOOR]
        arena = next((each for each in arenas if self._is_beside(each, pelvis)), None)
        if arena is None:
            self._arenas.append(arena := Arena.empty(self._scenery, pelvis.round(), floor))
        body.speed, self._awake[number] = float(quaternions.norm(velocities).max()), body
        arena.add(number, body, velocities, spins)

    def _is_beside(self, arena: Arena, point: Floats) -> bool:
        """Tells whether a point is near an arena's origin, or so near a body in it that they may meet."""
        if np.abs(point - arena.origin).max() < _ARENA_REACH:
            return True
        pelvises = np.array([self._awake[number].pose.origins[0] for number in arena.bodies])
        return bool(quaternions.norm(pelvises - point).min() < _ARENA_REACH / 4)

    def _leave(self, number: int) -> Awake:
        arena = self._arena_of(number)
        arena.remove(number)
        if not arena.bodies:
            self._arenas.remove(arena)
        return self._awake.pop(number)

    def _wake(self, numbers: list[int]) -> None:
        """Makes resting bodies limp again, with all who lie on them."""
        now, then = map(self._scenery.deck_matrices, (self._time, self._time + DT))
        for number in [*numbers, *self._resting.lying_on(numbers)]:
            figure, pose, *_ = self._resting.pop(number)
            velocities = transformed(then[pose.deck] - now[pose.deck], pose.origins) / DT
            self._enter(
                number, Awake(figure, moved_by(now[pose.deck], pose), 0.0), velocities, 0 * velocities
            )
            self._woken.append(number)

    def _disturb(self, movers: Movers) -> None:
        scenery, resting = self._scenery, self._resting
        now = scenery.deck_matrices(self._time)
        numbers = set(resting.disturbed_by_movers(movers, now))
        if not scenery.is_still:
            solids, then = (
                scenery.solids_at(self._time, resting.box(now)),
                scenery.deck_matrices(self._time + DT),
            )
            numbers.update(resting.disturbed_by_set(scenery, solids, now, then))
        if numbers:
            self._wake(sorted(numbers))

    def _step_arena(self, arena: Arena, movers: Movers, done: Step) -> None:
        scenery, time = self._scenery, self._time
        now, then = scenery.deck_matrices(time), scenery.deck_matrices(time + DT)
        by_model: dict[Model, list[int]] = defaultdict(list)
        for number in arena.bodies:
            by_model[self._awake[number].figure.model].append(number)
        spheres = [self._reaches(model, numbers) for model, numbers in by_model.items()]
        centres, reaches = map(np.concatenate, zip(*spheres, strict=True))
        solids = scenery.solids_at(time, boxes_round(boxes_about(centres, reaches).reshape(-1, 3)))
        set_speeds = speeds_near(solids, centres, reaches).tolist()
        for number, set_speed in zip(itertools.chain(*by_model.values()), set_speeds, strict=True):
            self._prepare(arena, number, solids, movers)
            arena.guard(number, self._awake[number], set_speed)
        props = [
            *set_props(solids, centres, reaches),
            *escalator_props(scenery, time, centres, reaches),
            *mover_props(movers, centres, reaches),
        ]
        for lying in (self._resting, self._still):
            props += (
                resting_prop(each, lying.bodies[each], now, then)
                for each in lying.near(centres, reaches, now)
            )
        if arena.floor is not None:
            props += floor_props(arena.origin, arena.floor, centres, reaches)
        arena.step(props, max(self._awake[number].speed for number in arena.bodies))
        out_of_world, later = np.linalg.inv(then), [solid._replace(now=solid.then) for solid in solids]
        for model, numbers in by_model.items():
            bodies = [self._awake[number] for number in numbers]
            origins, rotations = arena.poses(numbers)
            # The solver leaves joints a little apart and past their limits for a moment after a hard blow.
            sizes, rotations = (
                np.array([body.figure.size for body in bodies]),
                within_limits(model.parts, rotations),
            )
            origins = joined_origins(model, sizes, origins[:, 0], rotations)
            decks = scenery.decks_below(origins[:, 0], later).tolist()
            follow(bodies, list(map(Pose, origins, rotations, decks)), out_of_world)
            done.moved.update(zip(numbers, map(shown_pose, bodies), strict=True))
        self._retire(arena, out_of_world, done)

    def _reaches(self, model: Model, numbers: list[int]) -> tuple[Floats, Floats]:
        """Returns a point of each body, and how far from it the body can touch anything in this tick."""
        bodies = [self._awake[number] for number in numbers]
        origins = np.array([body.pose.origins for body in bodies])
        sizes, speeds = np.array([(body.figure.size, body.speed) for body in bodies]).T
        radii = (quaternions.norm(origins - origins[:, :1]) + model.radii * sizes[:, None]).max(axis=1)
        return origins[:, 0], radii + speeds * DT + _MARGIN

    def _prepare(self, arena: Arena, number: int, solids: list[Solid], movers: Movers) -> None:
        """Sets a body's motors, and lets it collide with what it began in once it is clear of that."""
        body = self._awake[number]
        if body.age % _MOTOR_TICKS == 0:
            arena.set_motors(number, body, motors_of(body))
        if (braking := braking_of(body)) is not None:
            arena.push(number, np.broadcast_to(braking, body.pose.origins.shape))
        if body.stuck is not None:
            stuck = body.stuck & stuck_parts(self._scenery, solids, body.figure, body.pose)
            body.stuck = stuck if stuck.any() else None
            arena.set_groups(number, body)
        if body.passes_movers and not is_deep_in(movers, body.figure, body.pose, 0.0):
            body.passes_movers = False
            arena.set_groups(number, body)
        elif not body.age and is_deep_in(movers, body.figure, body.pose):
            body.passes_movers = True
            arena.set_groups(number, body)

    def _retire(self, arena: Arena, out_of_world: Floats, done: Step) -> None:
        """Takes out the bodies that are lost, and those that are calm and lie on none that is not."""
        calm = {each: arena.supports(each) for each in arena.bodies if self._awake[each].calm >= CALM_TICKS}
        while waiting := [each for each, (below, _) in calm.items() if self._any_moves(below - calm.keys())]:
            for number in waiting:
                del calm[number]
        for number, (below, movers) in calm.items():
            body = self._leave(number)
            pose = moved_by(out_of_world[body.pose.deck], body.pose)
            pose = Pose(pose.origins.copy(), pose.rotations.copy(), pose.deck)
            sphere = bounding_sphere(body.figure, pose)
            self._resting.add(number, Resting(body.figure, pose, *sphere, below, movers, tick_at(self._time)))
            done.rested.append(number)
        bottom = self._scenery.lowest - _LOST_BELOW if arena.floor is None else -np.inf
        for number in [each for each in arena.bodies if not self._awake[each].pose.origins[0, 2] > bottom]:
            self._leave(number)
            del done.moved[number]
            done.lost.append(number)

    def _any_moves(self, numbers: Iterable[int]) -> bool:
        return any(number in self._awake for number in numbers)


def _at_most(vectors: Floats, length: float) -> Floats:
    return vectors * (length / np.maximum(quaternions.norm(vectors), length))[:, None]


def _copied(bodies: dict[int, Awake]) -> dict[int, Awake]:
    return {number: copy.copy(body) for number, body in bodies.items()}

"""The frames in which moving ground stands still, and how points get from one to another.

A *deck* is all the grounds that move as one. The simulation sees it *parked*: level, where it lies at its
first sample, but `PARKING_HEIGHT` metres up for each of its number. Whatever works on a storey of a still set
then works on it, however it moves. Deck 0 is the still world, and a point's height tells which deck it is on.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.clock import DT, TICK_EPSILON, tick_at
from ...base.vectors import rotate_z
from ...scene.model import Ground, Mesh, Scene, Track
from ...scene.moving_ground import PARKING_HEIGHT
from .tracks import track_transforms

WORLD = 0
_SAME_MOTION = 0.02  # metres by which two grounds of one deck may shift against each other
_SAMPLE_SECONDS, _MAX_SAMPLES = 0.25, 20_000
_TICKS_AT_ONCE = 128
_FLOOR_NORMAL = 0.7  # the least rise of the normal of a face that counts as floor


def deck_of(points: Floats) -> Ints:
    """Returns the deck that each of these parked points (... x 3) is on."""
    return np.fmax(points[..., 2] / PARKING_HEIGHT + 0.5, 0).astype(np.int64)


def transformed(matrices: Floats, points: Floats) -> Floats:
    """Returns points (... x 3) moved by 4 x 4 matrices. The leading axes of the two are broadcast."""
    if matrices.ndim == 2:
        return points @ matrices[:3, :3].T + matrices[:3, 3]
    return (matrices[..., :3, :3] @ points[..., None])[..., 0] + matrices[..., :3, 3]


def twist_of(matrices: Floats) -> Floats:
    """Returns by how many radians each matrix turns about Z, apart from any tilt."""
    return np.arctan2(matrices[..., 1, 0] - matrices[..., 0, 1], matrices[..., 0, 0] + matrices[..., 1, 1])


def box_corners(points: Floats) -> Floats:
    """Returns the eight corners of the box round some points."""
    ends = np.stack([points.min(axis=0), points.max(axis=0)])
    return ends[np.indices((2, 2, 2)).reshape(3, -1).T, np.arange(3)]


def shot_times(scene: Scene, beyond: float = 0.0) -> Floats:
    """Returns evenly spaced times from the start of the pre-roll to so many seconds after the shot's end."""
    span = scene.preroll + scene.frames / scene.fps + beyond
    step = max(_SAMPLE_SECONDS, span / _MAX_SAMPLES)
    return step * np.arange(
        math.floor(-scene.preroll / step) - 1, math.ceil((span - scene.preroll) / step) + 1
    )


class Deck:
    """Grounds that move as one."""

    def __init__(self, scene: Scene, number: int, grounds: Sequence[Ground], track: Track) -> None:
        self._scene, self.number, self.track = scene, number, track
        self.names = [ground.name for ground in grounds]
        samples = track_transforms(track, track.frames)
        normal = _floor_normal(grounds)
        rises = samples[:, 2, :3] @ normal
        level = int(np.argmax(rises > rises.max() - 1e-6))
        self.level_time = scene.time_of(float(track.frames[level]))
        # From where its shapes are written to where they are parked.
        self.parking = np.eye(4)
        if track.axes is not None:
            twist = twist_of(samples[level])
            self.parking[:3, :3] = rotate_z(samples[level, :3, :3].T, -twist).T
        pivot = grounds[0].shape.vertices.mean(axis=0)
        self.parking[:3, 3] = pivot - self.parking[:3, :3] @ pivot + [0, 0, number * PARKING_HEIGHT]
        self._unparking = np.linalg.inv(self.parking)
        headings = track.heading - track.heading[0]
        self._yaws = headings + np.unwrap(twist_of(samples @ self._unparking) - headings, period=math.tau)
        self.corners = box_corners(np.concatenate([self.parked(each.shape).vertices for each in grounds]))

    def parked(self, mesh: Mesh) -> Mesh:
        """Returns the mesh of one of its grounds as it is parked."""
        return Mesh(transformed(self.parking, mesh.vertices), mesh.triangles)

    def matrices(self, times: Floats) -> Floats:
        """Returns the matrices that take its parked points into the world at these times."""
        return track_transforms(self.track, self._frames(times)) @ self._unparking

    def yaws(self, times: Floats) -> Floats:
        """Returns the radians, never wrapped, that turn a parked heading into the world's."""
        return np.interp(self._frames(times), self.track.frames, self._yaws)

    def _frames(self, times: Floats) -> Floats:
        return times * self._scene.fps + self._scene.first_frame


class _Poses(NamedTuple):
    """By deck, at one time."""

    into_world: Floats
    out_of_world: Floats
    yaws: Floats


class Decks:
    """A scene's decks. The larger come first."""

    def __init__(self, scene: Scene) -> None:
        frames = shot_times(scene) * scene.fps + scene.first_frame
        moving = [(ground, ground.track) for ground in scene.grounds if ground.track]
        moving.sort(key=lambda pair: -np.ptp(pair[0].shape.vertices[:, :2], axis=0).prod())
        groups: list[tuple[Track, Floats, list[Ground]]] = []
        for ground, track in moving:
            matrices, corners = track_transforms(track, frames)[:, None], box_corners(ground.shape.vertices)
            for _, others, members in groups:
                if np.abs(transformed(matrices - others, corners)).max() < _SAME_MOTION:
                    members.append(ground)
                    break
            else:
                groups.append((track, matrices, [ground]))
        self.moving = [
            Deck(scene, number, members, track) for number, (track, _, members) in enumerate(groups, 1)
        ]
        self.number_of = {name: deck.number for deck in self.moving for name in deck.names}
        self._at_ticks: dict[int, _Poses] = {}
        self._between_ticks: tuple[float, _Poses] | None = None

    def __len__(self) -> int:
        """The number of decks, with the still world."""
        return len(self.moving) + 1

    def between(self, source: int, to: int, times: Floats) -> Floats:
        """Returns the matrices that take the points of one deck to another's frame at these times."""
        still = np.tile(np.eye(4), (len(times), 1, 1))
        into_world = self.moving[source - 1].matrices(times) if source else still
        return np.linalg.inv(self.moving[to - 1].matrices(times)) @ into_world if to else into_world

    def moved_to(self, to: Ints | int, points: Floats, time: float) -> Floats:
        """Returns parked points (n x 3) as they lie in the frames of these decks at a time."""
        sources, moved = np.minimum(deck_of(points), len(self.moving)), np.array(points, float)
        if len(rows := np.flatnonzero(sources != to)):
            poses, pairs = self._at(time), (sources * len(self) + to)[rows]
            for pair in np.flatnonzero(np.bincount(pairs)).tolist():
                some = rows[pairs == pair]
                matrix = poses.out_of_world[pair % len(self)] @ poses.into_world[pair // len(self)]
                moved[some] = transformed(matrix, moved[some])
        return moved

    def matrices_at(self, time: float) -> Floats:
        """Returns, for each deck, the matrix that takes its parked points into the world at a time."""
        return self._at(time).into_world

    def turns_to(self, to: Ints | int, points: Floats, time: float) -> Floats:
        """Returns the radians by which `moved_to` turns a heading at each point."""
        yaws = self._at(time).yaws
        return yaws.take(deck_of(points), mode="clip") - yaws[to]

    def _at(self, time: float) -> _Poses:
        """Returns the poses of all decks at a time. Those of ticks are worked out many at once."""
        tick = tick_at(time)
        if abs(time - tick * DT) > TICK_EPSILON * DT:
            if not self._between_ticks or self._between_ticks[0] != time:
                self._between_ticks = time, self._poses(np.array([time]))[0]
            return self._between_ticks[1]
        if tick not in self._at_ticks:
            ticks = range(tick - 1, tick + _TICKS_AT_ONCE)
            self._at_ticks = dict(zip(ticks, self._poses(np.array(ticks) * DT), strict=True))
        return self._at_ticks[tick]

    def _poses(self, times: Floats) -> list[_Poses]:
        matrices = np.stack([self.between(deck, WORLD, times) for deck in range(len(self))], axis=1)
        yaws = np.column_stack([0 * times, *(deck.yaws(times) for deck in self.moving)])
        return list(map(_Poses, matrices, np.linalg.inv(matrices), yaws))


@dataclass(frozen=True)
class Landing:
    """How an emitter's points find their deck: as the set stands at one time, whenever agents are born."""

    time: float
    matrix: Floats  # from where its shape is written to where it is then
    deck: int | None = None  # the only one that it emits on


@dataclass(frozen=True, kw_only=True)
class ParkedScene(Scene):
    """A scene as the simulation sees it, with each deck and all that rides on it parked."""

    written: Scene
    decks: Decks
    landings: dict[str, Landing] = field(default_factory=dict)  # by emitter
    outlines: frozenset[str] = frozenset()  # the obstacles that stand for decks on the ground below them


def decks_in(scene: Scene) -> Decks | None:
    """Returns the decks of a scene that the simulation runs, or None if all its ground is still."""
    return scene.decks if isinstance(scene, ParkedScene) else None


def as_written(scene: Scene) -> Scene:
    """Returns a scene of the simulation with its ground moving again."""
    return scene.written if isinstance(scene, ParkedScene) else scene


def seen_from(scene: Scene, viewers: Floats, points: Floats, time: float) -> Floats:
    """Returns each point in the frame of its viewer. One viewer or one point may serve all."""
    if not isinstance(scene, ParkedScene):
        return points
    viewers, points = np.broadcast_arrays(np.atleast_2d(viewers), points)
    return scene.decks.moved_to(deck_of(viewers).clip(max=len(scene.decks.moving)), points, time)


def in_world(scene: Scene, points: Floats, time: float) -> Floats:
    """Returns where points of the simulation (n x 3) are in the world."""
    return scene.decks.moved_to(WORLD, points, time) if isinstance(scene, ParkedScene) else points


def headings_in_world(scene: Scene, points: Floats, headings: Floats, time: float) -> Floats:
    """Returns the headings in the world of agents at these points of the simulation."""
    return (
        headings + scene.decks.turns_to(WORLD, points, time) if isinstance(scene, ParkedScene) else headings
    )


def _floor_normal(grounds: Sequence[Ground]) -> Floats:
    """Returns the direction that most of the grounds' floor faces."""
    corners = np.concatenate([ground.shape.vertices[ground.shape.triangles] for ground in grounds])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals *= np.sign(normals[:, 2:])
    is_floor = normals[:, 2] > _FLOOR_NORMAL * np.linalg.norm(normals, axis=1)
    total = normals[is_floor].sum(axis=0) + np.array([0, 0, 1e-9])
    return total / np.linalg.norm(total)

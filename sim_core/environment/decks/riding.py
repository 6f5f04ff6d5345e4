"""Tells which deck a thing rides on, and how it moves as seen from a deck."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats
from ...scene.model import Scene, Track
from ..geometry.deck_frames import WORLD, Decks, deck_of, shot_times, transformed, twist_of
from ..geometry.tracks import track_transforms
from ..ground.terrain import Terrain
from .landing import landed

FIXED = 0.03  # metres by which something may shift and still count as fixed
_ALONG = 0.5  # of its travel in the world, the most that one who rides on a deck travels on that
_ABOARD = 3.0  # metres beyond a deck's box
_OVER_IT = 0.8  # the share of the time
_LOOKS = 16
_STEADY = 0.004  # metres, and likewise radians
_UPRIGHT = 0.02  # metres for each metre


class Ride(NamedTuple):
    """Where a thing is parked."""

    deck: int
    time: float  # at which it lies as it is parked
    matrix: Floats  # from where its shape is written to there


class Riding:
    """Answers for the things of one scene. `terrain` is its parked ground."""

    def __init__(self, scene: Scene, decks: Decks, terrain: Terrain) -> None:
        self._scene, self._decks, self.terrain = scene, decks, terrain
        self.times = shot_times(scene)
        self.into = [decks.between(WORLD, deck, self.times) for deck in range(len(decks))]

    def matrices(self, track: Track | None, times: Floats) -> Floats:
        """Returns the matrices that take a shape with this track into the world."""
        if track is None:
            return np.tile(np.eye(4), (len(times), 1, 1))
        return track_transforms(track, times * self._scene.fps + self._scene.first_frame)

    def by_motion(self, track: Track | None, points: Floats) -> Ride | None:
        """Returns the deck that something with a track goes along with, if any. `points` span its shape."""
        if track is None:
            return None
        if (deck := self.follows(transformed(self.matrices(track, self.times)[:, None], points))) == WORLD:
            return None
        return self.on(deck, track, self.level_time(deck))

    def follows(self, paths: Floats) -> int:
        """Returns the deck with which points (times x n x 3) of the world go along, or else the world."""
        found, least = WORLD, _ALONG * travel_of(paths)
        for deck in self._decks.moving if least > _ALONG * FIXED else ():
            seen = transformed(self.into[deck.number][:, None], paths)
            low, high = deck.corners[0] - _ABOARD, deck.corners[-1] + _ABOARD
            is_aboard = ((seen.max(axis=1) > low) & (seen.min(axis=1) < high)).all()
            # Something that reaches over two decks of one motion has no better choice.
            if is_aboard and (travel := travel_of(seen)) < least:
                found, least = deck.number, travel
        return found

    def by_floor(self, track: Track | None, points: Floats) -> Ride | None:
        """Returns the deck that something lies on: at the start if it is still, and otherwise throughout."""
        if ride := self.by_motion(track, points):
            return ride
        if track and travel_of(transformed(self.matrices(track, self.times)[:, None], points)) > FIXED:
            times = np.linspace(self.times[0], self.times[-1], _LOOKS)
            paths = transformed(self.matrices(track, times), points.mean(axis=0))
            decks = [self._deck_under(point[None], time) for point, time in zip(paths, times, strict=True)]
            deck = int(np.bincount(decks).argmax())
            return (
                self.on(deck, track, self.level_time(deck))
                if deck and decks.count(deck) >= _OVER_IT * _LOOKS
                else None
            )
        points = transformed(self.matrices(track, np.zeros(1))[0], points)
        time = self.start_time(points)
        return self.on(deck, track, time) if (deck := self._deck_under(points, time)) else None

    def start_time(self, points: Floats, later: float = 0.0) -> float:
        """Returns when most points have a floor: on the first frame, at the first sample, or `later`."""
        first = min(self._scene.time_of(deck.track.frames[0]) for deck in self._decks.moving)
        times = list(dict.fromkeys([0.0, min(first, 0.0), later]))
        counts = [np.isfinite(landed(self._decks, self.terrain, points, time)[:, 2]).sum() for time in times]
        return times[int(np.argmax(counts))]

    def level_time(self, deck: int) -> float:
        """Returns the time of the shot at which a deck is most nearly level."""
        return float(np.clip(self._decks.moving[deck - 1].level_time, self.times[0], self.times[-1]))

    def on(self, deck: int, track: Track | None, time: float) -> Ride:
        """Returns the ride of something that is parked on a deck as it lies there at a time."""
        return Ride(deck, time, self.seen_from(deck, track, np.array([time]))[0])

    def seen_from(self, deck: int, track: Track | None, times: Floats) -> Floats:
        """Returns the matrices that take a shape with this track into a deck's frame."""
        return self._decks.between(WORLD, deck, times) @ self.matrices(track, times)

    def own_track(
        self, ride: Ride, track: Track | None, points: Floats, within: float, *, may_tilt: bool
    ) -> Track | None:
        """Returns the track of a parked shape on its deck, or None if it stays `within` so many metres."""
        keyed = self._scene.time_of(0) + (track.frames if track else np.zeros(0)) / self._scene.fps
        times = np.union1d(self.times, keyed[(keyed > self.times[0]) & (keyed < self.times[-1])])
        matrices = self.seen_from(ride.deck, track, times)
        if travel_of(transformed(matrices[:, None], points)) <= within:
            return None
        pivot = transformed(ride.matrix, points.mean(axis=0))
        return track_of(self._scene, times, matrices @ np.linalg.inv(ride.matrix), pivot, may_tilt=may_tilt)

    def have_floor(self, points: Floats, margin: float) -> tuple[Bools, Floats]:
        """Returns which parked points have floor for `margin` metres on every side, and its height."""
        around = margin * np.array([[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
        floors = self.terrain.snap_to_floor((around[:, None] + points).reshape(-1, 3), over_cracks=False)[0]
        heights = floors[:, 2].reshape(len(around), len(points))
        return np.isfinite(heights.sum(axis=0)), heights[0]

    def _deck_under(self, points: Floats, time: float) -> int:
        """Returns the deck under the first of the points, or else under most of them."""
        floors = landed(self._decks, self.terrain, points, time)
        decks = deck_of(floors[np.isfinite(floors[:, 2])])
        return int(decks[0] if np.isfinite(floors[0, 2]) else np.bincount(decks, minlength=1).argmax())


def travel_of(paths: Floats) -> float:
    """Returns the farthest that any of these points (times x n x 3) gets along an axis."""
    return float(np.ptp(paths, axis=0).max())


def track_of(
    scene: Scene, times: Floats, matrices: Floats, pivot: Floats, *, may_tilt: bool = False
) -> Track:
    """Returns the track of a shape that these matrices move. Noise is left out, so that rests are exact."""
    headings = np.unwrap(twist_of(matrices))
    cosine, sine = np.cos(headings), np.sin(headings)
    axes = matrices[:, :3, :3].copy()
    axes[:, 0] = cosine[:, None] * matrices[:, 0, :3] + sine[:, None] * matrices[:, 1, :3]
    axes[:, 1] = cosine[:, None] * matrices[:, 1, :3] - sine[:, None] * matrices[:, 0, :3]
    samples = np.column_stack([transformed(matrices, pivot), headings, axes.reshape(-1, 9)])
    for row in range(1, len(samples)):
        if np.abs(samples[row] - samples[row - 1]).max() < _STEADY:
            samples[row] = samples[row - 1]
    # A track starts where its shape is written, so it gets from there to here before the shot.
    samples = np.vstack([[*pivot, 0, *np.eye(3).ravel()], samples[0], samples])
    frames = np.append(times[0] - np.array([2, 1]), times) * scene.fps + scene.first_frame
    is_tilted = may_tilt and np.abs(axes - np.eye(3)).max() > _UPRIGHT
    return Track(
        frames, samples[:, :3], samples[:, 3], samples[:, 4:].reshape(-1, 3, 3) if is_tilted else None
    )

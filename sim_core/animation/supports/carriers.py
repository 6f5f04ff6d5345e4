"""The supports that move by the scene's own data, and where each is on any frame."""

import functools
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.cache import digest_of_data
from ...base.quaternions import UP, normalized, rotate, rotation_between
from ...base.vectors import as_complex, from_complex
from ...environment.geometry.tracks import track_transforms
from ...environment.ground.surfaces import index_surfaces
from ...environment.ground.terrain import Terrain
from ...recording.modes import Support
from ...scene.model import Ground, Scene, Track
from ...scene.moving_ground import Escalator


class RestPath(NamedTuple):
    """Positions as they would be if their support had never moved, and how it has turned since."""

    position: Floats
    yaw: Floats
    up: Floats  # what has become of its Z axis, in the world


class Carrier(Protocol):
    """Something that carries those who stand on it. Frames are the scene's, and positions the world's."""

    @property
    def digest(self) -> bytes:
        """A hash of all that its answers depend on."""

    def rest_path(self, frames: Ints, positions: Floats) -> RestPath:
        """Returns an agent's positions on consecutive frames, with this support's motion taken out."""

    def rises(self, frames: Ints, positions: Floats, offsets: Floats) -> Floats:
        """Returns how far above each position its surface is at an offset (n x 2), leaving out its tilt."""


class MovingGround:
    """A ground with a track, as a `Carrier`."""

    def __init__(self, scene: Scene, ground: Ground, track: Track) -> None:
        self._walking, self._shape, self._track = scene.walking, ground.shape, track

    @functools.cached_property
    def digest(self) -> bytes:
        return digest_of_data((self._walking, self._shape, self._track))

    def rest_path(self, frames: Ints, positions: Floats) -> RestPath:
        matrices = track_transforms(self._track, frames)
        axes, offsets = matrices[:, :3, :3], positions - matrices[:, :3, 3]
        rest = np.linalg.solve(axes + 1e-12 * np.eye(3), offsets[..., None])[..., 0]
        up = normalized(axes[..., 2])
        level_x = rotate(rotation_between(up, UP), axes[..., 0])
        return RestPath(rest, np.unwrap(np.arctan2(level_x[:, 1], level_x[:, 0])), up)

    def rises(self, frames: Ints, positions: Floats, offsets: Floats) -> Floats:
        rest, yaw, _ = self.rest_path(frames, positions)
        return self._terrain.heights_after(rest, turned(offsets, -yaw)) - rest[:, 2]

    @functools.cached_property
    def _terrain(self) -> Terrain:
        return Terrain(index_surfaces([self._shape], [], self._walking), np.zeros(0), self.digest)


class MovingSteps:
    """An escalator, as a `Carrier`. At rest, its steps lie along its line as high as they are in passing."""

    def __init__(self, scene: Scene, escalator: Escalator) -> None:
        self._escalator, self._step = escalator, escalator.level_speed / scene.fps  # metres a frame
        self.digest = digest_of_data((escalator, scene.fps))

    def rest_path(self, frames: Ints, positions: Floats) -> RestPath:
        escalator = self._escalator
        steps, rest = (
            escalator.steps_at(escalator.locate(positions)[0], self._step * frames)[:-1],
            positions.astype(float),
        )
        rest[:, :2] -= from_complex(escalator.direction * self._step * frames)
        rest[1:, 2] -= np.cumsum(escalator.heights(steps + self._step) - escalator.heights(steps))
        return RestPath(rest, np.zeros(len(rest)), np.tile(UP, (len(rest), 1)))

    def rises(self, frames: Ints, positions: Floats, offsets: Floats) -> Floats:
        escalator = self._escalator
        stations = escalator.locate(positions)[0]
        ahead = (as_complex(offsets) * escalator.direction.conjugate()).real
        return escalator.heights(escalator.steps_at(stations + ahead, self._step * frames)) - positions[:, 2]


def carriers_of(scene: Scene, supports: Sequence[Support]) -> dict[int, Carrier]:
    """Returns those of a recording's supports that are moving ground or escalators, by their indices."""
    by_name: dict[str, Carrier] = {
        ground.name: MovingGround(scene, ground, ground.track) for ground in scene.grounds if ground.track
    }
    by_name |= {escalator.name: MovingSteps(scene, escalator) for escalator in scene.escalators}
    listed = enumerate(supports if by_name else ())
    return {index: by_name[name] for index, (name, bone) in listed if name in by_name and not bone}


def turned(vectors: Floats, angles: Floats | float) -> Floats:
    """Returns vectors (n x 2 or n x 3), each turned anticlockwise about Z by its own angle."""
    return np.column_stack([from_complex(as_complex(vectors) * np.exp(1j * angles)), vectors[:, 2:]])

"""Finds the discs with which a recording's bodies press on the ground."""

from collections.abc import Iterator

import numpy as np

from ..animation.ragdolls.part_poses import part_origins
from ..base import quaternions
from ..base.arrays import Bools, Floats, Ints, repeat_indices
from ..base.columns import NONE
from ..base.vectors import as_complex
from ..recording.falls import Fall
from ..recording.modes import Mode
from ..recording.recording import Recording, agent_batches, slice_agents
from ..scene.model import Scene
from ..scene.moving_ground import moving_ground_names
from ..scene.ragdoll import Ragdoll
from .strokes import Discs

_BATCH = 100_000  # agents x frames
_MOST_DISCS = 24  # along one body
# As shares of a fallen body's height.
_TOUCHING = 0.2  # a part this far above the lowest still presses on the ground
_THINNEST = 0.12  # of the marks that its parts leave
_FREE_FALL = -7.0  # metres a second squared; a body that speeds up downwards faster is in the air


def upright_discs(scene: Scene, recording: Recording, sizes: Floats) -> Iterator[Discs]:
    """Yields discs along the bodies of all who walk or drive. `sizes` has their radii, backs and fronts."""
    first, is_floor = 0, _supports_on_the_ground(scene, recording)
    for batch in agent_batches(recording, max(_BATCH // max(recording.frames, 1), 1)):
        modes = np.isin(batch.channel("mode"), (Mode.WALKING, Mode.DRIVING, Mode.ATTACHED_ON_FOOT))
        is_down = batch.alive & modes & is_floor[batch.support]
        radius, back, front = sizes[first : first + len(batch.emitter), :3].T
        gaps = np.ceil((back + front) / radius - 0.1).clip(0, _MOST_DISCS).astype(np.int64)
        rows, number = repeat_indices((gaps + 1) * is_down.any(axis=0))
        along = (number * ((back + front) / gaps.clip(1))[rows] - back[rows])[:, None]
        heading, xy = batch.heading.T[rows], as_complex(batch.position).T[rows]
        if along.any():
            xy = xy + along * np.exp(1j * heading)
        times, z = np.arange(recording.frames) / recording.fps, batch.position[..., 2].T[rows]
        yield Discs(times, xy, z, heading, is_down.T[rows], radius[rows], first + rows)
        first += len(batch.emitter)


def fallen_discs(fall: Fall, ragdoll: Ragdoll, size: float, fps: float) -> Discs:
    """Returns two discs for each part of a limp body, which are down while that part is on the ground."""
    frames = np.unique(np.concatenate([fall.frames, fall.frames[1:] - 1, [fall.stop - 1]]))
    rows, parts = fall.rows_at(frames), ragdoll.parts
    rotations = fall.rotations[rows].astype(float)
    origins = fall.pelvis[rows, None] + size * part_origins(parts, np.zeros(3), rotations)
    centres = size * quaternions.rotate(rotations, np.array([part.centre for part in parts]))
    points = np.concatenate([origins + 0.5 * centres, origins + 1.5 * centres], axis=1).transpose(1, 0, 2)
    widths = [np.median(np.ptp(np.concatenate(part.hulls), axis=0)) for part in parts]
    lengths = [max(float(np.linalg.norm(part.centre)), _THINNEST * ragdoll.height) for part in parts]
    radius = np.tile(size * np.maximum(widths, lengths) / 2, 2)
    undersides = points[..., 2] - radius[:, None]
    ground = np.broadcast_to(undersides.min(axis=0), undersides.shape)
    middle = np.average((origins + centres)[..., 2], axis=1, weights=[part.mass for part in parts])
    is_down = (undersides < ground + _TOUCHING * size * ragdoll.height) & ~_is_in_the_air(
        middle, frames / fps
    )
    xy = as_complex(points)
    outwards, agent = np.angle(xy - as_complex(fall.pelvis[rows])), np.full(len(xy), fall.agent)
    return Discs(frames / fps, xy, ground, outwards, is_down, radius, agent)


def is_on_moving_ground(scene: Scene, recording: Recording, fall: Fall) -> bool:
    """Tells whether a fall begins or ends on moving ground."""
    if not (recording.supports and (decks := moving_ground_names(scene))):
        return False
    ends = slice_agents(recording, fall.agent, fall.agent + 1).support[
        [max(fall.first - 1, 0), fall.stop - 1], 0
    ]
    return any(support != NONE and recording.supports[support].entity in decks for support in ends.tolist())


def _is_in_the_air(heights: Floats, times: Floats) -> Bools:
    """Tells for each time whether a centre of mass with these heights falls freely."""
    if len(times) < 3:
        return np.zeros(len(times), bool)
    acceleration = 2 * np.diff(np.diff(heights) / np.diff(times)) / (times[2:] - times[:-2])
    return np.pad(acceleration < _FREE_FALL, 1, "edge")


def _supports_on_the_ground(scene: Scene, recording: Recording) -> Bools:
    """Tells for each support, and last for none, whether one who is on foot there treads the still ground.

    One who is led does. One who walks on moving ground, or in a bus, does not.
    """
    floors = set(moving_ground_names(scene))
    if recording.supports:
        floors.update(recording.entity_names[agent] for agent in _vehicles_in(recording).tolist())
    return np.array([*(support.entity not in floors for support in recording.supports), True])


def _vehicles_in(recording: Recording) -> Ints:
    chunks = (chunk for chunk in recording.storage.chunks if "mode" in chunk.channels)
    drivers = [chunk.agents[(chunk.channels["mode"] == Mode.DRIVING).any(axis=0)] for chunk in chunks]
    return np.unique(np.concatenate([np.zeros(0, np.int64), *drivers]))

"""Changes to one agent's motion: its path, its timing and its place. Each array runs over the frames."""

import numpy as np

from ...animation.playback.pace import ONCE_APART
from ...base.arrays import Bools, Floats, Ints
from ...base.vectors import as_complex, lengths, turned
from ...environment.controls.curves import Polyline
from ...environment.ground.terrain import Terrain
from ...recording.splicing import Motion

_STILL = 0.05  # metres: a shorter path says nothing of when to be where
_SPAN = 0.4  # metres before and after, whose chord is a path's direction


def follow_path(own: Motion, life: slice, points: Floats) -> None:
    """It is as far along the new path, as a share, as it was along the old: its stops stay stops."""
    old, new = (Polyline(np.ascontiguousarray(each[:, :2])) for each in (own.position[life], points))
    covered = np.append(0, np.cumsum(lengths(np.diff(own.position[life], axis=0))))
    has_walked = old.length > _STILL
    shares = covered / old.length if has_walked else np.linspace(0, 1, len(covered))
    distances = np.minimum(shares * new.length, new.length * (1 - 1e-12))
    ways = as_complex(new.tangents(distances, _SPAN))
    if has_walked:
        turn = np.angle(ways * as_complex(old.tangents(covered, _SPAN)).conj())
        own.heading[life] += np.unwrap(turn)
    else:
        own.heading[life] = np.unwrap(np.angle(ways))
    heights = np.interp(distances, np.append(0, np.cumsum(lengths(np.diff(points, axis=0)))), points[:, 2])
    own.position[life] = np.column_stack([new.at(distances), heights])


def retime(own: Motion, delay: float, pace: float) -> tuple[Motion, Ints, Bools]:
    """With the frame that each now shows, and which lie beyond the recording: there it stays where it is."""
    born = own.alive.argmax()
    return resample(own, born + (np.arange(len(own.alive)) - born - delay) * pace)


def resample(own: Motion, wanted: Floats) -> tuple[Motion, Ints, Bools]:
    """Like `retime`, but each frame shows the motion at the time that is `wanted` for it, in frames."""
    last = len(own.alive) - 1
    earlier = np.floor(wanted.clip(0, last) + 1e-9).astype(np.int64)
    later, share = np.minimum(earlier + 1, last), wanted.clip(0, last) - earlier
    beyond, new = wanted - wanted.clip(0, last), own.part(earlier)
    share *= own.alive[earlier] & own.alive[later]
    new.position += (own.position[later] - new.position) * share[:, None]
    for name in ("heading", "pitch", "roll"):
        angles = getattr(new, name)
        angles += (getattr(own, name)[later] - angles) * share
    for clip, name in ((own.clip, "phase"), (own.gesture, "gesture_phase")):
        phase = getattr(own, name)
        steps = np.diff(phase, append=phase[-1])
        steps *= (np.diff(clip, append=clip[-1]) == 0) & (steps < ONCE_APART - 0.5)
        onward = np.where(beyond < 0, steps[0], steps[max(last - 1, 0)])
        setattr(new, name, phase[earlier] + steps[earlier] * share + onward * beyond)
    return new, earlier, beyond != 0


def shift(own: Motion, move: tuple[float, ...], turn: float) -> None:
    """It turns about its first place."""
    pivot = own.position[own.alive.argmax()].copy()
    own.position = turned(own.position - pivot, turn) + pivot + move
    own.heading, own.gaze = own.heading + turn, turned(own.gaze, turn)


def drape(own: Motion, terrain: Terrain) -> bool:
    """Puts it on the ground, where there is any. Says whether there is all the way."""
    heights = terrain.settle(own.position)[0][:, 2]
    own.position[:, 2] = np.where(np.isnan(heights) | own.aloft, own.position[:, 2], heights)
    return not np.isnan(heights[own.alive & ~own.aloft]).any()

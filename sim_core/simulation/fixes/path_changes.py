"""Changes to one agent's motion: its path, its timing and its position. Each array runs over the frames."""

import numpy as np

from ...animation.playback.pace import ONE_SHOT_PHASE_JUMP
from ...base.arrays import Bools, Floats, Ints
from ...base.vectors import as_complex, rotate_z, xy_lengths
from ...environment.controls.curves import Polyline
from ...environment.ground.terrain import Terrain
from ...recording.modes import Mode
from ...recording.splicing import RecordedMotion

_MIN_PATH_LENGTH = 0.05  # metres: a shorter path says nothing of when to be where
_TANGENT_SPAN = 0.4  # metres before and after, whose chord is a path's direction


def follow_path(motion: RecordedMotion, life: slice, points: Floats) -> None:
    """Moves one life on to a new path, as far along it as it was along the old: its stops stay stops."""
    old, new = (Polyline(np.ascontiguousarray(path[:, :2])) for path in (motion.position[life], points))
    covered = np.append(0, np.cumsum(xy_lengths(np.diff(motion.position[life], axis=0))))
    has_walked = old.length > _MIN_PATH_LENGTH
    shares = covered / old.length if has_walked else np.linspace(0, 1, len(covered))
    distances = np.minimum(shares * new.length, new.length * (1 - 1e-12))
    tangents = as_complex(new.tangents(distances, _TANGENT_SPAN))
    if has_walked:
        turn = np.angle(tangents * as_complex(old.tangents(covered, _TANGENT_SPAN)).conj())
        motion.heading[life] += np.unwrap(turn)
    else:
        motion.heading[life] = np.unwrap(np.angle(tangents))
    heights = np.interp(distances, np.append(0, np.cumsum(xy_lengths(np.diff(points, axis=0)))), points[:, 2])
    motion.position[life], motion.squeeze[life] = np.column_stack([new.at(distances), heights]), 0


def retimed(motion: RecordedMotion, delay: float, pace: float) -> Floats:
    """Returns the time that each frame shows if the motion is some frames later, and `pace` times as fast."""
    born = motion.alive.argmax()
    return born + (np.arange(len(motion.alive), dtype=float) - born - delay) * pace


def resample(motion: RecordedMotion, wanted: Floats) -> tuple[RecordedMotion, Ints, Bools]:
    """Returns the motion at the time that is `wanted` for each frame, in frames.

    It also returns the frame that each then shows, and which lie beyond the recording, where it stays put.
    """
    last = len(motion.alive) - 1
    earlier = np.floor(wanted.clip(0, last) + 1e-9).astype(np.int64)
    later, share = np.minimum(earlier + 1, last), wanted.clip(0, last) - earlier
    beyond, new = wanted - wanted.clip(0, last), motion.part(earlier)
    share *= motion.alive[earlier] & motion.alive[later]
    # A position leaps from the feet to the pelvis as a fall begins.
    share *= (motion.mode[earlier] == Mode.RAGDOLL) | (motion.mode[later] != Mode.RAGDOLL)
    new.position += (motion.position[later] - new.position) * share[:, None]
    for name in ("heading", "pitch", "roll"):
        angles = getattr(new, name)
        angles += (getattr(motion, name)[later] - angles) * share
    for clip, name in ((motion.clip, "phase"), (motion.gesture, "gesture_phase")):
        phase = getattr(motion, name)
        steps = np.diff(phase, append=phase[-1])
        steps *= (np.diff(clip, append=clip[-1]) == 0) & (steps < ONE_SHOT_PHASE_JUMP - 0.5)
        onward = np.where(beyond < 0, steps[0], steps[max(last - 1, 0)])
        setattr(new, name, phase[earlier] + steps[earlier] * share + onward * beyond)
    new.blend = _blends_shown(motion.blend, earlier)
    return new, earlier, beyond != 0


def _blends_shown(blend: Floats, shown: Ints) -> Floats:
    """Moves each blend's length to the first new frame that shows its own frame, or a later one."""
    latest = np.maximum.accumulate(np.where(blend > 0, np.arange(len(blend)), 0))[shown]
    return blend[latest] * (np.diff(latest, prepend=latest[0]) > 0)


def shift(motion: RecordedMotion, move: tuple[float, ...], turn: float) -> None:
    """Turns the whole motion about its first position, and moves it."""
    pivot = motion.position[motion.alive.argmax()].copy()
    motion.position = rotate_z(motion.position - pivot, turn) + pivot + move
    motion.heading, motion.gaze = motion.heading + turn, rotate_z(motion.gaze, turn)
    motion.squeeze = 0 * motion.squeeze  # The gaps were on its old path.


def put_on_ground(motion: RecordedMotion, terrain: Terrain) -> bool:
    """Puts the motion on the ground, where there is any. Returns whether there is all the way."""
    heights = terrain.snap_to_floor(motion.position)[0][:, 2]
    motion.position[:, 2] = np.where(np.isnan(heights) | motion.aloft, motion.position[:, 2], heights)
    return not np.isnan(heights[motion.alive & ~motion.aloft]).any()

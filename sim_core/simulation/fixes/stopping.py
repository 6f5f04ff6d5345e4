"""Stops one agent while a fix plays a clip that does not travel, and lets it go on afterwards."""

import numpy as np

from ...animation.playback.playback import root_motion_at
from ...base.arrays import Bools, Floats
from ...base.vectors import as_complex, from_complex, wrap_angles, xy_lengths
from ...recording.splicing import RecordedMotion
from ...scene.character import Character, Clip

# The half of a blend between clips that follows the change is about this long.
_STOPPING_SECONDS = 0.2
_STARTING_SECONDS = 0.4
_UNMOVED = 1e-5  # metres or radians in a frame
_DETOUR = 5  # metres walked to make up for each metre that a clip has moved the agent


def stops_its_agent(clip: Clip, character: Character) -> bool:
    """Returns whether a clip is no gait. A walk or a run is one even if it has no measured stride."""
    return clip.travel is None and clip.name not in {*character.walk, *character.run}


def stopped_times(motion: RecordedMotion, is_stopped: Bools, fps: float) -> Floats:
    """Returns the time in `motion`, in frames, that each frame shows if the agent stops on the given ones.

    Only walking is put off. Time passes as before while the agent stands, is aloft or is out of the shot.
    """
    steps = xy_lengths(np.diff(motion.position, axis=0)) + np.abs(np.diff(motion.heading))
    is_on_foot = motion.alive & ~motion.aloft
    is_walking = np.append((steps > _UNMOVED) & is_on_foot[:-1] & motion.alive[1:], False)
    times, time, pace = np.zeros(len(is_stopped)), 0.0, float(not is_stopped[0])
    for frame, has_to_stop in enumerate(is_stopped.tolist()):
        times[frame], shown = time, int(time)
        if not motion.alive[shown]:
            pace = float(not has_to_stop)
        elif has_to_stop:
            pace = max(pace - 1 / (_STOPPING_SECONDS * fps), 0)
        else:
            pace = min(pace + 1 / (_STARTING_SECONDS * fps), 1)
        time += pace if is_walking[shown] else 1
    return times


def add_root_motion(
    motion: RecordedMotion, first: int, stop: int, clip: Clip, size: float, fps: float
) -> None:
    """Moves and turns the agent as the clip's path does on those frames. It then eases back to its route."""
    assert clip.path is not None
    phase = motion.phase[first:stop]
    start, facing = root_motion_at(clip.path, phase[:-1] % 1)
    end, end_facing = root_motion_at(clip.path, phase[:-1] % 1 + np.diff(phase))
    turns = np.append(0, np.cumsum(end_facing - facing))
    steps = (end - start) * np.exp(1j * (motion.heading[first : stop - 1] + turns[:-1] - facing)) * size
    offsets = np.append(0, np.cumsum(steps))

    covered = np.cumsum(np.abs(np.diff(as_complex(motion.position[stop - 1 :]))))
    offsets = np.append(offsets, offsets[-1] * (1 - covered / (_DETOUR * abs(offsets[-1]) + 1e-9)).clip(0))
    elapsed = np.arange(1, len(covered) + 1) / fps
    turns = np.append(turns, turns[-1] - wrap_angles(turns[-1]) * (elapsed / _STARTING_SECONDS).clip(0, 1))
    motion.position[first:, :2] += from_complex(offsets)
    motion.heading[first:] += turns

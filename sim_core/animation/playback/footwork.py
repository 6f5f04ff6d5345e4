"""Fits the recorded gaits to what only the finished path shows: side steps, treads, starts, stops and turns.

The recording keeps the idle and the gaits that the simulation chose, so fixes and locks are unaffected.
"""

import numpy as np

from ...base import jit
from ...base.arrays import Floats, smoothed
from ...recording.recording import Recording
from ...scene.model import Scene
from .clip_runs import DURATION, IS_ONCE, LONGEST, NATURAL_SPEED, LayerRows
from .gait_timing import GaitTiming
from .life_motion import LifeMotion, gait_stride
from .own_footwork import OwnFootwork
from .pace import stride_share_of
from .stair_steps import flights_in

_EASING_TIME = 0.2  # seconds before and after a change of stride


def fit_footwork(scene: Scene, batch: Recording, motion: LifeMotion, rows: LayerRows) -> bool:
    """Changes the body's clips and phases, and `motion.stretch`. Returns whether a clip changed."""
    characters = [scene.characters[name] for name in batch.character_names]
    own = {
        index: OwnFootwork(character, batch.clip_names)
        for index, character in enumerate(characters)
        if character.footwork and character.fit_steps
    }
    has_own, recorded = np.isin(motion.character, list(own)), rows.clip.copy()
    timings = {
        life: GaitTiming(characters[motion.character[life]], batch, motion, rows, life)
        for life in np.flatnonzero(has_own | (motion.is_sloping & motion.fits_steps)).tolist()
    }
    for life in np.flatnonzero(has_own).tolist():
        own[motion.character[life]].choose_directions(timings[life])
    _retime_side_steps(motion, rows, recorded, float(batch.fps))
    for life, timing in timings.items():
        events = [
            *flights_in(timing),
            *(own[motion.character[life]].events_in(timing) if has_own[life] else ()),
        ]
        for _, fit in sorted(events, key=lambda event: event[0]):
            fit()
        if (timing.stretch != 1).any():
            radius = min(round(_EASING_TIME * batch.fps), len(timing.stretch) - 1)
            timing.stretch[:] = smoothed(timing.stretch, radius)
    return bool(own) and not np.array_equal(recorded, rows.clip)


@jit.kernel()
def _retime_side_steps(motion: LifeMotion, rows: LayerRows, recorded: Floats, fps: float) -> None:
    """Adds to each gait's phase what it gains by shorter strides, or by not being the `recorded` clip."""
    lives = motion.lives
    for life in np.flatnonzero(motion.fits_steps):
        clips, gained = rows.clips[motion.character[life]], 0.0
        for row in range(lives.start[life], lives.start[life] + lives.length[life]):
            now, old, speed = clips[int(rows.clip[row])], clips[int(recorded[row])], motion.speed[row]
            if not old[NATURAL_SPEED] or old[IS_ONCE]:
                gained = 0.0
                continue
            rows.phase[row] += gained
            simulated = stride_share_of(speed, old[NATURAL_SPEED], old[LONGEST], motion.grade[row])
            simulated *= old[NATURAL_SPEED] * old[DURATION]
            stride = gait_stride(motion, now, row) * now[NATURAL_SPEED] * now[DURATION]
            gained += speed * motion.cadence[life] / fps * (1 / stride - 1 / simulated)

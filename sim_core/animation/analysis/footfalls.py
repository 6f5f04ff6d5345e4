"""Finds when each foot is down. Feet are samples x feet x (ankle, toe) x 3, from the agent's origin."""

import numpy as np

from ...base.arrays import Bools, Floats, equal_runs
from ...base.vectors import as_complex

# Shares of the leg's length.
_DOWN = 0.045
_STILL = 0.3  # in a second

# Of the body's speed, in any gait and in a walk: a foot that goes back more slowly than this is in the air.
_BACKWARDS = (0.75, 0.6)
# Of the cycle, in any gait and in a walk: with no foot down for less of it, one is down for all of it.
_AIRBORNE = (0.2, 0.5)
_BRIEF_IN_GAIT, _BRIEF = 0.04, 0.1  # of the cycle; seconds


def footfall_of(feet: Floats, travel: Floats) -> float:
    """Returns the share of the stride at which the first foot is farthest ahead: `Clip.footfall`."""
    return float(travel[feet[:, 0, 0, 0].argmax()] / travel[-1]) if feet.size else 0.0


def contacts_in_gait(feet: Floats, travel: Floats, lengths: Floats, *, is_walk: bool) -> Bools:
    """Returns whether each foot is down (samples x feet): low, and moving back as the body travels."""
    lift = (feet[..., 2] - feet[..., 2].min(axis=0)) / lengths[:, None]
    backwards = -np.gradient(feet[..., 0], axis=0) / np.gradient(travel)[:, None, None]
    is_touching = ((lift < _DOWN) & (backwards > _BACKWARDS[is_walk])).any(axis=2)
    is_down = _without_flicker(is_touching, _BRIEF_IN_GAIT * len(feet), True)
    airborne = np.flatnonzero(~is_down.any(axis=1))
    if len(airborne) < _AIRBORNE[is_walk] * len(feet):
        unfit = lift / _DOWN + np.abs(backwards - 1)
        is_down[airborne, unfit.min(axis=2)[airborne].argmin(axis=1)] = True
    return is_down


def contacts_in_place(
    feet: Floats, path: Floats | None, floors: Floats, lengths: Floats, seconds: float
) -> Bools:
    """Returns which feet are down in a clip that is no gait. `floors` are the joints' rest heights."""
    on_ground = as_complex(feet)
    if path is not None:
        on_ground = on_ground * np.exp(1j * path[:, 2, None, None]) + as_complex(path)[:, None, None]
    rate = (len(feet) - 1) / seconds
    is_still = np.abs(np.gradient(on_ground, axis=0)) * rate < _STILL * lengths[:, None]
    is_low = feet[..., 2] - floors < _DOWN * lengths[:, None]
    return _without_flicker((is_still & is_low).any(axis=2), _BRIEF * rate, False)


def _without_flicker(is_down: Bools, least: float, is_loop: bool) -> Bools:
    """Returns the contacts with brief gaps filled, and then brief touches dropped."""
    count = len(is_down)
    columns = np.tile(is_down, (3, 1)) if is_loop else is_down.copy()
    for column in columns.T:
        for brief in (False, True):
            for first, stop in equal_runs(column)[1:-1]:
                if column[first] == brief and stop - first < least:
                    column[first:stop] = not brief
    return columns[count : 2 * count] if is_loop else columns

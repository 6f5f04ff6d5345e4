"""Finds when each foot is down. Feet are samples x feet x (ankle, toe) x 3, from the agent's origin."""

import numpy as np

from ...base.arrays import Bools, Floats, equal_runs
from ...base.vectors import as_complex

# Shares of the leg's length.
_DOWN = 0.045
_STILL = 0.3  # in a second

_DOWN_OF_STRIDE = 0.011  # in a stride that is long for the leg, as a run's is, this counts instead
_LEAPING = 0.25  # of the feet's swing: the height from which a foot cannot be taken to carry the body

# Shares of the body's speed.
_BACKWARDS = (0.4, 0.6)  # in any gait and in a walk: a foot that goes back more slowly is in the air
_MOST_SLIP = 0.25  # on average, that the foot lock can take out of a walk

# Shares of the cycle.
_AIRBORNE = (0.1, 0.2)  # with no foot down for less of it, any gait is a walk; for more, none is
_DOUBLE_SUPPORT = 0.1  # the least for which a walker has both feet down, so that frames seldom miss it
_BRIEF_IN_GAIT, _BRIEF = 0.04, 0.1  # of the cycle; seconds


def footfall_of(feet: Floats, travel: Floats) -> float:
    """Returns the share of the stride at which the first foot is farthest ahead: `Clip.footfall`."""
    return float(travel[feet[:, 0, 0, 0].argmax()] / travel[-1]) if feet.size else 0.0


def passing_of(feet: Floats, travel: Floats, footfall: float) -> float | None:
    """Returns `Clip.passing`, or None unless a gait has two feet that pass each other."""
    if feet.shape[1] != 2:
        return None
    lead = feet[:, 0, 0, 0] - feet[:, 1, 0, 0]
    lead = lead - lead.mean()
    passes = np.flatnonzero((lead[:-1] > 0) & (lead[1:] <= 0))
    shares = np.interp(
        passes + lead[passes] / (lead[passes] - lead[passes + 1]), np.arange(len(lead)), travel
    )
    return float(((shares / travel[-1] - footfall) % 1).min()) if len(passes) else None


def leaps(feet: Floats) -> bool:
    """Returns whether a gait on the spot leaves the ground: for long, no foot is low and moving back."""
    is_low = feet[..., 2] - feet[..., 2].min(axis=0) < _LEAPING * np.ptp(feet[..., 0], axis=0).max()
    is_carried = (is_low & (np.gradient(feet[..., 0], axis=0) < 0)).any(axis=(1, 2))
    return bool(is_carried.mean() < 1 - _AIRBORNE[1])


def contacts_in_gait(feet: Floats, travel: Floats, lengths: Floats, *, is_walk: bool) -> Bools:
    """Returns whether each foot is down (samples x feet): low, and moving back as the body travels.

    In a walk, one foot or another is always down, even if none is ever quite low or still.
    """
    near = np.maximum(_DOWN * lengths, _DOWN_OF_STRIDE * travel[-1])
    lift = (feet[..., 2] - feet[..., 2].min(axis=0)) / near[:, None]
    backwards = -np.gradient(feet[..., 0], axis=0) / np.gradient(travel)[:, None, None]
    is_touching = ((lift < 1) & (backwards > _BACKWARDS[is_walk])).any(axis=2)
    is_down = _without_flicker(is_touching, _BRIEF_IN_GAIT * len(feet), True)
    slip = np.average((1 - backwards.max(axis=(1, 2))).clip(0), weights=np.gradient(travel))
    if (is_walk and slip < _MOST_SLIP) or is_down.any(axis=1).mean() > 1 - _AIRBORNE[0]:
        # Height only decides between feet that keep pace about equally well.
        return _always_supported(is_down, (np.abs(backwards - 1) + lift / 4).min(axis=2))
    return is_down


def _always_supported(is_down: Bools, unfitness: Floats) -> Bools:
    """Returns a loop's contacts, lengthened so that each foot lands a little before the last one leaves."""
    count = len(is_down) - 1  # The last sample is the first again.
    spans = (np.arange(count)[:, None] + np.arange(max(round(_DOUBLE_SUPPORT * count), 2) + 1)) % count
    spans = spans[~np.any(is_down[spans].all(axis=1), axis=1)]
    supported = is_down.copy()
    supported[spans, (unfitness * ~is_down)[spans].sum(axis=1).argmin(axis=1)[:, None]] = True
    supported[-1] = supported[0]
    return _without_flicker(supported, _BRIEF_IN_GAIT * count, True)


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

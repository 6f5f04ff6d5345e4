"""The detours by which one agent can let another pass: it steps aside or waits, and then rejoins its path."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Floats, Ints, equal_runs, hann_filter
from ...base.vectors import wrap_angles
from .recorded_bodies import Bodies

WIDEST = 1.6  # metres aside, for bodies of a person's size
_ASIDE = (0.15, 0.3, 0.45, 0.6, 0.8, 1.0, 1.3, WIDEST)
_LAGS = (0, 0.3, -0.3, 0.6, -0.6, 1.0, 1.5, 2.2, 3.0)  # seconds
_RAMPS = (2.0, 1.2, 3.0, 0.8)  # seconds for going aside, and again for coming back; the best first
_HOLDS = (0.2, 0.8, 2.0)  # seconds before and after the encounter for which it stays aside
_DIRECTIONS = 12  # in which one who stands can step
_PEAK_SLOPE, _PEAK_CURVATURE = 1.5, 6.0  # of a smoothstep
_CATCHING_UP = 0.3  # the share by which it may go faster than it did
_ACCELERATION = 2.5  # m/s²
_SIDEWAYS_SPEED = 0.9  # m/s
_WALKING, _MOVING = 0.4, 0.12  # m/s
_TURNING_SECONDS, _SMOOTHING_SECONDS = 0.8, 0.15
_TURN_RATE = np.radians(270)
_PERSON = 0.4  # metres between two people who touch


class Detours(NamedTuple):
    """Some detours, the gentlest first, as arrays of detours x frames."""

    sources: Floats  # the frame of its own path that the agent has reached
    offsets: Array  # from there, complex

    def bodies(self, own: Bodies, rows: Ints) -> Bodies:
        """Returns the agent on these detours, still facing as it did on its own path."""
        frames, sources = np.arange(own.xy.shape[1]), self.sources[rows]
        xy, z, heading = (np.interp(sources, frames, values[0]) for values in own[:3])
        return own._replace(xy=xy + self.offsets[rows], z=z, heading=heading)


def detours_for(
    own: Bodies, first: int, last: int, fps: float, touching: float, *, is_leaving: bool
) -> Iterator[Detours]:
    """Yields detours for an encounter from frame `first` to `last` of `own`, which is one life or its part.

    `touching` is the distance at which the two bodies touch. One who `is_leaving` must be back by its end.
    """
    time = np.arange(own.xy.shape[1]) / fps
    start, end = first / fps, last / fps
    before, after = (int(np.clip(frame, 0, len(time) - 1)) for frame in (first - fps / 2, last + fps / 2))
    velocity = (own.xy[0, after] - own.xy[0, before]) * fps / max(after - before, 1)
    speed, scale = abs(velocity), max(touching / _PERSON, 0.25)
    if speed > _WALKING:
        offsets = [0j, *(side * 1j * velocity / speed * metres for metres in _ASIDE for side in (-1, 1))]
    else:
        turns = np.exp(2j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS + 1j * own.heading[0, first])
        offsets = [0j, *(turn * metres for metres in _ASIDE[1:] for turn in turns)]
    lags = (
        _LAGS
        if speed > _WALKING
        else _LAGS[:1]
        if np.ptp(np.abs(own.xy - own.xy[0, 0])) < 0.3
        else (0, 1, 2.2)
    )
    options = np.array(list(itertools.product(offsets, lags, _RAMPS, _HOLDS)))
    offset, (lag, ramp, hold) = options[:, 0], options[:, 1:].real.T
    cost = np.abs(offset) + 0.9 * np.abs(lag) + 0.3 * (lag < 0) + 0.1 * hold
    cost += 0.1 * np.argmax(ramp[:, None] == _RAMPS, axis=1)
    offset = offset * scale
    metres, room_after = np.abs(offset), np.where(is_leaving | (lag < 0), time[-1] - end - hold, np.inf)
    # It may be aside already as it comes into the shot, but it cannot have waited before that.
    cost += 0.5 * ((metres > 0) & (ramp + hold > start))
    slowing, hurrying = _PEAK_SLOPE * np.abs(lag), _PEAK_SLOPE * np.abs(lag) / _CATCHING_UP
    least = np.sqrt(_PEAK_CURVATURE * np.abs(lag) * max(speed, 1) / _ACCELERATION)
    lag_in, lag_out = (np.maximum(np.where(each, slowing, hurrying), least) for each in (lag > 0, lag < 0))
    is_possible = (lag == 0) | ((lag_in <= start - hold) & (lag_out <= room_after))
    is_possible &= _PEAK_SLOPE * metres / ramp <= _SIDEWAYS_SPEED * scale
    is_possible &= _PEAK_CURVATURE * metres / ramp**2 <= _ACCELERATION * scale
    lag_in = np.maximum(lag_in, np.minimum(ramp, start - hold))
    lag_out = np.maximum(lag_out, np.minimum(ramp, room_after))
    order = np.flatnonzero(is_possible)[np.argsort(cost[is_possible], kind="stable")]
    for rows in np.array_split(order[:, None], len(order) // 64 + 1):
        rising, falling = time - (start - hold[rows]), (end + hold[rows]) - time
        late = lag[rows] * _eased(rising, lag_in[rows]) * _eased(falling, lag_out[rows])
        aside = offset[rows] * _eased(rising, ramp[rows]) * _eased(falling, ramp[rows])
        yield Detours((np.arange(len(time)) - late * fps).clip(0, len(time) - 1), aside)


def _eased(time: Floats, ramp: Floats) -> Floats:
    """Returns a smoothstep that reaches 1 at time 0, after `ramp` seconds."""
    share = (1 + time / np.maximum(ramp, 1e-9)).clip(0, 1)
    return share**2 * (3 - 2 * share)


def turns_for(xy: Array, heading: Floats, offsets: Array, fps: float) -> Floats | None:
    """Returns how far a detour turns its agent so that it faces where it goes, or None if that is too quick.

    One who stands turns before it sets off, and turns back after it has arrived.
    """
    if len(xy) < 2:
        return np.zeros(len(xy))
    sideways = np.gradient(offsets) * fps
    velocity = np.abs(np.gradient(xy - offsets)) * fps + sideways * np.exp(-1j * heading)
    turns, is_moving = np.angle(velocity) * (sideways != 0), np.abs(velocity) > _MOVING
    for first, stop in equal_runs(is_moving & (sideways != 0)):
        run = np.unwrap(turns[first:stop])
        turns[first:stop] = run + wrap_angles(run.mean()) - run.mean()
    pad = max(round(_TURNING_SECONDS * fps), 1)
    is_near_a_step = hann_filter(np.pad(1.0 * (is_moving & (sideways != 0)), pad), pad) > 0
    known = np.flatnonzero(is_moving | ~is_near_a_step)
    turns = np.interp(np.arange(len(xy)), known, (turns * is_moving)[known])
    radius = round(_SMOOTHING_SECONDS * fps)
    turns = hann_filter(np.pad(turns, radius, "edge"), radius)
    return turns if np.abs(np.diff(turns)).max() * fps <= _TURN_RATE else None

"""Moves feet that were planted along an agent's own path on to supports that tilt, or that it leaves."""

import numpy as np

from ...base.arrays import Bools, Floats, equal_runs, smoothed
from ...base.quaternions import UP, multiply, norm, rotate, rotation_between
from ..supports.carriers import turned
from ..supports.own_motion import OwnMotion
from .leg_ik import LegTargets

_MAX_STRADDLE = 0.45  # of the hips' distance from the root: how far a foot stays behind on another support
_HANDOVER_TIME = 0.3  # seconds before and after a change of support, in which the feet take its tilt


def plant_on_supports(
    targets: LegTargets, ankles: Floats, hips: Floats, motion: OwnMotion, spans: list[slice], fps: float
) -> LegTargets:
    """Returns the targets for a body that stays upright, so that its legs take up the support's tilt."""
    moves, up, root = targets.moves.copy(), motion.up.copy(), motion.position[:, None]
    for span in spans:
        part = motion.subset(span)
        if changes := [first for first, _ in equal_runs(part.support)[1:]]:
            up[span] = _without_jumps(part.up, changes, max(round(_HANDOVER_TIME * fps), 1))
            reach = _MAX_STRADDLE * norm(hips[span] - root[span]).mean()
            for leg in range(moves.shape[1]):
                moves[span, leg] += _straddle(part, targets.bearing[span, leg] > 0.5, reach)
    tilt = rotation_between(UP, up)[:, None]
    moves = root + rotate(tilt, ankles + moves - root) - ankles
    return targets._replace(moves=moves, tilt=tilt if targets.tilt is None else multiply(tilt, targets.tilt))


def _without_jumps(values: Floats, changes: list[int], radius: int) -> Floats:
    """Returns the values with the jump before each of these rows spread over its neighbours."""
    jumps = np.zeros_like(values)
    jumps[changes] = values[changes] - values[np.subtract(changes, 1)]
    stairs, radius = jumps.cumsum(axis=0), min(radius, len(values) - 1)
    return values - stairs + np.column_stack([smoothed(column, radius) for column in stairs.T])


def _straddle(motion: OwnMotion, is_down: Bools, reach: float) -> Floats:
    """Returns how far a foot must move to stay on its own support while the body is over another."""
    carried = turned(np.diff(motion.world, axis=0), -motion.turn[:-1]) - np.diff(motion.position, axis=0)
    offsets = np.zeros((len(is_down), 3))
    for first, stop in equal_runs(is_down):
        support = motion.support[first : stop - 1]
        if is_down[first] and (support != support[:1]).any():
            # The body passes over a foot in the middle of its stance.
            own = first + np.flatnonzero(support == support[len(support) // 2])
            steps = np.arange(first, stop - 1)
            offsets[first + 1 : stop] = np.cumsum(
                carried[steps.clip(own[0], own[-1])] - carried[steps], axis=0
            )
            offsets[first:stop] -= offsets[own[0]].copy()
    if not offsets.any():
        return offsets
    offsets *= np.minimum(reach / np.maximum(norm(offsets), 1e-9), 1)[:, None]
    down = np.flatnonzero(is_down)
    return np.column_stack([np.interp(np.arange(len(offsets)), down, axis) for axis in offsets[down].T])

"""Moves feet that were planted along an agent's own path on to supports that tilt, or that it leaves."""

import numpy as np

from ...base.arrays import Bools, Floats, equal_runs
from ...base.quaternions import UP, multiply, norm, normalized, rotate, rotation_between
from ..supports.carriers import turned
from ..supports.own_motion import OwnMotion, without_jumps
from .leg_ik import LegTargets

_MAX_STRADDLE = 0.45  # of the hips' distance from the root: how far a foot stays behind on another support
_INSTEP = 0.04  # metres ahead of the ankle: where that is decides what a foot stands on
_LONGEST_STRADDLE = 0.6  # seconds


def plant_on_supports(
    targets: LegTargets, ankles: Floats, hips: Floats, motion: OwnMotion, spans: list[slice], fps: float
) -> LegTargets:
    """Returns the targets for a body that stays upright, so that its legs take up the support's tilt."""
    moves, up, root = targets.moves.copy(), motion.up.copy(), motion.position[:, None]
    for span in spans:
        part = motion.subset(span)
        if changes := part.changes:
            up[span] = without_jumps(part.up, changes, fps)
            reach = _MAX_STRADDLE * norm(hips[span] - root[span]).mean()
            for leg in range(moves.shape[1]):
                planted = ankles[span, leg] + moves[span, leg]
                offsets = _straddle(part, changes, planted, targets.bearing[span, leg] > 0.5, fps)
                moves[span, leg] += offsets * np.minimum(reach / norm(offsets).clip(1e-9), 1)[:, None]
    tilt = rotation_between(UP, up)[:, None]
    moves = root + rotate(tilt, ankles + moves - root) - ankles
    return targets._replace(moves=moves, tilt=tilt if targets.tilt is None else multiply(tilt, targets.tilt))


def _straddle(motion: OwnMotion, changes: list[int], ankle: Floats, is_down: Bools, fps: float) -> Floats:
    """Returns how far a planted foot must move to stay on one support while the body is over the other.

    The two meet where the body passes from one to the other, on each of the rows in `changes`.
    """
    steps = np.diff(motion.position, axis=0)
    carried = turned(np.diff(motion.world, axis=0), -motion.turn[:-1]) - steps
    offsets, window = np.zeros((len(is_down), 3)), round(_LONGEST_STRADDLE * fps)
    for first, stop in equal_runs(is_down):
        for change in (row for row in changes if is_down[first] and first <= row < stop - 1):
            ahead, offset, has_crossed = normalized(steps[change - 1] * [1, 1, 0]), np.zeros(3), False
            start = max(first, change - window)
            from_edge = motion.world[start:stop] - motion.world[change - 1 : change + 1].mean(axis=0)
            beyond = (turned(from_edge, -motion.turn[change]) + (ankle - motion.position)[start:stop]) @ ahead
            for row in range(start, min(stop - 1, change + window) if ahead.any() else start):
                has_crossed = has_crossed or beyond[row - start] + offset @ ahead > -_INSTEP
                move = carried[max(row, change) if has_crossed else min(row, change - 1)] - carried[row]
                offsets[row + 1 : stop] += move
                offset += move
    if not offsets.any():
        return offsets
    down = np.flatnonzero(is_down)
    return np.column_stack([np.interp(np.arange(len(offsets)), down, axis) for axis in offsets[down].T])

"""An agent's own motion: the path that it would take if nothing that it stands on ever moved.

That path has no break where the agent steps from one support to another, so gaits, foot locking and lean
are worked out along it as on still ground. What they add to a pose is relative to the agent's root, and so
holds in the world too.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, equal_runs, smoothed
from ...base.columns import NONE
from ...base.quaternions import UP
from .carriers import Carrier, RestPath, turned

_HANDOVER_TIME = 0.3  # seconds before and after a change of support, over which a jump is spread


class OwnMotion(NamedTuple):
    """One agent's motion relative to its supports, with a row for each frame."""

    position: Floats
    turn: Floats  # radians that its supports have turned it: its own heading is the recorded one less this
    up: Floats  # its support's Z axis, along the axes of `position`
    world: Floats  # the positions that were given
    frames: Ints  # the scene's
    support: Ints  # a key of the carriers, or NONE on still ground

    def subset(self, chosen: Bools | slice) -> "OwnMotion":
        return OwnMotion._make(column[chosen] for column in self)

    @property
    def changes(self) -> list[int]:
        """The rows on which it has another support than on the one before."""
        return [first for first, _ in equal_runs(self.support)[1:]]

    def eased_path(self, fps: float) -> Floats:
        """Returns its positions from the first, with no jump in its speed where the support changes.

        One who steps on to a belt is at once slower, relative to that, but no stride can change at once.
        """
        path, changes = (
            self.position - self.position[0],
            [row for row in self.changes if row < len(self.turn) - 1],
        )
        if changes:
            path[1:, :2] = without_jumps(np.diff(path[:, :2], axis=0), changes, fps).cumsum(axis=0)
        return path


def without_jumps(values: Floats, changes: list[int], fps: float) -> Floats:
    """Returns the values with the jump before each of these rows spread over its neighbours."""
    jumps = np.zeros_like(values)
    jumps[changes] = values[changes] - values[np.subtract(changes, 1)]
    stairs, radius = jumps.cumsum(axis=0), min(max(round(_HANDOVER_TIME * fps), 1), len(values) - 1)
    return values - stairs + np.column_stack([smoothed(column, radius) for column in stairs.T])


def own_motion(
    carriers: Mapping[int, Carrier], support: Ints, first_frame: int, position: Floats
) -> OwnMotion | None:
    """Returns an agent's motion relative to its supports, or None if none of them moves.

    `support` and `position` are as recorded, on consecutive frames from the scene's `first_frame`.
    """
    if not carriers or not (is_carried := np.isin(support, list(carriers))).any():
        return None
    support, frames = np.where(is_carried, support, NONE), first_frame + np.arange(len(support))
    own, turn, up = position.astype(float), np.zeros(len(frames)), np.tile(UP, (len(frames), 1))
    for first, stop in equal_runs(support):
        # A support also has the step to the first frame of the next.
        rows = slice(first, stop + 1)
        if carrier := carriers.get(support[first]):
            rest = carrier.rest_path(frames[rows], position[rows])
        else:
            rest = RestPath(position[rows], np.zeros(len(frames[rows])), np.tile(UP, (len(frames[rows]), 1)))
        own[rows] = own[first] + turned(rest.position - rest.position[0], rest.yaw[0] - turn[first])
        turn[rows] = turn[first] + rest.yaw - rest.yaw[0]
        up[rows] = turned(rest.up, -turn[rows])
    return OwnMotion(own, turn, up, position, frames, support)

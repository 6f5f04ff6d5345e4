"""Keeps riders on the mounts that fixes have moved, delayed or hidden."""

import numpy as np

from ...animation.playback.rides import carrier_agents, carrying_pairs
from ...base.arrays import Ints
from ...base.vectors import as_complex, from_complex
from ...recording.recording import Recording, select_agents
from ...recording.splicing import RecordedMotion, motion_of, with_motion


def with_riders_following(unfixed: Recording, fixed: Recording, changed: Ints) -> tuple[Recording, Ints]:
    """Returns the fixed recording in which the riders of `changed` agents go with them, and those riders."""
    pairs, moved = carrying_pairs(unfixed), np.zeros(0, np.int64)
    while len(found := pairs[np.isin(pairs[:, 1], changed) & ~np.isin(pairs[:, 0], moved)]):
        (riders, rider_of), (mounts, mount_of) = (np.unique(part, return_inverse=True) for part in found.T)
        motion, carriers = motion_of(select_agents(fixed, riders)), carrier_agents(fixed)
        before, after = (motion_of(select_agents(each, mounts)) for each in (unfixed, fixed))
        for rider, mount in zip(rider_of.tolist(), mount_of.tolist(), strict=True):
            own = motion.part((slice(None), rider))
            aboard = np.flatnonzero((carriers[own.support] == mounts[mount]) & own.aloft)
            if len(aboard):
                _follow(own, aboard, before.part((slice(None), mount)), after.part((slice(None), mount)))
        fixed, moved, changed = with_motion(fixed, riders, motion), np.union1d(moved, riders), riders
    return fixed, moved


def _follow(rider: RecordedMotion, aboard: Ints, before: RecordedMotion, after: RecordedMotion) -> None:
    """Moves a rider as its mount has been moved. Off the mount, it keeps the nearest such change."""
    frames = np.arange(len(rider.alive))
    nearest = aboard[np.searchsorted((aboard[1:] + aboard[:-1]) / 2, frames)]
    turn, offsets = (after.heading - before.heading)[nearest], rider.position - before.position[nearest]
    offsets[:, :2] = from_complex(as_complex(offsets) * np.exp(1j * turn))
    rider.position[:] = after.position[nearest] + offsets
    rider.heading[:] += turn
    rider.alive[aboard] &= after.alive[aboard]
    # A mount that is later, or slower, stays in the shot for longer.
    stays = aboard[~before.alive[aboard] & after.alive[aboard] & ~rider.alive[aboard]]
    rider.alive[stays] = rider.alive.any()

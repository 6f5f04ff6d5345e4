"""A recording's falls: the poses of each ragdoll, kept only for the frames on which it moves."""

import bisect
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..base import quaternions
from ..base.arrays import Array, Floats, Ints

_COUNTS = ("agent", "first", "stop", "parts", "poses")  # an entry for each fall
FALL_KEYS = tuple(f"falls/{name}" for name in (*_COUNTS, "frames", "pelvis", "rotations"))


class Fall(NamedTuple):
    """One stretch of frames on which an agent is limp. Frames count from 0, and poses are in the world.

    No joint is apart, so the pelvis and the rotations say where every part is.
    """

    agent: int
    first: int
    stop: int  # the first frame on which it is no longer limp
    frames: Ints  # those that have a pose, rising from `first`. Each pose holds until the next
    pelvis: Floats  # poses x 3: the origin of the first part
    rotations: Floats  # poses x parts x 4, in 32 bits: from the ragdoll's reference pose

    def rows_at(self, frames: Ints) -> Ints:
        """Returns the index of the pose that holds on each of these frames."""
        return (np.searchsorted(self.frames, frames, "right") - 1).clip(0)

    def poses_at(self, times: Floats) -> tuple[Floats, Floats]:
        """Returns the pelvis and the rotations at times that need not be whole frames."""
        whole = np.floor(times + 1e-9).astype(np.int64)
        earlier, later = self.rows_at(whole), self.rows_at(whole + 1)
        return poses_between(self.pelvis, self.rotations, earlier, later, times - whole)

    def within(self, first: int, stop: int) -> "Fall":
        """Returns the part of it that lies on these frames, of which it must have some."""
        first, stop = max(first, self.first), min(stop, self.stop)
        rows = slice(*(self.rows_at(np.array([first, stop - 1])) + np.array([0, 1])))
        return Fall(
            self.agent, first, stop, self.frames[rows].clip(first), self.pelvis[rows], self.rotations[rows]
        )

    def delayed(self, frames: int) -> "Fall":
        return self._replace(first=self.first + frames, stop=self.stop + frames, frames=self.frames + frames)


def fall_from(agent: int, first: int, pelvis: Floats, rotations: Floats) -> Fall:
    """Returns the fall that has these poses on consecutive frames, without those that repeat."""
    rotations, is_new = rotations.astype(np.float32), np.ones(len(pelvis), bool)
    is_new[1:] = (pelvis[1:] != pelvis[:-1]).any(axis=1) | (rotations[1:] != rotations[:-1]).any(axis=(1, 2))
    frames = (first + np.flatnonzero(is_new)).astype(np.int32)
    return Fall(agent, first, first + len(pelvis), frames, pelvis[is_new], rotations[is_new])


def poses_between(
    pelvis: Floats, rotations: Floats, earlier: Ints, later: Ints, shares: Floats
) -> tuple[Floats, Floats]:
    """Returns the poses that lie these shares of the way from some rows to others."""
    places, turns = pelvis[earlier], rotations[earlier]
    if len(rows := np.flatnonzero((earlier != later) & (shares > 1e-6))):
        places[rows] += (pelvis[later[rows]] - places[rows]) * shares[rows, None]
        turns[rows] = quaternions.slerp(turns[rows], rotations[later[rows]], shares[rows, None])
    return places, turns


def sorted_falls(falls: Iterable[Fall]) -> tuple[Fall, ...]:
    """Returns falls in a recording's order: by agent, and then by frame."""
    return tuple(sorted(falls, key=attrgetter("agent", "first")))


def falls_of(falls: tuple[Fall, ...], agent: int) -> tuple[Fall, ...]:
    """Returns one agent's share of a recording's falls."""
    first, stop = (bisect.bisect_left(falls, each, key=attrgetter("agent")) for each in (agent, agent + 1))
    return falls[first:stop]


def falls_among(falls: tuple[Fall, ...], agents: Ints) -> tuple[Fall, ...]:
    """Returns the falls of these agents, each under its agent's position in that list."""
    numbered = enumerate(agents.tolist() if falls else ())
    return tuple(fall._replace(agent=number) for number, agent in numbered for fall in falls_of(falls, agent))


def arrays_of_falls(falls: tuple[Fall, ...]) -> dict[str, Array]:
    """Returns the members of a recording's file that hold its falls, if it has any."""
    if not falls:
        return {}
    counts = [
        (fall.agent, fall.first, fall.stop, fall.rotations.shape[1], len(fall.frames)) for fall in falls
    ]
    poses = (
        np.concatenate([fall.frames for fall in falls]),
        np.concatenate([fall.pelvis for fall in falls]),
        np.concatenate([fall.rotations.reshape(-1, 4) for fall in falls]),
    )
    return dict(zip(FALL_KEYS, (*np.array(counts, np.int32).T.copy(), *poses), strict=True))


def falls_in_arrays(arrays: Mapping[str, Array]) -> tuple[Fall, ...]:
    """Returns the falls that `arrays_of_falls` has packed, once `check_fall_arrays` has passed them."""
    agent, first, stop, parts, poses, frames, pelvis, rotations = (arrays[key] for key in FALL_KEYS)
    ends = np.cumsum(poses)[:-1]
    turns = np.split(rotations, np.cumsum(poses.astype(np.int64) * parts)[:-1])
    turns = [each.reshape(count, -1, 4) for each, count in zip(turns, poses.tolist(), strict=True)]
    spans = agent.tolist(), first.tolist(), stop.tolist()
    return tuple(map(Fall, *spans, np.split(frames, ends), np.split(pelvis, ends), turns))

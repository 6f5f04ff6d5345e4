"""A recording as one row for each agent and frame that it is alive on: by agent, and then by frame.

So a life is one run of rows, and their number grows only with the agents' lifetimes.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints, as_kernel_array, repeat_indices
from ...recording.recording import Recording
from ..supports.carriers import Carrier
from ..supports.own_motion import OwnMotion, own_motion


class Lives(NamedTuple):
    agent: Ints
    first: Ints  # frames, from 0
    length: Ints
    start: Ints  # its first row

    def subset(self, chosen: Bools) -> "Lives":
        return Lives(*(column[chosen] for column in self))

    def rows(self, life: int) -> slice:
        return slice(self.start[life], self.start[life] + self.length[life])

    def frames_of(self, agent: int) -> Ints:
        """Returns the frames of all of an agent's lives."""
        own = slice(*np.searchsorted(self.agent, [agent, agent + 1]))
        life, offset = repeat_indices(self.length[own])
        return self.first[own][life] + offset

    def rows_on(self, agent: int, frames: Ints) -> Ints:
        """Returns an agent's rows on these frames, or its nearest earlier ones."""
        first, stop = np.searchsorted(self.agent, [agent, agent + 1])
        life = (first + np.searchsorted(self.first[first:stop], frames, "right") - 1).clip(first)
        return self.start[life] + (frames - self.first[life]).clip(0, self.length[life] - 1)


def lives_in(recording: Recording) -> Lives:
    agents, frames, first = [], [], 0
    was_alive = np.zeros(len(recording.emitter), bool)
    for chunk in recording.storage.chunks:
        alive = chunk.channels["alive"]
        if not chunk.frames:
            continue
        is_absent = was_alive.copy()
        is_absent[chunk.agents] = False
        rows, columns = np.nonzero(np.diff(alive, axis=0, prepend=was_alive[None, chunk.agents]))
        agents += [np.flatnonzero(is_absent), chunk.agents[columns]]
        frames += [np.full(is_absent.sum(), first), first + rows]
        was_alive[is_absent], was_alive[chunk.agents], first = False, alive[-1], first + chunk.frames
    agent = np.concatenate([*agents, np.flatnonzero(was_alive)])
    frame = np.concatenate([*frames, np.full(was_alive.sum(), first)])
    # Each agent's changes are a birth and a death in turn.
    order = np.lexsort((frame, agent))
    born, gone = frame[order[::2]], frame[order[1::2]]
    return Lives(agent[order[::2]], born, gone - born, np.cumsum(gone - born) - (gone - born))


def channel_rows(recording: Recording, lives: Lives, channel: str) -> Floats:
    """Returns the rows of a one-number channel, in 32 bits. `lives` are all of the recording's."""
    return _rows(recording, lives, channel, None, width=1)[:, 0]


def seat_rows(recording: Recording, lives: Lives) -> Floats:
    """Returns the rows of the channel "seat", in 32 bits. `lives` are all of the recording's."""
    return _rows(recording, lives, "seat", None)


def position_rows(recording: Recording, lives: Lives) -> tuple[Floats, Floats]:
    """Returns the crowd's centre, and each row's position from there, so that 32 bits do anywhere."""
    origins = [chunk.origin for chunk in recording.storage.chunks if len(chunk.origin)]
    center = origins[0].mean(axis=0).round() if origins else np.zeros(3)
    return center, _rows(recording, lives, "offset", np.broadcast_to(center, (len(recording.emitter), 3)))


def own_position_rows(recording: Recording, lives: Lives) -> tuple[Floats, Floats]:
    """Returns where each agent first was, which depends on no other, and its rows' positions from there."""
    starts = np.zeros((len(recording.emitter), 3))
    for chunk in reversed(recording.storage.chunks):
        starts[chunk.agents] = chunk.origin
    return starts, _rows(recording, lives, "offset", starts)


def own_motion_of_lives(
    carriers: Mapping[int, Carrier], recording: Recording, lives: Lives, position: Floats, origins: Floats
) -> Iterator[tuple[int, OwnMotion]]:
    """Yields each life that is ever on a moving support, with its motion.

    `lives` are all of the recording's. `position` has their rows, from `origins`, which are by agent.
    """
    if not (carriers and len(position)):
        return
    support = channel_rows(recording, lives, "support").astype(np.int32) - 1
    is_carried = np.logical_or.reduceat(np.isin(support, list(carriers)), lives.start)
    for life in np.flatnonzero(is_carried).tolist():
        rows, first = lives.rows(life), recording.first_frame + lives.first[life]
        if motion := own_motion(carriers, support[rows], first, position[rows] + origins[lives.agent[life]]):
            yield life, motion


def _rows(recording: Recording, lives: Lives, channel: str, origins: Floats | None, width: int = 3) -> Floats:
    """Returns a channel with a row for each frame of each life. Given agents' `origins`, as positions."""
    rows = np.zeros((int(lives.length.sum()), width), np.float32)
    following = np.zeros(len(recording.emitter), np.int64)
    following[lives.agent[::-1]] = lives.start[::-1]
    for chunk in recording.storage.chunks:
        alive = np.array(chunk.channels["alive"], order="C")
        if channel in chunk.channels:
            values = as_kernel_array(chunk.channels[channel], np.float32).reshape(*alive.shape, width)
            bases = (
                np.zeros((len(chunk.agents), width))
                if origins is None
                else chunk.origin - origins[chunk.agents]
            )
            _copy_rows(values, bases, alive, following[chunk.agents], rows)
        following[chunk.agents] += np.count_nonzero(alive, axis=0)
    return rows


@jit.kernel()
def _copy_rows(values: Floats, bases: Floats, alive: Bools, starts: Ints, rows: Floats) -> None:
    for column in range(len(starts)):
        row = starts[column]
        for frame in range(len(alive)):
            if alive[frame, column]:
                for part in range(rows.shape[1]):
                    rows[row, part] = values[frame, column, part] + bases[column, part]
                row += 1

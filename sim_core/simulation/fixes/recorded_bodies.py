"""The bodies of a finished recording, and how close they come to each other."""

import itertools
from typing import NamedTuple

import numpy as np

from ...agents.heights import STAND_IN_HEIGHT
from ...base.arrays import Array, Bools, Floats, Ints, group_equal_rows
from ...base.columns import NONE
from ...base.vectors import as_complex
from ...emitters.body_sizes import BodySizes
from ...recording.modes import Mode, is_aloft
from ...recording.recording import Recording
from ...scene.model import Scene

_DISCS = 4  # that stand for a long body
_SHOULDER = 0.8  # of an agent's height


class Bodies(NamedTuple):
    """Some agents, as arrays of agents x frames. The last four have one column, which serves every frame."""

    xy: Array  # complex
    z: Floats
    heading: Floats
    is_there: Bools  # it is in the shot, and nobody carries it
    mode: Ints
    radius: Floats
    back: Floats  # how far its spine reaches
    front: Floats
    height: Floats

    @property
    def reach(self) -> float:
        """The farthest that any of these bodies reaches from its position."""
        return float((self.radius + np.maximum(self.back, self.front)).max(initial=0))

    def part(self, rows: Ints | Bools | slice = slice(None), frames: slice = slice(None)) -> "Bodies":
        """Returns some of the agents, on some of the frames."""
        return Bodies._make([*(each[rows, frames] for each in self[:5]), *(each[rows] for each in self[5:])])

    def discs(self) -> list[Array]:
        """Returns the centres of the discs that make up the bodies."""
        if (self.back + self.front < 0.1 * self.radius).all():
            return [self.xy]
        forward = np.exp(1j * self.heading)
        return [self.xy + along * forward for along in np.linspace(-self.back, self.front, _DISCS)]


def closeness(one: Bodies, other: Bodies) -> Floats:
    """Returns the least distance from each frame to the next, where 1 is touching and 0 is coinciding."""
    are_there = one.is_there & other.is_there
    goes_on = are_there & np.pad(are_there[:, 1:], ((0, 0), (0, 1)))
    least = np.full(are_there.shape, np.inf)
    for first, second in itertools.product(one.discs(), other.discs()):
        apart = first - second
        step = np.diff(apart, append=apart[:, -1:]) * goes_on
        share = (-(apart * step.conj()).real / (np.abs(step) ** 2 + 1e-18)).clip(0, 1)
        least = np.minimum(least, np.abs(apart + share * step))
    tops = [each.z + _SHOULDER * each.height * ~is_aloft(each.mode) for each in (one, other)]
    rise = np.maximum(one.z - tops[1], other.z - tops[0]).clip(0)
    return np.where(are_there, np.hypot(least, rise) / (one.radius + other.radius), np.inf)


class RecordedBodies:
    """Finds a recording's bodies near a path, without building the arrays of the whole crowd."""

    def __init__(self, scene: Scene, recording: Recording) -> None:
        self.recording, self._sizes = recording, recorded_sizes(scene, recording)
        self.changed: dict[int, Bodies] = {}  # by agent: these take the place of what is recorded
        self._reach = float((self._sizes[:, 0] + self._sizes[:, 1:3].max(axis=1)).max(initial=0))
        self._chunks, first = [], 0
        for chunk in recording.storage.chunks:
            offset, alive = chunk.channels["offset"][..., :2], chunk.channels["alive"][..., None]
            low, high = (
                offset.min(0, initial=np.inf, where=alive),
                offset.max(0, initial=-np.inf, where=alive),
            )
            frames, first = slice(first, first + chunk.frames), first + chunk.frames
            self._chunks.append((chunk, frames, low + chunk.origin[:, :2], high + chunk.origin[:, :2]))

    def near(self, path: Array, is_there: Bools, margin: float, but: int) -> Ints:
        """Returns the agents whose bodies may come within `margin` of a path, which has a point a frame."""
        found, margin = [np.array(list(self.changed), np.int64)], margin + self._reach
        for chunk, frames, low, high in self._chunks:
            around = slice(max(frames.start - 1, 0), frames.stop + 1)
            if len(points := path[around][is_there[around]]):
                corners = np.column_stack([points.real, points.imag])
                is_near = (low < corners.max(axis=0) + margin) & (high > corners.min(axis=0) - margin)
                found.append(chunk.agents[is_near.all(axis=1)])
        return np.setdiff1d(np.concatenate(found), [but])

    def of(self, agents: Ints | list[int]) -> Bodies:
        """Returns these agents' bodies on all frames."""
        agents, shape = np.asarray(agents, np.int64), (len(agents), self.recording.frames)
        xy, (z, heading) = np.zeros(shape, complex), np.zeros((2, *shape))
        alive, mode = np.zeros(shape, bool), np.zeros(shape, np.int8)
        for chunk, frames, _, _ in self._chunks:
            rows = np.flatnonzero(np.isin(agents, chunk.agents))
            columns, channels = np.searchsorted(chunk.agents, agents[rows]), chunk.channels
            position = channels["offset"][:, columns] + chunk.origin[columns]
            xy[rows, frames] = as_complex(position).T
            z[rows, frames] = position[..., 2].T
            for name, values in (("alive", alive), ("heading", heading), ("mode", mode)):
                values[rows, frames] = channels[name][:, columns].T if name in channels else 0
        is_there = alive & ~np.isin(mode, (Mode.ATTACHED, Mode.ATTACHED_ON_FOOT))
        bodies = Bodies(xy, z, heading, is_there, mode, *self._sizes[agents].T[..., None])
        for row in np.flatnonzero(np.isin(agents, list(self.changed))).tolist():
            xy[row], z[row], heading[row] = (values[0] for values in self.changed[int(agents[row])][:3])
        return bodies


def recorded_sizes(scene: Scene, recording: Recording) -> Floats:
    """Returns a row for each agent: its radius, how far its spine reaches back and ahead, and its height."""
    sizes = np.zeros((len(recording.emitter), 4))
    firsts, groups = group_equal_rows(np.column_stack([recording.emitter, recording.character]))
    for group, first in enumerate(firsts.tolist()):
        rows, index = np.flatnonzero(groups == group), recording.character[first]
        character = None if index == NONE else scene.characters[recording.character_names[index]]
        of_emitter = BodySizes(scene, scene.emitters[recording.emitter[first]])
        sizes[rows, :3] = of_emitter.radii_and_spines(character, recording.size[rows])
        sizes[rows, 3] = recording.size[rows] * ((character and character.height) or STAND_IN_HEIGHT)
    return sizes

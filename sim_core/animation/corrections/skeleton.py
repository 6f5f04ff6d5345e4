"""The few joints that corrections need, posed as Blender will pose them from an agent's strips."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Bools, Floats, Ints
from ..playback.nla_strips import StripPlan


class LegChains(NamedTuple):
    """An entry for each leg. Joints are indices into the skeleton's."""

    hip: Ints
    knee: Ints
    ankle: Ints
    toe: Ints  # the ankle again, where it has none
    hinge: Floats  # the axis about which its knee bends, in the hip's frame
    length: Floats


class NeckChain(NamedTuple):
    heads: Ints  # more than one where a rig has several bones in the head's place
    neck: int | None
    ahead: Floats  # the direction in which the face points, in the first head's frame
    limits: tuple[float, float]  # radians to the side, and up or down


class NlaTrackSamples(NamedTuple):
    """What one NLA track plays on each frame."""

    sample: Floats
    weight: Floats  # over the tracks below


class WorldPose(NamedTuple):
    """The joints' world transforms, as frames x joints."""

    position: Floats
    rotation: Floats


@dataclass(frozen=True, eq=False)
class CorrectionSkeleton:
    """Joints and clips in metres, for an agent of size 1. All clips' samples lie end to end."""

    parents: Ints  # each comes before its children; -1 for the agent itself
    is_upper_body: Bools  # a gesture moves it
    spans: Mapping[str, tuple[int, int]]  # each clip's first and last sample
    poses: Floats  # samples x joints x 7: position and rotation in the parent's frame
    # samples x legs x 4: 1 while down; in a gait, how far ahead of its mean; its joints' least heights.
    foot_curves: Floats
    legs: LegChains | None
    neck: NeckChain | None

    def sample_tracks(self, strips: Iterable[StripPlan], frames: Ints) -> list[NlaTrackSamples]:
        """Returns what the lower and the upper NLA track play on these consecutive frames."""
        tracks = [NlaTrackSamples(np.zeros(len(frames)), np.zeros(len(frames))) for _ in range(2)]
        for strip in strips:
            first, last = self.spans[strip.clip.name]
            within = strip.frames_among(frames)
            track = tracks[strip.track]
            track.sample[within] = first + (last - first) * strip.time_at(frames[within])
            track.weight[within] = strip.influence_at(frames[within])
        return tracks

    def local_to_world(
        self, local: Floats, gestures: list[NlaTrackSamples], body: WorldPose, size: Floats
    ) -> WorldPose:
        """Returns the world pose from the clips' `local` blend, the gestures, and the agent's transform."""
        for track in gestures:
            upper = local.copy()
            _blend_layer(upper, self.poses, track, track.weight > 0)
            local[:, self.is_upper_body] = upper[:, self.is_upper_body]
        position, rotation = local[..., :3] * size[:, None, None], quaternions.normalized(local[..., 3:])
        for joint, parent in enumerate(self.parents.tolist()):
            origin, frame = body if parent < 0 else (position[:, parent], rotation[:, parent])
            position[:, joint] = origin + quaternions.rotate(frame, position[:, joint])
            rotation[:, joint] = quaternions.multiply(frame, rotation[:, joint])
        return WorldPose(position, rotation)


def _sample_table(table: Floats, samples: Floats) -> Floats:
    before = np.minimum(samples.astype(np.int64), len(table) - 2)
    values = table.take(before, axis=0)
    return values + (table.take(before + 1, axis=0) - values) * (samples - before)[:, None, None]


def blend_tracks(table: Floats, tracks: list[NlaTrackSamples], idle_blend: Floats) -> Floats:
    """Blends two tracks linearly, as the NLA does, and then towards the table's first sample: the idle's."""
    values = _sample_table(table, np.where(tracks[1].weight < 1, tracks[0].sample, tracks[1].sample))
    _blend_layer(values, table, tracks[1], (tracks[1].weight > 0) & (tracks[1].weight < 1))
    return values + (table[0] - values) * idle_blend[:, None, None]


def _blend_layer(values: Floats, table: Floats, track: NlaTrackSamples, where: Bools) -> None:
    if where.any():
        layer = _sample_table(table, track.sample[where])
        values[where] += (layer - values[where]) * track.weight[where, None, None]

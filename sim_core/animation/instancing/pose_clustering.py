"""Chooses the few poses that a library holds, and the one among them that is most like any other.

A pose's shape is the positions of some of the character's vertices. Only the clips are sampled. A blend's
shape is the blend of theirs, corrected by what the skeleton does in it.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.columns import NONE
from ..playback.layers import CLIPS_A, CLIPS_B, GESTURES_A, GESTURES_B, Layers, blank_layers, body_shares
from .jointed_landmarks import JointedLandmarks
from .pose_blends import InstancePoses

_SAMPLES_A_SECOND, _FEWEST_SAMPLES, _MOST_SAMPLES = 6, 16, 48
_LANDMARKS, _DIMENSIONS = 64, 24
_CANDIDATES, _BATCH = 8192, 16384
_MOST_JOINTED = 16_000  # poses, the commonest first, whose shapes the skeleton corrects
_ALIKE = 0.0015  # of the character's size, as a root mean square
# Landmarks may miss a small shape key, so the whole range of each counts as this much of the size.
_SHAPE_KEY_RANGE = 0.08
_SAME_MOMENT = 0.05  # of a gesture
_GESTURE_WEIGHT = 2.0  # where the ankles count too, so that they do not take all the poses
_ALTERNATIVES, _FARTHEST_ALTERNATIVE = 8, 0.02  # how many, and within what share of the size


class Alternatives(NamedTuple):
    """For each of the library's poses, the others that are most like it, the nearest first."""

    poses: Ints
    distances: Floats  # in shares of the character's size; infinite for one that is too unlike it


class PoseClusters(NamedTuple):
    chosen: Ints  # the indices of the library's poses, among those that agents use
    nearest: Ints  # for each pose that is used, the one that stands for it
    alternatives: Alternatives


def poses_to_sample(used: Layers, seconds: Mapping[int, float], idle: int) -> Layers:
    """Returns the idle's first pose, then each clip at even times, then each gesture over that pose."""
    rows = [(idle, 0.0, NONE, 0.0)]
    for is_gesture, played in enumerate(map(np.unique, np.split(used.clip, [GESTURES_A], axis=1))):
        for clip in played[played != NONE].tolist():
            count = min(max(math.ceil(seconds[clip] * _SAMPLES_A_SECOND), _FEWEST_SAMPLES), _MOST_SAMPLES)
            times = np.linspace(0, 0.9999, count + 1).tolist()
            rows += [(idle, 0.0, clip, time) if is_gesture else (clip, time, NONE, 0.0) for time in times]
    table, samples, tracks = np.array(rows), blank_layers(len(rows)), [CLIPS_A, GESTURES_A]
    samples.clip[:, tracks], samples.time[:, tracks] = table[:, ::2], table[:, 1::2]
    samples.weight[:] = samples.clip != NONE
    return samples


def choose_landmarks(vertices: Floats) -> Ints:
    """Returns the indices of a few vertices that are spread evenly, however the detail lies."""
    return farthest_point_sampling(vertices, np.ones(len(vertices)), _LANDMARKS, 0.0)


def cluster_poses(
    used: InstancePoses,
    shape_keys: Floats,
    ankles: Floats,
    counts: Ints,
    samples: Layers,
    landmarks: Floats,
    jointed: JointedLandmarks | None,
    max_count: int,
) -> PoseClusters:
    """Chooses the library's poses so that those which are often seen get the closest matches.

    `shape_keys` is poses x keys, each from 0 to 1. `landmarks` is samples x vertices x 3. `ankles`, from
    `ankle_moves` and in the landmarks' units, count for much, since an error in them shakes the body.
    """
    size = float(np.ptp(landmarks[0], axis=0).max())
    moves = (landmarks - landmarks[0]).reshape(len(landmarks), -1)
    axes = np.linalg.svd(moves, full_matrices=False)[2][:_DIMENSIONS].T / math.sqrt(landmarks.shape[1])
    gesture_weight = _GESTURE_WEIGHT if ankles.size else 1.0
    blended = _blended_shapes(used.layers, samples, (moves @ axes).astype(np.float32), gesture_weight)
    # The commonest, and an even share of the rest.
    order = np.argsort(-counts, kind="stable")
    rest = order[_CANDIDATES // 2 :]
    candidates = np.append(order[: _CANDIDATES // 2], rest[:: 1 + 2 * len(rest) // _CANDIDATES])
    if jointed:
        rows = np.union1d(order[:_MOST_JOINTED], candidates)
        blended[rows] += _blending_errors(jointed, used.layers.subset(rows), samples, axes.astype(np.float32))
    shapes = np.hstack([blended, shape_keys * (_SHAPE_KEY_RANGE * size), ankles], dtype="f4")
    # The shorter the stride, the more of it the same error is.
    weights = counts[candidates] ** 0.3 / used.stride[candidates] ** 2
    chosen = candidates[farthest_point_sampling(shapes[candidates], weights, max_count, _ALIKE * size)]
    return PoseClusters(
        chosen,
        nearest_among(shapes, shapes[chosen]),
        _alternatives(used.layers.subset(chosen), shapes[chosen], size),
    )


def _alternatives(poses: Layers, shapes: Floats, size: float) -> Alternatives:
    """Only a pose of the same clips at the same weights will do, and its gesture must be about as far on."""
    shapes = shapes.astype(float) / max(size, 1e-9)
    squares = (shapes**2).sum(axis=1)
    distances = np.sqrt((squares[:, None] + squares - 2 * shapes @ shapes.T).clip(0))
    blend = np.unique(np.hstack([poses.clip, poses.weight]), axis=0, return_inverse=True)[1].ravel()
    time = poses.time[:, GESTURES_A]
    is_unlike = (blend[:, None] != blend) | (np.abs(time[:, None] - time) > _SAME_MOMENT)
    distances[is_unlike | (distances > _FARTHEST_ALTERNATIVE) | np.eye(len(shapes), dtype=bool)] = np.inf
    order = np.ascontiguousarray(np.argsort(distances, kind="stable")[:, :_ALTERNATIVES])
    return Alternatives(order, np.take_along_axis(distances, order, axis=1))


def nearest_among(points: Floats, chosen: Floats) -> Ints:
    """Returns for each point the index of the nearest chosen one, in any number of dimensions."""
    halves = (chosen**2).sum(axis=1) / 2
    batches = (points[first : first + _BATCH] for first in range(0, len(points), _BATCH))
    nearest = [np.argmin(halves - batch @ chosen.T, axis=1) for batch in batches]
    return np.concatenate(nearest).astype(np.int32)


def _blended_shapes(poses: Layers, samples: Layers, sampled: Floats, gesture_weight: float) -> Floats:
    """Returns each pose's shape, relative to that of the idle's first pose."""

    def played(track: int, sample_clips: Ints) -> Floats:
        clips, found = poses.clip[:, track], np.zeros((len(poses.clip), sampled.shape[1]), np.float32)
        for clip in np.unique(clips[clips != NONE]).tolist():
            clip_shapes, rows = sampled[1:][sample_clips[1:] == clip], np.flatnonzero(clips == clip)
            before, share = np.divmod(poses.time[rows, track] * (len(clip_shapes) - 1), 1)
            earlier = clip_shapes[before.astype(int)]
            found[rows] = earlier + share[:, None] * (clip_shapes[before.astype(int) + 1] - earlier)
        return found

    gestures = samples.clip[:, GESTURES_A]
    body_clips, shares = np.where(gestures == NONE, samples.clip[:, CLIPS_A], NONE), body_shares(poses)
    shapes = shares[:, :1] * played(CLIPS_A, body_clips) + shares[:, 1:] * played(CLIPS_B, body_clips)
    shapes *= 1 - poses.idle_blend[:, None]
    for track in (GESTURES_A, GESTURES_B):
        shapes += gesture_weight * poses.weight[:, track, None] * played(track, gestures)
    return shapes


def _blending_errors(jointed: JointedLandmarks, poses: Layers, samples: Layers, axes: Floats) -> Floats:
    """Returns by how much the shapes that the joints give differ from a blend of those of the samples."""
    exact, sampled = (jointed.positions(each).reshape(len(each.clip), -1) @ axes for each in (poses, samples))
    return exact - sampled[0] - _blended_shapes(poses, samples, sampled - sampled[0], 1.0)


def farthest_point_sampling(points: Floats, weights: Floats, max_count: int, enough: float) -> Ints:
    """Takes the point that is worst served, again and again, until all are within `enough` of one taken."""
    squares = (points**2).sum(axis=1)
    chosen: list[int] = []
    distances, worst = np.full(len(points), np.inf), int(np.argmax(weights))
    while len(chosen) < max_count and distances[worst] > enough**2:
        chosen.append(worst)
        distances = np.minimum(distances, squares + squares[worst] - 2 * (points @ points[worst]))
        distances[worst] = 0
        worst = int(np.argmax(np.where(distances > enough**2, distances * weights, 0)))
    return np.array(chosen)

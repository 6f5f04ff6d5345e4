"""Finds whether a clip loops and where a longer capture does, and closes the gap between a loop's ends."""

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from ...base.matrices import TransformParts, with_continuous_signs

_CLOSED = 0.017  # of the rig's height, as a root mean square: 3 cm on a person
_STILL = 1e-4
_CYCLE = 0.45  # a pose has come round again once it is this near, as a share of how far it went
_WHOLE_STRIDE = 0.6  # of the widest cycle
_LONGEST = 2.5  # times the usual cycle, which may be a single step
_BRISK = 0.75  # of the fastest one
_SEAM = 0.15  # of a loop, on either side
_TRAVELS = 0.1  # of the rig's height


def is_closed(shapes: Floats, samples_a_frame: float) -> bool:
    """Returns whether a clip ends as it begins. `shapes` has a row for each sample, near for like poses."""
    away = quaternions.norm(shapes - shapes[0])
    # Many a loop leaves out the frame that would repeat its first.
    frame = float(np.median(quaternions.norm(np.diff(shapes, axis=0)))) * samples_a_frame
    return bool(away.max() < _STILL or away[-1] < min(max(_CLOSED, 1.6 * frame), away.max() / 2))


def is_steady(shapes: Floats) -> bool:
    """Returns whether a clip moves as busily at its ends as half-way through."""
    steps = quaternions.norm(np.diff(shapes, axis=0))
    edge = max(len(steps) // 20, 1)
    return bool(min(steps[:edge].mean(), steps[-edge:].mean()) > np.median(steps) / 3)


def find_cycle(shapes: Floats, centers: Floats) -> tuple[int, int] | None:
    """Returns the first and last sample of the cleanest single stride. `centers` is in rig heights."""
    pose_distances, cycles = _pose_distances(shapes), []
    for first in range(len(shapes) - 2):
        row = pose_distances[first, first:]
        widest = np.maximum.accumulate(row)
        is_back = (row < _CYCLE * widest) & (row <= np.append(row[1:], np.inf))
        if is_back.any():
            length = int(is_back.argmax())
            cycles.append((row[length] / widest[length], widest[length], first, first + length))
    speeds = []
    for _, _, first, last in cycles:
        distance = float(quaternions.norm(centers[last] - centers[first]))
        speeds.append(distance / (last - first) * (distance > _TRAVELS))
    # In a capture that travels, a stride is where it does so briskly.
    cycles = [cycle for cycle, speed in zip(cycles, speeds, strict=True) if speed >= _BRISK * max(speeds)]
    # From standing to standing again is no stride, however alike its ends.
    longest = _LONGEST * np.median([last - first for _, _, first, last in cycles] or [0])
    cycles = [cycle for cycle in cycles if cycle[3] - cycle[2] <= longest]
    least = _WHOLE_STRIDE * max((width for _, width, _, _ in cycles), default=0)
    best = min((cycle for cycle in cycles if cycle[1] >= least), default=None)
    return best and best[2:]


def find_calm_loop(shapes: Floats, centers: Floats, least: int) -> tuple[int, int]:
    """Returns a range of at least `least` samples that ends as it began. `centers` is in rig heights."""
    walked = np.concatenate([[0], np.cumsum(quaternions.norm(np.diff(centers, axis=0)))])
    cost = _pose_distances(shapes) + 0.05 * np.abs(walked - walked[:, None])
    cost[np.tril_indices(len(cost), min(least, len(cost) - 1) - 1)] = np.inf
    first, last = np.unravel_index(cost.argmin(), cost.shape)
    return int(first), int(last)


def _pose_distances(shapes: Floats) -> Floats:
    """Returns how much each two samples differ, in pose and in the direction of their motion."""
    motion = np.gradient(shapes, axis=0)
    rows = np.hstack([shapes, motion * 0.7 * shapes.std(axis=0).sum() / max(motion.std(axis=0).sum(), 1e-12)])
    squares = quaternions.dot(rows, rows)
    return np.sqrt(np.maximum(squares + squares[:, None] - 2 * rows @ rows.T, 0))


def close_values(values: Floats) -> Floats:
    """Returns the values with the difference between their ends spread evenly over them."""
    shares = np.linspace(-0.5, 0.5, len(values)).reshape(-1, *[1] * (values.ndim - 1))
    return values - shares * (values[-1] - values[0])


def close_loop(parts: TransformParts) -> TransformParts:
    """Returns the samples with the gap between last and first spread over them, so that they loop."""
    rotation = with_continuous_signs(parts.rotation)
    # A wheel ends on the same rotation with the other sign.
    signs = np.where(quaternions.dot(rotation[-1], rotation[0]) < 0, -1, 1)
    gap = rotation[-1] - rotation[0] * signs[:, None]
    rotation = quaternions.normalized(rotation - np.linspace(0, 1, len(rotation))[:, None, None] * gap)
    return TransformParts(close_values(parts.location), rotation, close_values(parts.scale))


def smooth_seam(parts: TransformParts) -> TransformParts:
    """Makes a closed loop end as fast as it begins, which one that is cut from a capture seldom does."""
    samples = np.arange(len(parts.location))
    ramp = samples * np.maximum(1 - samples / max(_SEAM * len(samples), 2), 0) ** 2
    # It is 0 at both ends, and between them its first and last steps make up a kink of 1.
    bend = ((ramp + ramp[::-1]) / (2 * (ramp[1] + ramp[-2])))[:, None, None]
    kinks = [channel[-1] - channel[-2] - channel[1] + channel[0] for channel in parts]
    # A wheel ends with the other sign.
    kinks[1] *= quaternions.dot(parts.rotation[-1], parts.rotation[0])[:, None] > 0
    location, rotation, scale = (channel + bend * kink for channel, kink in zip(parts, kinks, strict=True))
    return TransformParts(location, quaternions.normalized(rotation), scale)

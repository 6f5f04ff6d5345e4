"""A Body over time: keys become curves, feet step, loose parts trail, and the chest breathes."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hanibal.sim_core.base.arrays import Bools, Floats

from ..human.gaits import FPS
from .controls import Body, Foot
from .posing import with_solved_angles

RATE = 2 * FPS  # samples a second
_LIMBS = Body._fields[1:]
# A part follows its keys as on a spring of this frequency and damping. The left arm is the lazier.
_SPRINGS = {
    "trunk.lean trunk.tilt trunk.twist": (6.0, 0.7),
    "trunk.nod trunk.head_tilt": (3.6, 0.55),
    "right_arm.swing right_arm.spread right_arm.twist": (5.0, 0.6),
    "left_arm.swing left_arm.spread left_arm.twist": (3.9, 0.62),
    "right_arm.elbow right_arm.palm": (4.0, 0.55),
    "left_arm.elbow left_arm.palm": (3.3, 0.55),
    "left_arm.flex right_arm.flex left_arm.deviate right_arm.deviate": (2.8, 0.5),
}
_BREATH = {"trunk.lean": -0.7, "trunk.nod": 0.3, "left_arm.shrug": 1.1, "right_arm.shrug": 1.1}
_BREATH_SECONDS = 3.7
# How far each control drifts, since nobody keeps quite still.
_DRIFT = {
    **{"trunk.left": 0.004, "trunk.ahead": 0.005, "trunk.tilt": 0.4, "trunk.twist": 0.7},
    **{"trunk.nod": 1.0, "trunk.head_tilt": 0.8, "trunk.look": 1.5},
    **{f"{side}_arm.{angle}": 0.7 for side in ("left", "right") for angle in ("swing", "elbow", "flex")},
}
_JOIN = 0.2  # seconds over which a way in takes up its loop's motion


class Key(NamedTuple):
    time: float
    body: Body
    is_impact: bool = False  # the pelvis gathers speed right up to this key, as in a fall


Keys = Sequence[tuple[float, Body] | Key]


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, float]]:
    if isinstance(value, tuple):
        for name, part in zip(getattr(value, "_fields", "xyz"), value, strict=True):
            yield from _leaves(part, f"{path}.{name}".lstrip("."))
    else:
        yield path, value


def _rebuilt(like: Any, values: Iterator[float]) -> Any:
    if not isinstance(like, tuple):
        return next(values)
    return getattr(type(like), "_make", tuple)(_rebuilt(part, values) for part in like)


_COLUMNS = {name: index for index, (name, _) in enumerate(_leaves(Body()))}


def _columns_under(*prefixes: str) -> list[int]:
    return [index for name, index in _COLUMNS.items() if name.startswith(prefixes)]


def _row_of(body: Body) -> list[float]:
    return [value for _, value in _leaves(with_solved_angles(body))]


def ease(share: Floats) -> Floats:
    share = share.clip(0, 1)
    return share * share * (3 - 2 * share)


class Motion(NamedTuple):
    rows: Floats  # samples x controls, with both ends
    loops: bool

    @property
    def times(self) -> Floats:
        return np.arange(len(self.rows)) / RATE

    @property
    def first(self) -> Body:
        return self.body_at(0)

    @property
    def last(self) -> Body:
        return self.body_at(-1)

    def body_at(self, sample: int) -> Body:
        return _rebuilt(Body(), iter(self.rows[sample].tolist()))

    def curve(self, control: str) -> Floats:
        return self.rows[:, _COLUMNS[control]]

    def plus(self, control: str, values: Floats) -> "Motion":
        """Returns the motion with a curve added to one control, such as "left_arm.elbow"."""
        rows = self.rows.copy()
        rows[:, _COLUMNS[control]] += values
        return self._replace(rows=rows)

    def shaking(self, start: float, end: float, hertz: float, sizes: dict[str, float]) -> "Motion":
        """Returns the motion with a vibration that swells and dies away, as of a laugh or a nod."""
        share = ((self.times - start) / (end - start)).clip(0, 1)
        curve = np.sin(math.tau * hertz * (self.times - start)) * ease(4 * share) * ease(2 - 2 * share)
        motion = self
        for control, size in sizes.items():
            motion = motion.plus(control, size * curve)
        return motion

    def alive(self, seed: str, breaths: float = 1.0) -> "Motion":
        """Returns a loop with breathing and a slow drift, which leave its first pose as it was."""
        seconds = self.times[-1]
        angles = math.tau * self.times / seconds
        motion, count = self, max(round(breaths * seconds / _BREATH_SECONDS), 1)
        for control, size in _BREATH.items():
            motion = motion.plus(control, size * (1 - np.cos(count * angles)))
        for control, size in _DRIFT.items():
            for cycles in range(1, max(round(0.5 * seconds), 1) + 1):
                phase = zlib.crc32(f"{seed} {control} {cycles}".encode())
                motion = motion.plus(
                    control, size / cycles * (np.sin(cycles * angles + phase) - np.sin(phase))
                )
        return motion


def _times_over(seconds: float) -> Floats:
    return np.arange(round(seconds * FPS) * RATE // FPS + 1) / RATE


def cycle(seconds: float, body_at: Callable[[float], Body]) -> Motion:
    """Returns a loop that is given as a function of its phase."""
    times = _times_over(seconds)
    return Motion(np.array([_row_of(body_at(phase % 1)) for phase in (times / times[-1]).tolist()]), True)


def loop(seconds: float, *keys: tuple[float, Body]) -> Motion:
    """Returns a loop through the keys, which starts exactly at the first."""
    motion = _keyed([*keys, (seconds, keys[0][1])], loops=True)
    trailing = _trailing(motion.rows[:-1])
    trailing = np.vstack([trailing, trailing[:1]])
    return motion._replace(rows=motion.rows + trailing - trailing[0])


def once(*keys: tuple[float, Body] | Key, steps: bool = True) -> Motion:
    """Returns a motion from rest at the first key to rest at the last. Without `steps`, feet go as keyed."""
    motion = _keyed(keys, loops=False, steps=steps)
    padded = np.pad(motion.rows, ((RATE, RATE), (0, 0)), mode="edge")
    trailing = _trailing(np.vstack([padded, padded[::-1]]))[RATE : RATE + len(motion.rows)]
    fade = ease(motion.times / 0.04) * ease(motion.times[::-1] / 0.3)
    return motion._replace(rows=motion.rows + trailing * fade[:, None])


def way_in(target: Motion, seconds: float, *keys: tuple[float, Body]) -> Motion:
    """Returns a motion through the keys that ends on a loop's first pose, moving as the loop does."""
    motion = once(*keys, (seconds, target.first))
    before = target.rows[:-1][np.arange(1 - len(motion.rows), 1) % (len(target.rows) - 1)]
    return _joined(motion, before - target.rows[0], motion.times[::-1])


def way_out(source: Motion, *keys: tuple[float, Body]) -> Motion:
    """Returns a motion that leaves a loop's first pose, moving as the loop does, through the keys."""
    motion = once((0, source.first), *keys)
    after = source.rows[np.arange(len(motion.rows)) % (len(source.rows) - 1)]
    return _joined(motion, after - source.rows[0], motion.times)


def _joined(motion: Motion, loop_motion: Floats, from_seam: Floats) -> Motion:
    return motion._replace(rows=motion.rows + loop_motion * ease(1 - from_seam / _JOIN)[:, None])


def _keyed(given: Keys, *, loops: bool, steps: bool = True) -> Motion:
    keys = [Key(*key) for key in given]
    times = _times_over(keys[-1].time)
    at = np.array([key.time for key in keys]) * times[-1] / keys[-1].time
    values = np.array([_row_of(key.body) for key in keys])
    impacts = np.zeros(values.shape, bool)
    impacts[:, _columns_under("trunk.up", "trunk.fall")] = [[key.is_impact] for key in keys]
    rows = _curves(at, values, times, loops, impacts)
    for limb in _LIMBS:
        # Where a limb is free, its key says nothing of where it is held.
        is_held, columns = values[:, _COLUMNS[f"{limb}.held"]] > 0, _columns_under(f"{limb}.hold")
        if is_held.any() and not is_held.all():
            chosen = np.ix_(np.flatnonzero(is_held), np.array(columns))
            rows[:, columns] = _curves(at[is_held], values[chosen], times, False, impacts[chosen])
        if steps and limb.endswith("leg"):
            for first, second in pairwise(range(len(keys))):
                if is_held[first] and is_held[second]:
                    share = (times - at[first]) / (at[second] - at[first])
                    _step(rows, columns, values[first, columns], values[second, columns], share)
    return Motion(rows, loops)


def _curves(at: Floats, values: Floats, times: Floats, loops: bool, impacts: Bools) -> Floats:
    """Returns curves through the keys that rest only where they turn back or hold, and never overshoot."""
    if len(at) == 1:
        return np.repeat(values, len(times), axis=0)
    spans = np.diff(at)[:, None]
    rates = np.diff(values, axis=0) / spans
    before, after = np.vstack([rates[-1:] * loops, rates]), np.vstack([rates, rates[:1] * loops])
    slopes = np.divide(
        2 * before * after, before + after, out=np.zeros_like(before), where=before * after > 0
    )
    # An impact is reached along a parabola. What can go on moving afterwards does so.
    leaving = slopes[:-1]
    arriving = np.where(impacts[1:], 2 * rates - leaving, slopes[1:])
    span = (np.searchsorted(at, times, side="right") - 1).clip(0, len(at) - 2)
    t = ((times - at[span])[:, None] / spans[span]).clip(0, 1)
    bulge = t * (1 - t) * (leaving[span] * (1 - t) - arriving[span] * t) * spans[span]
    return values[span] + np.diff(values, axis=0)[span] * ease(t) + bulge


def _step(rows: Floats, columns: list[int], start: Floats, end: Floats, share: Floats) -> None:
    """Lifts a foot that moves between two keys on the floor. It travels only once it is clear."""
    first, second = Foot(*start), Foot(*end)
    distance = math.hypot(second.out - first.out, second.ahead - first.ahead)
    if distance < 1e-6 or first.lift or second.lift:
        return
    is_stepping = (share > 0) & (share < 1)
    share = share[is_stepping]
    out, ahead, lift, yaw, pitch, _ = columns
    for column, index in ((out, 0), (ahead, 1), (yaw, 3)):
        rows[is_stepping, column] = start[index] + (end[index] - start[index]) * ease((share - 0.16) / 0.72)
    rows[is_stepping, lift] += min(0.025 + 0.08 * distance, 0.07) * np.sin(math.pi * share) ** 2
    rows[is_stepping, pitch] += min(8 + 40 * distance, 20) * np.sin(math.pi * share**0.75) ** 2


def _trailing(rows: Floats) -> Floats:
    """Returns how far each sprung control is from its keys, in a motion that repeats."""
    trailing, hertz = np.zeros_like(rows), np.fft.rfftfreq(len(rows), 1 / RATE)[:, None]
    for names, (natural, damping) in _SPRINGS.items():
        columns, ratio = [_COLUMNS[name] for name in names.split()], hertz / natural
        response = 1 / (1 - ratio**2 + 2j * damping * ratio) - 1
        trailing[:, columns] = np.fft.irfft(
            np.fft.rfft(rows[:, columns], axis=0) * response, len(rows), axis=0
        )
    return trailing

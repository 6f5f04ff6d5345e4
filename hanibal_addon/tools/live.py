"""Plays the simulation while the artist steers and moves sliders, and keeps what they did as keyframes."""

import math
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.environment.controls.poses import basis_at
from ...sim_core.scene.model import Scene, Track
from ...sim_core.scene.timeline import Keyed
from ...sim_core.scene_file.common.table import same_spelling
from ...sim_core.simulation.live import Live, Sighting, continued
from ..bake.compiling import compile_kernels
from ..bake.preview import remove_preview
from ..blender.keyframes import key_onward
from ..blender.pending_data import is_removed
from ..blender.progress import Progress
from ..blender.time_stretching import current_frame, shot_frames, show_frame, stretch_of
from ..blender.units import as_typed, metres_per_unit
from ..exchange.geometry.shapes import tidy
from ..exchange.read.entities import Cast
from ..exchange.read.keyed_properties import RATE, Slider, corners_of, sliders_of
from ..exchange.read.scene import read_alone
from ..exchange.read.stable_ids import remember_names
from ..outputs.baked_agents import hide_bake
from ..properties.access import label_of_object, public_name, role_of, settings_of

_TURN_RATE = math.radians(100)  # a second
_EASING = 0.25  # seconds


@dataclass
class Wheel:
    """Between the artist and the running shot."""

    throttle: float = 0.0  # times the steered entity's speed
    turn: float = 0.0  # 1 is left
    is_done: bool = False
    is_paused: bool = False
    steps: int = 0  # frames to go on by, though paused
    is_fast: bool = False  # as fast as it can be simulated
    sighting: Sighting | None = None


def why_not_driven(obj: Any) -> str | None:
    if role_of(obj) != "STEERED":
        return "is no steered entity. Choose one"
    if settings_of(obj).control.follow or obj.type == "CURVE":
        return "has a curve or an object to follow, so the keyboard cannot steer it"
    if obj.parent or obj.constraints or obj.rotation_mode != "XYZ" or not obj.is_editable:
        return (
            "has a parent, a constraint or a rotation other than XYZ Euler, so the keyboard cannot steer it"
        )
    return None


def live_steps(
    scene: Any, driven: Any, wheel: Wheel, *, is_interactive: bool
) -> Generator[Progress, None, int]:
    """From the current frame. Gives how many things it has keyed. Closing the generator keeps nothing."""
    remember_names(scene)
    shot = (yield from read_alone(scene)).scene
    if is_interactive:
        yield from compile_kernels()
    live, before, frames = Live(shot), scene.frame_current, shot_frames(scene)
    start = current_frame(scene) if current_frame(scene) in frames[:-1] else frames.start
    remove_preview(scene)
    hide_bake(scene, True)
    hands: list[_Dial | _Driver] = []
    try:
        show_frame(scene, start)
        sliders = sliders_of(scene, Cast(scene, with_unused_brains=False))
        hands += [_Dial(slider, shot) for slider in sliders if slider.paths != (RATE,)]
        hands += [_Driver(driven, shot, live, start, wheel, metres_per_unit(scene))] if driven else []
        fps = shot.fps / stretch_of(scene) * is_interactive
        yield from _play(scene, live, hands, wheel, range(start, frames.stop), fps)
    except BaseException:
        for hand in hands:
            with suppress(ReferenceError):  # Its object has been deleted.
                hand.put_back()
        if not is_removed(scene):
            scene.frame_set(before)
        raise
    finally:
        wheel.sighting = None
        if not is_removed(scene):
            hide_bake(scene, False)
    keyed = sum(hand.keep() for hand in hands)
    show_frame(scene, start)
    return keyed


def _play(
    scene: Any, live: Live, hands: list[Any], wheel: Wheel, frames: range, fps: float
) -> Generator[Progress, None, None]:
    """With an `fps` of 0, it does not wait."""
    while not live.has_reached(frames[0]):
        live.step()
        yield Progress("Catching up", live.progress)
    due = time.monotonic()
    for frame in frames[1:]:
        wheel.sighting, due = live.sighting(), max(due + (fps and 1 / fps), time.monotonic())
        yield from _wait(live, wheel, due)
        due = min(due, time.monotonic())
        if wheel.is_done:
            return
        for hand in hands:
            hand.take(frame, live)
        show_frame(scene, frame)
        for hand in hands:
            hand.show()
        while not live.has_reached(frame):
            live.step()


def _wait(live: Live, wheel: Wheel, due: float) -> Generator[Progress, None, None]:
    """Until the next frame may be simulated."""
    while True:
        label = "Paused" if wheel.is_paused else "Fast-forward" if wheel.is_fast else "Live"
        yield Progress(label, live.progress, is_waiting=wheel.is_paused or not wheel.is_fast)
        may_go_on = wheel.steps if wheel.is_paused else wheel.is_fast or time.monotonic() >= due
        if may_go_on or wheel.is_done:
            wheel.steps = max(wheel.steps - 1, 0)
            return


class _Dial:
    """A slider. Once the artist has moved it, its old keys count no more."""

    def __init__(self, slider: Slider, shot: Scene) -> None:
        self._slider, self._first = slider, slider.read()
        self._shown = self._first
        self._old = next(
            (each for each in shot.keyed if (each.owner, each.name, each.property) == slider[2:]), None
        )
        self._keys: dict[int, Floats] = {}

    def take(self, frame: int, live: Live) -> None:
        now = self._slider.read()
        if np.array_equal(now, self._shown):
            return
        self._keys |= {frame - 1: self._shown, frame: now}
        frames, samples = self._samples()
        ends = list(np.vectorize(as_typed)(samples).swapaxes(0, 1))
        if old := self._old:
            is_kept = old.frames < frames[0]
            frames = np.append(old.frames[is_kept], frames)
            olds = (old.values, old.values if old.upper is None else old.upper)
            ends = [np.concatenate([before[is_kept], end]) for before, end in zip(olds, ends, strict=False)]
        live.key(Keyed(*self._slider[2:], frames, ends[0], ends[1] if len(ends) > 1 else None))

    def show(self) -> None:
        if self._keys:
            self._write(self._keys[max(self._keys)])
        self._shown = self._slider.read()

    def put_back(self) -> None:
        self._write(self._first)

    def keep(self) -> bool:
        if self._keys:
            frames, samples = self._samples()
            for path, values in zip(self._slider.paths, samples.swapaxes(0, 1), strict=True):
                for index, column in enumerate(values.reshape(len(frames), -1).T):
                    key_onward(self._slider.data, path, frames, column, index)
        return bool(self._keys)

    def _samples(self) -> tuple[Floats, Floats]:
        return np.array(list(self._keys), float), np.array(list(self._keys.values()))

    def _write(self, values: Floats) -> None:
        if np.array_equal(self._slider.read(), values):
            return
        for path, value in zip(self._slider.paths, values.tolist(), strict=True):
            if path.endswith(".enabled"):
                self._slider.data.path_resolve(path.removesuffix(".enabled")).enabled = bool(value)
            else:
                row, _, key = path.removesuffix('"]').rpartition('["')
                self._slider.data.path_resolve(row)[key] = value


class _Driver:
    """The steered entity at the keyboard. What it did before the first frame stays."""

    def __init__(self, obj: Any, shot: Scene, live: Live, start: int, wheel: Wheel, metres: float) -> None:
        if fault := why_not_driven(obj):
            raise HanibalError(f"{label_of_object(obj)} {fault}.")
        self._obj, self._wheel, self._start, self._metres, self._seconds = (
            obj,
            wheel,
            start,
            metres,
            1 / shot.fps,
        )
        self._first, self._name = obj.matrix_basis.copy(), same_spelling(public_name(obj))
        pose = next(control.pose for control in shot.controls if control.name == self._name)
        heading = float(np.interp(start, pose.frames, pose.rotation[:, 2]))
        earlier = Track(
            pose.frames if len(pose.frames) > 1 else np.full(1, start), pose.position, pose.rotation[:, 2]
        )
        self._track = continued(earlier, start, basis_at(pose, start).origin, heading)
        self._pace = np.zeros(2)  # m/s and radians a second
        live.steer(self._name, self._track)

    def take(self, frame: int, live: Live) -> None:
        speed = settings_of(self._obj).entity.settings["speed"]["value"]
        wanted = np.array([self._wheel.throttle * speed, self._wheel.turn * _TURN_RATE])
        self._pace += (wanted - self._pace) * min(self._seconds / _EASING, 1)
        way, turn = self._pace * self._seconds
        # As a bake will read it back.
        heading = math.radians(round(math.degrees(self._track.heading[-1] + turn), 3))
        place = tidy(self._track.position[-1] + way * np.array([math.cos(heading), math.sin(heading), 0]))
        self._track = continued(self._track, frame, place, heading)
        live.steer(self._name, self._track)

    def show(self) -> None:
        self._obj.location = (self._track.position[-1] / self._metres).tolist()
        self._obj.rotation_euler.z = self._track.heading[-1]

    def put_back(self) -> None:
        self._obj.matrix_basis = self._first

    def keep(self) -> bool:
        is_new = self._track.frames >= self._start
        frames, places = self._track.frames[is_new], self._track.position[is_new] / self._metres
        channels = {("location", axis): places[:, axis] for axis in range(3)}
        channels["rotation_euler", 2] = self._track.heading[is_new]
        if not any(map(np.ptp, channels.values())):
            self.put_back()
            return False
        for (path, index), values in channels.items():
            kept = corners_of(frames, values[:, None])
            key_onward(self._obj, path, frames[kept], values[kept], index)
        return True

"""Plays the simulation while the artist steers and moves sliders, and keeps what they did as keyframes."""

import math
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.environment.controls.transforms import transform_at
from ...sim_core.scene import model
from ...sim_core.scene.timeline import KeyedProperty
from ...sim_core.scene_file.common.table import normalize_name
from ...sim_core.simulation.live import Live, LiveAgents, extend_track
from ..bake.compiling import compile_kernels
from ..bake.preview import remove_preview
from ..blender.job_data import is_removed
from ..blender.keyframes import replace_keys_from
from ..blender.progress import Progress
from ..blender.time_stretching import current_frame, shot_frames, show_frame, stretch_of
from ..blender.units import metres_per_unit, without_float_noise
from ..exchange.geometry.shapes import rounded
from ..exchange.read.entities import EntityTables
from ..exchange.read.keyed_properties import RATE_PATH, Keyable, keyables_of, needed_keys
from ..exchange.read.scene import read_shot_only
from ..exchange.read.stable_ids import store_scene_ids
from ..outputs.baked_agents import hide_bake
from ..properties.access import label_of_object, public_name, role_of, settings_of

_TURN_RATE = math.radians(100)  # radians a second
_EASING = 0.25  # seconds in which the speed and the turn follow the keys

_Recorders = list["_SliderRecorder | _SteeringRecorder"]


@dataclass
class LiveControls:
    """What the artist's keys ask of a live run, and what the run has to show. Both sides change it."""

    throttle: float = 0.0  # times the steered entity's speed
    turn: float = 0.0  # 1 is left
    is_done: bool = False
    is_paused: bool = False
    steps: int = 0  # frames still to advance while paused
    is_fast: bool = False  # as fast as it can be simulated
    agents: LiveAgents | None = None  # as they are on the frame that is shown


def why_not_steerable(obj: Object) -> str | None:
    """Returns why the keyboard cannot steer an object, to follow its name in a message, or None."""
    if role_of(obj) != "STEERED":
        return "is no steered entity. Choose one"
    consequence = "so the keyboard cannot steer it"
    if settings_of(obj).control.follow or obj.type == "CURVE":
        return f"has a curve or an object to follow, {consequence}"
    if obj.parent or obj.constraints or obj.rotation_mode != "XYZ" or not obj.is_editable:
        return f"has a parent, a constraint or a rotation other than XYZ Euler, {consequence}"
    return None


def live_steps(
    scene: Scene, driven: Object | None, controls: LiveControls, *, is_interactive: bool
) -> Generator[Progress, None, int]:
    """Plays live from the current frame. Returns how many things it keyed; closing it keys nothing."""
    store_scene_ids(scene)
    shot = (yield from read_shot_only(scene)).scene
    if is_interactive:
        yield from compile_kernels()
    live, original_frame, frames = Live(shot), scene.frame_current, shot_frames(scene)
    start = current_frame(scene) if current_frame(scene) in frames[:-1] else frames.start
    remove_preview(scene)
    hide_bake(scene, True)
    recorders: _Recorders = []
    try:
        show_frame(scene, start)
        sliders = keyables_of(scene, EntityTables(scene, with_unused_brains=False))
        recorders += [_SliderRecorder(slider, shot) for slider in sliders if slider.paths != (RATE_PATH,)]
        if driven:
            recorders.append(_SteeringRecorder(driven, shot, live, start, controls, metres_per_unit(scene)))
        fps = shot.fps / stretch_of(scene) * is_interactive
        yield from _play(scene, live, recorders, controls, range(start, frames.stop), fps)
    except BaseException:
        for recorder in recorders:
            with suppress(ReferenceError):  # Its object has been deleted.
                recorder.restore()
        if not is_removed(scene):
            scene.frame_set(original_frame)
        raise
    finally:
        controls.agents = None
        if not is_removed(scene):
            hide_bake(scene, False)
    keyed = sum(recorder.write_keys() for recorder in recorders)
    show_frame(scene, start)
    return keyed


def _play(
    scene: Scene, live: Live, recorders: _Recorders, controls: LiveControls, frames: range, fps: float
) -> Generator[Progress, None, None]:
    """Simulates and shows these frames until they end or the artist stops. An `fps` of 0 never waits."""
    while not live.has_reached(frames[0]):
        live.step()
        yield Progress("Catching up", live.progress)
    due = time.monotonic()
    for frame in frames[1:]:
        controls.agents, due = live.agents_now(), max(due + (fps and 1 / fps), time.monotonic())
        yield from _wait_for_next_frame(live, controls, due)
        due = min(due, time.monotonic())
        if controls.is_done:
            return
        for recorder in recorders:
            recorder.record_frame(frame, live)
        show_frame(scene, frame)
        for recorder in recorders:
            recorder.show()
        while not live.has_reached(frame):
            live.step()


def _wait_for_next_frame(live: Live, controls: LiveControls, due: float) -> Generator[Progress, None, None]:
    """Yields until the time `due`, or for as long as the run is paused."""
    while True:
        label = "Paused" if controls.is_paused else "Fast-forward" if controls.is_fast else "Live"
        yield Progress(label, live.progress, is_waiting=controls.is_paused or not controls.is_fast)
        may_go_on = controls.steps if controls.is_paused else controls.is_fast or time.monotonic() >= due
        if may_go_on or controls.is_done:
            controls.steps = max(controls.steps - 1, 0)
            return


class _SliderRecorder:
    """Records the artist's changes to a slider. They replace its keys from the first change on."""

    def __init__(self, slider: Keyable, shot: model.Scene) -> None:
        self._slider, self._original = slider, slider.read()
        self._shown = self._original
        matching = (keys for keys in shot.keyed if (keys.owner, keys.name, keys.property) == slider[2:])
        self._old_keys = next(matching, None)
        self._keys: dict[int, Floats] = {}

    def record_frame(self, frame: int, live: Live) -> None:
        """Gives the simulation a new key if the slider has moved since the last frame."""
        value = self._slider.read()
        if np.array_equal(value, self._shown):
            return
        self._keys |= {frame - 1: self._shown, frame: value}
        frames, samples = self._recorded_frames_and_values()
        ends = list(np.vectorize(without_float_noise)(samples).swapaxes(0, 1))
        if old := self._old_keys:
            is_kept = old.frames < frames[0]
            frames = np.append(old.frames[is_kept], frames)
            old_ends = (old.values, old.values if old.upper is None else old.upper)
            ends = [np.concatenate([past[is_kept], end]) for past, end in zip(old_ends, ends, strict=False)]
        live.key(KeyedProperty(*self._slider[2:], frames, ends[0], ends[1] if len(ends) > 1 else None))

    def show(self) -> None:
        """Puts the slider back at the artist's last value, since changing frame applies its old keys."""
        if self._keys:
            self._set_slider(self._keys[max(self._keys)])
        self._shown = self._slider.read()

    def restore(self) -> None:
        """Puts the slider back at the value that it had before the live run."""
        self._set_slider(self._original)

    def write_keys(self) -> bool:
        """Keys the recorded values, and tells whether there were any."""
        if self._keys:
            frames, samples = self._recorded_frames_and_values()
            for path, values in zip(self._slider.paths, samples.swapaxes(0, 1), strict=True):
                for index, column in enumerate(values.reshape(len(frames), -1).T):
                    replace_keys_from(self._slider.data, path, frames, column, index)
        return bool(self._keys)

    def _recorded_frames_and_values(self) -> tuple[Floats, Floats]:
        return np.array(list(self._keys), float), np.array(list(self._keys.values()))

    def _set_slider(self, values: Floats) -> None:
        if np.array_equal(self._slider.read(), values):
            return
        for path, value in zip(self._slider.paths, values.tolist(), strict=True):
            if path.endswith(".enabled"):
                self._slider.data.path_resolve(path.removesuffix(".enabled")).enabled = bool(value)
            else:
                row, _, key = path.removesuffix('"]').rpartition('["')
                self._slider.data.path_resolve(row)[key] = value


class _SteeringRecorder:
    """Moves the steered entity by the keyboard and records its path. Keys before the first frame stay."""

    def __init__(
        self, obj: Object, shot: model.Scene, live: Live, start: int, controls: LiveControls, metres: float
    ) -> None:
        if fault := why_not_steerable(obj):
            raise HanibalError(f"{label_of_object(obj)} {fault}.")
        self._obj, self._controls, self._start = obj, controls, start
        self._metres, self._frame_seconds = metres, 1 / shot.fps
        self._original, self._name = obj.matrix_basis.copy(), normalize_name(public_name(obj))
        pose = next(control.pose for control in shot.controls if control.name == self._name)
        heading = float(np.interp(start, pose.frames, pose.rotation[:, 2]))
        frames = pose.frames if len(pose.frames) > 1 else np.full(1, start)
        earlier = model.Track(frames, pose.position, pose.rotation[:, 2])
        self._track = extend_track(earlier, start, transform_at(pose, start).origin, heading)
        self._rates = np.zeros(2)  # its speed in m/s, and its turn in radians a second
        live.steer(self._name, self._track)

    def record_frame(self, frame: int, live: Live) -> None:
        """Moves the entity on by one frame as the keyboard asks, and gives the live run its new track."""
        speed = settings_of(self._obj).entity.settings["speed"]["value"]
        wanted = np.array([self._controls.throttle * speed, self._controls.turn * _TURN_RATE])
        self._rates += (wanted - self._rates) * min(self._frame_seconds / _EASING, 1)
        distance, turn = self._rates * self._frame_seconds
        # Both are rounded as a bake will read them back.
        heading = math.radians(round(math.degrees(self._track.heading[-1] + turn), 3))
        forward = np.array([math.cos(heading), math.sin(heading), 0])
        position = rounded(self._track.position[-1] + distance * forward)
        self._track = extend_track(self._track, frame, position, heading)
        live.steer(self._name, self._track)

    def show(self) -> None:
        """Moves the object to the end of the recorded path."""
        self._obj.location = (self._track.position[-1] / self._metres).tolist()
        self._obj.rotation_euler.z = self._track.heading[-1]

    def restore(self) -> None:
        """Puts the object back where it was before the live run."""
        self._obj.matrix_basis = self._original

    def write_keys(self) -> bool:
        """Keys the recorded path, and tells whether the entity moved at all."""
        is_new = self._track.frames >= self._start
        frames, positions = self._track.frames[is_new], self._track.position[is_new] / self._metres
        channels = {("location", axis): positions[:, axis] for axis in range(3)}
        channels["rotation_euler", 2] = self._track.heading[is_new]
        if not any(map(np.ptp, channels.values())):
            self.restore()
            return False
        for (path, index), values in channels.items():
            kept = needed_keys(frames, values[:, None])
            replace_keys_from(self._obj, path, frames[kept], values[kept], index)
        return True

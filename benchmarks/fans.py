"""What the stadium must show, measured from recordings. Run, it prints the figures of docs/stadium.md."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sample_shots
from folders import IMAGES, SCENES

from hanibal import sim_core
from hanibal.sim_core.base.arrays import Bools, Floats, Ints
from hanibal.sim_core.recording.recording import Recording
from hanibal.sim_core.scene.model import Scene
from hanibal.sim_core.simulation.loading import build_scene

SWING = 0.1  # of excitement or stamina: anything less is no rise or fall
LONGEST_LAG = 5  # seconds


class Wave(NamedTuple):
    speed: float  # m/s
    scatter: float  # seconds, as a root mean square about that speed
    joined: float  # the share of the stand


def document() -> dict[str, Any]:
    return sample_shots.document("stadium")


def stadium(stands: Collection[str] = (), without: Collection[str] = (), **changes: Any) -> Scene:
    """With the ball and only these stands, if any are given, and without these events."""
    scene = document() | changes
    scene["emitter"] = [
        each for each in scene["emitter"] if not stands or each["name"] in stands or each["brain"] == "ball"
    ]
    scene["event"] = [each for each in scene["event"] if each["name"] not in without]
    return build_scene(scene, SCENES)


def undirected(stands: Collection[str], seconds: int) -> Scene:
    """Without events, and with a frame for each update of the feelings."""
    return stadium(stands, event=[], fps=4, frames=4 * seconds)


def fans_of(recording: Recording) -> Bools:
    return recording.emitter != recording.emitter_names.index("Match ball")


def in_states(recording: Recording, *names: str) -> Bools:
    """frames x fans: one of these is on its call stack."""
    return sample_shots.in_state(recording, *names)[:, fans_of(recording)]


def share_standing(recording: Recording) -> Floats:
    """By frame. Those in the wave do not count."""
    return in_states(recording, "stand", "stand_clap", "stand_wave").mean(axis=1)


def feelings(recording: Recording) -> tuple[Floats, Floats]:
    excitement, stamina = (
        recording.properties[name][:, fans_of(recording)] for name in ("excitement", "stamina")
    )
    return excitement, stamina


def swings(values: Floats) -> Ints:
    """For each fan, how many rises and falls follow each other in turn."""
    count, way = np.zeros((2, values.shape[1]), np.int64)
    low = high = values[0]
    for now in values:
        low, high = np.minimum(low, now), np.maximum(high, now)
        rises, falls = (way <= 0) & (now > low + SWING), (way >= 0) & (now < high - SWING)
        count += rises | falls
        way = np.where(rises, 1, np.where(falls, -1, way))
        low, high = np.where(falls, now, low), np.where(rises, now, high)
    return count


def lags(recording: Recording) -> Floats:
    """For each fan, the seconds by which excitement trails stamina where the two correlate best."""
    excitement, stamina = (values - values.mean(axis=0) for values in feelings(recording))
    most = round(LONGEST_LAG * recording.fps)
    shifts, frames = np.arange(-most, most + 1), np.arange(most, len(stamina) - most)
    later = (excitement[frames + shift] for shift in shifts)
    fits = [(stamina[frames] * (each - each.mean(axis=0))).mean(axis=0) / each.std(axis=0) for each in later]
    return shifts[np.argmax(fits, axis=0)] / recording.fps


def frames_cut(recording: Recording, scene: Scene) -> Floats:
    """For each change of clip by a fan: the frames that were left of the loop, after its last frame."""
    character, fans = scene.characters["Red Man"], fans_of(recording)
    clip, phase = recording.clip[:, fans].T, recording.phase[:, fans].T.astype(np.float64)
    fan, last = np.nonzero(clip[:, 1:] != clip[:, :-1])
    # Where the shot does not hold a clip's beginning, its loops count from a whole phase.
    is_whole = np.diff(fan, prepend=-1) == 0
    start = np.where(
        is_whole, phase[fan, np.where(is_whole, np.roll(last, 1) + 1, 0)], np.floor(phase[fan, 0]) - 1
    )
    played = phase[fan, last] - start
    loops_left = np.maximum(np.ceil(played - 1e-3), 1) - played
    durations = np.array([character.clips[name].duration for name in recording.clip_names])
    return loops_left * durations[clip[fan, last]] * recording.fps / character.tempo.max - 1


def wave_in(recording: Recording, stand: str = "North stand") -> Wave:
    """A line through when each fan of the stand first leaps, against where it sits."""
    fans = fans_of(recording)
    is_there = recording.emitter[fans] == recording.emitter_names.index(stand)
    leaps, x = in_states(recording, "leap")[:, is_there], recording.position[0, fans, 0][is_there]
    joins = leaps.any(axis=0)
    seconds = leaps.argmax(axis=0)[joins] / recording.fps
    line = np.polyfit(x[joins], seconds, 1)
    return Wave(1 / line[0], float(np.std(seconds - np.polyval(line, x[joins]))), float(joins.mean()))


def frame_of(event: str) -> int:
    """As an index into a recording."""
    return int(next(each["frame"] for each in document()["event"] if each["name"] == event)) - 1


def main() -> None:
    scene = stadium()
    shot, calm = sim_core.simulate(scene), sim_core.simulate(stadium(without=["Boost"]))
    cut, standing = frames_cut(shot, scene), share_standing(shot)
    print(f"{fans_of(shot).sum():,} fans; {(cut > 0.01).sum()} of {len(cut):,} changes of clip cut a loop")
    print(wave_in(shot))
    for name, frame in (("Boost", frame_of("Boost")), ("Unboost", frame_of("Unboost")), ("the end", -1)):
        print(f"Standing at {name}: {standing[frame]:.0%}; with no boost, {share_standing(calm)[frame]:.0%}")
    long = sim_core.simulate(undirected((), 90))
    for name, values in zip(
        ("Swings of excitement", "Swings of stamina", "Lag"),
        (*map(swings, feelings(long)), lags(long)),
        strict=True,
    ):
        print(f"{name} in 90 s, at 0, 1, 5, 50, 95 and 100%:", np.percentile(values, [0, 1, 5, 50, 95, 100]))
    _plot(long, IMAGES / "stadium-feelings.png")


def _plot(recording: Recording, path: Path) -> None:
    from hanibal.sim_core.debug.plots import plot_properties

    stand = np.flatnonzero(recording.emitter == recording.emitter_names.index("North stand"))
    plot_properties(recording, ["excitement", "stamina"], int(stand[len(stand) // 2]), path)


if __name__ == "__main__":
    main()

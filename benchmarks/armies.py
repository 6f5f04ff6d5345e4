"""What the battle must show, measured from recordings. Run, it prints them for the whole shot."""

from typing import Any, NamedTuple

import numpy as np
from folders import SCENES
from sample_shots import document, in_state

from hanibal import sim_core
from hanibal.sim_core.base.arrays import Array, Bools, Floats, Ints
from hanibal.sim_core.recording.modes import Mode
from hanibal.sim_core.simulation.loading import build_scene

ARMIES = {"Red": 1, "Blue": -1}  # and the way along X that each marches


class Blows(NamedTuple):
    """A row for each blow."""

    frame: Ints
    struck: Ints
    striker: Ints
    answer: Array  # the clip that the struck one plays, or "Fall"


def battle(files: int | None = None, **changes: Any) -> sim_core.Scene:
    """With `files`, each wing keeps only so many of its innermost."""
    scene = document("battle") | changes
    for wing in (each for each in scene["emitter"] if files and "wing" in each["name"]):
        grid = wing["formation"]
        inwards = (grid["columns"] - files) * grid["gap"][1] / 2
        grid["position"][1] -= np.sign(grid["position"][1]).item() * inwards
        wing["count"], grid["columns"] = wing["count"] // grid["columns"] * files, files
    return build_scene(scene, SCENES)


def named_with(recording: sim_core.Recording, word: str) -> Bools:
    return np.array([word in name for name in recording.emitter_names])[recording.emitter]


def beginnings(recording: sim_core.Recording, *clips: str) -> Bools:
    plays = np.isin(recording.clip, [recording.clip_names.index(name) for name in clips])
    return plays & (np.diff(recording.clip, axis=0, prepend=recording.clip[:1]) != 0)


def from_king(recording: sim_core.Recording) -> Floats:
    """Each one's place from its own king, by frame."""
    red, blue = (np.flatnonzero(named_with(recording, f"{army} king"))[0] for army in ARMIES)
    return recording.position - recording.position[:, np.where(named_with(recording, "Red"), red, blue)]


def march_frames(recording: sim_core.Recording) -> int:
    """Until the first knight charges."""
    return int(in_state(recording, "fight").any(axis=1).argmax())


def strays(recording: sim_core.Recording) -> Floats:
    """How far each is from its first place by its king, on each frame."""
    places = from_king(recording)
    return np.linalg.norm(places - places[0], axis=2)


def blows(recording: sim_core.Recording) -> Blows:
    """Each blow that lands, on the frame on which the attack's clip stops in its swing."""
    attacks = recording.clip == recording.clip_names.index("Attack")
    steps = np.diff(recording.phase, axis=0)
    stops = attacks[2:] & attacks[:-2] & (np.abs(steps[1:]) < 1e-5) & (steps[:-1] > 1e-5)
    frame, striker = np.nonzero(stops)
    frame, names = frame + 1, np.array([*recording.clip_names, ""])
    if "foe" in recording.properties:
        struck = recording.properties["foe"][frame - 1, striker]
    else:
        apart = np.linalg.norm(recording.position[frame] - recording.position[frame, striker, None], axis=2)
        struck = apart.argsort(axis=1)[:, 1]
    clip, gesture = recording.clip[frame, struck], recording.gesture[frame, struck]
    answer = np.where(is_limp(recording)[frame, struck], "Fall", names[np.where(gesture < 0, clip, gesture)])
    return Blows(frame, struck, striker, answer)


def is_limp(recording: sim_core.Recording) -> Bools:
    return np.asarray(recording.mode == Mode.RAGDOLL)


def reactions(recording: sim_core.Recording) -> Bools:
    """On which frames each one begins to reel or to fall."""
    hits = [name for name in recording.clip_names if name.startswith("Hit")]
    # A stagger plays its hit with the upper body.
    staggers = np.isin(recording.gesture, [recording.clip_names.index(name) for name in hits])
    states = np.stack([staggers, is_limp(recording)])
    begins = states & ~np.concatenate([states[:, :1], states[:, :-1]], axis=1)
    return np.asarray(beginnings(recording, *hits) | begins.any(axis=0))


def distances(recording: sim_core.Recording) -> Floats:
    """Metres between the two, just before each blow lands."""
    frame, struck, striker, _ = blows(recording)
    return np.linalg.norm(
        recording.position[frame - 1, struck] - recording.position[frame - 1, striker], axis=1
    )


def retreats(recording: sim_core.Recording, seconds: float = 5) -> Floats:
    """Metres towards its own rear, for each who has been escaping for so long."""
    is_escaping, span = in_state(recording, "escape"), round(seconds * recording.fps)
    agents = np.flatnonzero(is_escaping[:-span].any(axis=0))
    start = is_escaping[:, agents].argmax(axis=0)
    advance = np.where(named_with(recording, "Red")[agents], *ARMIES.values())
    return (recording.position[start, agents, 0] - recording.position[start + span, agents, 0]) * advance


def main() -> None:
    recording = sim_core.simulate(battle())
    march, is_dead = march_frames(recording), in_state(recording, "dead")
    (frame, struck, _, answer), apart = blows(recording), distances(recording)
    guards = np.linalg.norm(from_king(recording)[:, named_with(recording, "guard")], axis=2)
    fled = retreats(recording)
    print(f"March: {march} frames; farthest from a post {strays(recording)[:march].max():.2f} m")
    print(f"Blows: {len(frame)}; blocked: {(answer == 'Block').sum()}", end="; ")
    print(f"with a reaction on that very frame: {reactions(recording)[frame, struck].sum()}")
    print(f"As a blow lands: {apart.min():.2f} to {apart.max():.2f} m apart")
    print(f"Dead: {is_dead[-1].sum()}")
    print(f"Guards: up to {guards[0].max():.1f} m from the king at first, and {guards.max():.1f} m ever")
    print(f"Escapes: {len(fled)}; least {fled.min():.1f} m in 5 s, median {np.median(fled):.1f} m")


if __name__ == "__main__":
    main()

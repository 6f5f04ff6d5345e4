"""What the battle must show, measured from recordings. Run, it prints the figures of docs/battle.md."""

from typing import Any, NamedTuple

import numpy as np
from folders import SCENES
from sample_shots import document, in_state

from hanibal import sim_core
from hanibal.sim_core.base.arrays import Bools, Floats, Ints
from hanibal.sim_core.simulation.loading import build_scene

ARMIES = {"Red": 1, "Blue": -1}  # and the way along X that each marches
ANSWERS = ("Block", "Hit", "Die")


class Blows(NamedTuple):
    """A row for each answering clip that begins."""

    frame: Ints
    struck: Ints
    striker: Ints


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
    frame, struck = np.nonzero(beginnings(recording, *ANSWERS))
    return Blows(frame, struck, recording.properties["foe"][frame, struck])


def stances(recording: sim_core.Recording, delay: int = 12) -> tuple[Floats, Floats]:
    """As each blow lands: metres between the two, and the degrees by which either faces past the other."""
    frame, struck, striker = (
        each[blows(recording).frame + delay < len(recording.state)] for each in blows(recording)
    )
    frame = frame + delay
    way = (recording.position[frame, struck, :2] - recording.position[frame, striker, :2]) @ [1, 1j]
    offs = [
        np.angle(to * np.exp(-1j * recording.heading[frame, who]))
        for to, who in ((way, striker), (-way, struck))
    ]
    return np.abs(way), np.degrees(np.abs(offs).max(axis=0))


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
    frame, _, striker = blows(recording)
    apart, askew = stances(recording)
    steps = np.linalg.norm(np.diff(recording.position, axis=0), axis=2)
    guards = np.linalg.norm(from_king(recording)[:, named_with(recording, "guard")], axis=2)
    fled = retreats(recording)
    print(f"March: {march} frames; farthest from a post {strays(recording)[:march].max():.2f} m")
    print(f"Attacks: {beginnings(recording, 'Attack')[:-1].sum()}; answers: {len(frame)}", end="; ")
    print(f"a frame after the foe's attack: {beginnings(recording, 'Attack')[frame - 1, striker].sum()}")
    print(f"As a blow lands: {apart.min():.2f} to {apart.max():.2f} m apart, up to {askew.max():.0f}° askew")
    print(f"Dead: {is_dead[-1].sum()}; the farthest moved {(steps * is_dead[:-1]).sum(axis=0).max():.3f} m")
    print(f"Guards: up to {guards[0].max():.1f} m from the king at first, and {guards.max():.1f} m ever")
    print(f"Escapes: {len(fled)}; least {fled.min():.1f} m in 5 s, median {np.median(fled):.1f} m")


if __name__ == "__main__":
    main()

"""What the flock and the hunt must show. Run, it prints the figures of docs/flock.md and predator-prey.md."""

from typing import Any

import numpy as np
from sample_shots import document, emitted_by, in_state, simulated

from hanibal.sim_core.base.arrays import Floats
from hanibal.sim_core.recording.recording import Recording

REACH = 3.0  # metres between birds of one flock
NEAR_HAWK = 3.0  # metres
CALMING = 48  # frames after the last bird has fled
DUEL_FRAMES = 240
# What each kind of duel changes of the fox and of the rabbit.
DUELS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "as shipped": ({}, {}),
    "the fox sees through the hay": ({"sees_through": True}, {}),
    "the rabbit only runs": ({}, {"cover_range": 0}),
}


def paths_of(recording: Recording, emitter: str) -> Floats:
    return np.asarray(recording.position[:, emitted_by(recording, emitter)])


def attack_of(flock: Recording) -> slice:
    """The frames from the first bird's flight until the flock has calmed."""
    fleeing = np.flatnonzero(in_state(flock, "flee").any(axis=1))
    return slice(fleeing[0], fleeing[-1] + CALMING)


def calm_polarisation(flock: Recording) -> Floats:
    """The length of the mean direction of flight, on each frame outside the attack."""
    steps = np.diff(paths_of(flock, "Starlings"), axis=0)
    order = np.linalg.norm((steps / np.linalg.norm(steps, axis=2, keepdims=True)).mean(axis=1), axis=1)
    return np.delete(order, attack_of(flock))


def largest_flock(places: Floats) -> float:
    """The share of the birds that chains of neighbours join to the middlemost."""
    is_joined = np.zeros(len(places), bool)
    newest = [np.linalg.norm(places - np.median(places, axis=0), axis=1).argmin()]
    while len(newest):
        is_joined[newest] = True
        rest = np.flatnonzero(~is_joined)
        newest = rest[
            (np.linalg.norm(places[rest, None] - places[newest], axis=2) <= REACH).any(axis=1)
        ].tolist()
    return float(is_joined.mean())


def tower() -> tuple[Floats, list[list[int]]]:
    mesh = document("flock")["obstacle"][0]["mesh"]
    return np.array(mesh["vertices"]), mesh["faces"]


def gaps_to_tower(points: Floats) -> Floats:
    """How far outside the plane of one of its faces each lies. It is convex, so negative is inside."""
    corners, faces = tower()
    gaps = np.full(points.shape[:-1], -np.inf)
    for first, second, third in (corners[face[:3]] for face in faces):
        normal = np.cross(second - first, third - first)
        normal *= np.sign(normal @ (first - corners.mean(axis=0))) / np.linalg.norm(normal)
        gaps = np.maximum(gaps, (points - first) @ normal)
    return gaps


def passing(flock: Recording) -> tuple[float, int]:
    """The share that leaves the tower on its left, and the first frame on which all are 5 m past it."""
    off = paths_of(flock, "Starlings") - tower()[0].mean(axis=0)
    is_past = off[..., 1] > 5
    abreast = off[(off[..., 1] > 0).argmax(axis=0), np.arange(off.shape[1])]
    return float((abreast[:, 0] > 0).mean()), int(is_past.argmax(axis=0).max())


def heedless_flock(frames: int) -> Recording:
    scene = document("flock")
    scene["emitter"][0]["properties"] = {"wariness": 0}
    return simulated(scene | {"frames": frames})


def met_by_hawk(flock: Recording) -> int:
    gaps = np.linalg.norm(paths_of(flock, "Starlings") - paths_of(flock, "Hawks"), axis=2)
    return int((gaps < NEAR_HAWK).any(axis=0).sum())


def caught_in_duels(count: int) -> dict[str, int]:
    """By kind of duel. Each is a rabbit near a haycock and a fox 14 m from it, far from all other duels."""
    shipped, random = document("predator_prey"), np.random.default_rng(1)
    rabbits, foxes = ({key: each[key] for key in ("brain", "character")} for each in shipped["emitter"])
    starts = random.uniform(1.5, 3.5, count) * np.exp(2j * np.pi * random.random(count))
    emitters, obstacles = [], []
    for row, (name, (fox, rabbit)) in enumerate(DUELS.items()):
        middles = 150.0 * np.column_stack([np.arange(count), np.full(count, row)])
        near = middles + np.column_stack([starts.real, starts.imag])
        emitters += [
            rabbits | {"name": name, "points": near.tolist(), "properties": rabbit},
            foxes | {"points": (middles - [14, 0]).tolist(), "heading": 0, "properties": fox},
        ]
        obstacles += [{"center": middle, "radius": 1, "heights": [0, 1.1]} for middle in middles.tolist()]
    duels = simulated(
        shipped | {"frames": DUEL_FRAMES, "preroll": 0, "emitter": emitters, "obstacle": obstacles}
    )
    return {name: int(in_state(duels, "caught")[-1, emitted_by(duels, name)].sum()) for name in DUELS}


def _print_flock() -> None:
    flock = simulated(document("flock"))
    birds, attack, order = paths_of(flock, "Starlings"), attack_of(flock), calm_polarisation(flock)
    share, past = passing(flock)
    print(f"The attack lasts from frame {attack.start + 1} to {attack.stop}")
    print(f"  polarisation {order.min():.3f} to {order.max():.3f}, mean {order.mean():.3f}")
    print(f"  {share:.0%} leave the tower on their left; all are past on frame {past + 1}")
    print(f"  in one flock then {largest_flock(birds[past]):.2%}, at the end {largest_flock(birds[-1]):.2%}")
    gap, height = gaps_to_tower(flock.position).min(), birds[..., 2].min()
    print(f"  least gap to the tower {gap:.2f} m, least height {height:.1f} m")
    heedless = heedless_flock(attack.stop)
    print(f"  met by the hawk {met_by_hawk(flock)}, if heedless {met_by_hawk(heedless)}")


if __name__ == "__main__":
    _print_flock()
    print("Caught in 200 duels:", caught_in_duels(200))

"""Lean, head lead and spine bend, read from evaluated rigs, and what they cost a bake.

Run alone, it takes a part of the names of the characters to measure, and then the size of the costed crowd.
"""

import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import bpy
import crowds
import numpy as np
import retargeting
from report import Figure

import hanibal
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender.keyframes import action_curves
from hanibal.hanibal_addon.characters import skeleton
from hanibal.hanibal_addon.characters.analysis_cache import clear_analysis_cache
from hanibal.sim_core.base.arrays import Floats, smoothed
from hanibal.sim_core.base.physics import GRAVITY

BUILT_IN = "the built-in man"
HUMANOIDS = (BUILT_IN, *retargeting.HUMANOIDS)
QUADRUPEDS = {"skeletons/horse.glb": 2.2, "characters/Fox.glb": 0.8}  # their heights
FPS, SECONDS, AGENTS = 24, 6, 200
# Each agent's pace and the angle at which it heads. The runner's bend calls for 13 degrees.
WAYS = {
    "straight run": ("4", "0"),
    "bend": ("4", "0.566 * time"),
    "turn": ("1.3", "1.571 * clamp((time - 3) / 0.6, 0, 1)"),
    "start and stop": ("1.4 if 1 < time < 4.6 else 0", "0"),
    "walked bend": ("1.3", "0.5 * time"),
}
STRAIGHT, BEND, TURN, START, WALKED_BEND = range(len(WAYS))
context: Any = bpy.context


class Watched(NamedTuple):
    """World matrices, as agents x frames x 4 x 4."""

    root: Floats
    bones: dict[str, Floats]  # by slot

    def place(self, slot: str) -> Floats:
        """Returns where a joint is along its agent's own axes, which are ahead, to the left and up."""
        return (np.linalg.inv(self.root) @ self.bones[slot])[..., :3, 3]

    def force(self) -> Floats:
        """Returns the degrees, ahead and to the left, at which the force on each agent leans."""
        change = np.gradient(np.gradient(self.root[..., :3, 3], axis=1), axis=1) * FPS**2
        along = np.einsum("afi,afij->afj", change, self.root[..., :3, :2])
        return np.degrees(np.arctan(along / GRAVITY))

    def lean(self) -> Floats:
        """Returns the degrees, ahead and to the left, of the line from between the hips to the head."""
        trunk = self.place("head") - (self.place("leftUpperLeg") + self.place("rightUpperLeg")) / 2
        return np.degrees(np.arctan2(trunk[..., :2], trunk[..., 2:]))

    def yaw(self, slot: str) -> Floats:
        """Returns the radians by which a bone has turned about the vertical since the first frame."""
        turned = self.bones[slot][..., :3, :3] @ np.linalg.inv(self.bones[slot][:, :1, :3, :3])
        return np.unwrap(
            np.arctan2(turned[..., 1, 0] - turned[..., 0, 1], turned[..., 0, 0] + turned[..., 1, 1])
        )

    def lead(self, slot: str) -> float:
        """Returns the seconds by which a bone turns before the hips, from the area between their curves."""
        ahead, weights = (self.yaw(slot) - self.yaw("hips"))[TURN], np.hanning(3 * FPS // 2)
        usual = np.mean(
            [np.average(ahead[at : at + len(weights)], weights=weights) for at in (FPS, -1 - len(weights))]
        )
        window = np.minimum(1, 2 * np.hanning(3 * FPS))
        return float((ahead[2 * FPS : 5 * FPS] - usual) @ window / FPS / (np.pi / 2))

    def skate(self, agent: int) -> float:
        """Returns the travel of the stillest ankle or toe in percent of the body's, after one second."""
        feet = [at[agent, FPS:, :2, 3] for slot, at in self.bones.items() if slot.endswith(("Foot", "Toes"))]
        slips = np.linalg.norm(np.diff(feet, axis=1), axis=2).min(axis=0)
        return float(
            100 * slips.sum() / np.linalg.norm(np.diff(self.root[agent, FPS:, :2, 3], axis=0), axis=1).sum()
        )


def measure(only: str = "", agents: int = AGENTS) -> list[Figure]:
    people = {name: humanoid_figures(watch(_taken_in(name, 1.8))) for name in HUMANOIDS if only in name}
    animals = {
        name: quadruped_figures(watch(_taken_in(name, height)))
        for name, height in QUADRUPEDS.items()
        if only in name
    }
    targets = [
        (people, "Lean in a bend, against the force's angle", 0.7, 1.3),
        (people, "Lean in a start, against the force's angle", 0.7, 1.3),
        (people, "Lean in a stop, against the force's angle", 0.7, 1.3),
        (people, "Seconds by which the head leads the hips", 0.1, 0.3),
        (people, "Seconds by which the chest leads the hips", 0.03, 0.15),
        (people, "Percent of foot skate in a turn, a start and stop, or a bend", -np.inf, 3),
        (animals, "A quadruped's lean in a bend, against the force's angle", 0.7, 1.3),
        (animals, "Its turn from hips to head, against the path's over that length", 0.7, 1.3),
    ]
    figures = []
    for number, (measured, title, least, most) in enumerate(targets):
        values = {name: row[number if measured is people else number - 6] for name, row in measured.items()}
        if values:
            worst = max(values.values(), key=lambda value: abs(value - (max(least, -most) + most) / 2))
            detail = ", ".join(f"{Path(name).name} {value:.2f}" for name, value in values.items())
            figures.append(Figure(title, worst, detail, least, most))
    return figures + (costs(agents) if agents else [])


def humanoid_figures(seen: Watched) -> list[float]:
    """Returns the leans in a bend, a start and a stop, the head's and the chest's leads, and the skate."""
    lean, force = seen.lean(), seen.force()
    in_bend = (lean[BEND] - lean[STRAIGHT])[2 * FPS :, 1].mean() / force[BEND, 2 * FPS :, 1].mean()
    # The clips' own lean goes from the idle's to the walk's with the speed.
    speed = np.gradient(seen.root[START, :, 0, 3])
    standing, walking = lean[START, : FPS // 4, 0].mean(), lean[START, 3 * FPS : 4 * FPS, 0].mean()
    added = smoothed(lean[START, :, 0] - standing - (walking - standing) * speed / speed.max(), FPS // 5)
    pushed = smoothed(force[START, :, 0], FPS // 5)
    chest = next(slot for slot in ("upperChest", "chest", "spine") if slot in seen.bones)
    skate = max(map(seen.skate, (TURN, START, WALKED_BEND)))
    return [
        in_bend,
        added.max() / pushed.max(),
        added.min() / pushed.min(),
        seen.lead("head"),
        seen.lead(chest),
        skate,
    ]


def quadruped_figures(seen: Watched) -> list[float]:
    """Returns the lean in a bend and the bend of the spine, each as a share of what the path calls for."""
    steady, hips = slice(2 * FPS, None), seen.place("hips")
    # The shoulders and the hips both lie inside a bend, so the line from one hip to the other tells best.
    across = seen.place("leftUpperLeg") - seen.place("rightUpperLeg")
    rolls = -np.degrees(np.arctan2(across[..., 2], across[..., 1]))
    lean = (rolls[BEND] - rolls[STRAIGHT])[steady].mean() / seen.force()[BEND, steady, 1].mean()
    bent = (seen.yaw("head") - seen.yaw("hips"))[:, steady].mean(axis=1)
    called_for = (seen.place("head") - hips)[WALKED_BEND, steady, 0].mean() * 0.5 / 1.3
    return [lean, (bent[WALKED_BEND] - bent[START]) / called_for]


def watch(character: Any, ways: Sequence[tuple[str, str]] = tuple(WAYS.values())) -> Watched:
    """Bakes an agent for each of the ways, and reads its rig on every frame."""
    context.scene.render.fps, context.scene.render.fps_base = FPS, 1
    context.scene.frame_start, context.scene.frame_end = 1, SECONDS * FPS
    with tempfile.TemporaryDirectory() as folder:
        for number, (pace, angle) in enumerate(ways):
            path = Path(folder, f"Way{number}.toml")
            path.write_text(f'state.go.perform = "seek(position + 9 * direction({angle}), {pace})"')
            api.add_emitter([(0, 50 * number)], api.import_brain(path), character, heading=0)
    api.bake("RIGS")
    slots = {
        slot: bone
        for slot, bone in api.bone_slots(character).items()
        if not any(map(slot.endswith, _FINGERS))
    }
    roots = api.agents()
    rigs = [next(part for part in root.children_recursive if part.type == "ARMATURE") for root in roots]
    for part in (part for part in context.scene.objects if part.type == "MESH"):
        part.hide_viewport = True  # They would only take time.
    of_roots, of_bones = [], []
    for frame in range(1, SECONDS * FPS + 1):
        context.scene.frame_set(frame)
        of_roots.append([np.array(root.matrix_world.normalized()) for root in roots])
        of_bones.append(
            [[rig.matrix_world @ rig.pose.bones[bone].matrix for bone in slots.values()] for rig in rigs]
        )
    root = np.array(of_roots).swapaxes(0, 1)
    return Watched(root, dict(zip(slots, np.array(of_bones).transpose(2, 1, 0, 3, 4), strict=True)))


_FINGERS = ("Metacarpal", "Proximal", "Intermediate", "Distal")


def costs(agents: int) -> list[Figure]:
    """Bakes two streams that pass through each other, with posture and as if the character had no trunk."""
    figures = []
    for output, count in (("RIGS", agents), ("INSTANCES", 20 * agents)):
        rounds = []
        for _ in range(2):
            with mock.patch.object(skeleton, "measure_trunk", return_value=None):
                without = _cost(output, count)
            rounds.append([_cost(output, count), without])
        (seconds, keys), (old_seconds, old_keys) = np.min(rounds, axis=0)
        title = f"A bake of {count:,} {output.lower()} with posture"
        detail = f"{seconds:.2f} s of CPU against {old_seconds:.2f} s"
        figures.append(Figure(f"{title}, times as long", seconds / old_seconds, detail, most=1.4))
        if output == "RIGS":
            detail = f"{keys / count:.0f} for each agent against {old_keys / count:.0f}"
            figures.append(Figure(f"{title}, times as many keys", keys / old_keys, detail, most=1.4))
    return figures


def _cost(output: str, agents: int) -> tuple[float, int]:
    """Returns the seconds that a bake of 250 frames takes, and the keys in its agents' own actions."""
    crowds.two_way_crowd(agents, 250, crowds.sample_human)
    clear_analysis_cache()
    started = time.process_time()
    api.bake(output)
    seconds = time.process_time() - started
    names = {agent.name for agent in api.agents()}
    own = (action for action in bpy.data.actions if " ".join(action.name.split()[:2]) in names)
    return seconds, sum(len(curve.keyframe_points) for action in own for curve in action_curves(action))


def _taken_in(name: str, height: float) -> Any:
    retargeting.start_afresh()
    rig = crowds.sample_human() if name == BUILT_IN else retargeting.imported(name)
    if len(bpy.data.actions) > 20:  # The others would take most of the time.
        needless = [each for each in bpy.data.actions if not each.name.startswith(_NEEDED)]
        bpy.data.batch_remove(needless)
    return api.add_character(rig, height)


_NEEDED = ("Idle", "Walk", "Run", "Jog")

if __name__ == "__main__":
    hanibal.register()
    try:
        print(*measure(*sys.argv[1:2], *map(int, sys.argv[2:])), sep="\n", flush=True)
    finally:
        hanibal.unregister()

"""Lean, head lead and spine bend, read from evaluated rigs, and what they cost a bake.

Run alone, it takes a part of the names of the characters to measure, and then the size of the costed crowd.
"""

import sys
import tempfile
import time
from collections.abc import Iterable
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
from hanibal.sim_core import Recording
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
    "straight walk": ("1.3", "0"),
}
STRAIGHT, BEND, TURN, START, WALKED_BEND, STRAIGHT_WALK = range(len(WAYS))
HUMANOID_TARGETS = (
    ("Lean in a bend, against the force's angle", 0.7, 1.3),
    ("Lean in a start, against the force's angle", 0.7, 1.3),
    ("Lean in a stop, against the force's angle", 0.7, 1.3),
    ("Seconds by which the head leads the hips", 0.1, 0.3),
    ("Seconds by which the chest leads the hips", 0.03, 0.15),
    ("Percent of foot skate in a turn, a start and stop, or a bend", -np.inf, 3),
)
QUADRUPED_TARGETS = (
    ("A quadruped's lean in a bend, against the force's angle", 0.7, 1.3),
    ("Its turn from hips to head, against the path's over that length", 0.7, 1.3),
)
_FINGERS, _NEEDED = ("Metacarpal", "Proximal", "Intermediate", "Distal"), ("Idle", "Walk", "Run", "Jog")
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
        """Returns a bone's turn about the vertical in radians, from the first agent's first frame."""
        turned = self.bones[slot][..., :3, :3] @ np.linalg.inv(self.bones[slot][0, 0, :3, :3])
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
    people = {name: humanoid_figures(_taken_in(name, 1.8)) for name in HUMANOIDS if only in name}
    animals = {
        name: quadruped_figures(_taken_in(name, height))
        for name, height in QUADRUPEDS.items()
        if only in name
    }
    figures = []
    for measured, targets in ((people, HUMANOID_TARGETS), (animals, QUADRUPED_TARGETS)):
        for number, (title, least, most) in enumerate(targets if measured else ()):
            values = {name: row[number] for name, row in measured.items()}
            worst = max(values.values(), key=lambda value: max(least - value, value - most))
            detail = ", ".join(f"{Path(name).name} {value:.2f}" for name, value in values.items())
            bounds = {"most": most} if worst > (least + most) / 2 else {"least": least}
            figures.append(Figure(title, worst, detail, **bounds))
    return figures + (costs(agents) if agents else [])


def humanoid_figures(character: Any) -> list[float]:
    """Bakes a character, and returns a figure for each of HUMANOID_TARGETS."""
    bake_ways(character)
    seen, steady = watch(character), slice(2 * FPS, None)
    lean, force = seen.lean(), seen.force()
    in_bend = (lean[BEND] - lean[STRAIGHT])[steady, 1].mean() / force[BEND, steady, 1].mean()
    # Clips lean by themselves, and each agent has its own stoop as it walks.
    _rig_of(api.agents()[START]).animation_data.nla_tracks["Posture"].mute = True
    added, speed = (lean - watch(character).lean())[START, :, 0], np.gradient(seen.root[START, :, 0, 3])
    added = smoothed(added - added[7 * FPS // 2 : 4 * FPS].mean() * speed / speed.max(), FPS // 4)
    pushed = smoothed(force[START, :, 0], FPS // 4)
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


def quadruped_figures(character: Any) -> list[float]:
    """Bakes a character, and returns a figure for each of QUADRUPED_TARGETS."""
    bake_ways(character)
    seen = watch(character)
    steady, hips = slice(2 * FPS, None), seen.place("hips")
    across = seen.place("leftUpperLeg") - seen.place("rightUpperLeg")
    rolls = -np.degrees(np.arctan2(across[..., 2], across[..., 1]))
    lean = (rolls[BEND] - rolls[STRAIGHT])[steady].mean() / seen.force()[BEND, steady, 1].mean()
    bent = (seen.yaw("head") - seen.yaw("hips"))[:, steady].mean(axis=1)
    called_for = (seen.place("head") - hips)[WALKED_BEND, steady, 0].mean() * 0.5 / 1.3
    return [lean, (bent[WALKED_BEND] - bent[STRAIGHT_WALK]) / called_for]


def bake_ways(character: Any, ways: Iterable[tuple[str, str]] = WAYS.values()) -> Recording:
    """Bakes a rig for each of the ways."""
    context.scene.render.fps, context.scene.render.fps_base = FPS, 1
    context.scene.frame_start, context.scene.frame_end = 1, SECONDS * FPS
    with tempfile.TemporaryDirectory() as folder:
        for number, (pace, angle) in enumerate(ways):
            path = Path(folder, f"Way{number}.toml")
            path.write_text(f'state.go.perform = "seek(position + 9 * direction({angle}), {pace})"')
            api.add_emitter([(0, 50 * number)], api.import_brain(path), character, heading=0)
    return api.bake("RIGS")


def watch(character: Any) -> Watched:
    """Reads the baked rigs on every frame. It hides their meshes, which would only take time."""
    slots = {slot: bone for slot, bone in api.bone_slots(character).items() if not slot.endswith(_FINGERS)}
    roots, frames = api.agents(), context.scene.frame_end
    rigs, of_roots = list(map(_rig_of, roots)), np.zeros((len(roots), frames, 4, 4))
    of_bones, chosen = (
        np.zeros((len(slots), *of_roots.shape)),
        list(map(rigs[0].pose.bones.find, slots.values())),
    )
    posed = np.zeros((len(rigs[0].pose.bones), 4, 4), np.float32)
    for part in (part for root in roots for part in root.children_recursive if part.type == "MESH"):
        part.hide_viewport = True
    for frame in range(frames):
        context.scene.frame_set(frame + 1)
        for agent, (root, rig) in enumerate(zip(roots, rigs, strict=True)):
            rig.pose.bones.foreach_get("matrix", posed.ravel())
            of_roots[agent, frame] = root.matrix_world.normalized()
            of_bones[:, agent, frame] = np.array(rig.matrix_world) @ posed[chosen].swapaxes(1, 2)
    return Watched(of_roots, dict(zip(slots, of_bones, strict=True)))


def _rig_of(root: Any) -> Any:
    return next(part for part in root.children_recursive if part.type == "ARMATURE")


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


if __name__ == "__main__":
    hanibal.register()
    try:
        print(
            *(measure(sys.argv[1], *map(int, sys.argv[2:])) if sys.argv[1:] else measure()),
            sep="\n",
            flush=True,
        )
    finally:
        hanibal.unregister()

"""Retargeting on the characters in ../shared/data: its speed, its faithfulness, and its feet and floor.

Run alone, it takes how many of each character's own clips to carry, and then which parts to measure.
"""

import itertools
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import bpy
import numpy as np
from folders import DATA
from report import Figure

import hanibal
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender.geometry import object_geometry
from hanibal.hanibal_addon.characters import body_mapping
from hanibal.hanibal_addon.characters.analysis import open_standing_copy
from hanibal.hanibal_addon.characters.borrowing import read_motions
from hanibal.sim_core.animation.retargeting.body_shape import BodyShape
from hanibal.sim_core.animation.retargeting.library_motion import library_motion
from hanibal.sim_core.animation.retargeting.posture import Posture
from hanibal.sim_core.animation.retargeting.retarget import retarget
from hanibal.sim_core.animation.retargeting.standard_motion import StandardMotion, to_standard
from hanibal.sim_core.base import quaternions
from hanibal.sim_core.base.arrays import Floats

LIBRARY, BUNNY = "skeletons/universal_library.glb", "skeletons/bunny.glb"
HUMANOIDS = (
    *(
        LIBRARY,
        BUNNY,
        "skeletons/unreal_names.glb",
        "skeletons/kenney_human.glb",
        "skeletons/rocketbox_man.fbx",
    ),
    *(
        "characters/Knight.glb",
        "characters/RobotExpressive.glb",
        "characters/mocap/walk.fbx",
        "characters/mocap/run.fbx",
    ),
    *(
        "characters/mocap/07_01_cmu.fbx",
        "characters/mocap/131_01.bvh",
        "characters/mocap/cmu16/16_15_walk.bvh",
    ),
)
CLIPS, OWN_CLIPS, HEIGHT, FRAMES = 40, 4, 1.8, 70
BUILT_IN = ("Walk", "Jog", "Sit", "Clap Loop", "Die")
context: Any = bpy.context


def measure(own_clips: int = OWN_CLIPS) -> list[Figure]:
    return [*speed(), *pairs(own_clips), *baked()]


def speed() -> list[Figure]:
    """Borrow Clips as a whole, from reading the actions to measuring the new ones."""
    rounds = []
    for _ in range(3):
        start_afresh()
        character, started = api.add_character(imported(BUNNY), HEIGHT), time.process_time()
        source = imported(LIBRARY)
        importing = time.process_time() - started
        bpy.data.batch_remove(list(bpy.data.actions)[CLIPS:])
        started = time.process_time()
        names = api.borrow_clips(character, source)
        rounds.append((time.process_time() - started, importing))
    borrowing, importing = map(min, zip(*rounds, strict=True))
    _bake(character, 'clip = "Sit Down"')
    with mock.patch.object(body_mapping, "retarget", wraps=retarget) as calls:
        context.scene.hanibal.seed += 1
        api.bake()
    detail = f"{borrowing:.2f} s of CPU against {importing:.2f} s"
    return [
        Figure(
            f"Borrowing {len(names)} clips, against importing them", borrowing / importing, detail, most=1
        ),
        Figure("Clips retargeted again in a re-bake", calls.call_count, "with another seed", most=0),
    ]


def pairs(own_clips: int = OWN_CLIPS) -> list[Figure]:
    """Each humanoid's clips on each other one: some of its own, and five built-in ones as it plays them."""
    shapes, clips = {}, {}
    for path in HUMANOIDS:
        start_afresh()
        rig = imported(path)
        actions = list(bpy.data.actions)
        bpy.data.batch_remove(list({*actions} - {*actions[:: len(actions) // own_clips + 1]}))
        character: Any = api.add_character(rig, HEIGHT, built_in_clips=False)
        with open_standing_copy(character, context.scene, [], []) as copy:
            shapes[path] = shape = copy.mapping.shape(copy.fit)
        lent = read_motions(character, context.scene) if character.hanibal.character.clips else []
        clips[path] = [clip.motion for clip in lent if len(clip.frames) < 700]
        clips[path] += [_motion_in(retarget(library_motion(name), shape)) for name in BUILT_IN]
    errors = {
        (source, target): np.mean([_errors(clip, shapes[target]) for clip in clips[source]], axis=0)
        for source, target in itertools.permutations(HUMANOIDS, 2)
    }
    figures = []
    for column, (name, most) in enumerate([("Limbs against the source's", 8), ("There and back", 5)]):
        means = {pair: float(both[column]) for pair, both in errors.items()}
        over = [pair for pair in sorted(means, key=means.__getitem__, reverse=True) if means[pair] > most]
        listed = (f"{' to '.join(map(os.path.basename, pair))} {means[pair]:.1f}" for pair in over)
        detail = (
            f"{np.mean(list(means.values())):.1f} on average; over the target: {', '.join(listed) or 'none'}"
        )
        figures.append(Figure(f"{name}, degrees in the worst pair", max(means.values()), detail, most=most))
    return figures


def baked() -> list[Figure]:
    """Each humanoid with no clips of its own, as an agent that walks, runs, sits, claps and falls."""
    skates: dict[str, float] = {}
    depths: dict[str, float] = {}
    for path in HUMANOIDS:
        start_afresh()
        rig = imported(path)
        bpy.data.batch_remove(list(bpy.data.actions))
        character = api.add_character(rig)
        feet = [bone for slot, bone in api.bone_slots(character).items() if slot.endswith(("Foot", "Toes"))]
        states = [f'perform = "seek(position + vector(50, 0, 0), {pace})"' for pace in (1.1, 4.5)]
        for number, state in enumerate([*states, 'clip = "sit"', 'clip = "clap"', 'clip = "die"']):
            lowest, joints = _watch(_bake(character, state), feet)
            depths[f"{path}, {state}"] = -100 * lowest
            if number == 0:
                steps = quaternions.norm(np.diff(joints[FRAMES // 3 :, :, :2], axis=0))
                skates[path] = 100 * steps[:, 1:].min(axis=1).sum() / steps[:, 0].sum()
    return [
        Figure(name, max(values.values()), max(values, key=values.__getitem__), most=most)
        for name, values, most in (
            ("Worst foot skate, %", skates, 3),
            ("Deepest in the floor, cm", depths, 2),
        )
    ]


def start_afresh() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)


def imported(name: str) -> Any:
    before, ops = set(bpy.data.objects), bpy.ops
    importers: dict[str, Callable[..., object]] = {
        "glb": lambda filepath: ops.import_scene.gltf(filepath=filepath, loglevel=50),
        "fbx": ops.import_scene.fbx,
        "bvh": ops.import_anim.bvh,
    }
    importers[name[-3:]](filepath=str(DATA / name))
    return next(obj for obj in set(bpy.data.objects) - before if obj.type == "ARMATURE")


def _bake(character: Any, state: str) -> Any:
    """Returns the one agent of a shot whose brain has only this state."""
    context.scene.render.fps, context.scene.frame_start, context.scene.frame_end = 24, 1, FRAMES
    bpy.data.batch_remove([obj for obj in context.scene.objects if obj.hanibal.role == "EMITTER"])
    brain = Path(bpy.app.tempdir, "one_state.toml")
    brain.write_text(f"[state.only]\n{state}\n", encoding="utf-8")
    api.add_emitter([(0, 0)], brain=api.import_brain(brain), character=character, heading=0)
    api.bake()
    return api.agents()[0]


def _watch(agent: Any, feet: list[str]) -> tuple[float, Floats]:
    """Returns the lowest point of an agent's meshes or bare bones, and its own and its feet's paths."""
    meshes = [part for part in agent.children_recursive if part.type == "MESH" and not part.hide_render]
    rig = next(part for part in agent.children_recursive if part.pose)
    lowest, joints = np.inf, []
    for frame in range(1, FRAMES + 1):
        context.scene.frame_set(frame)
        graph = context.evaluated_depsgraph_get()
        posed = rig.evaluated_get(graph)
        bones = {bone.name: (posed.matrix_world @ bone.head)[:] for bone in posed.pose.bones}
        joints.append([agent.evaluated_get(graph).matrix_world.translation[:], *map(bones.get, feet)])
        points = [object_geometry(part.evaluated_get(graph)).vertices for part in meshes] or [
            np.array([*bones.values()])
        ]
        lowest = min(lowest, np.concatenate(points)[:, 2].min())
    return float(lowest), np.array(joints)


def _motion_in(posture: Posture) -> StandardMotion:
    body, real = posture.body, slice(len(posture.body.joints))
    turns = quaternions.multiply(posture.rotations, quaternions.inverse(body.alignment))
    return to_standard(posture.shape, turns[:, real], posture.positions[:, real], len(turns) / 30)


def _errors(motion: StandardMotion, target: BodyShape) -> list[float]:
    """Returns the mean angle of the eight long bones from the source's, on the target and once back."""
    there, along = retarget(motion, target), {"leftArm": (0, 1, 0), "rightArm": (0, -1, 0)}
    wanted = [
        quaternions.rotate(
            motion.rotations[side + bone + limb], np.array(along.get(side + limb, (0, 0, -1.0)))
        )
        for limb, side, bone in itertools.product(("Leg", "Arm"), ("left", "right"), ("Upper", "Lower"))
    ]
    angles = []
    for posture in (there, retarget(_motion_in(there), motion.source)):
        nodes = [(limb.upper, limb.lower, limb.end) for limb in (*posture.body.legs, *posture.body.arms)]
        aims = quaternions.normalized(np.diff(posture.positions[:, nodes], axis=2)).reshape(-1, 8, 3)
        angles.append(
            np.degrees(np.arccos(quaternions.dot(aims, np.stack(wanted, axis=1)).clip(-1, 1))).mean()
        )
    return angles


if __name__ == "__main__":
    hanibal.register()
    size = int(sys.argv[1]) if sys.argv[1:] else OWN_CLIPS
    parts = {"speed": speed, "pairs": lambda: pairs(size), "baked": baked}
    for part in sys.argv[2:] or parts:
        print(*parts[part](), sep="\n", flush=True)
    os._exit(0)

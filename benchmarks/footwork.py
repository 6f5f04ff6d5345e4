"""Knees and feet on stairs, read from evaluated rigs, and what stairs add to the time of a bake."""

import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import bpy
import crowds
import numpy as np
from folders import DATA
from report import Figure

import hanibal
from hanibal.hanibal_addon import api
from hanibal.sim_core import Recording
from hanibal.sim_core.base.arrays import Floats

HUMANOIDS = (
    *("characters/Knight.glb", "skeletons/universal_library.glb", "skeletons/bunny.glb"),
    *("characters/RobotExpressive.glb", "skeletons/unreal_names.glb", "skeletons/kenney_human.glb"),
    *("skeletons/rocketbox_man.fbx", "characters/mocap/walk.fbx", "characters/mocap/07_01_cmu.fbx"),
    *("characters/mocap/131_01.bvh", "characters/mocap/cmu16/16_15_walk.bvh"),
)
_FOOT, _HALF_WIDTH = 2.0, 30.0  # where a flight begins along X, and how far it reaches to either side


class Flight(NamedTuple):
    riser: float = 0.17
    going: float = 0.29
    steps: int = 8

    @property
    def top(self) -> float:
        """The x of the last riser."""
        return _FOOT + self.going * (self.steps - 1)

    def height_at(self, x: Floats) -> Floats:
        return (np.floor((x - _FOOT) / self.going) + 1).clip(0, self.steps) * self.riser


class Climb(NamedTuple):
    """For each agent, while its body is over the flight."""

    knee: Floats  # the deepest bend, in degrees
    skate: Floats
    lowest: Floats  # the least height of an ankle or a toe's joint over the ground under it
    steps: Floats  # how often the feet pass each other


def lay_flight(flight: Flight) -> None:
    """Adds a flight with a floor at each end, as one ground."""
    risers = _FOOT + flight.going * np.arange(flight.steps)
    xs = [-2, *np.repeat(risers, 2), flight.top + 5]
    zs = np.repeat(np.arange(flight.steps + 1), 2) * flight.riser
    vertices = [(x, y, z) for x, z in zip(xs, zs, strict=True) for y in (-_HALF_WIDTH, _HALF_WIDTH)]
    mesh, context = bpy.data.meshes.new("Stairs"), bpy.context
    mesh.from_pydata(vertices, [], [(at, at + 2, at + 3, at + 1) for at in range(0, len(vertices) - 2, 2)])
    assert context.scene
    context.scene.collection.objects.link(stairs := bpy.data.objects.new("Stairs", mesh))
    api.add_ground(stairs)


def add_climbers(character: Any, flight: Flight, y: float, speed: float = 1.34, slant: float = 0.0) -> None:
    """Adds one agent that goes up and one that comes down, `slant` metres aside for each metre ahead."""
    low, high = np.array([0.5, y, 0]), np.array([flight.top + 1.5, y, flight.riser * flight.steps])
    for lane, (start, end) in enumerate(((low, high), (high, low))):
        goal = np.add(end, [np.sign(end[0] - start[0]), 2 * lane + slant * (high[0] - low[0] + 1), 0])
        target, keys = api.add_target(tuple(goal)), {"speed": speed, "pause_rate": 0}
        api.add_emitter(
            [tuple(np.add(start, [0, 2 * lane, 0]))], character=character, goal=target, properties=keys
        )


def leg_joints(recording: Recording, character: Any) -> Floats:
    """Returns frames x agents x legs x (hip, knee, ankle, toe) x 3. It hides the agents' meshes."""
    context: Any = bpy.context
    rigs: list[Any] = [
        next(part for part in root.children_recursive if part.type == "ARMATURE") for root in api.agents()
    ]
    for part in (part for root in api.agents() for part in root.children_recursive if part.type == "MESH"):
        part.hide_viewport = True
    legs = [(leg.hip, leg.knee, leg.ankle, leg.toe or leg.ankle) for leg in character.hanibal.character.legs]
    joints = []
    for frame in range(recording.frames):
        context.scene.frame_set(recording.first_frame + frame)
        for rig in (rig.evaluated_get(context.evaluated_depsgraph_get()) for rig in rigs):
            joints.append(
                [[(rig.matrix_world @ rig.pose.bones[name].head)[:] for name in leg] for leg in legs]
            )
    return np.reshape(joints, (recording.frames, len(rigs), len(legs), 4, 3))


def climb_of(recording: Recording, joints: Floats, flight: Flight) -> Climb:
    """Measures agents that have crossed a flight."""
    x, feet = recording.position[..., 0], joints[..., 2:, :].reshape(*joints.shape[:2], -1, 3)
    if (x.min(axis=0) > _FOOT).any() or (x.max(axis=0) < flight.top).any():
        raise ValueError("An agent has not crossed the flight.")
    is_on = (x > _FOOT - flight.going) & (x < flight.top + flight.going)
    thigh, shin = (
        bone / np.linalg.norm(bone, axis=-1, keepdims=True)
        for bone in np.moveaxis(np.diff(joints[..., :3, :], axis=3), 3, 0)
    )
    knees = np.degrees(np.arccos((thigh * shin).sum(axis=-1).clip(-1, 1))).max(axis=2)
    slips = np.linalg.norm(np.diff(feet[..., :2], axis=0), axis=3).min(axis=2)
    travel = np.linalg.norm(np.diff(recording.position[..., :2], axis=0), axis=2)
    ahead = np.stack([np.cos(recording.heading), np.sin(recording.heading)], axis=2)
    leads = ((joints[:, :, 0, 2, :2] - joints[:, :, 1, 2, :2]) * ahead).sum(axis=2) > 0
    return Climb(
        knee=(knees * is_on).max(axis=0),
        skate=(slips * is_on[1:]).sum(axis=0) / (travel * is_on[1:]).sum(axis=0),
        lowest=np.where(is_on, (feet[..., 2] - flight.height_at(feet[..., 0])).min(axis=2), np.inf).min(
            axis=0
        ),
        steps=((leads[1:] != leads[:-1]) & is_on[1:]).sum(axis=0),
    )


def imported(files: Sequence[str]) -> Any:
    """Imports files of ../shared/data, and returns the first one's rig."""
    rigs, operators = [], dict[str, Callable[..., object]]()
    operators |= {
        "glb": bpy.ops.import_scene.gltf,
        "fbx": bpy.ops.import_scene.fbx,
        "bvh": bpy.ops.import_anim.bvh,
    }
    for file in files:
        before = set(bpy.data.objects)
        operators[file[-3:]](filepath=str(DATA / file), **({"loglevel": 50} if file.endswith("glb") else {}))
        new = (each for each in set(bpy.data.objects) - before if each.type == "ARMATURE")
        rigs.append(max(new, key=lambda rig: len(rig.children_recursive)))
    return rigs[0]


def measure(count: int = len(HUMANOIDS)) -> list[Figure]:
    """Measures so many of the humanoids on stairs, with the built-in walk and any of their own."""
    context: Any = bpy.context
    flight, climbs = Flight(), {}
    for file in HUMANOIDS[:count]:
        bpy.ops.wm.read_homefile(use_empty=True)
        rig = imported([file])
        for action in (action for action in list(bpy.data.actions) if len(bpy.data.actions) > 20):
            if not any(word in action.name for word in ("Walk", "Idle_Loop")) and action.name != "Idle":
                bpy.data.actions.remove(action)
        character: Any = api.add_character(rig, 1.8)
        context.scene.render.fps, context.scene.frame_start, context.scene.frame_end = 24, 1, 220
        lay_flight(flight)
        for lane, speed in enumerate((1.0, 1.34)):
            add_climbers(character, flight, 6 * lane, speed)
        rows = character.hanibal.character.clips
        own = [row.action for row in rows if row.role == "WALK" and row.action]
        for label in ("own", "built-in")[not own :]:
            for action in own if label == "built-in" else ():
                api.set_clip(character, action, role="none")
                api.add_character(character)
            recording = api.bake("RIGS", discard_edits=True)
            climbs[f"{file.split('/')[-1]} ({label})"] = climb_of(
                recording, leg_joints(recording, character), flight
            )
    figures = []
    for name, values, most in (
        (
            "Degrees of the deepest knee on stairs",
            {key: each.knee.max() for key, each in climbs.items()},
            110,
        ),
        ("Percent of foot skate on stairs", {key: 100 * each.skate.max() for key, each in climbs.items()}, 3),
        (
            "Centimetres of a foot's joint in a stair",
            {key: -100 * each.lowest.min() for key, each in climbs.items()},
            1,
        ),
    ):
        detail = ", ".join(f"{key} {value:.1f}" for key, value in values.items())
        figures.append(Figure(name, max(values.values()), detail, most=most))
    return [*figures, _cost_of_stairs(4 * count)]


def _cost_of_stairs(agents: int) -> Figure:
    """Compares a bake of rigs that cross a long flight with one on the same ground laid flat."""
    context: Any = bpy.context
    seconds = []
    for riser in (0.0, 0.17):
        bpy.ops.wm.read_homefile(use_empty=True)
        context.scene.frame_end, flight = 240, Flight(riser, steps=20)
        character = api.add_character(crowds.sample_human())
        lay_flight(flight)
        goal = api.add_target((flight.top + 4, 0, riser * flight.steps))
        api.add_emitter([(1, y) for y in np.linspace(-12, 12, agents)], character=character, goal=goal)
        api.bake("RIGS")
        context.scene.frame_end, start = 241, time.process_time()
        api.bake("RIGS")
        seconds.append(time.process_time() - start)
    detail = f"{agents} rigs for 10 s: {seconds[1]:.2f} s, against {seconds[0]:.2f} s"
    return Figure(
        "Time of a bake on stairs, over that on level ground", seconds[1] / seconds[0], detail, most=1.5
    )


if __name__ == "__main__":
    hanibal.register()
    try:
        print(*measure(*map(int, sys.argv[1:])), sep="\n", flush=True)
    finally:
        hanibal.unregister()

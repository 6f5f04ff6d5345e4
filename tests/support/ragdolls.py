"""Throws ragdolls about small sets, and measures their falls apart from the physics."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from hanibal.sim_core.animation.ragdolls.part_poses import joint_angles, pose_in_clip
from hanibal.sim_core.animation.ragdolls.standard import standard_ragdoll
from hanibal.sim_core.base import quaternions
from hanibal.sim_core.base.clock import DT
from hanibal.sim_core.ragdolls.physics import RagdollPhysics
from hanibal.sim_core.ragdolls.states import NO_MOVERS, Start

from .sets import floor, landscape, ramp
from .shots import scene_of

LANE = 9  # metres between bodies that are not to meet


def person():
    return standard_ragdoll(1.75)


def physics_in(**tables):
    emitters = [{"name": name, "brain": "wanderer", "points": [[0, 0]]} for name in ("first", "second")]
    return RagdollPhysics(scene_of(**{"frames": 480, "emitter": emitters, **tables}))


def standing(at, push=(0, 0, 0), *, heading=0.0, ragdoll=None, clip="", share=0.0, size=1.0, **more):
    """A push lands high, so that the head takes more of it than the feet do."""
    ragdoll, turn = ragdoll or person(), quaternions.from_axis_angle(quaternions.UP, np.array(heading))
    origins, rotations = (each[0] for each in pose_in_clip(ragdoll, clip, np.array([share])))
    origins, push = quaternions.rotate(turn, origins * size), np.array(push, float)
    spin = np.cross(quaternions.UP, push) / (ragdoll.height * size)
    velocities = push + np.cross(spin, origins - origins[0])
    spins = np.tile(spin, (len(origins), 1))
    return Start(
        ragdoll, size, origins + at, quaternions.multiply(turn, rotations), velocities, spins, **more
    )


def thrown(rng, at, ragdoll, fastest=8):
    way, speed = rng.uniform(0, math.tau), fastest * rng.random() ** 2
    push = speed * np.array([math.cos(way), math.sin(way), rng.uniform(0, 0.6)])
    upright = [
        name for name in ragdoll.clips if any(each in name.lower() for each in ("walk", "run", "idle"))
    ]
    clip = str(rng.choice([name for name in upright if "seat" not in name.lower()] or [""]))
    varied = {"share": rng.random(), "size": rng.uniform(0.85, 1.15), "key": int(rng.integers(2**32))}
    return standing(at, push, heading=rng.uniform(0, math.tau), ragdoll=ragdoll, clip=clip, **varied)


class Profile(NamedTuple):
    """A set that is the same at every y."""

    tables: dict
    outline: np.ndarray  # (x, z), with x never falling

    def height(self, x):
        return np.interp(x, *self.outline.T)

    def depth(self, points):
        flat = points[:, 0] + 1j * points[:, 2]
        flat = flat[points[:, 2] < self.height(points[:, 0]), None]
        corners = self.outline @ [1, 1j]
        shares = ((flat - corners[:-1]) / np.diff(corners)).real.clip(0, 1)
        return np.abs(corners[:-1] + shares * np.diff(corners) - flat).min(axis=1).max(initial=0)


def profile(kind, width):
    """Each but the endless floor is a sheet with no thickness."""
    if kind in ("floor", "flat"):
        grid = landscape(lambda x, y: 0 * x, 60, 2 * width, 1.0)
        grid["grid"]["corner"] = [-30, -width]
        return Profile({"ground": [grid]} if kind == "flat" else {}, np.array([[-1e6, 0], [1e6, 0]]))
    if kind == "stairs":
        steps = [(0.28 * (step - 12), 0.175 * (step + up)) for step in range(24) for up in (0, 1)]
        outline = [(-40, 0), *steps, (40, 4.2)]
        vertices = [[x, y, z] for x, z in outline for y in (-width, width)]
        faces = [[2 * row, 2 * row + 2, 2 * row + 3, 2 * row + 1] for row in range(len(outline) - 1)]
        return Profile({"ground": [{"mesh": {"vertices": vertices, "faces": faces}}]}, np.array(outline))
    rise = 60 * math.tan(math.radians(kind))
    grounds = [floor(-60, -width, -30, width), ramp(-30, 30, 0, rise, width)]
    return Profile({"ground": grounds}, np.array([(-60, 0), (-30, 0), (30, rise)]))


class Fall(NamedTuple):
    start: Start
    poses: list  # one for each tick in which it moved
    seconds: float  # until it came to rest for the last time

    @property
    def pelvis(self):
        return self.poses[-1].origins[0]

    def points(self, index=-1):
        """The corners of its hulls, and points between each two of them."""
        pose, clouds = self.poses[index], []
        for part, origin, rotation in zip(
            self.start.ragdoll.parts, pose.origins, pose.rotations, strict=True
        ):
            for hull in part.hulls:
                between = (hull[:, None] + hull).reshape(-1, 3) / 2 * self.start.size
                clouds.append(origin + quaternions.rotate(rotation, between))
        return np.concatenate(clouds)

    def past_limits(self):
        parts = self.start.ragdoll.parts
        angles = joint_angles(parts, np.array([pose.rotations for pose in self.poses]))
        return (np.abs(angles) - [part.limits for part in parts]).max()

    def parting(self):
        parts, gaps = self.start.ragdoll.parts, [0]
        origins, rotations = (np.array([pose[column] for pose in self.poses]) for column in (0, 1))
        for index, part in enumerate(parts[1:], 1):
            arm = (part.origin - parts[part.parent].origin) * self.start.size
            anchors = origins[:, part.parent] + quaternions.rotate(rotations[:, part.parent], arm)
            gaps.append(np.linalg.norm(anchors - origins[:, index], axis=1).max())
        return max(gaps)

    def strides(self):
        """The farthest that any joint moves in each tick, from the pose that it was given on."""
        origins = np.array([self.start.origins, *(pose.origins for pose in self.poses)])
        return np.linalg.norm(np.diff(origins, axis=0), axis=2).max(axis=1)


def play(physics, ticks, movers=lambda _: NO_MOVERS):
    return [physics.step(tick * DT, movers(tick * DT)) for tick in ticks]


def falls_of(physics, starts, seconds=6, **more):
    for number, start in enumerate(starts):
        assert physics.add(number, start, 0.0), f"body {number} was refused"
    steps, falls = play(physics, range(round(seconds / DT)), **more), []
    for number, start in enumerate(starts):
        rests = [(tick + 1) * DT for tick, step in enumerate(steps) if number in step.rested]
        poses = [step.moved[number] for step in steps if number in step.moved]
        falls.append(Fall(start, poses, rests[-1] if physics.is_resting(number) else math.inf))
    return falls


def seeded_falls(kind, seed, count, ragdoll=None, fastest=8, seconds=6):
    rng, ragdoll, ground = (
        np.random.default_rng(seed),
        ragdoll or person(),
        profile(kind, LANE * count / 2 + 20),
    )
    places = zip(rng.uniform(-2, 3, count), LANE * (np.arange(count) - count / 2), strict=True)
    starts = [thrown(rng, [x, y, ground.height(x)], ragdoll, fastest) for x, y in places]
    if ragdoll.is_quadruped:
        # Its clips are for level ground, and its legs are far apart.
        lift = np.array([0, 0, ground.height(1.0) - ground.height(0.0)])
        starts = [start._replace(origins=start.origins + lift) for start in starts]
    return ground, falls_of(physics_in(**ground.tables), starts, seconds)


def faults_of(ground, falls):
    faults = []
    for number, fall in enumerate(falls):
        measures = {
            "radians past a limit": (fall.past_limits(), 1e-6),
            "metres apart": (fall.parting(), 0.01),
            "metres inside the set": (ground.depth(fall.points()), 0.03),
            "seconds to rest": (fall.seconds, 6),
        }
        faults += [f"{number}: {got:.3f} {name}" for name, (got, most) in measures.items() if not got <= most]
    return faults


def closest_parts(falls):
    """The least distance at the end between the centres of two parts of different bodies."""
    centres = []
    for fall in falls:
        own = np.array([part.centre for part in fall.start.ragdoll.parts]) * fall.start.size
        centres.append(fall.poses[-1].origins + quaternions.rotate(fall.poses[-1].rotations, own))
    return min(np.linalg.norm(a[:, None] - b, axis=2).min() for a, b in itertools.combinations(centres, 2))

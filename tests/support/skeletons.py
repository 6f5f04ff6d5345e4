"""Seeded made-up humanoids, with the habits of Mixamo, VRM, game and cartoon rigs, and no telling names."""

import itertools

import numpy as np

from hanibal.sim_core.animation.analysis.sampled_rig import SampledRig
from hanibal.sim_core.animation.retargeting.body import Body
from hanibal.sim_core.animation.retargeting.body_shape import BodyShape
from hanibal.sim_core.animation.retargeting.body_tree import RestRig
from hanibal.sim_core.animation.retargeting.retarget import bone_transforms
from hanibal.sim_core.animation.retargeting.slot_search import find_slots
from hanibal.sim_core.base import quaternions
from hanibal.sim_core.base.matrices import TransformParts, compose, planar_transforms

X, Y, Z = np.eye(3)
ROUND = quaternions.normalized(np.array([each for each in np.ndindex(3, 3, 3) if each != (1, 1, 1)]) - 1.0)
CHANCES = {
    **dict.fromkeys(["skinned", "collar", "toes"], 0.75),
    **dict.fromkeys(["root", "ends", "face"], 0.5),
    **dict.fromkeys(["chibi", "twist", "side_twist", "helpers", "hip_bones", "metacarpals"], 0.25),
    **dict.fromkeys(["loose_feet", "plaits", "skirt", "tail", "wings", "fat"], 0.15),
}


class MadeUp:
    """It is built 1 tall and facing +X, and then turned, scaled and moved. `slots` are the right answers."""

    def __init__(self, seed, **traits):
        self.random = random = np.random.default_rng(seed)
        self.has = has = {name: random.random() < chance for name, chance in CHANCES.items()} | traits
        self.parents, self.points, self.skin, self.slots = [], [], [], {}
        between = random.uniform
        self.legs, head = between(*(0.2, 0.33) if has["chibi"] else (0.44, 0.56)), between(0.12, 0.16)
        head = between(0.3, 0.42) if has["chibi"] else head
        self.girth = between(0.16, 0.2) if has["fat"] else between(0.07, 0.1)
        self.root = self.bone(-1, 0 * Z) if has["root"] or has["loose_feet"] or has["helpers"] else -1
        chin, count, necks = 1 - head, random.integers(1, 7), random.integers(0, 3)
        levels = np.linspace(self.legs + 0.02, chin - 0.04, count + 2)[:, None] * Z
        hips, *spine = self.chain(self.root, levels, self.girth * 0.99, is_flat=True)
        neck = self.chain(spine[-1], np.linspace(levels[-1], chin * Z, necks + 1), 0.02)
        self.slots |= {"hips": hips, "head": self.bone([*spine, *neck][-1], chin * Z)}
        self.flesh(self.slots["head"], (1 - head / 2) * Z, head / 2)
        self.end(self.slots["head"], Z)
        shape = between(0.8, 1.2), between(0, 80), between(0.85, 1.15), random.choice([0, 2, 5])
        for side, out in (("left", Y), ("right", -Y))[:: random.choice([1, -1])]:
            self.leg(side, out, hips, shape[0])
            self.arm(side, out, spine[-1], (chin - 0.06) * Z, *shape[1:])
            self.extras(out, hips, spine[-1], chin, head)
        if has["tail"]:
            self.chain(hips, np.linspace(self.legs * Z - 0.05 * X, 0.03 * Z - 0.3 * X, 5), 0.02)
        self.rest = self.rest_rig()

    def bone(self, parent, point):
        self.parents.append(parent)
        self.points.append(point)
        return len(self.points) - 1

    def flesh(self, bone, point, radius):
        self.skin += [(bone, each) for each in point + radius * ROUND]

    def end(self, parent, point):
        if self.has["ends"]:
            self.bone(parent, point)

    def chain(self, parent, points, radius, is_flat=False):
        """A bone from each point to the next."""
        bones = []
        for start, end in itertools.pairwise(points):
            bones.append(parent := self.bone(parent, start))
            for share in (0.25, 0.75):
                self.flesh(
                    parent, start + (end - start) * share, radius * np.array([1, 1, 0.2 if is_flat else 1])
                )
        return bones

    def limb(self, parent, points, radius, names):
        """Its two long bones. Gives the last bone."""
        for name, start, end in zip(names, points, points[1:], strict=False):
            bones = self.chain(parent, np.linspace(start, end, 3 if self.has["twist"] else 2), radius)
            self.slots[name], parent = bones[0], bones[-1]
            if self.has["side_twist"]:
                self.chain(bones[0], [start + (end - start) * 0.6, start + (end - start) * 0.8], radius)
        return parent

    def leg(self, side, out, hips, ratio):
        hip, ankle = self.legs * Z + 0.6 * self.girth * out, 0.045 * Z + 0.6 * self.girth * out
        knee = hip + (ankle - hip) * ratio / (1 + ratio) + 0.004 * X
        parent = self.bone(hips, self.points[hips]) if self.has["hip_bones"] else hips
        shin = self.limb(parent, [hip, knee, ankle], 0.03, [side + "UpperLeg", side + "LowerLeg"])
        ball, tip = ankle * Y + 0.07 * X + 0.015 * Z, ankle * Y + 0.11 * X + 0.015 * Z
        self.slots[side + "Foot"] = last = self.bone(self.root if self.has["loose_feet"] else shin, ankle)
        self.flesh(last, ankle * Y + 0.02 * Z - 0.01 * X, 0.02)
        self.flesh(last, ball, 0.015)
        if self.has["toes"] or not self.has["skinned"]:
            self.slots[side + "Toes"] = last = self.bone(last, ball)
        self.flesh(last, tip, 0.015)
        self.end(last, tip)
        if self.has["helpers"]:
            self.bone(self.bone(self.root, tip), ankle)
            self.bone(self.root, knee + 0.3 * X)

    def arm(self, side, out, chest, level, droop, ratio, fingers):
        along = out * np.cos(np.radians(droop)) - Z * np.sin(np.radians(droop))
        shoulder, length = level + (self.girth + 0.02) * out, min(0.31, 0.5 * self.legs + 0.1)
        elbow, wrist = shoulder + along * length * ratio / (1 + ratio), shoulder + along * length
        if self.has["collar"]:
            [chest] = self.chain(chest, [level + 0.02 * out, shoulder], 0.02)
            self.slots[side + "Shoulder"] = chest
        forearm = self.limb(chest, [shoulder, elbow, wrist], 0.02, [side + "UpperArm", side + "LowerArm"])
        [self.slots[side + "Hand"]] = [hand] = self.chain(forearm, [wrist, wrist + 0.06 * along], 0.012)
        for name, ahead in zip(
            ("Index", "Middle", "Ring", "Little")[: max(fingers - 1, 0)], (2, 1, 0, -1), strict=False
        ):
            points = wrist + 0.011 * ahead * X + np.outer([0.015, 0.055, 0.075, 0.088, 0.1], along)
            bones = self.chain(hand, points[0 if self.has["metacarpals"] else 1 :], 0.004)
            self.slots[side + (name if fingers > 2 else "Middle") + "Proximal"] = bones[-3]
            self.end(bones[-1], points[-1])
        if fingers:
            points = wrist + 0.01 * X + np.outer([0.012, 0.03, 0.045, 0.06], 0.75 * along + 0.65 * X)
            self.slots[side + "ThumbMetacarpal"] = self.chain(hand, points, 0.004)[0]
        else:
            self.end(hand, wrist + 0.06 * along)
        if self.has["helpers"]:
            self.bone(self.root, wrist)

    def extras(self, out, hips, chest, chin, size):
        head, eyes = self.slots["head"], (chin + size / 2) * Z
        if self.has["face"]:
            self.flesh(
                self.bone(head, eyes + size * (0.4 * X + 0.2 * out)),
                eyes + size * (0.4 * X + 0.2 * out),
                0.01,
            )
        if self.has["plaits"]:
            self.chain(
                head, np.linspace(eyes + size / 2 * out, eyes + (size / 2 + 0.15) * out - 0.4 * Z, 7), 0.015
            )
        for way in (X, -X) if self.has["skirt"] else ():
            top = self.legs * Z + self.girth * 0.7 * (out + way)
            self.chain(hips, np.linspace(top, top * [1.5, 1.5, 0.2], 4), 0.01)
        if self.has["wings"]:
            base = (chin - 0.1) * Z - self.girth * X + 0.03 * out
            self.chain(chest, np.linspace(base, base + 0.45 * out - 0.15 * X + 0.1 * Z, 4), 0.01)

    def rest_rig(self):
        random, count = self.random, len(self.points)
        place = planar_transforms(np.array([complex(*random.normal(0, 3, 2))]), random.uniform(-3, 3, 1))[0]
        place = np.diag([*[10 ** random.uniform(-2, 2)] * 3, 1]) @ place
        rolls = quaternions.normalized(random.normal(size=(count, 4)))
        pose = place @ compose(TransformParts(np.array(self.points), rolls, np.ones(3)))
        owners, samples = np.arange(count), np.zeros((count, 3))
        if self.has["skinned"]:
            owners, points = map(np.array, zip(*self.skin, strict=True))
            samples = quaternions.rotate(
                quaternions.inverse(rolls[owners]), points - np.array(self.points)[owners]
            )
        everywhere, names = np.ones(count, bool), [f"joint{index}" for index in range(count)]
        rig = SampledRig(names, np.array(self.parents), everywhere, everywhere, samples, owners, 1.0)
        return RestRig(rig, pose, everywhere)


def shape_of(rest, height=1.8, chosen=None):
    slots, tree = find_slots(rest, chosen)
    return BodyShape(Body(rest, slots, tree, height / tree.height))


def played(posture):
    """Every joint's matrix, worked out from the bones' own transforms as Blender would."""
    body, rest = posture.body, posture.body.rest.pose
    poses = compose(bone_transforms(posture, np.linalg.inv(body.to_standing), body.rest.rig.is_bone))
    for joint, parent in enumerate(body.rest.rig.parents):
        above = poses[:, parent] @ np.linalg.inv(rest[parent]) if parent >= 0 else np.eye(4)
        poses[:, joint] = above @ rest[joint] @ poses[:, joint]
    return body.to_standing @ poses

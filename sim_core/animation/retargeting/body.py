"""A skeleton with its slots, measured for retargeting. It stands at the origin on the floor, and faces +X.

Only some of its joints are turned. Those are its *nodes*, and all other bones of the body follow one of them.
"""

import functools
from typing import NamedTuple

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats, Ints
from ...base.easing import smoothstep
from ...base.matrices import decompose, planar_transforms
from ...base.vectors import as_complex
from .body_tree import BodyTree, RestRig
from .rest_alignment import align_limbs
from .rotations import AHEAD, IDENTITY
from .slots import ARM, FINGERS, LEG, PARENT_SLOTS, SIDES, SPINE, Slots, filled_parent, on_side

_UPRIGHT = np.cos(np.radians(40))
_LEANING = np.radians([8, 14])  # from a stoop of its own to a pose


class Limb(NamedTuple):
    side: str
    is_arm: bool  # or a foreleg
    upper: int
    lower: int
    end: int
    length: float


class Chain(NamedTuple):
    """A spine, a neck or a tail, of any number of bones."""

    nodes: Ints
    places: Floats  # of each along the chain, from 0 to 1


class Body:
    def __init__(self, rest: RestRig, slots: Slots, tree: BodyTree, scale: float = 1.0) -> None:
        """`scale` takes the rest pose to the size at which clips are given and returned."""
        self.rest, self.slots, self.tree, self.scale = rest, slots, tree, scale
        hips, shoulders = (tree.positions[[slots[side + limb[0]] for side in SIDES]] for limb in (LEG, ARM))
        trunk = shoulders.mean(axis=0) - hips.mean(axis=0)
        self.is_upright = bool(trunk[2] > _UPRIGHT * np.linalg.norm(trunk))
        paws = tree.points_under(slots["leftUpperArm"])[:, 2].min() - tree.floor
        self.is_quadruped = not self.is_upright and bool(paws < 0.2 * (shoulders[0, 2] - tree.floor))
        facing = np.angle(as_complex(trunk) if self.is_quadruped else as_complex(hips[0] - hips[1]) / 1j)
        center = as_complex((np.vstack([hips, shoulders]) if self.is_quadruped else hips).mean(axis=0))
        matrix = planar_transforms(np.array([-center * np.exp(-1j * facing)]), np.array([-facing]))[0]
        matrix[2, 3] = -tree.floor
        self.to_standing: Floats = np.diag([scale, scale, scale, 1]) @ matrix  # from the rest pose's space
        self.height = tree.height * scale
        self._make_nodes()
        self._measure()

    def standing(self, points: Floats) -> Floats:
        """Returns points of the rest pose, as they lie when the body stands at the origin."""
        return points @ self.to_standing[:3, :3].T + self.to_standing[:3, 3]

    @functools.cached_property
    def rest_rotations(self) -> Floats:
        """Each joint's rotation as the body stands at the origin."""
        return decompose(self.to_standing @ self.rest.pose).rotation

    @functools.cached_property
    def to_bone_axes(self) -> Floats:
        """For each joint, the matrix from the axes of the rest pose's space to its own."""
        return np.linalg.pinv(self.rest.pose[:, :3, :3])

    def nodes_under(self, node: int) -> Ints:
        return np.flatnonzero(self.is_under[:, node])

    def _lines(self) -> dict[str, list[int]]:
        """Returns the joints of the spine, the neck and the tail, each from the trunk outwards."""
        slots, tree = self.slots, self.tree

        def line(*parts: str) -> list[int]:
            ends = [slots[part] for part in parts if part in slots]
            path = tree.path_to(ends[-1]) if ends else []
            between = path[path.index(ends[0]) :] if ends and {*ends} <= {*path} else ends
            return [joint for joint in between if joint in ends or joint not in slots.values()]

        tail = tree.chain_from(slots["tail"]) if "tail" in slots else []
        tail = [joint for joint in tail if joint == tail[0] or joint not in slots.values()]
        return {"spine": line(*SPINE), "neck": line("neck", "head"), "tail": tail}

    def _make_nodes(self) -> None:
        slots, tree, rig, lines = self.slots, self.tree, self.rest.rig, self._lines()
        joints = list(dict.fromkeys([*slots.values(), *(joint for line in lines.values() for joint in line)]))
        self.node_in = {slot: joints.index(joint) for slot, joint in slots.items()}
        self.lines = {name: [joints.index(joint) for joint in line] for name, line in lines.items()}
        self.node_of: Ints = np.full(len(rig.names), -1)  # that each joint follows; -1 if it stays behind
        for joint in tree.parents:
            nearest = next((each for each in reversed(tree.path_to(joint)) if each in joints), joints[0])
            self.node_of[joint] = joints.index(nearest)
        for joint in rig.path_to(tree.path_to(joints[0])[0])[::-1]:
            self.node_of[joint] = 0
            if rig.is_free[joint] or not rig.is_bone[rig.parents[joint]]:
                break
        parents = [
            -1,
            *(self.node_of[tree.parents[each]] if tree.parents[each] >= 0 else 0 for each in joints[1:]),
        ]
        on_axis = {0, *self.lines["spine"], *self.lines["neck"]}
        for slot, node in list(self.node_in.items())[1:]:
            above = slots[filled_parent(slot, slots)]
            is_limb_on_axis = node not in on_axis and tree.parents[joints[node]] in [
                joints[n] for n in on_axis
            ]
            is_movable = is_limb_on_axis and rig.is_free[joints[node]]
            if is_movable or above not in tree.path_to(joints[node]):
                parents[node] = joints.index(above)
        positions = list(tree.positions[joints])
        for side in SIDES:
            # A limb with no hand or foot gets a node that stands for its tip.
            for lower, end in (on_side(side, limb[1::2]) for limb in (ARM, LEG)):
                if end not in slots:
                    self.node_in[end] = len(parents)
                    parents.append(self.node_in[filled_parent(end, slots)])
                    positions.append(self._tip_of_limb(slots[filled_parent(end, slots)], lower))
        self.joints = np.array(joints)  # of each node that has one
        self.parents, self.positions = np.array(parents), self.standing(np.array(positions))
        self.is_under = np.eye(len(parents), dtype=bool)  # by [node, ancestor]
        for node in range(len(parents)):
            ancestor = node
            while (ancestor := parents[ancestor]) >= 0 and not self.is_under[node, ancestor]:
                self.is_under[node, ancestor] = True

    def _tip_of_limb(self, last: int, lower: str) -> Floats:
        tree = self.tree
        start, before = tree.positions[last], tree.positions[self.slots[PARENT_SLOTS[lower]]]
        tip = tree.positions[tree.children[last]].mean(axis=0) if tree.children[last] else tree.tip_of(last)
        return (
            tip if np.linalg.norm(tip - start) > 0.2 * np.linalg.norm(start - before) else 2 * start - before
        )

    def _measure(self) -> None:
        limbs = [self._limb(side, parts) for parts in (LEG, ARM) for side in SIDES]
        self.legs, self.arms = (limbs, []) if self.is_quadruped else (limbs[:2], limbs[2:])
        self.center = self.positions[[leg.upper for leg in self.legs]].mean(axis=0)
        # A quadruped's legs are folded, so their height says more about its stride than their length does.
        self.leg_length = float(
            self.center[2] if self.is_quadruped else np.mean([leg.length for leg in self.legs])
        )
        self.alignment = np.tile(IDENTITY, (len(self.parents), 1))  # from the standard pose to the rest
        # One tail hangs at rest, and another sticks out.
        tail = self.lines["tail"]
        aims = np.diff(self.positions[tail], axis=0)
        for node, aim in zip(tail, [*aims, *aims[-1:]], strict=False):
            self.alignment[node] = quaternions.rotation_between(
                -AHEAD, aim + 1e-6 * self.height * -quaternions.UP
            )
        if not (self.is_quadruped or self.tree.is_skinned):
            # A capture that rests in its first frame may lean far over.
            trunk = self.positions[[arm.upper for arm in self.arms]].mean(axis=0) - self.center
            lean = smoothstep(np.arccos(quaternions.normalized(trunk)[2]), *_LEANING)
            upright = quaternions.rotation_between(quaternions.UP, trunk * [lean, lean, 1])
            collars = [self.node_in[side + "Shoulder"] for side in SIDES if side + "Shoulder" in self.slots]
            self.alignment[[0, *self.lines["spine"], *self.lines["neck"], *collars]] = upright
        if not self.is_quadruped:
            starts = {slot: self.positions[node] for slot, node in self.node_in.items()}
            for slot, rotation in align_limbs(
                starts, self._ends(starts), is_skinned=self.tree.is_skinned
            ).items():
                if slot in self.node_in:
                    self.alignment[self.node_in[slot]] = rotation

    def _limb(self, side: str, parts: tuple[str, ...]) -> Limb:
        upper, lower, end = (self.node_in[side + parts[index]] for index in (0, 1, 3))
        length = quaternions.norm(np.diff(self.positions[[upper, lower, end]], axis=0)).sum()
        return Limb(side, parts is ARM, upper, lower, end, float(length))

    def _ends(self, starts: dict[str, Floats]) -> dict[str, Floats]:
        """Returns the point at which each slot's bone aims, where that can be told."""
        ends = {}
        for slot, joint in self.slots.items():
            if len(children := self.tree.children[joint]) == 1:
                ends[slot] = self.standing(self.tree.positions[children[0]])
        for side in SIDES:
            for upper, lower, _, end in (on_side(side, limb) for limb in (ARM, LEG)):
                ends[upper], ends[lower] = starts[lower], starts[end]
            knuckles = [
                starts[side + each[0]] for each in list(FINGERS.values())[1:] if side + each[0] in starts
            ]
            ends[side + "Hand"] = np.mean(knuckles or [starts[side + "Hand"]], axis=0)
            if side + "Toes" in starts:
                ends[side + "Foot"] = starts[side + "Toes"]
        return {
            slot: end for slot, end in ends.items() if np.linalg.norm(end - starts[slot]) > 1e-3 * self.height
        }

    @functools.cached_property
    def chains(self) -> dict[str, Chain]:
        """The spine from the hips on, the neck from the top of that, and the tail if it has one."""
        spine = [0, *self.lines["spine"]]
        lines = {"spine": spine, "neck": [spine[-1], *self.lines["neck"]], "tail": self.lines["tail"]}
        chains = {}
        for name, nodes in lines.items():
            steps = quaternions.norm(np.diff(self.positions[nodes], axis=0)) + 1e-3 * self.height
            # A bone's place is its middle, and the last is taken to be as long as the one before.
            middles = np.cumsum([0, *(steps + np.append(steps[1:], steps[-1:])) / 2])
            chains[name] = Chain(np.array(nodes, int), middles / (middles[-1] or 1))
        return {name: chain for name, chain in chains.items() if len(chain.nodes)}

"""Measures a clip's `Contact` and `Outline`, in metres, on a character that faces +X at the origin."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from ...base.arrays import Bools, Floats
from ...scene.character import SWEEP_STEP, Contact, Outline, Sweep, reach_of
from ..analysis.anatomy import Anatomy
from ..analysis.limbs import arms_of, hands_of
from ..analysis.sampled_rig import SampledRig, joint_positions
from ..ragdolls.building.source import Skin
from .moments import Moment, moment_of_block, moment_of_blow, moment_of_clasp, moment_of_jolt
from .surface import Surface, spread_among

Kind = Literal["blow", "hit", "block", "handshake"]
# By a group's id: the parts of each option, of which an agent draws one, and that option's weight.
PartGroups = Mapping[str, Sequence[tuple[frozenset[int], float]]]

_MOMENTS = 11  # of a blow's sweep
_WEAPON_POINTS, _GUARD_POINTS, _TARGET_POINTS, _BODY_POINTS = 8, 40, 160, 90
_CUTTING = 0.55  # of a limb's length from its joint: what lies nearer does not strike
_LUNGE = 0.02  # seconds after its contact at which a body is outlined
# Shares of the character's height.
_SHINS, _STEADY, _HAND, _ASIDE, _SOLES = 0.15, 0.035, 0.1, 0.04, 0.05
_STANCE_SAMPLES = 24


class ContactMeasurer:
    """`bones` names the bone in each slot, and `pose` is one in which the character stands."""

    def __init__(
        self,
        rig: SampledRig,
        anatomy: Anatomy,
        bones: Mapping[str, str],
        skin: Skin,
        pose: Floats,
        groups: PartGroups,
    ) -> None:
        self._surface = surface = Surface.of(skin, rig)
        self._groups, self._is_biped = groups, len(anatomy.legs) == 2
        standing = surface.posed(pose[None])[0]
        self._joints = _limb_joints(rig, anatomy, bones, pose) or _side_joints(rig, pose)
        masks = {name: rig.is_under[surface.owners, joint] for name, joint in self._joints.items()}
        self.limbs = {name: mask for name, mask in masks.items() if mask.any()}
        self._hands = {name: mask for name, mask in self.limbs.items() if "hand" in name}
        optional = [part for options in groups.values() for parts, _ in options for part in parts]
        self._is_optional = np.isin(surface.parts, optional)
        is_body = ~np.any(
            [arms_of(rig, anatomy)[surface.owners], self._is_optional, *self._hands.values()], 0
        )
        self._is_body = is_body if is_body.any() else np.ones_like(is_body)
        self._height = float(standing[self._is_body, 2].max())
        if not self._hands and "head" not in self.limbs:
            self.limbs["body"] = self._is_body

    def stance(self, poses: Floats) -> Outline:
        """Returns the outline of a loop, in its most usual pose."""
        points = self._surface.posed(poses[:: len(poses) // _STANCE_SAMPLES + 1])
        strays = np.linalg.norm(points - points.mean(axis=0), axis=2)
        usual = points[strays[:, self._is_body].mean(axis=1).argmin()]
        kept = spread_among(usual, self._above_shins(usual), _TARGET_POINTS)
        stray = np.linalg.norm(points[:, kept] - usual[kept], axis=2).max(axis=0)
        steady = max(int((stray < _STEADY * self._height).sum()), (len(kept) + 1) // 2)
        return Outline(usual[kept[stray.argsort(kind="stable")]].round(3), steady)

    def contact(
        self, kind: Kind, poses: Floats, seconds: float, waist: int | None, *, time: float | None, limb: str
    ) -> tuple[Contact, Outline | None, str]:
        """Returns a clip's contact, its outline then, and its limb. `limb` may be just "foot" or "hand"."""
        points, times = self._surface.posed(poses), np.linspace(0, seconds, len(poses))
        moment = self._moment(kind, points, float(times[1]), limb)
        at = round(float(times[moment.sample] if time is None else time), 4)
        if kind == "hit":
            return Contact(at, is_reaction=True), None, ""

        def posed_at(moments: Floats) -> Floats:
            samples = np.interp(moments, times, np.arange(len(times)))
            before = samples.astype(int).clip(0, len(times) - 2)
            shares = (samples - before)[:, None, None]
            return np.asarray(points[before] * (1 - shares) + points[before + 1] * shares)

        spread = (_MOMENTS // 2) * (kind == "blow")
        swept, (body,) = (
            posed_at(at + SWEEP_STEP * np.arange(-spread, spread + 1)),
            posed_at(np.array([at + _LUNGE])),
        )
        joints = joint_positions(poses)[round(at / times[1])]
        group, options = self._options_of(self.limbs[moment.limb])
        root = joints[self._joints.get(moment.limb, 0)]
        sweeps = tuple(
            Sweep(weight, self._limb_points(kind, swept, mask, root).round(3)) for mask, weight in options
        )
        contact = Contact(
            time=at,
            reach=round(reach_of(sweeps), 3),
            release=round(max(float(times[moment.last_sample]), at), 4) if kind == "handshake" else None,
            sweeps=sweeps,
            props=group,
            waist=None if waist is None else joints[waist].round(3),
        )
        outline = body[spread_among(body, self._above_shins(body), _BODY_POINTS)].round(3)
        return contact, Outline(outline, len(outline)), moment.limb

    def _moment(self, kind: Kind, points: Floats, step: float, limb: str) -> Moment:
        limbs = self.limbs if kind == "blow" else self._hands or self.limbs
        limbs = {name: mask for name, mask in self.limbs.items() if limb and name.endswith(limb)} or limbs
        if kind == "blow":
            return moment_of_blow(points, step, limbs, self._height, may_kick_back=not self._is_biped)
        if kind == "hit":
            return moment_of_jolt(points[:, self._is_body & (points[0, :, 2] > self._height / 2)])
        if kind == "block":
            return moment_of_block(points, limbs)
        return moment_of_clasp(points, limbs, self._height)

    def _above_shins(self, points: Floats) -> Bools:
        is_above = self._is_body & (points[:, 2] > _SHINS * self._height)
        return is_above if is_above.any() else self._is_body

    def _options_of(self, is_limb: Bools) -> tuple[str, list[tuple[Bools, float]]]:
        """Returns the group of props that a limb holds, and the limb's points and weight with each."""
        parts, bare = self._surface.parts, is_limb & ~self._is_optional
        for name, options in self._groups.items():
            held = [(is_limb & np.isin(parts, list(chosen)), weight) for chosen, weight in options]
            if any(mask.any() for mask, _ in held) and all((bare | mask).any() for mask, _ in held):
                return name, [(bare | mask, weight) for mask, weight in held]
        return "", [(bare if bare.any() else is_limb, 1.0)]

    def _limb_points(self, kind: Kind, swept: Floats, is_limb: Bools, joint: Floats) -> Floats:
        """Returns moments x points x 3: a weapon's end, the whole of a guard, or a hand's middle."""
        now = swept[len(swept) // 2]
        lengths = np.linalg.norm(now - joint, axis=1)
        if kind == "handshake":
            is_hand = is_limb & (lengths <= lengths[is_limb].min() + _HAND * self._height)
            return np.asarray(swept[:, is_hand].mean(axis=1, keepdims=True))
        if kind == "block":
            return swept[:, spread_among(now, is_limb, _GUARD_POINTS)]
        return swept[
            :, spread_among(now, is_limb & (lengths >= _CUTTING * lengths[is_limb].max()), _WEAPON_POINTS)
        ]


def _limb_joints(rig: SampledRig, anatomy: Anatomy, bones: Mapping[str, str], pose: Floats) -> dict[str, int]:
    """Returns the first joint of each limb that may strike, by a name such as "left hand"."""
    joint_of = {name: joint for joint, name in enumerate(rig.names) if rig.is_bone[joint]}
    places, joints = joint_positions(pose), {}

    def side_of(joint: int) -> str:
        return "left" if places[joint, 1] > 0 else "right"

    if len(anatomy.legs) <= 2:
        hands = np.unique(hands_of(rig, anatomy, pose)).tolist()
        joints = {f"{side_of(hand)} hand": hand for hand in hands if hand >= 0 and rig.carries_mesh[hand]}
        for side in ("left", "right"):
            arm = (joint_of.get(bones.get(side + slot, "")) for slot in ("Hand", "LowerArm"))
            found = [joint for joint in arm if joint is not None and rig.carries_mesh[joint]]
            joints |= {f"{side} hand": joint for joint in found[:1]}
    middle = np.mean([places[leg.hip, 0] for leg in anatomy.legs] or [0])
    for leg in anatomy.legs:
        is_fore = len(anatomy.legs) > 2 and places[leg.hip, 0] > middle
        joints[f"{side_of(leg.knee)} {'fore' * int(is_fore)}foot"] = (
            leg.knee if leg.ankle is None else leg.ankle
        )
    return joints if anatomy.head is None else joints | {"head": anatomy.head}


def _side_joints(rig: SampledRig, pose: Floats) -> dict[str, int]:
    """Returns the limbs of a figure of loose objects: those at its sides. A foot is one on the ground."""
    points, joints = rig.mesh_samples_in(pose[None])[0], dict[str, int]()
    for joint in np.flatnonzero(rig.carries_mesh).tolist():
        carried, top = points[rig.is_under[rig.owners, joint]], points[:, 2].max()
        if abs(aside := carried[:, 1].min() + carried[:, 1].max()) > 2 * _ASIDE * top:
            end = "foot" if carried[:, 2].min() < _SOLES * top else "hand"
            joints.setdefault(f"{'left' if aside > 0 else 'right'} {end}", joint)
    return joints

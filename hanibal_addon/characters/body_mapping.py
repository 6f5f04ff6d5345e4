"""Maps a character's bones to the standard body's slots, and poses its copy in motions of that body."""

import dataclasses
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...sim_core.animation.analysis.anatomy import Leg
from ...sim_core.animation.analysis.sampled_rig import SampledRig
from ...sim_core.animation.analysis.seat_measures import SeatFlesh, seat_flesh
from ...sim_core.animation.ragdolls.building.source import BodyPlan, plan_of
from ...sim_core.animation.retargeting.body import Body
from ...sim_core.animation.retargeting.body_shape import BodyShape
from ...sim_core.animation.retargeting.body_tree import RestRig
from ...sim_core.animation.retargeting.retarget import bone_transforms, retarget
from ...sim_core.animation.retargeting.slot_search import find_slots
from ...sim_core.animation.retargeting.slots import SIDES, SlotError, Slots, on_side
from ...sim_core.animation.retargeting.standard_motion import StandardMotion
from ...sim_core.base import quaternions
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.matrices import TransformParts, decompose
from ..blender.geometry import read_array
from ..blender.stubs import armature_data, not_none
from ..evaluation import bulk_checksums
from ..properties.access import settings_of
from ..properties.character import HanibalCharacter
from ..properties.character_parts import main_armature, parts_of
from .mesh_samples import MeshSampler
from .posing.poser import Poser

HUMANOID, BIPED, QUADRUPED, UNMAPPED = "humanoid", "biped", "quadruped", "unmapped"  # A bird is a mere biped.

_bare_answers: dict[tuple[object, ...], bool] = {}


class SlotReport(NamedTuple):
    """What was found of a character's slots."""

    kind: str
    bones: dict[str, str]  # by slot, including those that were chosen by hand
    fault: str = ""  # why it is unmapped, with the slots to choose


def chosen_slots(settings: HanibalCharacter) -> dict[str, str | None]:
    """Returns the bones that were chosen by hand. None stands for a slot that is to stay empty."""
    return {row.name: row.bone or None for row in settings.slots}


def choose_slot(settings: HanibalCharacter, slot: str, bone: str | None) -> None:
    """Puts a bone in a slot. None empties it, and "" leaves it to be found. Measure the character after."""
    if slot in settings.slots:
        settings.slots.remove(settings.slots.find(slot))
    if bone != "":
        row = settings.slots.add()
        row.name, row.bone = slot, bone or ""


def stored_report(settings: HanibalCharacter) -> SlotReport:
    """Returns what the last measuring found. Its kind is "" if an earlier version did that."""
    bones = {
        slot: bone for slot, _, bone in (line.partition(" ") for line in settings.found_slots.splitlines())
    }
    return SlotReport(settings.body_kind, bones, settings.slot_fault)


def store_report(settings: HanibalCharacter, report: SlotReport) -> None:
    settings.body_kind, settings.slot_fault = report.kind, report.fault
    settings.found_slots = "\n".join(map(" ".join, report.bones.items()))


def is_humanoid_character(character: Object) -> bool:
    """Tells whether a character was found to be a humanoid. It makes no data, so a timer may ask."""
    if kind := settings_of(character).character.body_kind:
        return kind == HUMANOID
    rig = main_armature(parts_of(character))
    axes = rig and rig.matrix_world.to_quaternion()[:]
    return bool(rig and _has_humanoid_bones(rig, bulk_checksums.checksum_of(armature_data(rig)), axes))


class BodyMapping:
    """The slots of a character's copy. Make it before the copy is moved."""

    def __init__(self, sampler: MeshSampler, poser: Poser, settings: HanibalCharacter, name: str) -> None:
        self._poser, self._name = poser, name
        self._bones = [joint.resolve_bone(poser.parts) for joint in poser.joints]
        self._unit, self._body = _unit_in_pose(sampler, poser), None
        rest = sampler.rest_rig(np.array([bool(bone and bone.use_deform) for bone in self._bones]))
        reports: list[tuple[str, Slots, str]] = []
        for self._upright in _upright_turns(sampler, rest):
            turned = dataclasses.replace(rest, pose=self._upright @ rest.pose)
            try:
                self._body = Body(turned, *find_slots(turned, chosen_slots(settings)))
                reports.insert(0, (_kind_of(self._body), self._body.slots, ""))
                break
            except SlotError as error:
                reports.append((UNMAPPED, error.found, str(error)))
        kind, slots, fault = reports[0]
        self.report = SlotReport(kind, {slot: rest.rig.names[joint] for slot, joint in slots.items()}, fault)

    def humanoid_legs(self) -> list[Leg]:
        """Returns the legs that a humanoid's slots give, or none."""
        if not self._body or self.report.kind != HUMANOID:
            return []
        slots, parts = self._body.slots, ("UpperLeg", "LowerLeg", "Foot", "Toes")
        names = (on_side(side, parts) for side in SIDES)
        legs = [
            Leg(slots[hip], slots[knee], slots.get(ankle), slots.get(toe)) for hip, knee, ankle, toe in names
        ]
        return legs if all(self._body.rest.rig.is_under[leg.knee, leg.hip] for leg in legs) else []

    def seat_flesh(self) -> SeatFlesh | None:
        """Returns the parts of a humanoid's mesh that matter on a seat, or None for any other body."""
        if not self._body or self.report.kind != HUMANOID:
            return None
        rest = self._body.rest
        return seat_flesh(rest.rig, rest.pose, not_none(rest.weights), self._body.slots, rest.is_skinned)

    def plan(self) -> BodyPlan | None:
        """Returns what a ragdoll needs of its slots, or None if it is unmapped."""
        return plan_of(self._body) if self._body else None

    def shape(self, fit: Floats) -> BodyShape:
        """Returns the body at the size to which `fit` takes the copy. Raises if it is unmapped."""
        if not self._body:
            raise HanibalError(f'Character "{self._name}", Bone Slots: {self.report.fault}')
        body = self._body
        return BodyShape(
            Body(body.rest, body.slots, body.tree, float(np.linalg.norm(fit[:3, 0])) * self._unit)
        )

    def transforms(self, motion: StandardMotion, shape: BodyShape, fit: Floats) -> TransformParts:
        """Returns the local transforms of the copy's joints in a motion, which plays where `fit` leads."""
        poser, rest, rig = self._poser, shape.body.rest.pose, shape.body.rest.rig
        inherits = np.array([not bone or bone.use_inherit_rotation for bone in self._bones])
        origin = rest[
            next(joint for joint in reversed(rig.path_to(shape.body.joints[0])) if not rig.is_bone[joint])
        ]
        to_rest = (
            origin @ np.diag([*[1 / self._unit] * 3, 1]) @ np.linalg.pinv(fit @ self._upright.T @ origin)
        )
        moved = bone_transforms(retarget(motion, shape), to_rest, inherits)
        is_top = rig.is_bone & ~rig.is_bone[rig.parents]
        moved.location[:, is_top] *= self._unit
        moved.scale[:, is_top] *= self._unit
        for joint, bone in enumerate(self._bones):
            if bone and not bone.use_local_location:
                axes = np.linalg.pinv(rest[rig.parents[joint], :3, :3]) @ rest[joint, :3, :3]
                moved.location[:, joint] = moved.location[:, joint] @ axes.T
        # A bone that is posed at a scale of 0 hides a prop.
        moved.scale[:, ~poser.base.scale.all(axis=1)] = 0
        parts = {poser.joints[joint].part for joint in shape.body.joints}
        is_posed = (rig.is_bone & [joint.part in parts for joint in poser.joints])[:, None]
        return TransformParts(
            *(np.where(is_posed, new, old) for new, old in zip(moved, poser.base, strict=True))
        )


def _kind_of(body: Body) -> str:
    return QUADRUPED if body.is_quadruped else HUMANOID if body.is_upright else BIPED


def _upright_turns(sampler: MeshSampler, rest: RestRig) -> list[Floats]:
    """Returns the turns that may stand a rest pose up. In some files only the pose is upright."""
    if not len(bones := rest.rig.owners[rest.rig.is_bone[rest.rig.owners]]):
        return [np.eye(4)]
    turn = np.eye(4)
    turn[:3, :3] = (sampler.pose[bones.min()] @ np.linalg.pinv(rest.pose[bones.min()]))[:3, :3]
    turn[:3, :3] = quaternions.normalized(turn[:3, :3]).round()
    is_quarter_turn = turn[2, 2] == 0 and np.allclose(turn @ turn.T, np.eye(4)) and np.linalg.det(turn) > 0
    return [np.eye(4), turn] if is_quarter_turn else [np.eye(4)]


def _unit_in_pose(sampler: MeshSampler, poser: Poser) -> float:
    """Returns how much larger the rig is posed than at rest. Some exporters put a change of units there."""
    bones = [index for index, joint in enumerate(poser.joints) if joint.bone]
    posed, rest = (
        quaternions.norm(decompose(pose[bones]).scale) for pose in (sampler.pose, sampler.rest_pose)
    )
    unit = float(np.median(posed / np.maximum(rest, 1e-30))) if bones else 1.0
    return unit if unit and not 0.8 < unit < 1.25 else 1.0


def _has_humanoid_bones(rig: Object, *key: object) -> bool:
    """Tells whether a rig's bones alone look like a humanoid's. The answer is cached under `key`."""
    if key not in _bare_answers:
        _bare_answers[key] = _bare_kind(rig) == HUMANOID
    return _bare_answers[key]


def _bare_kind(rig: Object) -> str:
    bones = armature_data(rig).bones
    pose = np.array(rig.matrix_world) @ read_array(bones, "matrix_local", 16).reshape(-1, 4, 4).transpose(
        0, 2, 1
    )
    parents = np.array([bones.find(bone.parent.name) if bone.parent else -1 for bone in bones], int)
    everywhere, joints = np.ones(len(bones), bool), np.arange(len(bones))
    bare = SampledRig(bones.keys(), parents, everywhere, everywhere, np.zeros((len(bones), 3)), joints, 1.0)
    rest = RestRig(bare, pose, np.array([bone.use_deform for bone in bones], bool))
    try:
        return _kind_of(Body(rest, *find_slots(rest)))
    except SlotError:
        return UNMAPPED

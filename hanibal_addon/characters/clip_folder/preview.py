"""Poses a character's own bones in a clip, as an artist would by hand, and then puts them back."""

import itertools
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np
from bpy.types import Object, PoseBone, Scene
from mathutils import Matrix

from ....sim_core.animation.retargeting.body_shape import BodyShape
from ....sim_core.animation.retargeting.library import library_index
from ....sim_core.animation.retargeting.library_motion import library_motion
from ....sim_core.animation.retargeting.retarget import retarget
from ....sim_core.animation.retargeting.standard_motion import StandardMotion
from ....sim_core.base.arrays import Floats
from ....sim_core.base.matrices import compose
from ...blender import versions
from ...blender.job_data import tracking_new_data
from ...blender.stubs import armature_data, pose_bones
from ...blender.units import metres_per_unit
from ...properties.character_parts import parts_of
from ..analysis import open_standing_copy
from ..clips import is_gait_name, own_rows, read_clip_row
from ..posing.constraints import bone_constraints_off
from .adding import check_fit, open_lent_clip
from .catalogue import FoundClip

_FIELDS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
_FAR = 1.5  # leg lengths: a clip that ends farther from its start is shown on the spot


class ClipPreview(NamedTuple):
    seconds: float
    bones: list[PoseBone]
    bases: Floats  # samples x bones x 4 x 4

    def show(self, time: float) -> None:
        """Poses the character as it is so many seconds into the clip, which repeats."""
        sample = round(time / self.seconds % 1 * (len(self.bases) - 1))
        for bone, basis in zip(self.bones, self.bases[sample].tolist(), strict=True):
            bone.matrix_basis = Matrix(basis)


@contextmanager
def open_preview(character: Object, clip: FoundClip, scene: Scene) -> Iterator[ClipPreview]:
    """Yields a preview of a clip. Afterwards the character is exactly as it was."""
    check_fit(character, clip)
    rig, preview = _retargeted(character, clip, scene)
    frame, restoring = scene.frame_current, ExitStack()
    try:
        _free_bones(rig, restoring)
        preview.show(0)
        yield preview
    finally:
        restoring.close()
        if scene.frame_current != frame:
            scene.frame_set(scene.frame_current)


def _free_bones(rig: Object, restoring: ExitStack) -> None:
    """Switches off all else that poses a rig. Closing `restoring` brings that back, and the present pose."""

    def change(owner: object, name: str, value: object) -> None:
        restoring.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)

    for bone, name in itertools.product(pose_bones(rig), _FIELDS):
        restoring.callback(setattr, bone, name, getattr(bone, name)[:])
    change(armature_data(rig), "pose_position", "POSE")
    restoring.enter_context(bone_constraints_off([rig]))
    if (data := rig.animation_data) and not data.use_tweak_mode:
        change(data, "use_nla", False)
        if versions.slot_of(data):
            change(data, "action_slot", None)
        elif data.action:
            change(data, "action", None)


def _retargeted(character: Object, clip: FoundClip, scene: Scene) -> tuple[Object, ClipPreview]:
    """Returns the character's rig, and the poses of its bones in a clip."""
    if clip.file:
        with open_lent_clip(clip) as lent:
            motion, seconds = lent.motion, float(np.ptp(lent.frames)) / lent.settings.fps
    else:
        motion, seconds = library_motion(clip.name), clip.seconds
    is_built_in_gait = not clip.file and library_index()[clip.name].motion == "DISTANCE"
    standing = [read_clip_row(row) for row in own_rows(character) if row.role != "NONE"]
    with (
        tracking_new_data() as (_, temporary),
        open_standing_copy(character, scene, standing, temporary) as copy,
    ):
        fit = np.diag([*[metres_per_unit(scene)] * 3, 1]) @ copy.fit
        shape, joints = copy.mapping.shape(fit), copy.reader.poser.joints
        local = copy.mapping.transforms(motion, shape, fit)
    if is_built_in_gait:
        seconds *= math.sqrt(shape.body.leg_length / motion.source.body.leg_length)
    part = joints[shape.body.joints[0]].part
    rig = parts_of(character)[part]
    bones = {
        index: pose_bones(rig)[each.bone]
        for index, each in enumerate(joints)
        if each.bone and each.part == part
    }
    drift = _drift(motion, shape, is_gait=is_built_in_gait or is_gait_name(clip.name))
    for index in (index for index, bone in bones.items() if not bone.parent):
        local.location[:, index] -= drift @ np.linalg.pinv((fit @ shape.body.rest.pose[index])[:3, :3]).T
    return rig, ClipPreview(seconds, list(bones.values()), compose(local)[:, list(bones)])


def _drift(motion: StandardMotion, shape: BodyShape, *, is_gait: bool) -> Floats:
    """Returns the even part of a clip's travel at each sample, if that would take it out of view."""
    path = retarget(motion, shape).center()
    travel = (path[-1] - path[0]) * [1, 1, 0]
    is_far = is_gait or np.linalg.norm(travel) > _FAR * shape.body.leg_length
    return np.outer(np.linspace(0, 1, len(path)), travel * is_far)

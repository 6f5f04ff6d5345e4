"""Keys the joints of one rigged vehicle: its springs, wheels, fork and pedals."""

from collections.abc import Sequence

from bpy.types import Object

from ....sim_core.animation.vehicles.chassis import LIFT
from ....sim_core.animation.vehicles.playing import JointCurve
from ...blender import versions
from ...blender.keyframes import write_keys
from .looks import NewAction


def write_joints(
    joints: Sequence[Object | None],
    names: Sequence[str],
    curves_by_joint: Sequence[Sequence[JointCurve]],
    new_action: NewAction,
    first_frame: int,
    units_per_metre: float,
) -> None:
    """Gives each joint an action. The joints are an agent's first parts, and None where it has none."""
    for joint, name, joint_curves in zip(joints, names, curves_by_joint, strict=False):
        if joint:
            action, curves = new_action(name.lower())
            versions.assign_action(joint.animation_data_create(), action)
            for channel, keys in joint_curves:
                if channel == LIFT:
                    curve, scale = curves.new("location", index=2), units_per_metre
                else:
                    curve, scale = curves.new("rotation_euler", index=channel), 1
                write_keys(curve, keys, first_frame=first_frame, scale=scale)

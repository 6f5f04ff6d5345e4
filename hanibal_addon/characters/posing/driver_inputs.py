"""Keeps a character's drivers right on its agents, whose channels are not all the same as its own.

Agents play quaternions, have no constraints, and may be of another size. A variable that would notice is
rewritten, or else its values in each clip are recorded and keyed as a custom property.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from bpy.types import ID, Driver, DriverVariable, FCurve, Object, StringProperty

from ....sim_core.base.arrays import Floats
from ...blender.bake_marks import is_baked
from ...blender.keyframes import driver_curves
from ...blender.references import references_in
from ...blender.stubs import add_driver, not_none
from ...evaluation.scratch_scene import ScratchScene
from .constraints import is_transform_path, joint_at
from .curve_mapping import BONE_PATH
from .sampled_clips import Joint

_EULER = re.compile(r"\.rotation_euler(?:\[([012])\]|\.([xyz]))$")
_ANGLES = ("rotation_euler", "rotation_axis_angle")
_SINGLE_TARGET = ("SINGLE_PROP", "TRANSFORMS")  # types of variable
_SCALE = "hanibal_scale"
_TARGET_FIELDS = ("id", "data_path", "bone_target", "transform_type", "transform_space", "rotation_mode")


class _Input(NamedTuple):
    variable: DriverVariable
    joint: Joint
    name: str  # of the custom property
    euler_order: str  # where the variable reads an angle that Blender can also work out from a quaternion


class DriverInputs:
    def __init__(self, scratch: ScratchScene, parts: Sequence[Object], constrained: set[Object]) -> None:
        """`parts` are copies, and `constrained` are those of them whose constraints will be removed."""
        self._scratch, self._parts = scratch, parts
        self._inputs: list[_Input] = []
        # The joints whose Euler angles are read. Those have to be keyed beside the quaternions.
        self.read_angles: set[Joint] = set()
        for curve in _drivers_among(parts):
            stays = not (curve.id_data in constrained and is_transform_path(curve.data_path))
            driver = not_none(curve.driver)
            for variable in driver.variables:
                reads_character = variable.targets[0].id in parts and variable.type in _SINGLE_TARGET
                if reads_character and (found := self._input_for(variable, constrained)) and stays:
                    self._inputs.append(found)
            if stays:
                _compensate_for_scale(driver, parts, scratch)
        self.largest: Floats = np.zeros(len(self._inputs))  # the size that each variable has reached
        self._recorder = self._new_recorder() if self._inputs else None
        # For each recorded variable: the joint that it reads, its custom property, and its value at rest.
        at_rest = zip(self._inputs, self.values(), strict=True)
        self.recorded = [(each.joint, f'["{each.name}"]', float(value)) for each, value in at_rest]

    def values(self) -> Floats:
        """Returns the recorded variables' values on the scratch scene's current frame."""
        recorder = not_none(self._recorder)  # With no inputs there is none, and it is not read.
        values = np.array([self._scratch.evaluated(recorder)[each.name] for each in self._inputs])
        self.largest = np.maximum(self.largest, np.abs(values))
        return values

    def redirect(self) -> None:
        """Ends the recording, and has each variable read what agents have."""
        for each, (*_, value), largest in zip(self._inputs, self.recorded, self.largest, strict=True):
            part, target = self._parts[each.joint.part], cast(Any, each.variable.targets[0])
            part[each.name] = value
            # Read from the bone, an angle also follows foot locking. But it wraps round at half a turn.
            if each.euler_order and largest < math.pi and (angle := _EULER.search(target.data_path)):
                axis = "XYZ"[int(angle[1])] if angle[1] else angle[2].upper()
                each.variable.type = "TRANSFORMS"
                target.bone_target, target.transform_space = each.joint.bone, "TRANSFORM_SPACE"
                target.transform_type, target.rotation_mode = f"ROT_{axis}", each.euler_order
            else:
                each.variable.type, target.data_path = "SINGLE_PROP", f'["{each.name}"]'
        if self._recorder:
            self._recorder.animation_data_clear()

    def _input_for(self, variable: DriverVariable, constrained: Collection[Object]) -> _Input | None:
        """Returns how to record a variable, or None if it reads the same on an agent, or now does."""
        target, order = variable.targets[0], ""
        part, bone, is_constrained = cast(Object, target.id), target.bone_target, target.id in constrained
        if variable.type == "SINGLE_PROP":
            found = BONE_PATH.match(target.data_path)
            bone = bpy.utils.unescape_identifier(found[1]) if found else ""
        joint = joint_at(self._parts, part, bone)
        mode: Any = joint.resolve(self._parts).rotation_mode
        is_euler = mode not in ("QUATERNION", "AXIS_ANGLE")
        if variable.type == "SINGLE_PROP":
            is_angle = any(name in target.data_path for name in _ANGLES)
            is_recorded = is_transform_path(target.data_path) and (is_constrained or is_angle)
            self.read_angles |= {joint} if is_angle else set()
            order = mode if is_euler and joint.bone and not is_constrained else ""
        else:
            space, is_scale = target.transform_space, target.transform_type.startswith("SCALE")
            would_differ = space == "TRANSFORM_SPACE" or (space == "LOCAL_SPACE" and is_scale)
            is_recorded = is_constrained and would_differ
            if is_euler and target.rotation_mode == "AUTO":
                target.rotation_mode = mode
        name = f"hanibal_input_{len(self._inputs)}"
        return _Input(variable, joint, name, order) if is_recorded else None

    def _new_recorder(self) -> Object:
        """Returns an object with a custom property for each variable, driven by a copy of it."""
        self._scratch.helpers.append(recorder := bpy.data.objects.new(".Hanibal recorder", None))
        for each in self._inputs:
            recorder[each.name] = 0.0
            driver = add_driver(recorder, f'["{each.name}"]')
            driver.type, copy = "SUM", driver.variables.new()
            copy.type = each.variable.type
            for field in _TARGET_FIELDS:
                setattr(copy.targets[0], field, getattr(each.variable.targets[0], field))
        self._scratch.add(recorder)
        self._scratch.go_to(0)
        return recorder


def _drivers_among(parts: Sequence[Object]) -> Iterator[FCurve]:
    """Yields the drivers of these copies, and of the data that was copied for them."""
    owners: list[ID] = list(parts)
    for data in owners:
        for _, target, is_owned in references_in(data):
            is_copy = is_owned or (is_baked(target) and not isinstance(target, Object))
            if is_copy and target not in owners:
                owners.append(target)
        yield from driver_curves(data)


def _compensate_for_scale(driver: Driver, parts: Sequence[Object], scratch: ScratchScene) -> None:
    """Has a driver measure distances within the character at the size at which it was modelled."""
    names = [
        variable.name
        for variable in driver.variables
        if variable.type == "LOC_DIFF"
        and all(each.id in parts and each.transform_space == "WORLD_SPACE" for each in variable.targets)
    ]
    if not names:
        return
    all_names = [variable.name for variable in driver.variables]
    expression = {
        "SUM": " + ".join(all_names),
        "AVERAGE": f"({' + '.join(all_names)}) / {len(all_names)}",
        "MIN": f"min({', '.join(all_names)})",
        "MAX": f"max({', '.join(all_names)})",
    }.get(driver.type, driver.expression)
    modelled = abs(scratch.evaluated(parts[0]).matrix_world.determinant()) ** (1 / 3)
    any_name = "|".join(map(re.escape, names))
    rescaled = re.sub(rf"\b({any_name})\b", rf"(\1*{modelled:.6g}/{_SCALE})", expression)
    if len(rescaled) < cast(StringProperty, driver.bl_rna.properties["expression"]).length_max:
        scale = driver.variables.new()
        scale.name, scale.type = _SCALE, "TRANSFORMS"
        scale.targets[0].id, scale.targets[0].transform_type = parts[0], "SCALE_AVG"
        driver.type, driver.expression = "SCRIPTED", rescaled

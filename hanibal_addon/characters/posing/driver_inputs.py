"""Keeps a character's drivers right on its agents, whose channels are not all the same as its own.

Agents play quaternions, have no constraints, and may be of another size. A variable that would notice is
rewritten, or else its values in each clip are recorded and keyed as a custom property.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....sim_core.base.arrays import Floats
from ...blender.bake_mark import is_baked
from ...blender.references import references_in
from ...evaluation.scratch_scene import Workbench
from .constraints import is_placing
from .curve_mapping import BONE_PATH
from .sampled_clips import Joint

_EULER = re.compile(r"\.rotation_euler(?:\[([012])\]|\.([xyz]))$")
_ANGLES = ("rotation_euler", "rotation_axis_angle")
_SCALE = "hanibal_scale"
_TARGET_FIELDS = ("id", "data_path", "bone_target", "transform_type", "transform_space", "rotation_mode")


class _Input(NamedTuple):
    variable: Any
    joint: Joint
    name: str  # of the custom property
    euler_order: str  # where the variable reads an angle that Blender can also work out from a quaternion


class DriverInputs:
    def __init__(self, bench: Workbench, parts: Sequence[Any], constrained: Collection[Any]) -> None:
        """`parts` are copies, and `constrained` are those of them whose constraints will be removed."""
        self._bench, self._parts = bench, parts
        self._inputs: list[_Input] = []
        # The joints whose Euler angles are read. Those have to be keyed beside the quaternions.
        self.read_angles: set[Joint] = set()
        for curve in _drivers_among(parts):
            stays = not (curve.id_data in constrained and is_placing(curve.data_path))
            for variable in curve.driver.variables:
                is_own = variable.targets[0].id in parts and variable.type in ("SINGLE_PROP", "TRANSFORMS")
                if is_own and (found := self._input_for(variable, constrained)) and stays:
                    self._inputs.append(found)
            if stays:
                _keep_distances(curve.driver, parts, bench)
        self._largest = np.zeros(len(self._inputs))
        self._recorder = self._new_recorder() if self._inputs else None
        # For each recorded variable: the joint that it reads, its custom property, and its value at rest.
        self.recorded = [
            (each.joint, f'["{each.name}"]', float(value))
            for each, value in zip(self._inputs, self.values(), strict=True)
        ]

    def values(self) -> Floats:
        """Returns those variables' values on the bench's present frame."""
        values = np.array([self._bench.evaluated(self._recorder)[each.name] for each in self._inputs])
        self._largest = np.maximum(self._largest, np.abs(values))
        return values

    def redirect(self) -> None:
        """Ends the recording, and has each variable read what agents have."""
        for each, (*_, value), largest in zip(self._inputs, self.recorded, self._largest, strict=True):
            part, target = self._parts[each.joint.part], each.variable.targets[0]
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

    def _input_for(self, variable: Any, constrained: Collection[Any]) -> _Input | None:
        """Returns None for a variable that reads the same on an agent, or can be made to at once."""
        target, order = variable.targets[0], ""
        part, bone, is_constrained = target.id, target.bone_target, target.id in constrained
        if variable.type == "SINGLE_PROP":
            found = BONE_PATH.match(target.data_path)
            bone = bpy.utils.unescape_identifier(found[1]) if found else ""
        bone = bone if part.pose and bone in part.pose.bones else None
        joint = Joint(self._parts.index(part), bone)
        mode = joint.among(self._parts).rotation_mode
        is_euler = mode not in ("QUATERNION", "AXIS_ANGLE")
        if variable.type == "SINGLE_PROP":
            is_angle = any(name in target.data_path for name in _ANGLES)
            is_recorded = is_placing(target.data_path) and (is_constrained or is_angle)
            self.read_angles |= {joint} if is_angle else set()
            order = mode if is_euler and bone and not is_constrained else ""
        else:
            space, is_scale = target.transform_space, target.transform_type.startswith("SCALE")
            is_recorded = is_constrained and (
                space == "TRANSFORM_SPACE" or (space == "LOCAL_SPACE" and is_scale)
            )
            if is_euler and target.rotation_mode == "AUTO":
                target.rotation_mode = mode
        return _Input(variable, joint, f"hanibal_input_{len(self._inputs)}", order) if is_recorded else None

    def _new_recorder(self) -> Any:
        """Returns an object with a custom property for each variable, driven by a copy of it."""
        recorder: Any = bpy.data.objects.new(".Hanibal recorder", None)
        self._bench.helpers.append(recorder)
        for each in self._inputs:
            recorder[each.name] = 0.0
            driver = recorder.driver_add(f'["{each.name}"]').driver
            driver.type, copy = "SUM", driver.variables.new()
            copy.type = each.variable.type
            for field in _TARGET_FIELDS:
                setattr(copy.targets[0], field, getattr(each.variable.targets[0], field))
        self._bench.add(recorder)
        self._bench.go_to(0)
        return recorder


def _drivers_among(parts: Sequence[Any]) -> Iterator[Any]:
    """Yields the drivers of these copies, and of the data that was copied for them."""
    owners = list(parts)
    for data in owners:
        for _, target, is_owned in references_in(data):
            if (is_owned or (is_baked(target) and not isinstance(target, bpy.types.Object))) and (
                target not in owners
            ):
                owners.append(target)
        if animation := getattr(data, "animation_data", None):
            yield from animation.drivers


def _keep_distances(driver: Any, parts: Sequence[Any], bench: Workbench) -> None:
    """Has a driver measure distances within the character at the size at which it was modelled."""
    names = [
        variable.name
        for variable in driver.variables
        if variable.type == "LOC_DIFF"
        and all(each.id in parts and each.transform_space == "WORLD_SPACE" for each in variable.targets)
    ]
    if not names:
        return
    everything = [variable.name for variable in driver.variables]
    expression = {
        "SUM": " + ".join(everything),
        "AVERAGE": f"({' + '.join(everything)}) / {len(everything)}",
        "MIN": f"min({', '.join(everything)})",
        "MAX": f"max({', '.join(everything)})",
    }.get(driver.type, driver.expression)
    modelled = abs(bench.evaluated(parts[0]).matrix_world.determinant()) ** (1 / 3)
    rescaled = re.sub(
        rf"\b({'|'.join(map(re.escape, names))})\b", rf"(\1*{modelled:.6g}/{_SCALE})", expression
    )
    if len(rescaled) < driver.bl_rna.properties["expression"].length_max:
        scale = driver.variables.new()
        scale.name, scale.type = _SCALE, "TRANSFORMS"
        scale.targets[0].id, scale.targets[0].transform_type = parts[0], "SCALE_AVG"
        driver.type, driver.expression = "SCRIPTED", rescaled

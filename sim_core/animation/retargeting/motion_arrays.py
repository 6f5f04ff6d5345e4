"""Turns motions of the standard body into plain named arrays and back, so that a file can hold them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...base.arrays import Array
from ..analysis.sampled_rig import SampledRig
from .body import Body
from .body_shape import BodyShape
from .body_tree import RestRig
from .slot_search import find_slots
from .slots import SLOTS
from .standard_motion import StandardMotion


def shape_to_arrays(shape: BodyShape) -> dict[str, Array]:
    body, rest = shape.body, shape.body.rest
    values = {f"rig/{field.name}": getattr(rest.rig, field.name) for field in dataclasses.fields(rest.rig)}
    values |= {"pose": rest.pose, "is_deforming": rest.is_deforming, "scale": body.scale}
    values |= {"slots": [body.slots.get(slot, -1) for slot in SLOTS], "weights": rest.weights}
    return {key: np.asarray(value) for key, value in values.items() if value is not None}


def shape_from_arrays(arrays: Mapping[str, Array]) -> BodyShape:
    fields: dict[str, Any] = under("rig", arrays)
    fields["names"], fields["height"] = fields["names"].tolist(), float(fields["height"])
    rig = SampledRig(**fields)
    rest = RestRig(rig, arrays["pose"], arrays["is_deforming"], arrays.get("weights"))
    bones = [rig.names[joint] if joint >= 0 else None for joint in arrays["slots"].tolist()]
    slots, tree = find_slots(rest, dict(zip(SLOTS, bones, strict=True)))
    return BodyShape(Body(rest, slots, tree, float(arrays["scale"])))


def motion_to_arrays(motion: StandardMotion) -> dict[str, Array]:
    """Returns all of a motion but its source, which many motions share."""
    arrays: dict[str, Array] = {}
    for field in dataclasses.fields(motion):
        if isinstance(value := getattr(motion, field.name), dict):
            arrays |= {f"{field.name}/{key}": each for key, each in value.items()}
        elif value is not motion.source:
            arrays[field.name] = value
    return {key: np.asarray(value, np.float32) for key, value in arrays.items()}


def motion_from_arrays(source: BodyShape, arrays: Mapping[str, Array]) -> StandardMotion:
    exact = {key: value.astype(float) for key, value in arrays.items()}
    names = (field.name for field in dataclasses.fields(StandardMotion))
    fields: dict[str, Any] = {name: exact[name] if name in exact else under(name, exact) for name in names}
    fields["source"] = source
    return StandardMotion(**fields)


def under(group: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Returns the arrays whose names begin with a group and a slash, by the rest of their names."""
    return {key.removeprefix(f"{group}/"): arrays[key] for key in arrays if key.startswith(f"{group}/")}

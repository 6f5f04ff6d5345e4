"""Blender's rigid bodies, as entities."""

from collections.abc import Iterable
from typing import Any

from ....sim_core.scene_file.common.text import Document
from ...blender.units import as_typed


def simulated_among(objects: Iterable[Any], scene: Any) -> list[Any]:
    world = scene.rigidbody_world
    members = set(world.collection.all_objects) if world and world.enabled and world.collection else set()
    return [obj for obj in objects if obj in members and obj.rigid_body and obj.rigid_body.type == "ACTIVE"]


def radius_of(body: Any, metres: float) -> Document:
    return {"radius": as_typed(min(body.dimensions) / 2 * metres)}

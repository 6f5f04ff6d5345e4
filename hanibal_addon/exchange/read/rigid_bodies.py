"""Finds the objects that Blender simulates as rigid bodies."""

from collections.abc import Iterable

from bpy.types import Object, Scene


def active_rigid_bodies(objects: Iterable[Object], scene: Scene) -> list[Object]:
    """Returns those of the objects that are active rigid bodies in the scene."""
    world = scene.rigidbody_world
    members = set(world.collection.all_objects) if world and world.enabled and world.collection else set()
    return [obj for obj in objects if obj in members and obj.rigid_body and obj.rigid_body.type == "ACTIVE"]

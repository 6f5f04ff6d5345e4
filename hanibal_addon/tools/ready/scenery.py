"""Finds what stands on a floor, among the objects that have no role."""

from collections.abc import Collection, Iterator

import numpy as np
from bpy.types import Object, Scene

from ...blender import geometry as shapes
from ...blender.bake_marks import is_baked, viewport_aid_kind
from ...blender.geometry import Geometry
from ...blender.stubs import current_context
from ...blender.units import metres_per_unit
from ...exchange.common.place_objects import PlaceObjects
from ...exchange.geometry.ground_cover import without_ground_cover
from ...properties.access import objects_with_role, role_of, settings_of
from ...properties.character_parts import parts_of
from ...properties.environment import walking_table

# In metres.
_FLAT = 0.08  # Anything lower is a rug or a marking, and is walked over.
_BESIDE = 1.5  # A wall so far outside the floor still closes it.


def geometry_of(objects: Collection[Object], scene: Scene) -> dict[Object, Geometry]:
    """Returns the geometry, in metres, of each object that has faces, with its instances but no grass."""
    depsgraph, metres = current_context().evaluated_depsgraph_get(), metres_per_unit(scene)
    evaluated = {obj: obj.evaluated_get(depsgraph) for obj in objects}
    instancers = {evaluated[obj] for obj in objects if shapes.may_instance(obj)}
    instanced, found = shapes.instanced_geometry([depsgraph], instancers), {}
    for obj in objects:
        instances = without_ground_cover(instanced.get(evaluated[obj], []), metres)
        parts = (instance.geometry.transformed_by(instance.matrix) for instance in instances)
        whole = shapes.merge_geometry([shapes.object_geometry(evaluated[obj]), *parts])
        if len(whole.triangles) and np.isfinite(whole.vertices).all():
            found[obj] = whole.with_vertices(whole.vertices * metres)
    return found


def things_on(floors: dict[Object, Geometry], scene: Scene) -> dict[Object, Geometry]:
    """Returns the objects with no role that show, and reach into the headroom above the floors."""
    headroom = walking_table(settings_of(scene).walking)["headroom"]
    margins = np.array([[-_BESIDE, -_BESIDE, _FLAT], [_BESIDE, _BESIDE, headroom]])
    boxes = [
        np.array([each.vertices.min(axis=0), each.vertices.max(axis=0)]) + margins for each in floors.values()
    ]
    highest = max(each.vertices[:, 2].max() for each in floors.values())

    def is_in_the_way(shape: Geometry) -> bool:
        # By its faces, since the box round a sky or a hall holds the whole floor.
        corners = shape.vertices[shape.triangles]
        low, high = corners.min(axis=1), corners.max(axis=1)
        is_near = any(((high > box[0]) & (low < box[1])).all(axis=1).any() for box in boxes)
        return is_near and bool(np.ptp(shape.vertices[:, 2]) > _FLAT or low[:, 2].min() > highest + _FLAT)

    candidates = geometry_of([obj for obj in _plain_objects(scene) if obj not in floors], scene)
    return {obj: shape for obj, shape in candidates.items() if is_in_the_way(shape)}


def _plain_objects(scene: Scene) -> Iterator[Object]:
    """Yields the objects with a shape and no role that render, and are no part of a rig or of a place."""
    rigs = [obj for obj in scene.objects if obj.type == "ARMATURE" and not is_baked(obj)]
    actors = dict.fromkeys([*objects_with_role(scene, "CHARACTER", "HERO"), *rigs])
    taken = {part for actor in actors for part in parts_of(actor)}
    taken.update(
        bone.custom_shape for rig in rigs if rig.pose for bone in rig.pose.bones if bone.custom_shape
    )
    places = PlaceObjects(scene)
    for obj in scene.objects:
        if shapes.has_geometry(obj) and role_of(obj) == "NONE" and obj not in taken:
            is_ours = is_baked(obj) or viewport_aid_kind(obj) or places.place_of(obj)
            is_shown = obj.visible_get() and not all(each.hide_render for each in obj.users_collection)
            # What hangs from an obstacle is the model for which that stands.
            is_covered = obj.parent and role_of(obj.parent) == "OBSTACLE" and obj.parent.hide_render
            if is_shown and shapes.is_renderable(obj) and not (obj.hide_render or is_ours or is_covered):
                yield obj

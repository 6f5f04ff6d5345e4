"""Makes a Seat place of furniture."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...sim_core.base.errors import HanibalError
from ...sim_core.furniture.seats import Seats
from ..blender.time_stretching import shot_frames
from ..blender.units import metres_per_unit
from ..evaluation.dependencies import Dependencies
from ..exchange.common.place_objects import PlaceObjects, PlaceParts
from ..exchange.common.shot_scene import open_shot_scene
from ..exchange.geometry.furniture import seats_in
from ..exchange.geometry.shapes import ShapeReader
from ..exchange.write.places import new_place_empty
from ..properties.access import label_of_object, may_rewrite, role_of, settings_of


def make_seats(
    scene: Scene, furniture: Sequence[Object] | Collection, home: Collection, spacing: float | None = None
) -> Object:
    """Makes one Seat place of furniture, and returns it. Without a seat it raises, and changes nothing.

    One object becomes the place itself. For more, a new empty in `home` points to a collection of them.
    """
    places, is_collection = PlaceObjects(scene), isinstance(furniture, Collection)
    chosen = set(furniture.all_objects if isinstance(furniture, Collection) else furniture)
    roots = sorted(
        (obj for obj in chosen if chosen.isdisjoint(_ancestors(obj))), key=lambda obj: obj.name_full
    )
    name = furniture.name if isinstance(furniture, Collection) else roots[0].name if roots else ""
    label = (f'"{name}"' if name else "The selection") + (
        f" and {len(roots) - 1:,} more" if len(roots) > 1 and not is_collection else ""
    )
    owners = [places.place_of(part) for part in (*roots, *places.furniture_under(roots))]
    owner = next(filter(None, owners), None)
    roots = [root for root in roots if not places.place_of(root) and places.furniture_under([root])]
    parts = [part for part in places.furniture_under(roots) if not places.place_of(part)]
    if owner and (
        not parts
        or (is_collection and any(role_of(obj) != "PLACE" and places.place_of(obj) for obj in chosen))
    ):
        raise HanibalError(f"{label}: {label_of_object(owner)} has these seats already. Change that place.")
    if not parts:
        remedy = "Choose meshes that have no role, or are obstacles or ground."
        raise HanibalError(f"{label}: there is no furniture in it. {remedy}")
    seats = _find(scene, PlaceParts([], parts, places.neighbours_of(parts)), label, spacing)
    if len(roots) == 1 and not is_collection and _can_be_a_place(roots[0]):
        settings_of(roots[0]).role, settings_of(roots[0]).place.kind = "PLACE", "SEAT"
        return roots[0]
    # It stands clear of the seats, where it can be clicked.
    middle = seats.points.mean(axis=0) + np.array([0, 0, 1.5])
    name = f"{name} seats" if is_collection or len(roots) == 1 else "Seats"
    place = new_place_empty(name, middle, home, 1 / metres_per_unit(scene))
    settings_of(place).place.furniture = (
        furniture if isinstance(furniture, Collection) else _gathered(scene, roots, name)
    )
    return place


def _find(scene: Scene, parts: PlaceParts, label: str, spacing: float | None) -> Seats:
    frames = shot_frames(scene)
    with open_shot_scene(
        scene, Dependencies(scene, frames), parts.objects, parts.furniture, (), frames[0]
    ) as scratch:
        return seats_in(parts, ShapeReader(scratch, metres_per_unit(scene), parts.instancers), label, spacing)


def _ancestors(obj: Object) -> list[Object]:
    return [obj.parent, *_ancestors(obj.parent)] if obj.parent else []


def _can_be_a_place(obj: Object) -> bool:
    """Tells whether an object loses nothing by the role: a place's furniture is a plain obstacle too."""
    if role_of(obj) != "OBSTACLE":
        return may_rewrite(obj) and role_of(obj) == "NONE"
    obstacle = settings_of(obj).obstacle
    return may_rewrite(obj) and not (
        obstacle.use_opens or obstacle.use_closes or obstacle.heeded_by or obstacle.height
    )


def _gathered(scene: Scene, objects: Sequence[Object], name: str) -> Collection:
    """Returns a new collection that the objects are in as well. Blender puts their duplicates in it too."""
    collection = bpy.data.collections.new(f"{name} furniture")
    # Their own collections alone then decide whether they show.
    collection.hide_viewport = collection.hide_render = True
    scene.collection.children.link(collection)
    for obj in objects:
        collection.objects.link(obj)
    return collection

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

    One object becomes the place itself. For more, the place is a new empty in `home`.
    """
    places, collection = PlaceObjects(scene), furniture if isinstance(furniture, Collection) else None
    chosen = set(furniture.all_objects if isinstance(furniture, Collection) else furniture)
    roots = [obj for obj in chosen if chosen.isdisjoint(_ancestors(obj))]
    roots.sort(key=lambda obj: obj.name_full)
    label, family = _label_of(collection, roots), places.furniture_under(roots)
    parts = [part for part in family if not places.place_of(part)]
    if not parts and (owner := next(filter(None, map(places.place_of, (*roots, *family))), None)):
        raise HanibalError(f"{label}: {label_of_object(owner)} has these seats already. Change that place.")
    if not parts:
        remedy = "Choose meshes that have no role, or are obstacles or ground."
        raise HanibalError(f"{label}: there is no furniture in it. {remedy}")
    seats = _find(scene, PlaceParts([], parts, places.neighbours_of(parts)), label, spacing)
    roots = [root for root in roots if not places.place_of(root) and places.furniture_under([root])]
    if len(roots) == 1 and not collection and _can_be_a_place(roots[0]):
        settings_of(roots[0]).role, settings_of(roots[0]).place.kind = "PLACE", "SEAT"
        return roots[0]
    name = f"{(collection or roots[0]).name} seats" if collection or len(roots) == 1 else "Seats"
    # It stands clear of the seats, where it can be clicked.
    above = seats.points.mean(axis=0) + np.array([0, 0, 1.5])
    place = new_place_empty(name, above, home, 1 / metres_per_unit(scene))
    settings = settings_of(place).place
    place.show_name, settings.needs_furniture, settings.furniture = True, True, collection
    for root in () if collection else roots:
        _hand_over(root, place)
    return place


def _label_of(collection: Collection | None, roots: Sequence[Object]) -> str:
    if collection:
        return f'Collection "{collection.name}"'
    others = f" and {len(roots) - 1:,} more" if len(roots) > 1 else ""
    return f'"{roots[0].name}"{others}' if roots else "The selection"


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


def _hand_over(obj: Object, place: Object) -> None:
    """Makes an object a place's furniture. One that is linked can store nothing, and goes in a collection."""
    settings = settings_of(place).place
    if may_rewrite(obj):
        settings_of(obj).place.furniture_of = place
        return
    settings.furniture = settings.furniture or bpy.data.collections.new(f"{place.name} furniture")
    settings.furniture.objects.link(obj)

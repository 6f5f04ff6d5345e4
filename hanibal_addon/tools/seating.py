"""Makes a Seat place of furniture."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ..blender.time_stretching import shot_frames
from ..blender.units import metres_per_unit
from ..evaluation.dependencies import Dependencies
from ..exchange.common.place_objects import PlaceObjects, PlaceParts
from ..exchange.common.shot_scene import open_shot_scene
from ..exchange.geometry.furniture import furniture_geometry, seats_in
from ..exchange.geometry.shapes import ShapeReader
from ..exchange.write.places import new_place_empty
from ..properties.access import label_of_object, may_rewrite, objects_with_role, role_of, settings_of


class _Found(NamedTuple):
    """What a search of some furniture has found."""

    points: dict[Object, Floats]  # the seats of each object that has any
    steps: list[Object]
    unlikely: set[Object]  # which could be sat on but are not made for it, such as bins


def make_likely_seats(scene: Scene, things: Sequence[Object], home: Collection) -> Object:
    """Does what `make_seats` does, but without the things that are not made for sitting on."""
    places = PlaceObjects(scene)
    parts = [part for part in places.furniture_under(things) if not places.place_of(part)]
    if not parts:
        raise HanibalError("There is no furniture that has no seats yet.")
    found = _find(scene, PlaceParts([], parts, places.neighbours_of(parts)), "The furniture", None)
    return make_seats(scene, [obj for obj in things if obj not in found.unlikely], home, found=found)


def make_seats(
    scene: Scene,
    furniture: Sequence[Object] | Collection,
    home: Collection,
    spacing: float | None = None,
    *,
    found: _Found | None = None,
) -> Object:
    """Makes one Seat place of furniture, and returns it. Without a seat it raises, and changes nothing.

    One object becomes the place itself. For more, the place is a new empty in `home`.
    `found` is from a search that has covered this furniture, and spares another.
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
    found = found or _find(scene, PlaceParts([], parts, places.neighbours_of(parts)), label, spacing)
    if not (points := [found.points[part] for part in parts if part in found.points]):
        raise HanibalError(f"{label}: no seat was found.")
    steps = [step for step in found.steps if step in parts]
    roots = [root for root in roots if not places.place_of(root) and places.furniture_under([root])]
    _open_to_walkers(steps, scene)
    if len(roots) == 1 and not (collection or steps) and _can_take_a_role(roots[0]):
        settings_of(roots[0]).role, settings_of(roots[0]).place.kind = "PLACE", "SEAT"
        return roots[0]
    name = f"{(collection or roots[0]).name} seats" if collection or len(roots) == 1 else "Seats"
    # It stands clear of the seats, where it can be clicked.
    above = np.concatenate(points).mean(axis=0) + np.array([0, 0, 1.5])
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


def _find(scene: Scene, parts: PlaceParts, label: str, spacing: float | None) -> _Found:
    """Searches furniture for seats. Raises an error that starts with `label` if it has none."""
    frames, furniture = shot_frames(scene), parts.furniture
    with open_shot_scene(
        scene, Dependencies(scene, frames), parts.objects, furniture, (), frames[0]
    ) as scratch:
        reader = ShapeReader(scratch, metres_per_unit(scene), parts.instancers)
        seats = seats_in(parts, reader, label, spacing)
        shapes = (furniture_geometry([part], reader)[0] for part in furniture)
        ends = np.cumsum([len(shape.triangles) for shape in shapes])
    owners, treads = (np.searchsorted(ends, faces, "right") for faces in (seats.faces, seats.treads))
    return _Found(
        points={furniture[row]: seats.points[owners == row] for row in np.unique(owners)},
        steps=[furniture[row] for row in np.unique(treads)],
        unlikely={furniture[row] for row in np.setdiff1d(owners, owners[seats.is_made_for_sitting])},
    )


def _open_to_walkers(steps: Sequence[Object], scene: Scene) -> None:
    """Makes steps ground, or else warns. As a scene's only ground, they would take its floor away."""
    has_ground = bool(objects_with_role(scene, "GROUND"))
    for obj in (obj for obj in steps if role_of(obj) != "GROUND"):
        if has_ground and _can_take_a_role(obj):
            settings_of(obj).role = "GROUND"
        else:
            remedy = "For people to climb to its seats, make it and the floor Ground."
            warnings.warn(f'"{obj.name}" has steps. {remedy}', stacklevel=2)


def _ancestors(obj: Object) -> list[Object]:
    return [obj.parent, *_ancestors(obj.parent)] if obj.parent else []


def _can_take_a_role(obj: Object) -> bool:
    """Tells whether an object has no role to lose, beyond that of a plain obstacle."""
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

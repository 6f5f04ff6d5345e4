"""Reads the set's objects as the tables of a scene file: ground, areas, obstacles, furniture and heroes."""

import zlib

from bpy.types import Object, Scene

from ....sim_core.base.errors import HanibalError
from ....sim_core.scene.model import Area, Ground, Obstacle
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import local_vertices
from ...evaluation.dependencies import Dependencies, has_keyed_visibility
from ...properties.access import label_of_object, objects_with_role, public_name, role_of, settings_of
from ...properties.declared import settings_table
from ...properties.environment import walking_table
from ..common.name_resolution import NameResolver
from ..common.place_objects import PlaceObjects
from ..escalators.objects import escalator_table
from ..geometry.animated_shapes import AnimatedShapes
from ..geometry.heroes import Hero
from ..geometry.shapes import ShapeReader, rounded
from .places import furniture_obstacles
from .traffic import TrafficReader

_INSTANCES_A_FRAME = 2_000  # With more, a ground's instances are compared on every few frames.


class SetReader:
    """A scene's grounds, areas, obstacles and heroes, its streets, and the parts of its places."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.grounds, self.areas = objects_with_role(scene, "GROUND"), objects_with_role(scene, "AREA")
        self.obstacles = objects_with_role(scene, "OBSTACLE")
        self.heroes = {obj: Hero(obj) for obj in objects_with_role(scene, "HERO")}
        parts = (part for hero in self.heroes.values() for part in hero.parts)
        self.places = PlaceObjects(scene).parts
        self.furniture = [obj for place in self.places.values() for obj in place.furniture]
        slots = (obj for place in self.places.values() for obj in place.slots)
        self.still = list(dict.fromkeys([*self.grounds, *self.areas, *self.places, *slots, *self.furniture]))
        self.traffic = TrafficReader(scene)
        self.still += [*self.traffic.lanes, *self.traffic.crossings]
        self.escalators = objects_with_role(scene, "ESCALATOR")
        self.still += self.escalators
        # All that must be evaluated.
        self.objects = [*self.still, *self.obstacles, *parts, *self.traffic.lights]

    def guards(self, dependencies: Dependencies, moving: set[Object]) -> list["StillnessGuard"]:
        """Returns a guard for each piece of ground, area and part of a place that may be animated."""
        return [
            StillnessGuard(obj, may_deform=dependencies.may_deform(obj) and obj not in self.escalators)
            for obj in self.still
            if obj in moving or dependencies.may_deform(obj) or has_keyed_visibility(obj)
        ]

    def still_document(self, reader: ShapeReader) -> Document:
        """Returns the set as it stands on the reader's frame."""
        return self.document(AnimatedShapes(reader, range(1), {}, {}))

    def document(self, shapes: AnimatedShapes) -> Document:
        """Returns the scene-file keys for the set: walking settings, grounds, areas and obstacles."""
        reader, resolver = shapes.reader, NameResolver(self._scene)
        obstacles = [
            {
                **_name_and_settings(obj, Obstacle, reader),
                "name": public_name(obj) + " (moving parts)" * number,
                "heeded_by": resolver.resolve_groups(settings_of(obj).obstacle.heeded_by, obj),
                **table,
            }
            for obj in self.obstacles
            for number, table in enumerate(shapes.obstacle(obj))
        ]
        obstacles += [table for place in self.places.items() for table in furniture_obstacles(*place, reader)]
        heroes = [{"name": public_name(obj), **shapes.hero(hero)} for obj, hero in self.heroes.items()]
        return {
            "walking": walking_table(settings_of(self._scene).walking),
            "ground": [_name_and_settings(obj, Ground, reader) | reader.ground(obj) for obj in self.grounds],
            "area": [_name_and_settings(obj, Area, reader) | reader.area(obj) for obj in self.areas],
            "escalator": [escalator_table(obj, reader) for obj in self.escalators],
            "obstacle": [*obstacles, *heroes],
        }


class StillnessGuard:
    """Refuses ground, an area or a part of a place on the first frame on which it has changed."""

    def __init__(self, obj: Object, *, may_deform: bool) -> None:
        self.obj, self._may_deform, self.needs_instances = obj, may_deform, may_deform
        self._first: dict[str, object] = {}
        self._wait = 0  # frames until instances are next compared

    def sample_frame(self, reader: ShapeReader) -> None:
        """Raises if the object has moved, deformed, appeared or vanished since the first frame."""
        obj = self.obj
        found = {"matrix": rounded(reader.matrix(obj)).tobytes(), "is hidden": reader.scratch.is_hidden(obj)}
        if self._may_deform:
            found["mesh"] = zlib.crc32(rounded(local_vertices(reader.scratch.evaluated(obj))).tobytes())
        self._wait = max(self._wait - 1, 0)
        if self.needs_instances:
            found["whole"] = zlib.crc32(rounded(reader.local_geometry(obj).vertices).tobytes())
            self._wait = reader.count_instances(obj) // _INSTANCES_A_FRAME
        self.needs_instances = self._may_deform and not self._wait
        if any(self._first.setdefault(key, value) != value for key, value in found.items()):
            remedy = "Remove its animation, or give the role to a still copy of it."
            if role_of(obj) in ("NONE", "OBSTACLE"):
                remedy = "Remove its animation, or take it out of its place's furniture."
            raise HanibalError(f"{label_of_object(obj)} is animated, and must be still. {remedy}")


def _name_and_settings(obj: Object, model: type, reader: ShapeReader) -> Document:
    """Returns the name and the declared settings of a piece of ground, an area or an obstacle."""
    group = getattr(settings_of(obj), role_of(obj).lower())
    return {"name": public_name(obj), **settings_table(group, model, reader.metres)}

"""Reads the set's objects as the tables of a scene file: ground, areas, obstacles, furniture and heroes."""

from bpy.types import Object, Scene

from ....sim_core.scene.model import Area, Ground, Obstacle
from ....sim_core.scene_file.common.text import Document
from ...evaluation.dependencies import Dependencies, has_keyed_visibility
from ...properties.access import objects_with_role, public_name, role_of, settings_of
from ...properties.declared import settings_table
from ...properties.environment import walking_table
from ..common.name_resolution import NameResolver
from ..common.place_objects import PlaceObjects
from ..escalators.objects import escalator_table
from ..geometry.animated_shapes import AnimatedShapes
from ..geometry.heroes import Hero
from ..geometry.rigid_parts import RigidPart
from ..geometry.shapes import ShapeReader
from .places import furniture_obstacles
from .traffic import TrafficReader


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
        self.rigid = list(dict.fromkeys([*self.grounds, *self.areas, *self.places, *slots, *self.furniture]))
        self.traffic = TrafficReader(scene)
        self.rigid += [*self.traffic.lanes, *self.traffic.crossings]
        self.escalators = objects_with_role(scene, "ESCALATOR")
        self.rigid += self.escalators
        # All that must be evaluated.
        self.objects = [*self.rigid, *self.obstacles, *parts, *self.traffic.lights]
        self._sampled: dict[Object, RigidPart] = {}

    def samplers(self, dependencies: Dependencies, moving: set[Object]) -> list[RigidPart]:
        """Returns a sampler for each piece of ground, area and part of a place that may be animated."""
        self._sampled = {
            obj: RigidPart(obj, may_deform=dependencies.may_deform(obj) and obj not in self.escalators)
            for obj in self.rigid
            if obj in moving or dependencies.may_deform(obj) or has_keyed_visibility(obj)
        }
        return list(self._sampled.values())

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
        tracks = self._tracks(shapes)
        for obj, parts in self.places.items():
            track = next(filter(None, map(tracks.get, parts.furniture)), None)
            obstacles += [table | {"track": track} for table in furniture_obstacles(obj, parts, reader)]
        heroes = [{"name": public_name(obj), **shapes.hero(hero)} for obj, hero in self.heroes.items()]
        return {
            "walking": walking_table(settings_of(self._scene).walking),
            "ground": [
                _name_and_settings(obj, Ground, reader)
                | self._ground_shape(obj, reader)
                | {"track": tracks.get(obj)}
                for obj in self.grounds
            ],
            "area": [_name_and_settings(obj, Area, reader) | reader.area(obj) for obj in self.areas],
            "escalator": [escalator_table(obj, reader) for obj in self.escalators],
            "obstacle": [*obstacles, *heroes],
        }

    def _ground_shape(self, obj: Object, reader: ShapeReader) -> Document:
        return (obj in self._sampled and self._sampled[obj].ground_shape) or reader.ground(obj)

    def _tracks(self, shapes: AnimatedShapes) -> dict[Object, Document]:
        """Returns the track of each ground that moves, and of each part of a place that one carries."""
        found = ((obj, part.track(shapes.frames, shapes.reader)) for obj, part in self._sampled.items())
        tracks = {obj: track for obj, track in found if track}
        decks = [self._sampled[obj] for obj in self.grounds if obj in tracks]
        for obj in (obj for obj in tracks if role_of(obj) != "GROUND"):
            if not (self._sampled[obj].may_ride and any(map(self._sampled[obj].moves_with, decks))):
                raise self._sampled[obj].not_still_error()
        return tracks


def _name_and_settings(obj: Object, model: type, reader: ShapeReader) -> Document:
    """Returns the name and the declared settings of a piece of ground, an area or an obstacle."""
    group = getattr(settings_of(obj), role_of(obj).lower())
    return {"name": public_name(obj), **settings_table(group, model, reader.metres)}

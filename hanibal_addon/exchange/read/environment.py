"""The set's objects as the tables of a scene file: ground, areas, obstacles and heroes."""

import zlib
from typing import Any

import bpy

from ....sim_core.base.errors import HanibalError
from ....sim_core.scene.model import Area, Ground, Obstacle
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import own_vertices
from ...evaluation.dependencies import Dependencies, has_keyed_visibility
from ...properties.access import label_of_object, public_name, role_of, settings_of, with_role
from ...properties.declared import settings_table
from ...properties.scenery import walking_in
from ..common.name_resolution import Meanings
from ..geometry.heroes import Hero
from ..geometry.motion import Motion
from ..geometry.shapes import ShapeReader, tidy

_INSTANCES_A_FRAME = 2_000  # With more, a ground's instances are compared on every few frames.


class Scenery:
    def __init__(self, scene: bpy.types.Scene) -> None:
        self._scene = scene
        self.grounds, self.areas, self.obstacles, heroes = (
            with_role(scene, role) for role in ("GROUND", "AREA", "OBSTACLE", "HERO")
        )
        self.heroes = {obj: Hero(obj) for obj in heroes}

    @property
    def objects(self) -> list[Any]:
        """All that has to be evaluated."""
        parts = (part for hero in self.heroes.values() for part in hero.parts)
        return [*self.grounds, *self.areas, *self.obstacles, *parts]

    def guards(self, dependencies: Dependencies, moving: set[Any]) -> list["StillnessGuard"]:
        """Returns one for each piece of ground and each area that may be animated."""
        return [
            StillnessGuard(obj, may_deform=dependencies.may_deform(obj))
            for obj in (*self.grounds, *self.areas)
            if obj in moving or dependencies.may_deform(obj) or has_keyed_visibility(obj)
        ]

    def still_document(self, reader: ShapeReader) -> Document:
        """Returns the set as it stands on the reader's frame."""
        return self.document(Motion(reader, {}, range(1)))

    def document(self, motion: Motion) -> Document:
        reader, meanings = motion.reader, Meanings(self._scene)
        obstacles = [
            {
                **_named(obj, Obstacle, reader),
                "name": public_name(obj) + " (moving parts)" * number,
                "heeded_by": meanings.groups_in(settings_of(obj).obstacle.heeded_by, obj),
                **table,
            }
            for obj in self.obstacles
            for number, table in enumerate(motion.obstacle(obj))
        ]
        heroes = [{"name": public_name(obj), **motion.hero(hero)} for obj, hero in self.heroes.items()]
        return {
            "walking": walking_in(settings_of(self._scene).walking),
            "ground": [_named(obj, Ground, reader) | reader.ground(obj) for obj in self.grounds],
            "area": [_named(obj, Area, reader) | reader.area(obj) for obj in self.areas],
            "obstacle": [*obstacles, *heroes],
        }


class StillnessGuard:
    """Refuses a piece of ground or an area on the first frame on which it has changed."""

    def __init__(self, obj: Any, *, may_deform: bool) -> None:
        self.obj, self._may_deform = obj, may_deform
        self._first: dict[str, Any] = {}
        self._wait = 0

    def needs_instances(self) -> bool:
        return self._may_deform and not self._wait

    def take(self, reader: ShapeReader) -> None:
        found = {
            "place": tidy(reader.matrix(self.obj)).tobytes(),
            "is hidden": reader.bench.is_hidden(self.obj),
        }
        if self._may_deform:
            found["own"] = zlib.crc32(tidy(own_vertices(reader.bench.evaluated(self.obj))).tobytes())
        if not self.needs_instances():
            self._wait = max(self._wait - 1, 0)
        else:
            found["whole"] = zlib.crc32(tidy(reader.local_geometry(self.obj).vertices).tobytes())
            self._wait = reader.count_instances(self.obj) // _INSTANCES_A_FRAME
        if any(self._first.setdefault(key, value) != value for key, value in found.items()):
            raise HanibalError(
                f"{label_of_object(self.obj)} is animated, and must be still. "
                "Remove its animation, or give the role to a still copy of it."
            )


def _named(obj: Any, model: type, reader: ShapeReader) -> Document:
    """Returns the name and the declared settings of a piece of ground, an area or an obstacle."""
    group = getattr(settings_of(obj), role_of(obj).lower())
    return {"name": public_name(obj), **settings_table(group, model, reader.metres)}

"""The set's objects as the tables of a scene file: ground, areas, obstacles and heroes."""

import zlib
from typing import Any

import bpy
import numpy as np

from ...sim_core.errors import HanibalError
from ...sim_core.scene.text import Document
from ..geometry import own_vertices
from ..properties.access import public_name, settings_of, with_role
from ..properties.scenery import walking_in
from ..units import as_typed
from ..workbench import Workbench
from .meanings import Meanings
from .read_heroes import Hero
from .read_shapes import ShapeReader

_STILLNESS_SAMPLES = 6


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

    def shapes(self, bench: Workbench, reader: ShapeReader, metres_per_unit: float) -> dict[Any, Document]:
        shapes = {obj: _cost(settings_of(obj).ground) | reader.ground(obj) for obj in self.grounds}
        shapes |= {obj: _cost(settings_of(obj).area) | reader.area(obj) for obj in self.areas}
        meanings = Meanings(self._scene)
        shapes |= {obj: _blocking(obj, meanings) | reader.obstacle(obj) for obj in self.obstacles}
        return shapes | {obj: hero.shape(bench, metres_per_unit) for obj, hero in self.heroes.items()}

    def check_stillness(self, bench: Workbench, frames: range) -> None:
        """A scene holds one shape for each piece of ground and each area."""
        fixed = [*self.grounds, *self.areas]
        first: dict[Any, int] = {}
        # Uneven gaps, so that no cycle slips between the samples.
        shares = np.linspace(0, 1, _STILLNESS_SAMPLES) ** 1.5 if fixed else ()
        for frame in (frames[round(share * (len(frames) - 1))] for share in shares):
            bench.go_to(frame)
            for obj in fixed:
                form = _form(bench.evaluated(obj))
                if first.setdefault(obj, form) != form:
                    raise HanibalError(self.animation_fault(obj))

    def animation_fault(self, obj: Any) -> str:
        return (
            f'{"Ground" if obj in self.grounds else "Area"} "{obj.name}" is animated, and must be still. '
            "Remove its animation, or give the role to a still copy of it."
        )

    def document(self, shapes: dict[Any, Document]) -> Document:
        def tables(objects: list[Any]) -> list[Document]:
            return [{"name": public_name(obj), **shapes[obj]} for obj in objects]

        return {
            "walking": walking_in(settings_of(self._scene).walking),
            "ground": tables(self.grounds),
            "area": tables(self.areas),
            "obstacle": tables([*self.obstacles, *self.heroes]),
        }


def _cost(settings: Any) -> Document:
    return {"cost": as_typed(settings.cost)}


def _blocking(obj: Any, meanings: Meanings) -> Document:
    obstacle = settings_of(obj).obstacle
    frames = {key: getattr(obstacle, key) for key in ("opens", "closes") if getattr(obstacle, f"use_{key}")}
    return frames | {"heeded_by": meanings.groups_in(obstacle.heeded_by, obj)}


def _form(evaluated: Any) -> int:
    """A checksum of its place and, if anything can deform it, of its vertices."""
    form = zlib.crc32(np.array(evaluated.matrix_world).tobytes())
    original = evaluated.original
    if original.modifiers or any(
        getattr(original.data, key, None) for key in ("shape_keys", "animation_data")
    ):
        form = zlib.crc32(own_vertices(evaluated).tobytes(), form)
    return form

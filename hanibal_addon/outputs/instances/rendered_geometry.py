"""Lists what a character's parts put into a render: their own geometry, their instances and their hair."""

from collections.abc import Collection, Hashable, Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....sim_core.base.arrays import Floats
from ...blender.geometry import column
from ...evaluation.scratch_scene import Workbench
from .particle_hair import ParticleHair, hair_systems

_KINDS = {"MESH", "CURVES", "POINTCLOUD", "VOLUME", "LIGHT"}


class Drawn(NamedTuple):
    """One geometry or light in one place. It is valid until the frame changes."""

    part: Any
    source: Any  # the object whose settings it has: the part, or an object that the part instances
    data: Any
    matrix: Floats  # in world space
    materials: tuple[Any, ...]
    is_own: bool  # whether it is the part's own geometry, rather than an instance or particle hair
    hair_system: int | None = None

    @property
    def element(self) -> Hashable:
        """Equal for all that one object draws of one kind, on any frame."""
        return self.part, self.source, self.data.id_type, self.is_own, self.hair_system


def is_geometry(data: Any) -> bool:
    """Whether it is made of points with attributes, unlike a light or a volume."""
    return data.id_type in ("MESH", "CURVES", "POINTCLOUD")


def lasting_copy(data: Any) -> Any:
    """Returns a copy of evaluated data that outlasts its evaluation."""
    copy = data.copy()
    # Blender copies the shape keys too, and leaves them behind with drivers that point to evaluated objects.
    if getattr(data, "shape_keys", None) and not copy.shape_keys:
        bpy.data.batch_remove([key for key in bpy.data.shape_keys if key.user == copy])
    return copy


def points_of(data: Any) -> Floats:
    """Returns the positions in its own space. A light or a volume has one, at its origin."""
    if not is_geometry(data):
        return np.zeros((1, 3), np.float32)
    positions = data.attributes.get("position")
    return column(positions.data, "vector", 3) if positions else np.zeros((0, 3), np.float32)


def generated_of(mesh: Any) -> Floats:
    """Returns the Generated coordinates of the vertices of a mesh that is evaluated for a render."""
    size = np.array(mesh.texspace_size)
    offsets = column(mesh.vertices, "undeformed_co", 3) - np.array(mesh.texspace_location)
    return np.divide(offsets, 2 * size, out=np.zeros_like(offsets), where=size != 0) + 0.5


class Viewer:
    """Looks at the parts on a render bench."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._hair: dict[tuple[Any, int], ParticleHair] = {}

    def drawn_by(self, parts: Collection[Any], *, with_particle_hair: bool = True) -> list[Drawn]:
        """Returns what these parts draw on the bench's frame."""
        hair = [each for part in parts for each in self._hair_of(part)] if with_particle_hair else []
        return [*self._instances(parts), *hair]

    def _instances(self, parts: Collection[Any]) -> Iterator[Drawn]:
        originals = {self._bench.shown_copies.get(part, part): part for part in parts}
        for instance in self._bench.depsgraph.object_instances:
            obj = instance.object
            outer, source = (instance.parent if instance.is_instance else obj).original, obj.original
            if outer not in originals or not _shows(instance):
                continue
            part, materials = originals[outer], (slot.material for slot in obj.material_slots)
            yield Drawn(
                part,
                part if source == outer else source,
                obj.data,
                np.array(instance.matrix_world),
                tuple(material and material.original for material in materials),
                not instance.is_instance or (source == outer and outer.type != "MESH"),
            )

    def _hair_of(self, part: Any) -> Iterator[Drawn]:
        for index in hair_systems(part):
            if (part, index) not in self._hair:
                self._hair[part, index] = ParticleHair(part, index, self._bench.helpers)
            hair = self._hair[part, index]
            curves, matrix = hair.on(self._bench.evaluated(part))
            if curves:
                yield Drawn(part, part, curves, matrix, (hair.material,), False, index)


def _shows(instance: Any) -> bool:
    data = instance.object.data
    if data is None or data.id_type not in _KINDS or not instance.show_self:
        return False
    return not is_geometry(data) or bool(len(data.polygons if data.id_type == "MESH" else data.points))

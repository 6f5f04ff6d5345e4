"""Lists what a character's parts put into a render: their own geometry, their instances and their hair."""

from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import ID, DepsgraphObjectInstance, Material, Mesh, Object

from ....sim_core.base.arrays import Floats
from ...blender.stubs import not_none
from ...evaluation.scratch_scene import ScratchScene
from .geometry_data import is_geometry
from .particle_hair import ParticleHair, hair_systems

_RENDERED_TYPES = {"MESH", "CURVES", "POINTCLOUD", "VOLUME", "LIGHT"}


class RenderedItem(NamedTuple):
    """One geometry or light that renders, with its transform. It is valid until the frame changes."""

    part: Object
    source: Object  # the object whose settings it has: the part, or an object that the part instances
    data: ID
    matrix: Floats  # in world space
    materials: tuple[Material | None, ...]
    is_own: bool  # whether it is the part's own geometry, rather than an instance or particle hair
    hair_system: int | None = None

    @property
    def element(self) -> Hashable:
        """A value that is equal for all that one object draws of one kind, on any frame."""
        return self.part, self.source, self.data.id_type, self.is_own, self.hair_system


class RenderReader:
    """Reads what parts render from the dependency graph of a render scratch scene."""

    def __init__(self, scratch: ScratchScene) -> None:
        self._scratch = scratch
        self._hair: dict[tuple[Object, int], ParticleHair] = {}

    def items_of(self, parts: Collection[Object], *, with_particle_hair: bool = True) -> list[RenderedItem]:
        """Returns what these parts draw on the scratch scene's current frame."""
        hair = [strands for part in parts for strands in self._hair_of(part)] if with_particle_hair else []
        return [*self._instances(parts), *hair]

    def _instances(self, parts: Collection[Object]) -> Iterator[RenderedItem]:
        """Yields the geometry, lights and instances of these parts, without their particle hair."""
        originals = {self._scratch.shown_copies.get(part, part): part for part in parts}
        for instance in self._scratch.depsgraph.object_instances:
            obj = not_none(instance.object)
            outer = not_none(not_none(instance.parent if instance.is_instance else obj).original)
            source = not_none(obj.original)
            if outer not in originals or not _renders(instance):
                continue
            part = originals[outer]
            materials = tuple(slot.material and slot.material.original for slot in obj.material_slots)
            is_own = not instance.is_instance or (source == outer and outer.type != "MESH")
            data, matrix = not_none(obj.data), np.array(instance.matrix_world)
            yield RenderedItem(part, part if source == outer else source, data, matrix, materials, is_own)

    def _hair_of(self, part: Object) -> Iterator[RenderedItem]:
        for index in hair_systems(part):
            if (part, index) not in self._hair:
                self._hair[part, index] = ParticleHair(part, index, self._scratch.helpers)
            hair = self._hair[part, index]
            curves, matrix = hair.curves_of(self._scratch.evaluated(part))
            if curves:
                yield RenderedItem(part, part, curves, matrix, (hair.material,), False, index)


def _renders(instance: DepsgraphObjectInstance) -> bool:
    """Whether an entry of the dependency graph renders as a light, a volume or geometry that is not empty."""
    data = not_none(instance.object).data
    if data is None or data.id_type not in _RENDERED_TYPES or not instance.show_self:
        return False
    return not is_geometry(data) or bool(len(data.polygons if isinstance(data, Mesh) else data.points))

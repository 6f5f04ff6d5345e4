"""The settings of an escalator or a moving walkway.

The ends of a built-in one are two loose vertices, so that they follow whatever is done to its mesh.
"""

from typing import Any, cast

import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix, Vector

from ...sim_core.base import limits
from ...sim_core.base.arrays import Floats
from ...sim_core.scene.escalator import Escalator
from ..blender import refresh
from ..blender.geometry import read_array
from ..blender.hidden_data import set_column
from ..blender.props import BoolProperty, FloatProperty, FloatVectorProperty
from ..blender.stubs import PropertyGroup, mesh_data
from .declared import declared, with_settings
from .shared_fields import REFRESHING

_ATTRIBUTE = "hanibal_end"


def end_vertices(obj: Object) -> list[int] | None:
    """Returns the indices of the start and the end, or None for a model of the artist's own."""
    mesh = obj.data
    if not isinstance(mesh, Mesh) or _ATTRIBUTE not in mesh.attributes or obj.mode == "EDIT":
        return None
    marks = read_array(cast(Any, mesh.attributes[_ATTRIBUTE]).data, "value", 1, np.int32).ravel()
    found = [np.flatnonzero(marks == number) for number in (1, 2)]
    return [int(each[0]) for each in found] if all(map(len, found)) else None


def marked_ends(obj: Object) -> Floats | None:
    """Returns the start and the end (2 x 3) in local space, or None for a model of the artist's own."""
    mesh, indices = obj.data, end_vertices(obj)
    return (
        np.array([mesh.vertices[index].co for index in indices])
        if indices and isinstance(mesh, Mesh)
        else None
    )


def mark_ends(mesh: Mesh) -> None:
    """Marks a mesh's first two vertices as its start and its end."""
    set_column(mesh, _ATTRIBUTE, np.pad(np.array([1, 2], np.int32), (0, len(mesh.vertices) - 2)))


def placement_of(obj: Object) -> Matrix:
    """Returns an object's matrix in the set. Unlike `matrix_world`, it needs no evaluation."""
    parent = placement_of(obj.parent) @ obj.matrix_parent_inverse if obj.parent else Matrix()
    return parent @ obj.matrix_basis


def _span(settings: PropertyGroup) -> Vector:
    """Returns the vector in the set from a built-in escalator's start to its end."""
    obj = settings.id_data
    if not (indices := end_vertices(obj)):
        return Vector()
    start, end = (mesh_data(obj).vertices[index].co for index in indices)
    return placement_of(obj).to_3x3() @ (end - start)


def _set_span(settings: PropertyGroup, length: float, rise: float) -> None:
    """Moves a built-in escalator's end, in its present direction."""
    obj, old = settings.id_data, _span(settings)
    if indices := end_vertices(obj):
        if mesh_data(obj).users > 1:
            obj.data = mesh_data(obj).copy()
        start, end = (mesh_data(obj).vertices[index] for index in indices)
        heading = np.arctan2(old.y, old.x)
        span = Vector((length * np.cos(heading), length * np.sin(heading), rise))
        end.co = start.co + placement_of(obj).to_3x3().inverted_safe() @ span
        refresh.request()


@with_settings(Escalator, **REFRESHING)
class HanibalEscalator(PropertyGroup):
    speed = declared(float, step=5)
    reversed = declared(bool)
    width = declared(float)
    standing = declared(float)
    cost = declared(float, soft_max=10, step=10)
    use_landings = BoolProperty("Landings", "Set how long its level ends are", **REFRESHING)
    landings = FloatVectorProperty(
        "Landings",
        "The level metres at its start and at its end",
        size=2,
        default=(1.8, 1.8),
        min=0,
        max=limits.ESCALATOR_METRES,
        **REFRESHING,
    )
    length = FloatProperty(
        "Length",
        "From its start to its end, seen from above",
        unit="LENGTH",
        min=0.01,
        get=lambda settings: _span(settings).xy.length,
        set=lambda settings, length: _set_span(settings, length, _span(settings).z),
    )
    rise = FloatProperty(
        "Rise",
        "How much higher its end is than its start. At 0, it is a moving walkway",
        unit="LENGTH",
        get=lambda settings: _span(settings).z,
        set=lambda settings, rise: _set_span(settings, _span(settings).xy.length, rise),
    )

"""Shows the debugger's colours on instances. Solid shading cannot colour one, so each gets a marker."""

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...sim_core.base.arrays import Floats, Ints
from ..blender import hidden_data
from ..blender.bake_marks import mark_baked
from ..blender.geometry import new_mesh
from ..blender.hidden_data import mark_hidden_data, new_hidden_object
from ..blender.stubs import has_property
from ..outputs.instances.cache_player_nodes import play_markers
from ..outputs.instances.instance_cache import POSE, crowd_of

_MARK = "hanibal_markers"
_MAX_COLOURS = 64
# An upturned pyramid, in an agent's heights.
_CORNERS = np.array(
    [[0, 0, 1.03], [-0.12, -0.12, 1.25], [0.12, -0.12, 1.25], [0.12, 0.12, 1.25], [-0.12, 0.12, 1.25]]
)
_FACES = np.array([[0, 2, 1], [0, 3, 2], [0, 4, 3], [0, 1, 4], [1, 2, 3], [1, 3, 4]])


def add_markers(instances: Object, shades: Ints, palette: Floats) -> None:
    """Adds an object that draws a marker over each instance. `shades` has a palette index for each row."""
    created: list[ID] = []
    used = np.flatnonzero(np.bincount(shades % len(palette)))
    slots = np.zeros(len(palette), np.int32)
    slots[used] = np.arange(len(used)) % _MAX_COLOURS
    mesh = mark_hidden_data(new_mesh(".Hanibal marker", _CORNERS, _FACES), created)
    for colour in palette[used[:_MAX_COLOURS]].tolist():
        material = mark_hidden_data(bpy.data.materials.new(".Hanibal marker"), created)
        mesh.materials.append(material)
        material.diffuse_color = (*colour, 1)
    table = hidden_data.new_table("Hanibal shades", len(shades), created)
    hidden_data.set_column(table, POSE, slots[shades])
    obj = bpy.data.objects.new("Crowd markers", instances.data)
    obj.parent, obj.hide_render, obj.hide_select, obj[_MARK] = instances, True, True, True
    mark_baked(obj)
    marker = new_hidden_object("Hanibal marker", mesh, created)
    holder = new_hidden_object("Hanibal shades", table, created)
    play_markers(obj, crowd_of(instances), marker, holder, created)
    instances.users_collection[0].objects.link(obj)


def is_marker(obj: Object) -> bool:
    """Whether the object is one that draws the debugger's coloured markers over instances."""
    return has_property(obj, _MARK)


def remove_markers(scene: Scene) -> None:
    if markers := list(filter(is_marker, scene.objects)):
        bpy.data.batch_remove(markers)
        hidden_data.remove_unused_hidden_data()

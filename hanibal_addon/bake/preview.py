"""Shows a preview: stand-ins and their paths, as viewport aids. The bake is hidden meanwhile."""

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...sim_core.recording.recording import Recording
from ..blender.geometry import new_mesh
from ..blender.hidden_data import remove_unused_hidden_data
from ..blender.units import metres_per_unit
from ..blender.viewport_aids import link_viewport_aid, remove_viewport_aids, viewport_aids_in
from ..exchange.read.scene import Shot
from ..outputs.baked_agents import hide_bake
from ..outputs.instances.instance_cache_writer import InstanceCacheWriter

_PREVIEW = "preview"
_MAX_PATHS, _FRAMES_PER_EDGE = 1_000, 4
_LIFT = 0.03  # metres


def is_previewing(scene: Scene) -> bool:
    return bool(viewport_aids_in(scene, _PREVIEW))


def build_preview(scene: Scene, shot: Shot, recording: Recording, created: list[ID]) -> list[Object]:
    """Returns the objects of the stand-ins and of their paths. They are in no scene yet."""
    writer = InstanceCacheWriter(shot, recording, scene, created)
    vertices, edges = writer.path_geometry(_MAX_PATHS, _FRAMES_PER_EDGE)
    crowd = writer.finish("Preview")
    vertices = (vertices + np.array([0, 0, _LIFT])) / metres_per_unit(scene)
    created.append(mesh := new_mesh("Preview paths", vertices, np.zeros((0, 3), int), edges))
    created.append(paths := bpy.data.objects.new(mesh.name, mesh))
    paths.location = crowd.location
    return [crowd, paths]


def show_preview(scene: Scene, objects: list[Object]) -> None:
    """Replaces the preview with these two objects, the agents and their paths, and hides the bake."""
    remove_preview(scene)
    for obj, name in zip(objects, ("Preview", "Preview paths"), strict=True):
        link_viewport_aid(scene, _PREVIEW, obj)
        obj.name = name
    hide_bake(scene, True)


def remove_preview(scene: Scene) -> None:
    """Removes the preview, if there is one, and shows the bake again."""
    if is_previewing(scene):
        remove_viewport_aids(scene, _PREVIEW)
        remove_unused_hidden_data()
    hide_bake(scene, False)

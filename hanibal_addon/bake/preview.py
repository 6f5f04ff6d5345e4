"""Shows a preview: stand-ins and their paths, as viewport aids. The bake is hidden meanwhile."""

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...sim_core.recording.recording import Recording
from ..blender.geometry import new_mesh
from ..blender.guide_objects import guides_in, link_guide, remove_guides
from ..blender.hidden_data import clear_backstage
from ..blender.units import metres_per_unit
from ..exchange.read.scene import Shot
from ..outputs.baked_agents import hide_bake
from ..outputs.instances.writer import Instances

_PREVIEW = "preview"
_MAX_PATHS, _FRAMES_PER_EDGE = 1_000, 4
_LIFT = 0.03  # metres


def is_previewing(scene: Scene) -> bool:
    return bool(guides_in(scene, _PREVIEW))


def build_preview(scene: Scene, shot: Shot, recording: Recording, created: list[ID]) -> list[Object]:
    """Returns the objects of the stand-ins and of their paths. They are in no scene yet."""
    writer = Instances(shot, recording, scene, created)
    vertices, edges = writer.paths(_MAX_PATHS, _FRAMES_PER_EDGE)
    crowd = writer.finish("Preview")
    vertices = (vertices + np.array([0, 0, _LIFT])) / metres_per_unit(scene)
    created.append(mesh := new_mesh("Preview paths", vertices, np.zeros((0, 3), int), edges))
    created.append(paths := bpy.data.objects.new(mesh.name, mesh))
    paths.location = crowd.location
    return [crowd, paths]


def show_preview(scene: Scene, objects: list[Object]) -> None:
    remove_preview(scene)
    for obj, name in zip(objects, ("Preview", "Preview paths"), strict=True):
        link_guide(scene, _PREVIEW, obj)
        obj.name = name
    hide_bake(scene, True)


def remove_preview(scene: Scene) -> None:
    if is_previewing(scene):
        remove_guides(scene, _PREVIEW)
        clear_backstage()
    hide_bake(scene, False)

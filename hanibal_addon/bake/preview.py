"""A preview: stand-ins and their paths, as guides. The bake stays, hidden in the viewport meanwhile."""

from typing import Any

import bpy
import numpy as np

from ...sim_core.recording.recording import Recording
from ..blender.geometry import new_mesh
from ..blender.guide_objects import guides_in, link_guide, remove_guides
from ..blender.hidden_data import clear_backstage
from ..blender.units import metres_per_unit
from ..exchange.read.scene import Shot
from ..outputs.baked_agents import hide_bake
from ..outputs.instances.writer import Instances

_PREVIEW = "preview"
_MOST_PATHS, _FRAMES_TO_AN_EDGE = 1_000, 4
_LIFT = 0.03  # metres


def is_previewing(scene: Any) -> bool:
    return bool(guides_in(scene, _PREVIEW))


def build_preview(scene: Any, shot: Shot, recording: Recording, made: list[Any]) -> list[Any]:
    instances = Instances(shot, recording, scene, made)
    corners, edges = instances.paths(_MOST_PATHS, _FRAMES_TO_AN_EDGE)
    crowd = instances.finish("Preview")
    corners = (corners + np.array([0, 0, _LIFT])) / metres_per_unit(scene)
    made.append(mesh := new_mesh("Preview paths", corners, np.zeros((0, 3), int), edges))
    made.append(paths := bpy.data.objects.new(mesh.name, mesh))
    paths.location = crowd.location
    return [crowd, paths]


def show_preview(scene: Any, objects: list[Any]) -> None:
    remove_preview(scene)
    for obj, name in zip(objects, ("Preview", "Preview paths"), strict=True):
        link_guide(scene, _PREVIEW, obj)
        obj.name = name
    hide_bake(scene, True)


def remove_preview(scene: Any) -> None:
    if is_previewing(scene):
        remove_guides(scene, _PREVIEW)
        clear_backstage()
    hide_bake(scene, False)

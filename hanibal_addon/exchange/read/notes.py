"""Reads what a supervisor's notes turn agents to: the camera, or any other object, frame by frame."""

from functools import partial

import numpy as np
from bpy.types import Object, Scene

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import GEOMETRY_TYPES
from ...blender.object_validity import require_present
from ...blender.stubs import armature_data, pose_bones
from ...characters.clips import has_word
from ...evaluation.dependencies import Dependencies
from ...evaluation.scratch_scene import ScratchScene
from ...properties.access import ENTITY_ROLES, public_name, role_of, settings_of
from ...properties.character_parts import character_root, main_armature, parts_of
from ...properties.cues import HanibalCue, cue_names, stored_agent_name, turns_agents
from ..geometry.animated_shapes import AnimatedShapes
from ..geometry.object_samples import Probes, ProbeValues
from ..geometry.shapes import rounded
from ..geometry.tracks import changing_rows

Cuts = dict[int, Object]  # each object, by the frame from which it counts


def toward_placeholder(cue: HanibalCue) -> object:
    """Returns a note's `toward` where that is a name, and else a point for `TowardReader` to replace."""
    if not turns_agents(cue):
        return None
    if _is_toward_agent(cue):
        return str(stored_agent_name(cue.toward_agent))
    return [0, 0, 0] if _cuts_of(cue) else public_name(_chosen_object(cue))


def watched_objects(scene: Scene) -> dict[str, Cuts]:
    """Returns by note the objects that must be evaluated for it. A faulty note is left out."""
    watched = {}
    for marker, name in cue_names(scene).items():
        cue = settings_of(marker)
        try:
            if (
                turns_agents(cue)
                and not cue.is_muted
                and not _is_toward_agent(cue)
                and (cuts := _cuts_of(cue))
            ):
                watched[name] = cuts
        except HanibalError:
            continue  # `cue_tables` reports it.
    return watched


def _is_toward_agent(cue: HanibalCue) -> bool:
    return cue.turn_to == "OBJECT" and not cue.toward and bool(cue.toward_agent.emitter_name)


def _chosen_object(cue: HanibalCue) -> Object:
    if not cue.toward:
        raise HanibalError("it has nothing to turn to. Choose an object, or the camera.")
    return require_present(cue.toward, "Object")


def _cuts_of(cue: HanibalCue) -> Cuts:
    """Returns the objects that a note follows in turn, or none for an entity, which the core knows."""
    if cue.turn_to == "OBJECT":
        obj = _chosen_object(cue)
        return {} if role_of(obj) in ENTITY_ROLES else {0: obj}
    scene = cue.id_data
    markers = sorted(scene.timeline_markers, key=lambda marker: marker.frame)
    if cuts := {marker.frame: marker.camera for marker in markers if marker.camera}:
        return cuts
    if not scene.camera:
        raise HanibalError("the scene has no camera. Add one, or choose an object to turn to.")
    return {0: require_present(scene.camera, "The scene's camera")}


class TowardReader:
    """Follows a character by its head, other geometry by its middle, and anything else by its origin."""

    def __init__(self, scene: Scene) -> None:
        self._watched = watched_objects(scene)
        followed = dict.fromkeys(obj for cuts in self._watched.values() for obj in cuts.values())
        self._rigs = {obj: rig for obj in followed if (rig := _rig_of(obj))}
        self.placed = [obj for obj in followed if obj not in self._rigs]  # only their transforms count
        self.objects = [*self.placed, *self._rigs.values()]  # all that must be evaluated

    def probes(self, dependencies: Dependencies) -> Probes:
        """Returns a probe for the head of each rig that may move."""
        moving = filter(dependencies.may_change, self._rigs.values())
        return {("head", rig): partial(_head_position, rig) for rig in moving}

    def fill_in(self, directions: list[Document], shapes: AnimatedShapes, probed: ProbeValues) -> None:
        """Gives the tables of these directions the points that they turn agents to."""
        frames = np.array(shapes.frames)
        for table in (table for table in directions if table["name"] in self._watched):
            points: Floats = np.empty((len(frames), 3))
            for number, (first, obj) in enumerate(self._watched[table["name"]].items()):
                shown = frames >= (first if number else frames[0])
                points[shown] = np.broadcast_to(self._points_of(obj, shapes, probed), points.shape)[shown]
            points = rounded(points)
            kept = changing_rows(points)
            samples = {"frames": frames[kept].tolist(), "position": points[kept].tolist()}
            table["toward"] = samples if kept.sum() > 1 else points[0].tolist()

    def _points_of(self, obj: Object, shapes: AnimatedShapes, probed: ProbeValues) -> Floats:
        """Returns an object's point in metres: on each frame, or just once if it is still."""
        reader = shapes.reader
        if rig := self._rigs.get(obj):
            heads = probed.get(("head", rig))
            return (_head_position(rig, reader.scratch) if heads is None else heads) * reader.metres
        corners = np.array(reader.scratch.evaluated(obj).bound_box) * (obj.type in GEOMETRY_TYPES)
        matrices = shapes.sampled[obj].matrices if obj in shapes.sampled else reader.matrix(obj)
        return (matrices @ np.append(corners.mean(axis=0), 1))[..., :3]


def _rig_of(obj: Object) -> Object | None:
    """Returns the armature that moves a character, given that, its skin or its root."""
    rig: Object | None = obj if obj.type == "ARMATURE" else obj.find_armature()
    if not rig and role_of(obj) == "HERO" and not obj.instance_collection:
        rig = main_armature([character_root(obj), *parts_of(character_root(obj))])
    return rig if rig and armature_data(rig).bones else None


def _head_position(rig: Object, scratch: ScratchScene) -> Floats:
    """Returns the world position of a rig's head bone, or else of the middle of its joints."""
    evaluated = scratch.evaluated(rig)
    bones = list(pose_bones(evaluated))
    heads = sorted((bone for bone in bones if has_word(bone.name, "head")), key=lambda bone: len(bone.name))
    points = [(evaluated.matrix_world @ bone.head)[:] for bone in heads[:1] or bones]
    return np.array(points, np.float64).mean(axis=0)

"""Foot skate of rigs and of instances, read from the evaluated scene.

Tiny triangles are skinned to a character's ankles and toes, since an instance has no bones.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import crowds
import numpy as np
from report import Figure

import hanibal
from hanibal.hanibal_addon import api
from hanibal.sim_core import Recording
from hanibal.sim_core.base.arrays import Floats

WALKING, RUNNING = (0.4, 0.8, 1.3, 1.7), (2.4, 3.0, 4.5)  # metres a second
TURNINGS, SECONDS, VARIETY = (0.0, 0.4), 6, {"min": 0.9, "max": 1.1}
_MARKER = "Skate marker"
_ON_THE_FLOOR = 0.015  # metres above a joint's least height
_BRAIN = """
properties = { pace = 0, turning = 0 }
state.go.perform = "seek(position + 9 * direction(turning * time), pace)"
"""


class Footprints(NamedTuple):
    """What a bake shows on each frame, as frames x agents x ... x 3."""

    feet: Floats
    place: Floats  # of the rig's root, or of the instance
    path: Floats  # as it was simulated

    def skate(self, *, in_contact: bool = False) -> Floats:
        """Returns for each agent the travel of its stillest foot joint, as a share of its body's.

        With `in_contact`, a frame counts only if a joint has been on the floor since the one before.
        """
        slips = np.linalg.norm(np.diff(self.feet[..., :2], axis=0), axis=3).min(axis=2)
        travel = np.linalg.norm(np.diff(self.path, axis=0), axis=2)
        is_low = self.feet[..., 2] < self.feet[..., 2].min(axis=0) + _ON_THE_FLOOR
        counts = (is_low[1:] & is_low[:-1]).any(axis=2) | (not in_contact)
        return (slips * counts).sum(axis=0) / (travel * counts).sum(axis=0).clip(1e-9)

    def after(self, frames: int) -> "Footprints":
        return Footprints._make(part[frames:] for part in self)

    def shake(self) -> Floats:
        """Returns for each agent how far its place is from halfway between its neighbouring frames' (RMS)."""
        return np.sqrt((np.diff(self.place - self.path, 2, axis=0) ** 2).sum(axis=2).mean(axis=0)) / 2


def measure(each: int = 2) -> list[Figure]:
    """Measures so many agents of each character at each speed, on a straight and on a bend."""
    figures = []
    for make in (crowds.sample_human, crowds.knight, crowds.universal):
        bpy.ops.wm.read_homefile(use_empty=True)
        context: Any = bpy.context
        rig, fps = make(), context.scene.render.fps
        for part in (part for part in (rig, *rig.children_recursive) if not part.users_collection):
            context.scene.collection.objects.link(part)
        context.scene.frame_end = SECONDS * fps
        character = api.add_character(rig, 1.8, size=VARIETY, tempo=VARIETY)
        add_walkers(character, (*WALKING, *RUNNING), TURNINGS, each)
        walkers = len(WALKING) * len(TURNINGS) * each
        for (output, most), prints in zip(
            (("rigs", 3), ("instances", 5)), both_outputs(character), strict=True
        ):
            going = prints.after(fps)
            walk, run = going.skate()[:walkers].max(), going.skate(in_contact=True)[walkers:].max()
            detail = (
                f"walking {walk:.1%}, or {prints.skate()[:walkers].max():.1%} with setting off; "
                f"running {run:.1%}, or {going.skate()[walkers:].max():.0%} with flight; "
                f"the body shakes by {1e3 * going.shake()[:walkers].mean():.1f} mm"
            )
            name = f"Percent of foot skate, {make.__name__.replace('_', ' ')} as {output}"
            figures.append(Figure(name, 100 * max(walk, run), detail, most=most))
    return figures


def both_outputs(rig: Any, joints: Sequence[str] = ()) -> tuple[Footprints, Footprints]:
    """Bakes rigs and then instances. Unless they are given, the joints are its ankles and toes."""
    joints = joints or [name for leg in rig.hanibal.character.legs for name in (leg.ankle, leg.toe) if name]
    mark_joints(rig, joints)
    return rig_footprints(api.bake("RIGS"), joints), instance_footprints(
        api.bake("INSTANCES", discard_edits=True)
    )


def mark_joints(rig: Any, names: Sequence[str]) -> None:
    """Adds a mesh to a rig, with a triangle that follows the head of each of these bones."""
    bones = [rig.data.bones[name] for name in names]
    corners = np.eye(3) * 1e-5 / rig.matrix_world.median_scale
    vertices = [(corner + bone.head_local[:]).tolist() for bone in bones for corner in corners]
    mesh = bpy.data.meshes.new(_MARKER)
    mesh.from_pydata(vertices, [], np.arange(len(vertices)).reshape(-1, 3).tolist())
    mesh.materials.append(bpy.data.materials.new(_MARKER))
    marker: Any = bpy.data.objects.new(_MARKER, mesh)
    rig.users_collection[0].objects.link(marker)
    marker.parent, marker.modifiers.new("Armature", "ARMATURE").object = rig, rig
    for index, bone in enumerate(bones):
        marker.vertex_groups.new(name=bone.name).add(range(3 * index, 3 * index + 3), 1, "REPLACE")


def add_walkers(character: Any, speeds: Sequence[float], turnings: Sequence[float], each: int = 1) -> None:
    """Adds so many agents for each speed and each rate of turning, in radians a second."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "Going.toml")).write_text(_BRAIN)
        brain = api.import_brain(path)
    for column, speed in enumerate(speeds):
        for row, turning in enumerate(turnings):
            points = [(40 * column, 30 * (row * each + number)) for number in range(each)]
            api.add_emitter(
                points, brain, character, heading=0, properties={"pace": speed, "turning": turning}
            )


def rig_footprints(recording: Recording, names: Sequence[str]) -> Footprints:
    """Reads the joints of a bake of rigs. It hides their meshes, which would only take time."""
    context: Any = bpy.context
    roots, feet, places = api.agents(), [], []
    rigs = [next(part for part in root.children_recursive if part.type == "ARMATURE") for root in roots]
    for part in (part for root in roots for part in root.children_recursive if part.type == "MESH"):
        part.hide_viewport = True
    for frame in range(recording.frames):
        context.scene.frame_set(recording.first_frame + frame)
        posed: list[Any] = [rig.evaluated_get(context.evaluated_depsgraph_get()) for rig in rigs]
        feet.append([[(rig.matrix_world @ rig.pose.bones[name].head)[:] for name in names] for rig in posed])
        places.append([root.matrix_world.translation[:] for root in roots])
    return Footprints(np.array(feet), np.array(places), recording.position)


def instance_footprints(recording: Recording) -> Footprints:
    """Reads the marked joints of a bake of instances, all of which must be in every frame."""
    context: Any = bpy.context
    feet, places, markers = [], [], dict[int, list[int]]()
    for frame in range(recording.frames):
        context.scene.frame_set(recording.first_frame + frame)
        for instance in context.evaluated_depsgraph_get().object_instances:
            mesh = instance.object.data
            if instance.is_instance and instance.object.type == "MESH":
                if len(mesh.vertices) not in markers:
                    markers[len(mesh.vertices)] = _marker_vertices(mesh)
                if indices := markers[len(mesh.vertices)]:
                    feet.append([(instance.matrix_world @ mesh.vertices[index].co)[:] for index in indices])
                    places.append(instance.matrix_world.translation[:])
    shape = recording.alive.shape
    return Footprints(np.reshape(feet, (*shape, -1, 3)), np.reshape(places, (*shape, 3)), recording.position)


def _marker_vertices(mesh: Any) -> list[int]:
    slots = [index for index, each in enumerate(mesh.materials) if each and each.name.startswith(_MARKER)]
    return [face.vertices[0] for face in mesh.polygons if face.material_index in slots] if slots else []


if __name__ == "__main__":
    hanibal.register()
    try:
        print(*measure(*map(int, sys.argv[1:])), sep="\n", flush=True)
    finally:
        hanibal.unregister()

"""Adds the empties with which an artist corrects where a character's rider sits and holds on."""

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...sim_core.animation.analysis.rider_seats import find_seat
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.stepwise import run_to_end
from ..blender.job_data import tracking_new_data
from ..blender.stubs import pose_bones
from ..blender.units import metres_per_unit
from ..characters.analysis import cached_analysis_steps
from ..characters.clips import clips_to_bake
from ..characters.riding.seats import MARK_ROLE
from ..properties.access import role_of, settings_of
from ..properties.character_parts import parts_of

_SEAT_SIZE, _LIMB_SIZE = 0.2, 0.05  # metres, as the empties are drawn


def marks_of(character: Object) -> list[Object]:
    """Returns the empties that mark a character's seats, and the hands and feet of their riders."""
    return [part for part in parts_of(character) if role_of(part) == MARK_ROLE]


def add_marks(character: Object, scene: Scene) -> list[Object]:
    """Marks the seat that is found on a character with empties, and returns them, the seat first."""
    if character.instance_collection or settings_of(character).character.source or character.library:
        raise HanibalError(f'Character "{character.name}" is linked. Mark its seats in its own file.')
    if settings_of(character).character.vehicle.is_vehicle:
        raise HanibalError(f'"{character.name}" is a vehicle. Its seats are under Vehicle.')
    with tracking_new_data() as (_, temporary):
        clips = clips_to_bake(character, set(), goes_aloft=False)
        analysis = run_to_end(cached_analysis_steps(character, scene, clips, temporary, with_surface=True))
        body, metres = analysis.mount_body(metres_per_unit(scene)), metres_per_unit(scene)
        seat = find_seat(body)
        index = body.rig.names.index(seat.bone)
        joint = analysis.poser.joints[index]
        parent = analysis.originals[joint.part]
    marks = [_new_mark(f"{character.name} seat", "SEAT", parent, _SEAT_SIZE / metres)]
    # Its own axes are then the idle's, in the scene's units, whatever the scale of the rig.
    in_joint = np.linalg.pinv(body.idle[index]) @ np.diag([metres, metres, metres, 1])
    if joint.bone:
        marks[0].parent_type, marks[0].parent_bone = "BONE", joint.bone
        in_joint[1, 3] -= pose_bones(parent)[joint.bone].bone.length
    marks[0].matrix_parent_inverse, marks[0].location = (
        Matrix(in_joint.tolist()),
        (seat.position / metres).tolist(),
    )
    for kind, points in (("HAND", seat.hands), ("FOOT", seat.feet)):
        for side, point in zip("LR", () if points is None else points, strict=False):
            marks.append(
                _new_mark(f"{character.name} {kind.lower()}.{side}", kind, marks[0], _LIMB_SIZE / metres)
            )
            marks[-1].location = ((point - seat.position) / metres).tolist()
    return marks


def _new_mark(name: str, kind: str, parent: Object, size: float) -> Object:
    mark = bpy.data.objects.new(name, None)
    mark.empty_display_type = "ARROWS" if kind == "SEAT" else "SPHERE"
    mark.parent, mark.empty_display_size, mark.show_in_front = parent, size, True
    settings_of(mark).role, settings_of(mark).rider_mark.kind = MARK_ROLE, kind
    for collection in parent.users_collection:
        collection.objects.link(mark)
    return mark

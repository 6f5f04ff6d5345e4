"""A character's seats for riders: those that are found, or those that the artist has marked with empties."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from bpy.types import Object

from ....sim_core.animation.analysis.rider_seats import MountBody, find_seat, seat_on_bone
from ....sim_core.animation.vehicles.chassis import Chassis
from ....sim_core.base.arrays import Floats
from ....sim_core.scene.character import RiderSeat
from ...properties.access import role_of, settings_of
from ..posing.sampled_clips import Joint

MARK_ROLE = "RIDER_MARK"


def seats_of(
    body: MountBody, parts: Sequence[Object], joints: Sequence[Joint], bones: Collection[str]
) -> list[RiderSeat]:
    """Returns a character's seats, with a further one for each of these bones that carries none."""
    seats = _marked_seats(body, parts, joints) or [find_seat(body)]
    lacking = sorted(set(bones).intersection(body.rig.names).difference(seat.bone for seat in seats))
    return [*seats, *(seat_on_bone(body, seats[0], bone) for bone in lacking)]


def vehicle_seats(chassis: Chassis) -> list[RiderSeat]:
    """Returns a vehicle's seats, in their order."""
    seats = []
    for seat in chassis.seats:
        hands, feet = (
            np.array([mark.point for mark in marks]) if marks else None for marks in (seat.hands, seat.feet)
        )
        pose = "cycle" if seat.is_astride else "drive" if seat.hands else "sit"
        seats.append(RiderSeat(seat.surface.point, pose=pose, hands=hands, feet=feet))
    return seats


def _marked_seats(body: MountBody, parts: Sequence[Object], joints: Sequence[Joint]) -> list[RiderSeat]:
    """Returns the seats that empties mark, in the order of their names. Limbs' marks are their children."""
    rig, idle, seats = body.rig, body.idle, []
    marks = {
        obj: joints.index(Joint(part))
        for part, obj in sorted(enumerate(parts), key=lambda pair: pair[1].name)
        if role_of(obj) == MARK_ROLE
    }
    for obj, joint in marks.items():
        if (settings := settings_of(obj).rider_mark).kind != "SEAT":
            continue
        position, heading = idle[joint, :3, 3], math.atan2(idle[joint, 1, 0], idle[joint, 0, 0])
        limbs = {}
        for key, kind in (("hands", "HAND"), ("feet", "FOOT")):
            own = [each for each in marks if each.parent == obj and settings_of(each).rider_mark.kind == kind]
            limbs[key] = _left_and_right(idle[[marks[each] for each in own], :3, 3], position, heading)
        bone = rig.names[rig.parents[joint]] if rig.parents[joint] >= 0 else ""
        seats.append(RiderSeat(position, heading, settings.pose.lower(), bone, **limbs))
    return seats


def _left_and_right(points: Floats, seat: Floats, heading: float) -> Floats | None:
    """Returns the leftmost and the rightmost of a seat's marks. A single one is mirrored."""
    if not len(points):
        return None
    left = np.array([-math.sin(heading), math.cos(heading), 0])
    if len(points) == 1:
        points = np.vstack([points, points - 2 * left * ((points - seat) @ left)])
    return points[np.argsort(points @ left)[[-1, 0]]]

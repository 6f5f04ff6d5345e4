"""Gives a surveyed vehicle its real size, its seats and its chassis."""

from collections.abc import Sequence

import numpy as np

from ....base.arrays import Floats
from ....scene.character import Vehicle
from ..chassis import Chassis, JointKind, Mark, Seat
from .survey import Survey

_UNITS = np.array([0.01, 0.001, 0.0254, 0.1, 0.3048, 10, 100, 1000])  # factors by which files are often off
_BICYCLE_SPEED = 5.5  # metres a second
# Of a person in a car, in metres.
_HEADROOM, _ROW_SPACING, _LEG_ROOM, _MOST_ROWS = 0.95, 0.85, 0.62, 16


def likely_scale(survey: Survey, metres: float) -> float | None:
    """Returns the metres that the model's unit must be for it to be of a real size, or None if it is so."""
    length, width, _ = survey.size * metres
    if not survey.wheels:
        return None
    if survey.grip is not None:
        is_real, scale = 1.2 < length < 4, (1.75 if _has_pedals(survey) else 2.15) / length
    else:
        is_heavy = length > 3 * width or len(survey.axles) > 2
        is_real, scale = 0.9 < width < 4.2 and length > 1.5, (2.6 if is_heavy else 1.85) / width
    if is_real:
        return None
    unit = _UNITS[np.abs(np.log(_UNITS / scale)).argmin()]
    return float(metres * (unit if abs(np.log(unit / scale)) < 0.25 else scale))


def chassis_of(survey: Survey, scale: float, seats: Sequence[Floats] = ()) -> Chassis:
    """Returns the chassis at `scale` metres to the model's unit. Without `seats`, it finds its own."""
    joints = tuple(joint._replace(rest=_scaled(joint.rest, scale)) for joint in survey.joints)
    length, width, _ = survey.size * scale
    axles = np.array(survey.axles or [-0.3 * survey.size[0]]) * scale
    rear = float(axles[axles <= (axles[0] + axles[-1]) / 2].mean())
    front = float(axles[0]) if len(axles) > 1 else rear + 0.4 * length
    rises = None if survey.lean_rises is None else survey.lean_rises * scale
    points = list(seats) or (_car_seats(survey, scale) if survey.grip is None else [_saddle(survey, scale)])
    marked = [_seat_at(point, survey, scale, is_driver=not number) for number, point in enumerate(points)]
    return Chassis(joints, tuple(marked), float(length), float(width), front, rear, rises)


def measures_of(chassis: Chassis) -> Vehicle:
    """Returns what the simulation needs to know of a chassis."""
    radii = [chassis.joints[wheel].center[2] for wheel in chassis.joints_of(JointKind.WHEEL)]
    length = max(round(chassis.length, 4), 0.01)
    rear = float(np.clip(round(chassis.rear_axle, 4), -length / 2, 0.3 * length))
    return Vehicle(
        length,
        max(round(chassis.width, 4), 0.001),
        float(np.clip(round(chassis.front_axle, 4), rear + 0.1 * length, length / 2)),
        rear,
        max(round(float(np.mean(radii or [0.07 * length])), 4), 0.001),
        _BICYCLE_SPEED if chassis.joints_of(JointKind.CRANK) else None,
    )


def _scaled(frame: Floats, scale: float) -> Floats:
    frame = frame.copy()
    frame[:3, 3] *= scale
    return frame


def _has_pedals(survey: Survey) -> bool:
    return any(joint.kind is JointKind.PEDAL for joint in survey.joints)


def _saddle(survey: Survey, scale: float) -> Floats:
    """Returns the top of a bicycle's saddle, or of a motorcycle's back within reach of its handlebar."""
    assert survey.grip is not None
    points, (front, *_, rear) = survey.surface * scale, np.array(survey.axles) * scale
    wheelbase, grip = front - rear, survey.grip * scale
    middle = points[np.abs(points[:, 1]) <= max(0.06, np.abs(points[:, 1]).min())]
    x = float(np.clip(grip[0] - 0.62, rear + 0.1 * wheelbase, rear + 0.5 * wheelbase))
    gaps = np.abs(middle[:, 0] - x)
    near = middle[gaps <= max((0.25 if _has_pedals(survey) else 0.04) * wheelbase, gaps.min())]
    top = near[near[:, 2] >= near[:, 2].max() - 0.03]
    return np.array([np.median(top[:, 0]), 0, top[:, 2].max()])


def _car_seats(survey: Survey, scale: float) -> list[Floats]:
    """Returns rows of seats under the roof, from a driver's behind the steering wheel or on the left."""
    points, (length, width, _) = survey.surface * scale, survey.size * scale
    top = np.quantile(points[:, 2], 0.98)
    high = np.sort(points[points[:, 2] >= min(0.85 * top, top), 0])
    roofs = np.split(high, np.flatnonzero(np.diff(high) > 0.03 * length) + 1)
    cab = next((roof for roof in reversed(roofs) if len(roof) > 0.1 * len(high)), high)
    rear, front = np.quantile(cab, [0.03, 0.97]).clip(0.9 - length / 2)
    across = 0.2 * width * (width > 1.2)
    driver = np.array(
        [front - (0.4 + 0.05 * length), across, max(top - _HEADROOM * max(top / 2, 1), 0.25 * top)]
    )
    if wheel := survey.steering_wheel:
        driver = wheel.center * scale - [0.45, 0, 0.36]
    rows = int(np.clip((driver[0] - rear) / _ROW_SPACING + 1.25, 1, _MOST_ROWS))
    sides = (1, -1) if abs(driver[1]) > 0.25 else (1,)
    return [driver * [1, side, 1] - [row * _ROW_SPACING, 0, 0] for row in range(rows) for side in sides]


def _seat_at(point: Floats, survey: Survey, scale: float, *, is_driver: bool) -> Seat:
    """Returns a seat with its marks. Only the driver's has any for the hands."""
    kinds, sides = [joint.kind for joint in survey.joints], np.array([[1, 1, 1], [1, -1, 1.0]])
    hands: list[Mark] = []
    if survey.grip is None:
        feet = [Mark(0, foot) for foot in point + sides * [_LEG_ROOM, 0.12, -min(0.3, 0.5 * point[2])]]
        if is_driver and JointKind.STEERING_WHEEL in kinds and (wheel := survey.steering_wheel):
            rims = (wheel.center + sides * [0, 0.92 * wheel.radius, 0]) * scale
            hands = [Mark(kinds.index(JointKind.STEERING_WHEEL), rim) for rim in rims]
        return Seat(Mark(0, point), False, tuple(hands), tuple(feet))
    points, peg = survey.surface * scale, point + np.array([0.15, 0, -min(0.52, 0.7 * point[2])])
    beside = np.abs(points[np.linalg.norm((points - peg)[:, ::2], axis=1) < 0.12, 1])
    feet = [Mark(0, foot) for foot in peg + sides * [0, beside.max(initial=0.12) + 0.05, 0]]
    if is_driver:
        fork = kinds.index(JointKind.FORK) if JointKind.FORK in kinds else 0
        hands = [Mark(fork, grip) for grip in sides * survey.grip * scale]
        pedals = [at for at, kind in enumerate(kinds) if kind is JointKind.PEDAL]
        feet = [Mark(at, survey.joints[at].center * scale) for at in pedals] or feet
    return Seat(Mark(0, point), True, tuple(hands), tuple(feet))

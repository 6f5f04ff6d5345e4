"""Derives from a recorded path how a vehicle stands, steers, rolls, sways and leans."""

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, hann_filter, smoothed
from ...base.physics import GRAVITY
from ...base.vectors import as_complex, forward_of, wrap_angles
from ...recording.modes import Mode, is_aloft
from ..supports.carried_ground import CarriedGround, ShotGround
from .chassis import LEANS, LIFT, SPIN, STEER, TILT, Chassis, JointKind, euler_matrices
from .road import RoadContact, contact_with_road

_FULL_LOCK = math.radians(70)
_STEERING_REACH = 0.06  # of the wheelbase: how far back and ahead the bend of the path is measured
_STEERING_RATIO, _MOST_HAND_TURN = 3.0, 1.2  # low, so that a driver's hands can keep their hold
_SPRING_RATE, _SPRING_DAMPING, _SPRING_SECONDS = 1.2 * math.tau, 0.4, 2.0
_PITCH, _ROLL = math.radians(0.4), math.radians(0.7)  # for each m/s² of a car
_CAR_WHEELBASE = 2.65
_SPRING_TRAVEL = 0.25  # of a wheel's radius
_FORCE_SECONDS, _LEAN_SECONDS = 0.12, 0.3  # before and after, over which accelerations are averaged
_GEAR = 2.2  # turns of a wheel for each of the crank
_COASTING = (-0.6, -0.15)  # m/s² between which the pedals come to rest
_GOLDEN_ANGLE = 2.39996


class RecordedPath(NamedTuple):
    """One life of an agent, with a row for each frame."""

    position: Floats
    heading: Floats
    mode: Ints
    size: Floats
    fps: float
    birth_number: int


class VehicleMotion(NamedTuple):
    root: Floats  # rows x 6: metres in the world, and the radians of an XYZ Euler rotation
    channels: Floats  # rows x joints x channels

    def root_matrices(self, size: Floats) -> Floats:
        matrices = euler_matrices(self.root[:, 3:])
        matrices[:, :3, :3] *= size[:, None, None]
        matrices[:, :3, 3] = self.root[:, :3]
        return matrices


def drive(
    chassis: Chassis, path: RecordedPath, ground: ShotGround, carried: CarriedGround | None
) -> VehicleMotion:
    """Returns a life's motion. It rolls relative to the supports in `carried`, and not at all while aloft."""
    position, turn = (carried.motion.position, carried.motion.turn) if carried else (path.position, 0.0)
    own = path._replace(position=position.astype(float), heading=np.unwrap(path.heading - turn))
    is_down = ~is_aloft(path.mode)
    own = own._replace(heading=_trailing_heading(chassis, own))
    wheels, channels = chassis.joints_of(JointKind.WHEEL), np.zeros((len(position), len(chassis.joints), 4))
    hubs = np.array([chassis.joints[wheel].center for wheel in wheels]).reshape(-1, 3)
    rolls = is_down[1:] & is_down[:-1]
    middles = np.exp(-0.5j * (own.heading[1:] + own.heading[:-1]))
    steps = (np.diff(as_complex(own.position)) * middles).real * rolls
    offsets = hubs[None, :, :2] * own.size[:, None, None]
    road = contact_with_road(own.position, own.heading, steps, offsets, carried or ground.terrain, own.fps)
    road = road.only_on(is_down)
    ahead, sideways = _accelerations(steps, np.diff(own.heading) * rolls, own.fps)
    steering = _steering_angles(chassis, own, steps, np.vstack([hubs[:, :2], [chassis.front_axle, 0]]))
    channels[:, wheels, STEER] = steering[:, :-1]
    channels[:, wheels, LIFT] = road.lifts / own.size[:, None]
    spins = _wheel_turns(own, road, hubs, steering[:, :-1]) * rolls[:, None]
    phases = path.birth_number * _GOLDEN_ANGLE * np.arange(1, len(wheels) + 1) % math.tau
    channels[:, wheels, SPIN] = phases + _running_total(spins)
    channels[:, 0, SPIN], channels[:, 0, TILT] = _sway(chassis, hubs, ahead, sideways, own.fps)

    root = np.column_stack([path.position, np.zeros((len(position), 2)), own.heading + turn])
    root[:, 2] += road.rise
    grades = road.grades + (_support_grades(carried, own.heading) * is_down[:, None] if carried else 0)
    root[:, 3:5], lean = _tilt(grades), np.zeros(len(position))
    if chassis.lean_rises is not None:
        lean = np.arctan(_averaged(sideways, _LEAN_SECONDS, own.fps) / GRAVITY).clip(-LEANS[-1], LEANS[-1])
        root[:, 2] += np.interp(np.abs(lean), LEANS, chassis.lean_rises) * own.size
        root[:, 3] = -lean
    _work_controls(chassis, channels, steering[:, -1], lean)
    if chassis.joints_of(JointKind.FORK):
        channels[:, wheels[0], SPIN] += _rolled_by_fork(chassis, channels, wheels[0], lean, steering[:, 0])
    if cranks := chassis.joints_of(JointKind.CRANK):
        effort = np.interp(_averaged(ahead, _LEAN_SECONDS, own.fps)[1:], _COASTING, (0, 1))
        crank = phases[0] + _running_total(spins.mean(axis=1).clip(0) * effort / _GEAR)[:, None]
        channels[:, cranks, SPIN], channels[:, chassis.joints_of(JointKind.PEDAL), SPIN] = crank, -crank
    return VehicleMotion(root, channels)


def _trailing_heading(chassis: Chassis, path: RecordedPath) -> Floats:
    """Returns headings with which the rear axle trails, where a brain has moved the body as a walker's."""
    is_free = (path.mode != Mode.DRIVING) & ~is_aloft(path.mode)
    if not (is_free.any() and chassis.joints_of(JointKind.WHEEL)):
        return path.heading
    steps = np.diff(as_complex(path.position))
    # An axle that is pushed backwards would jack-knife.
    steps *= np.where((steps * np.exp(-1j * path.heading[1:])).real < -0.5 * np.abs(steps), -1, 1)
    decays = np.exp(-np.abs(steps) / (max(-chassis.rear_axle, 0.1 * chassis.length) * path.size[1:]))
    headings = path.heading.tolist()
    for row, (way, decay) in enumerate(zip(np.angle(steps).tolist(), decays.tolist(), strict=True)):
        if is_free[row + 1]:
            off = math.remainder(headings[row] - way, math.tau)
            headings[row + 1] = headings[row] - off + 2 * math.atan(math.tan(off / 2) * decay)
    return np.unwrap(headings)


def _running_total(steps: Floats) -> Floats:
    return np.concatenate([np.zeros((1, *steps.shape[1:])), steps.cumsum(axis=0)])


def _averaged(values: Floats, seconds: float, fps: float) -> Floats:
    radius = max(round(seconds * fps), 1)
    return hann_filter(np.pad(values, radius, "edge"), radius)


def _accelerations(steps: Floats, turns: Floats, fps: float) -> tuple[Floats, Floats]:
    """Returns the acceleration ahead and to the left on each frame, from the steps between frames."""
    if len(steps) < 3:
        return np.zeros(len(steps) + 1), np.zeros(len(steps) + 1)
    speeds = smoothed(steps * fps, min(max(round(_FORCE_SECONDS * fps), 1), len(steps) - 1))
    sideways = speeds * turns * fps
    ahead, sideways = np.diff(speeds) * fps, (sideways[1:] + sideways[:-1]) / 2
    return np.pad(ahead, 1, "edge"), np.pad(sideways, 1, "edge")


def _steering_angles(chassis: Chassis, path: RecordedPath, steps: Floats, wheels: Floats) -> Floats:
    """Returns rows x wheels: the angles at which all axles point to the centre of the turn (Ackermann).

    The bend is measured by distance, so the wheels keep their angle while the vehicle stands.
    """
    steps = steps / path.size[1:]
    along = _running_total(np.abs(steps))
    turned = _running_total(np.diff(path.heading) * np.sign(steps))
    reach = _STEERING_REACH * (chassis.front_axle - chassis.rear_axle)
    before, after = (along - reach).clip(0), (along + reach).clip(max=along[-1])
    turn = np.interp(after, along, turned) - np.interp(before, along, turned)
    bends = turn / (after - before).clip(reach)
    # A wheel in a raked fork trails as a castor does.
    forks = (chassis.joints[fork].rest for fork in chassis.joints_of(JointKind.FORK))
    trail = sum(-rest[2, 3] * rest[0, 2] / rest[2, 2] for rest in forks)
    bend = np.interp(along - trail, along, bends)[:, None]
    angles = np.arctan2(bend * (wheels[:, 0] - chassis.rear_axle), 1 - bend * wheels[:, 1])
    # A rear wheel that is beyond the centre of the turn rolls backwards.
    is_rear = wheels[:, 0] < (chassis.front_axle + chassis.rear_axle) / 2
    return np.where(is_rear, wrap_angles(2 * angles) / 2, angles).clip(-_FULL_LOCK, _FULL_LOCK)


def _tilt(grades: Floats) -> Floats:
    """Returns the rotations about X and Y that lay a body on these slopes ahead and to the left."""
    pitch = np.arctan(grades[:, 0])
    return np.column_stack([np.arctan(grades[:, 1] * np.cos(pitch)), -pitch])


def _support_grades(carried: CarriedGround, heading: Floats) -> Floats:
    return np.tan(np.column_stack([carried.pitches(heading), carried.pitches(heading + np.pi / 2)]))


def _wheel_turns(path: RecordedPath, road: RoadContact, hubs: Floats, steering: Floats) -> Floats:
    """Returns the radians by which each wheel rolls from one frame to the next, without slipping."""
    axes = euler_matrices(np.column_stack([_tilt(road.grades), path.heading]))[:, :3, :2].swapaxes(1, 2)
    contacts = path.position[:, None] + hubs[:, :2] @ axes * path.size[:, None, None]
    contacts[..., 2] += road.rise[:, None] + road.lifts
    ways = forward_of(steering.ravel(), 2).reshape(*steering.shape, 2) @ axes
    ways = ways[1:] + ways[:-1]
    travel = (np.diff(contacts, axis=0) * ways).sum(axis=2) / np.linalg.norm(ways, axis=2).clip(1e-9)
    return travel / (hubs[:, 2] * path.size[1:, None])


def _sway(
    chassis: Chassis, hubs: Floats, ahead: Floats, sideways: Floats, fps: float
) -> tuple[Floats, Floats]:
    """Returns the body's roll and pitch: those of damped springs, which stiffen towards their stops."""
    if chassis.joints_of(JointKind.CRANK):
        return 0 * ahead, 0 * ahead
    times = np.arange(1, math.ceil(_SPRING_SECONDS * fps) + 2) / fps
    swing = _SPRING_RATE * math.sqrt(1 - _SPRING_DAMPING**2)
    response = np.exp(-_SPRING_DAMPING * _SPRING_RATE * times) * np.sin(swing * times)
    response = response / response.sum() if fps > swing else np.ones(1)
    travel = _SPRING_TRAVEL * (hubs[:, 2].min() if len(hubs) else 0.07 * chassis.length)

    def sprung(angles: Floats, extent: float) -> Floats:
        angles = np.convolve(np.pad(angles, (len(response) - 1, 0), "edge"), response, "valid")
        return np.tanh(angles * extent / 2 / travel) * travel * 2 / extent

    stiffness = max((chassis.front_axle - chassis.rear_axle) / _CAR_WHEELBASE, 1)
    roll = sprung(_ROLL * sideways * (chassis.lean_rises is None), chassis.width)
    return roll, sprung(-_PITCH / stiffness * ahead, chassis.length)


def _rolled_by_fork(chassis: Chassis, channels: Floats, wheel: int, lean: Floats, steering: Floats) -> Floats:
    """Returns the spin that keeps a front tyre from slipping, as its fork tips it and shifts its contact."""
    unspun, root = channels * [0, 1, 1, 0], euler_matrices(np.outer(-lean, [1, 0, 0]))
    frames, hub = chassis.joint_matrices(root, unspun)[:, wheel, :3], chassis.joints[wheel].center
    tipped = np.arctan2(frames[:, 2, 1], frames[:, 2, 2])
    up = frames[..., 1] * np.sin(tipped)[:, None] + frames[..., 2] * np.cos(tipped)[:, None]
    shifts = np.diff(as_complex(frames[..., 3] - hub[2] * up)) * np.exp(
        -0.5j * (steering[1:] + steering[:-1])
    )
    return _running_total(shifts.real) / hub[2] - tipped


def _work_controls(chassis: Chassis, channels: Floats, steering: Floats, lean: Floats) -> None:
    """Turns the steering wheel, and a fork in place of its wheel, to give this steering on the ground."""
    for index, joint in enumerate(chassis.joints):
        if joint.kind is JointKind.STEERING_WHEEL:
            channels[:, index, SPIN] = np.tanh(steering * _STEERING_RATIO / _MOST_HAND_TURN) * _MOST_HAND_TURN
        elif joint.kind is JointKind.FORK:
            rake_sine, rake_cosine = -joint.rest[0, 2], joint.rest[2, 2]
            across = np.cos(steering) * rake_cosine + np.sin(steering) * rake_sine * np.sin(lean)
            channels[:, index, STEER] = np.arctan2(np.sin(steering) * np.cos(lean), across)
        elif joint.kind is JointKind.WHEEL and joint.parent >= 0:
            channels[:, index, STEER] = 0

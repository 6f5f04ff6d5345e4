"""Works out the pose and the velocities with which a body goes limp. It needs no simulation."""

from typing import NamedTuple

import numpy as np

from ..agents.heights import STAND_IN_HEIGHT
from ..animation.corrections.terrain_adaptation import tilt_offset
from ..animation.ragdolls.changes import with_drawn_props
from ..animation.ragdolls.part_poses import joint_angles, pose_in_clip
from ..base import quaternions, random_numbers
from ..base.arrays import Floats
from ..base.clock import DT
from ..ragdolls.states import Pose, Start
from ..scene.character import Character, Clip
from ..scene.ragdoll import Ragdoll

_BALANCE = 0.55  # of a body's height: a push there does not turn it
_TURNING = 14.0  # a body's height squared, over its radius of gyration squared
_FASTEST_TUMBLE = 3.6  # radians a second, for a person. Limbs give way before a body spins faster
_TWIST = 0.6  # of the tumble, at most: no push lands quite in the middle
_WHIPLASH, _STRUCK_SPAN = 2.5, 0.15  # m/s at most, and the share of a body's height that a push lands on
_TONE = 0.2  # any more holds the pose that it had, and it falls like a plank
_FLAILING = (0.5, 2.5, 6.0), (2.0, 7.0, 11.0)  # m/s of a push, and the radians a second of a person's joints
_LIMB, _OFF_CENTRE = 0.25, 0.02  # a limb has less of a body's mass, and starts this far aside for its height
# No limb is flung faster than so many m/s plus this share of the push, nor spun by more radians a second.
_GENTLEST_FLING, _FLING, _FASTEST_FLAIL = 1.0, 0.6, 11.0
_ON_ALL_FOURS = 0.3  # of that for an animal, whose legs would kick it off the ground
_LIMB_SPEED = 6.0  # m/s: no more of a clip's own motion is kept, since a loop may not close
_SEAT_TO_PELVIS = 0.07  # of a body's height
_AXES = np.eye(3)


class Moment(NamedTuple):
    """An agent as it goes limp, in the world."""

    position: Floats
    heading: float
    velocity: Floats  # 3
    size: float = 1.0
    clip: str = ""
    phase: float = 0.0
    phase_rate: float = 0.0  # cycles a second
    pitch: float = 0.0
    roll: float = 0.0
    seat: Floats | None = None  # the point on which it sits or rides, in its own frame


def start_from(
    character: Character | None, ragdoll: Ragdoll, moment: Moment, push: Floats, height: float, key: int
) -> Start:
    """Returns a body in the pose of its clip, moving as it did, plus a push at a share of its height."""
    clip = character.clips.get(moment.clip) if character else None
    ragdoll = with_drawn_props(ragdoll, key)
    phases = moment.phase + np.array([0, moment.phase_rate * DT])
    origins, rotations = pose_in_clip(ragdoll, moment.clip, _shares_of(clip, phases))
    origins = origins * moment.size
    if moment.seat is not None:
        shift = moment.seat + _AXES[2] * _SEAT_TO_PELVIS * ragdoll.height * moment.size - origins[0, 0]
        origins += shift.clip([-np.inf, -np.inf, 0])
    roll, pitch, yaw = quaternions.from_axis_angle(
        _AXES, np.array([-moment.roll, -moment.pitch, moment.heading])
    )
    root = quaternions.multiply(yaw, quaternions.multiply(pitch, roll))
    origins, rotations = quaternions.rotate(root, origins), quaternions.multiply(root, rotations)
    turns = quaternions.multiply(rotations[1], quaternions.inverse(rotations[0]))
    spins, velocities = 2 * turns[:, 1:] * np.sign(turns[:, :1]) / DT, (origins[1] - origins[0]) / DT
    kept = min(_LIMB_SPEED * moment.size / max(quaternions.norm(velocities).max(), 1e-9), 1)
    facing, pitched, rolled = np.array([[moment.heading], [moment.pitch], [moment.roll]])
    feet = moment.position + tilt_offset(facing, pitched, rolled, ragdoll.height * moment.size)[0]
    pose = Pose(origins[0] + feet, rotations[0], 0)
    pushed, tumble = pushed_parts(ragdoll, moment.size, pose, push, height, key)
    flung, flailing = _flailing(ragdoll, moment.size, pose, push, key)
    velocities, spins = kept * velocities + moment.velocity + pushed + flung, kept * spins + tumble + flailing
    return Start(ragdoll, moment.size, pose.origins, pose.rotations, velocities, spins, _TONE, key=key)


def _flailing(ragdoll: Ragdoll, size: float, pose: Pose, push: Floats, key: int) -> tuple[Floats, Floats]:
    """Returns the parts' velocities and spins as a push bends knees and elbows, and flings limbs out."""
    parts, (velocities, spins) = ragdoll.parts, np.zeros((2, *pose.origins.shape))
    masses, centres = (
        np.array([part.mass for part in parts]),
        np.array([part.centre for part in parts]) * size,
    )
    carried, centres = masses.copy(), quaternions.rotate(pose.rotations, centres)
    for index in range(len(parts) - 1, 0, -1):
        carried[parts[index].parent] += carried[index]
    draws = random_numbers.uniform(random_numbers.numbered_keys(key, np.arange(4 * len(parts))), "flailing")
    rate = np.interp(np.linalg.norm(push), *_FLAILING) * (STAND_IN_HEIGHT / (ragdoll.height * size)) ** 0.5
    rate *= _ON_ALL_FOURS if ragdoll.is_quadruped else 1
    angles, limbs = joint_angles(parts, pose.rotations[None])[0], np.arange(len(parts))
    for index, (part, draw) in enumerate(zip(parts[1:], draws.reshape(-1, 4)[1:], strict=True), 1):
        offset = pose.origins[index] - pose.origins[part.parent]
        velocities[index] = velocities[part.parent] + quaternions.cross(spins[part.parent], offset)
        spins[index] = spins[part.parent]
        limbs[index] = limbs[part.parent] if spins[index].any() else index
        if part.is_hinge:
            axis = quaternions.rotate(quaternions.multiply(pose.rotations[index], part.frame), _AXES[0])
            spins[index] -= axis * np.sign(angles[index, 0]) * rate * (0.3 + draw[3])
        elif parts[part.parent].is_hinge and part.parent:
            continue  # A hand or a foot only goes along.
        elif carried[index] < _LIMB * carried[0] and abs(part.origin[1]) > _OFF_CENTRE * ragdoll.height:
            side, ahead = quaternions.rotate(pose.rotations[0], _AXES[[1, 0]])
            way = side * np.sign(part.origin[1]) * draw[0] + ahead * (2 * draw[1] - 0.6)
            lightness = 1 - 0.7 * carried[index] / (_LIMB * carried[0])
            along = quaternions.normalized(centres[index])
            spins[index] += quaternions.cross(along, way) * rate * lightness * (0.7 + draw[2])
    # The turns of a limb's joints add up towards its end, so each limb is slowed as a whole.
    tips = quaternions.norm(velocities + quaternions.cross(spins, 2 * centres))
    fastest, excess = _GENTLEST_FLING + _FLING * np.linalg.norm(push), np.ones(len(parts))
    np.maximum.at(excess, limbs, np.maximum(tips / fastest, quaternions.norm(spins) / _FASTEST_FLAIL))
    velocities, spins = velocities / excess[limbs, None], spins / excess[limbs, None]
    # The body as a whole goes no faster for it.
    return velocities - np.average(velocities + quaternions.cross(spins, centres), 0, masses), spins


def pushed_parts(
    ragdoll: Ragdoll, size: float, pose: Pose, push: Floats, height: float, key: int
) -> tuple[Floats, Floats]:
    """Returns the velocity that a push adds to each part, and the spin that it gives the whole body."""
    tall, masses = ragdoll.height * size, [part.mass for part in ragdoll.parts]
    # A push has less leverage on one who sits or lies.
    lever = (height - _BALANCE) * min(float(np.ptp(pose.origins[:, 2])) / (0.6 * tall), 1)
    spin = quaternions.cross(_AXES[2], push) * _TURNING * lever / tall
    speed, fastest = float(np.linalg.norm(spin)), _FASTEST_TUMBLE * (STAND_IN_HEIGHT / tall) ** 0.5
    spin *= min(fastest / max(speed, 1e-9), 1)
    side = 2 * random_numbers.uniform(np.array([key], np.uint64), "twist")[0] - 1
    spin[2] = _TWIST * min(speed, fastest) * side
    offsets = pose.origins - np.average(pose.origins, 0, masses)
    # The parts that are struck lead, and the others trail after them.
    leading = np.exp(-(((offsets[:, 2] / tall + _BALANCE - height) / _STRUCK_SPAN) ** 2))
    whiplash = push * min(_WHIPLASH / max(float(np.linalg.norm(push)), 1e-9), 1)
    return push + quaternions.cross(spin, offsets) + np.outer(
        leading - np.average(leading, 0, masses), whiplash
    ), spin


def _shares_of(clip: Clip | None, phases: Floats) -> Floats:
    """Returns how far through its time a clip is at these phases. A gait's phase goes by distance."""
    if clip is None or clip.travel is None:
        return (phases - np.floor(phases[0])).clip(0, 1) if clip and clip.once else phases % 1
    times = np.linspace(0, 1, len(clip.travel))
    return np.interp((phases + clip.footfall) % 1 * clip.travel[-1], clip.travel, times)

"""Follows the awake bodies from tick to tick, and tells when each has come to rest."""

import numpy as np

from ..animation.ragdolls.part_poses import part_origins
from ..base import quaternions
from ..base.arrays import Floats
from ..base.clock import DT
from ..base.easing import smoothstep
from ..base.physics import GRAVITY
from .bodies import Awake, moved_by
from .models import Model
from .muscles import has_tone
from .states import Pose

CALM_TICKS = 8  # for which a body must stay where it is. In so many, one in the air would drop 13 cm
EASING_TICKS = 8
_LONG_FLIGHT, _LANDING = 32, 36  # ticks in the air after which it lands as if it had lain for so many
_TERMINAL = 22.0  # metres a second at which a body drops at most. A harder landing would throw it up again
# A body that still rises or drops at so many metres a second, after so many seconds, slows at this rate.
_DOWNHILL, _BOUNDING, _BRAKING = 0.5, 2.3, 4.0
# Seconds that a body has lain, and the metres that a part and that its whole mass may then still move.
_LAIN, _PART_DRIFT, _WHOLE_DRIFT = (1.5, 4.2, 5.2), (0.008, 0.03, 0.08), (0.003, 0.01, 0.03)


def follow(bodies: list[Awake], poses: list[Pose], out_of_world: Floats) -> None:
    """Gives bodies of one model their poses after a tick, and counts how long each has lain and been calm."""
    model, sizes = bodies[0].figure.model, np.array([body.figure.size for body in bodies])
    parts, whole = _changes(model, sizes, [body.pose for body in bodies], poses)
    local = [moved_by(out_of_world[pose.deck], pose) for pose in poses]
    anchors = [body.anchor or pose for body, pose in zip(bodies, local, strict=True)]
    drifts, shifts = _changes(model, sizes, anchors, local)
    lain = np.array([body.lain for body in bodies]) * DT
    is_calm = drifts < np.interp(lain, _LAIN, _PART_DRIFT)
    is_calm &= quaternions.norm(shifts) < np.interp(lain, _LAIN, _WHOLE_DRIFT)
    rows = zip(bodies, poses, local, (parts / DT).tolist(), (whole / DT).tolist(), is_calm, strict=True)
    for body, pose, anchor, speed, velocity, stays in rows:
        is_flying = abs(velocity[2] - body.velocity[2] + GRAVITY * DT) < 0.3 * GRAVITY * DT
        body.flown = body.flown + 1 if is_flying else 0
        body.lain = body.lain + 1 if body.flown < _LONG_FLIGHT else min(body.lain, _LANDING)
        body.pose, body.speed, body.velocity, body.age = pose, speed, tuple(velocity), body.age + 1
        if stays and body.anchor and not has_tone(body):
            body.calm += 1
        else:
            body.anchor, body.calm = anchor, 0
        if body.age >= EASING_TICKS:
            body.easing = None


def braking_of(body: Awake) -> Floats | None:
    """Returns the change in velocity that slows a body which drops too fast, or bounds downhill too long."""
    x, y, z = body.velocity
    if z < -_TERMINAL:
        return np.array([0, 0, -(z + _TERMINAL) / 2])
    if abs(z) > _DOWNHILL and body.lain * DT > _BOUNDING and not body.guards[0]:
        return -np.array([_BRAKING * DT * x, _BRAKING * DT * y, max(z - _DOWNHILL, 0) / 2])
    return None


def shown_pose(body: Awake) -> Pose:
    """Returns a body's pose with what is left of its difference from the one that it was given."""
    if body.easing is None:
        return body.pose
    (model, size, *_), pose = body.figure, body.pose
    left = 1 - smoothstep(np.array(body.age), 0, EASING_TICKS)
    turns = quaternions.normalized(body.easing.turns * left + np.array([1 - left, 0, 0, 0]))
    rotations = quaternions.multiply(pose.rotations, turns)
    origins = joined_origins(
        model, np.array([size]), pose.origins[:1] + body.easing.shift * left, rotations[None]
    )
    return Pose(origins[0], rotations, pose.deck)


def joined_origins(model: Model, sizes: Floats, pelvises: Floats, rotations: Floats) -> Floats:
    """Returns the origins (bodies x parts x 3) at which no joint is apart."""
    return pelvises[:, None] + part_origins(model.parts, 0 * pelvises, rotations) * sizes[:, None, None]


def _changes(model: Model, sizes: Floats, before: list[Pose], after: list[Pose]) -> tuple[Floats, Floats]:
    """Returns about how far any point of each body has moved, and how its centre of mass has."""
    rotations = np.array([[pose.rotations for pose in poses] for poses in (before, after)])
    centres = np.array([[pose.origins for pose in poses] for poses in (before, after)])
    centres += quaternions.rotate(rotations, model.centres) * sizes[:, None, None]
    turns = 2 * np.sqrt((1 - quaternions.dot(rotations[0], rotations[1]) ** 2).clip(0))
    shifts = centres[1] - centres[0]
    farthest = np.maximum(quaternions.norm(shifts), turns * model.radii * sizes[:, None] / 2).max(axis=1)
    return farthest, np.einsum("p,bpi->bi", model.masses / model.masses.sum(), shifts)

"""A clip on the standard body: each slot's rotation from the T pose, and what the body touches."""

from dataclasses import dataclass

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats, smooth_upper_envelope
from ...base.easing import smoothstep
from .body import Body
from .body_shape import BodyShape
from .posture import Posture
from .rest_alignment import limb_direction
from .rotations import IDENTITY, resampled_chain, swung_to
from .seating import seat_depths, seated_shares
from .slots import ARM, FINGERS, LEG, PARENT_SLOTS, SIDES, on_side

_CHAIN_PLACES = np.linspace(0, 1, 7)  # at which the standard body's spine, neck and tail are known
_SUPPORTED = (0.06, 0.35)  # the pelvis's clearance, as a share of that at rest, from lying to being up
_ON_A_LEG = (
    0.6,
    0.75,
)  # how far a foot is below its hip, in leg lengths, from not bearing the body to doing so
_EASING = 0.03  # seconds
_LOW = 0.03  # of the leg's length
_SLIPPING = (0.35, 0.9)  # the speed of a foot against the ground, as a share of the body's
_SLOWEST = 0.5  # leg lengths a second, which a body that stands is taken to move at
_MOST_FOOT_TILT = np.cos(np.radians(35))
# Whose place a finger takes where the source has none, the nearest first.
_STAND_INS = {"Thumb": (), "Index": ("Middle",), "Middle": ("Index",)}


@dataclass(frozen=True, eq=False)
class StandardMotion:
    """All arrays have a row for each sample. Lengths are the source's."""

    source: BodyShape
    rotations: dict[str, Floats]  # by slot of a limb, in the world; a finger's is relative to its hand
    chains: dict[str, Floats]  # the rotations along the spine, the neck and the tail
    center: Floats  # between the tops of the legs
    ankles: Floats  # samples x legs x 3
    soles: Floats  # samples x legs: their heights above the floor
    stillness: (
        Floats  # samples x legs: 1 for a foot that keeps pace with the ground, and 0 for one that swings
    )
    pelvis: Floats  # the height above the floor of the lowest point of the pelvis and the thighs
    lying: Floats  # from 0 to 1: how far the body rests on those, and not on its feet
    seated: Floats  # from 0 to 1: how far it rests on a seat
    seats: Floats  # where that is, below the hips
    palms: Floats  # from the right palm to the left


def pelvis_nodes(body: Body) -> list[int]:
    """Returns the nodes on which a body rests when it is not on its feet."""
    return [0, *(body.lines["spine"] if body.is_quadruped else (leg.upper for leg in body.legs))]


def to_standard(shape: BodyShape, turns: Floats, positions: Floats, seconds: float) -> StandardMotion:
    """Returns the motion of a body whose nodes have these positions, and are so turned from their rest."""
    body = shape.body
    posture = _posture_of(shape, turns, positions)
    flat_soles = None if body.tree.is_skinned else _level_capture(posture)
    soles = np.column_stack([posture.heights(shape.sole_nodes(leg)) for leg in body.legs])
    pelvis = posture.heights(pelvis_nodes(body))
    at_rest = Posture(shape, body.alignment[None], body.positions[None]).heights(pelvis_nodes(body))[0]
    tops, ends = [leg.upper for leg in body.legs], [leg.end for leg in body.legs]
    drops = (posture.positions[:, tops] - posture.positions[:, ends])[..., 2] / body.leg_length
    lying = 1 - smoothstep(pelvis / max(at_rest, 0.1 * body.leg_length), *_SUPPORTED)
    lying *= 1 - smoothstep(drops.max(axis=1), *_ON_A_LEG)
    soles = (soles if flat_soles is None else np.minimum(soles, flat_soles)).clip(0)
    seated = seated_shares(posture, lying, seconds)
    palms = [posture.point_on(arm.end, palm) for arm, palm in zip(body.arms, shape.palms, strict=True)]
    return StandardMotion(
        source=shape,
        rotations=_limb_rotations(posture),
        chains={
            name: resampled_chain(posture.rotations[:, chain.nodes], chain.places, _CHAIN_PLACES)
            for name, chain in body.chains.items()
        },
        center=posture.center(),
        ankles=posture.positions[:, ends],
        soles=soles,
        stillness=_stillness(posture, soles, seconds),
        pelvis=pelvis.clip(0),
        lying=lying,
        seated=seated,
        seats=posture.center() - quaternions.UP * (seat_depths(posture)[:, None] if seated.any() else 0),
        palms=palms[0] - palms[1] if palms else 0 * posture.center(),
    )


def from_standard(motion: StandardMotion, shape: BodyShape) -> Posture:
    """Returns a body whose limbs point as the motion's do, with its hips at the origin."""
    body = shape.body
    rotations = np.tile(IDENTITY, (len(motion.center), len(body.parents), 1))
    for name in ("neck", "tail", "spine"):
        if (chain := body.chains.get(name)) and name in motion.chains:
            rotations[:, chain.nodes] = resampled_chain(motion.chains[name], _CHAIN_PLACES, chain.places)
    for node in () if "tail" in motion.chains else body.lines["tail"]:
        rotations[:, node] = _following(body, rotations, 0, node)
    for slot in (slot for slot in PARENT_SLOTS if slot.startswith(tuple(SIDES)) and slot in body.node_in):
        node = body.node_in[slot]
        if slot in motion.rotations and slot in body.slots:
            rotations[:, node] = motion.rotations[slot]
        else:
            rotations[:, node] = _following(body, rotations, body.parents[node], node)
    for side in SIDES:
        fingers = [
            body.node_in[slot]
            for slot in _finger_slots(side)
            if slot in body.slots and slot in motion.rotations
        ]
        rotations[:, fingers] = quaternions.multiply(
            rotations[:, body.node_in[side + "Hand"], None], rotations[:, fingers]
        )
        for slot in (
            slot for slot in _finger_slots(side) if slot in body.slots and slot not in motion.rotations
        ):
            node = body.node_in[slot]
            rotations[:, node] = _following(body, rotations, body.parents[node], node)
    return Posture(shape, rotations)


def _finger_slots(side: str) -> list[str]:
    return [side + part for parts in FINGERS.values() for part in parts]


def _following(body: Body, rotations: Floats, leader: int, node: int) -> Floats:
    """Returns a node's rotations if it keeps its rest pose relative to another."""
    offset = quaternions.multiply(quaternions.inverse(body.alignment[leader]), body.alignment[node])
    return quaternions.multiply(rotations[:, leader], offset)


def _posture_of(shape: BodyShape, turns: Floats, positions: Floats) -> Posture:
    """Returns the posture of these poses. Its limbs aim at their next joints, even if those were moved."""
    body, tips = shape.body, np.arange(len(shape.body.joints), len(shape.body.parents))
    holders = body.parents[tips]
    to_tips = quaternions.rotate(turns[:, holders], body.positions[tips] - body.positions[holders])
    positions = np.concatenate([positions, positions[:, holders] + to_tips], axis=1)
    rotations = quaternions.multiply(np.concatenate([turns, turns[:, holders]], axis=1), body.alignment)
    for limb in () if body.is_quadruped else (*body.legs, *body.arms):
        nodes, aims = (
            [limb.upper, limb.lower],
            np.diff(positions[:, [limb.upper, limb.lower, limb.end]], axis=1),
        )
        rotations[:, nodes] = swung_to(
            rotations[:, nodes], limb_direction(limb.side, is_arm=limb.is_arm), aims
        )
    return Posture(shape, rotations, positions)


def _stillness(posture: Posture, soles: Floats, seconds: float) -> Floats:
    """Returns how nearly each foot has a point at rest on the ground, which moves under a gait in place."""
    body, rate = posture.body, (len(soles) - 1) / seconds
    pivots = np.array(
        [
            [posture.point_on(leg.end, pivot) for pivot in both]
            for leg, both in zip(body.legs, posture.shape.pivots, strict=True)
        ]
    )
    velocities = np.gradient(pivots[..., :2], axis=2).transpose(2, 0, 1, 3) * rate
    is_low = soles <= soles.min() + _LOW * body.leg_length
    ground = np.median(velocities[is_low].reshape(-1, 2), axis=0)
    pace = np.median(quaternions.norm(np.gradient(posture.center()[:, :2], axis=0) * rate - ground))
    slips = quaternions.norm(velocities - ground).min(axis=2) / max(pace, _SLOWEST * body.leg_length)
    # Whichever low foot slips least bears the body.
    least = np.where(is_low, slips, np.inf).min(axis=1, keepdims=True)
    stillness = 1 - smoothstep(slips - np.where(np.isfinite(least), least, 0), *_SLIPPING)
    radius = max(round(_EASING * rate), 1)
    return np.column_stack([smooth_upper_envelope(column, radius) for column in stillness.T])


def _level_capture(posture: Posture) -> Floats | None:
    """Sets a bare skeleton on the floor, with its feet flat where they bear it. Returns its heels' heights.

    A capture's rest pose says little about either. Returns None if it never stands.
    """
    body, heels, floors = posture.body, [], []
    for leg in body.legs:
        ankles, under = posture.positions[:, leg.end, 2], body.nodes_under(leg.end)
        ups = quaternions.rotate(posture.rotations[:, leg.end], quaternions.UP)
        is_standing = (posture.center()[:, 2] - ankles > 0.6 * body.leg_length) & (
            ups[:, 2] > _MOST_FOOT_TILT
        )
        if not is_standing.any():
            return None
        levels = ankles + posture.positions[:, under, 2].mean(axis=1)
        is_flat = is_standing & (levels < np.percentile(levels[is_standing], 15) + 0.015 * body.leg_length)
        floors.append(np.median(posture.positions[is_flat][:, under, 2].min(axis=1)))
        heels.append(ankles - np.median(ankles[is_flat]))
        for node in under.tolist():
            local_ups = quaternions.rotate(
                quaternions.inverse(posture.rotations[is_flat, node]), quaternions.UP
            )
            tilt = quaternions.rotation_between(quaternions.UP, np.median(local_ups, axis=0))
            posture.rotations[:, node] = quaternions.multiply(posture.rotations[:, node], tilt)
    posture.positions[..., 2] -= min(floors)
    return np.column_stack(heels) + np.subtract(floors, min(floors))


def _limb_rotations(posture: Posture) -> dict[str, Floats]:
    """Returns the rotation of each slot of the limbs, also of most of those that the body lacks."""
    body = posture.body
    found = {slot: posture.rotations[:, node] for slot, node in body.node_in.items()}
    for side in SIDES:
        for _, lower, cannon, _ in (on_side(side, limb) for limb in (ARM, LEG)):
            found.setdefault(cannon, found[lower])
        from_hand = quaternions.inverse(found[side + "Hand"])
        found |= {
            slot: quaternions.multiply(from_hand, found[slot])
            for slot in _finger_slots(side)
            if slot in found
        }
        for finger, parts in FINGERS.items():
            nearest = (finger, *_STAND_INS.get(finger, ("Ring", "Middle")))
            if model := next(
                (FINGERS[each] for each in nearest if side + FINGERS[each][0] in body.slots), None
            ):
                known = [found[side + part] for part in model if side + part in body.slots]
                found |= {side + part: known[min(index, len(known) - 1)] for index, part in enumerate(parts)}
    return found

"""What a recording holds of those who ride, and which of its agents carry which."""

import numpy as np

from ...agents.agents import Agents
from ...agents.ride_columns import Ride
from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...base.easing import smoothstep
from ...recording.modes import is_aloft
from ...recording.recording import Recording
from ...scene.character import POSES

# The columns of the channel "ride": how firmly it is in its seat, from 0 to 1; an index into `POSES`; its
# seat's index + 1, or 0 for none; and its offset and heading from that seat, or else from its carrier.
WEIGHT, POSE, SEAT, OFFSET, FACING = 0, 1, 2, slice(3, 6), 6
STANDING = POSES.index("stand")

# By pose: from where an agent's feet would stand to where it sits, in shares of its height.
_SEAT_POINTS = {
    "stand": (0, 0, 0),
    "astride": (0, 0, 0.36),
    "cycle": (0, 0, 0.36),
    "drive": (-0.21, 0, 0.16),
    "sit": (-0.2, 0, 0.25),
}
SEAT_POINTS = np.array([_SEAT_POINTS[pose] for pose in POSES])

_SETTLES = (0.55, 0.95)  # shares of the way on to a seat, between which it takes hold


def ride_progress(agents: Agents, rows: Ints, time: float) -> Floats:
    """Returns how far each of these riders is on the way from the ground to its seat, from 0 to 1."""
    stage = agents.ride_stage[rows]
    share = ((time - agents.ride_since[rows]) / np.maximum(agents.ride_seconds[rows], 1e-9)).clip(0, 1)
    return np.select([stage == Ride.MOUNTING, stage == Ride.DISMOUNTING], [share, 1 - share], 1.0)


def ride_channel(agents: Agents, time: float) -> Floats | None:
    """Returns the channel "ride" at this time, or None if nobody has a seat."""
    stage = agents.ride_stage
    rows = np.flatnonzero((stage >= Ride.MOUNTING) & (stage <= Ride.DISMOUNTING))
    if not len(rows):
        return None
    weight = smoothstep(ride_progress(agents, rows, time), *_SETTLES)
    channel = np.zeros((len(agents), FACING + 1), np.float32)
    parts = weight, agents.ride_pose[rows], agents.ride_seat[rows] + 1, agents.ride_offset[rows]
    channel[rows] = np.column_stack(parts)
    return channel


def carrier_agents(recording: Recording) -> Ints:
    """Returns the agent that each of a whole recording's supports is, or NONE. A last entry serves NONE."""
    names = recording.entity_names[: len(recording.emitter)] if recording.supports else ()
    index_of = {name: index for index, name in enumerate(names)}
    return np.array([*(index_of.get(support.entity, NONE) for support in recording.supports), NONE])


def carrying_pairs(recording: Recording) -> Ints:
    """Returns rows of an agent and another that carries it off its feet on some frame."""
    carriers, pairs = carrier_agents(recording), [np.zeros((0, 2), np.int64)]
    for chunk in recording.storage.chunks if (carriers != NONE).any() else ():
        if "support" in chunk.channels:
            support, alive = chunk.channels["support"], chunk.channels["alive"]
            carrier = np.where(
                alive & is_aloft(chunk.channels.get("mode", alive * 0)), carriers[support - 1], NONE
            )
            is_new = (carrier != NONE) & (np.diff(carrier, axis=0, prepend=NONE) != 0)
            pairs.append(np.column_stack([chunk.agents[np.nonzero(is_new)[1]], carrier[is_new]]))
    return np.unique(np.concatenate(pairs), axis=0)


def with_companions(recording: Recording, is_chosen: Bools) -> Bools:
    """Returns a mask of the chosen agents, with all who carry them or are carried by them at any remove."""
    pairs, is_chosen = carrying_pairs(recording), is_chosen.copy()
    while (is_split := is_chosen[pairs[:, 0]] != is_chosen[pairs[:, 1]]).any():
        is_chosen[pairs[is_split]] = True
    return is_chosen

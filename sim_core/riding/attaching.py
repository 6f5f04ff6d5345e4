"""Puts agents on carriers and takes them off. The scene must have riders: see `has_riders`.

A carrier is any entity. An agent has the seats of its character, and any other entity one at its position.
"""

from collections import defaultdict

import numpy as np

from ..agents.ride_columns import Ride
from ..animation.playback.rides import STANDING
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.errors import RefusedActionError
from ..base.vectors import forward_of, wrap_angles
from ..falling.blows import knock_down
from ..motion.ground_following import floor_heights
from ..motion.on_foot import set_aloft
from ..recording.recording import agent_name
from ..scene.character import POSES
from ..world.world import World
from .carriers import Carriers, rows_of, seat_table

MOUNT_SECONDS = 2.1  # as long as the library's clips take
_ASTRIDE = POSES.index("astride")
_SIDE_GAP = 0.06  # metres between the two bodies, as one stands beside its mount
_UPWARDS, _SIDEWAYS = (1.8, 2.6), (1.3, 1.9)  # m/s, of one who is thrown
_LOST_SPEED = 0.35  # of its mount's
_LYING = 1.0, 2.4  # seconds
_BESIDE_AN_ENTITY = 0.4  # metres that an entity is taken to reach to each side


def attach(world: World, rows: Ints, carriers: Ints, seconds: float = 0, *, bone: str = "") -> Bools:
    """Seats agents on their carriers' next free seats, and returns who got one.

    They get there from where they stand in so many seconds. With `bone`, only seats on that bone count.
    """
    is_seated = reserve_seats(world, rows, carriers, bone)
    start_mounting(world, rows[is_seated], seconds)
    return is_seated


def attach_at(
    world: World,
    rows: Ints,
    carriers: Ints,
    offsets: Floats,
    pose: int = STANDING,
    seconds: float | Floats = 0,
) -> None:
    """Attaches agents at rows of a position and a heading in their carriers' frames, which are no seats.

    Their column `ride_offset` may be changed afterwards.
    """
    agents = world.agents
    _refuse_rings(world, rows, carriers)
    agents.carrier[rows], agents.ride_seat[rows], agents.ride_pose[rows] = carriers, NONE, pose
    agents.ride_offset[rows], agents.bound_at[rows] = offsets, np.inf
    start_mounting(world, rows, seconds)


def send_to_mount(world: World, rows: Ints, carriers: Ints) -> Bools:
    """Has agents who are on foot walk to their carriers' sides and get on. Returns who got a seat."""
    is_sent = (world.agents.ride_stage[rows] == Ride.OFF) & (carriers != NONE)
    is_down = np.append(world.agents.is_down, False)
    is_sent &= ~is_down[rows] & ~is_down[rows_of(world, carriers)]
    is_sent[is_sent] = reserve_seats(world, rows[is_sent], carriers[is_sent])
    enter(world, rows[is_sent], Ride.APPROACHING)
    return is_sent


def dismount(world: World, rows: Ints, points: Floats | None = None) -> None:
    """Has riders get off once their carriers have stopped: at these points, or else at their sides."""
    agents, stage = world.agents, world.agents.ride_stage[rows]
    detach(world, rows[stage == Ride.APPROACHING])
    is_seated = stage == Ride.SEATED
    if len(rows := rows[is_seated]):
        carriers = Carriers(world, rows)
        if points is None:
            agents.ride_ground[rows] = standing_points(world, rows, carriers)
        else:
            agents.ride_ground[rows] = carriers.to_local(
                np.column_stack([points[is_seated], agents.heading[rows]])
            )
        enter(world, rows, Ride.HALTING)


def detach(world: World, rows: Ints) -> None:
    """Puts agents on their feet at once, on the ground below where they are."""
    agents = world.agents
    aloft = rows[agents.ride_stage[rows] >= Ride.MOUNTING]
    agents.position[aloft, 2] = np.nan_to_num(floor_heights(world, agents.position[aloft]), nan=0)
    agents.climb[aloft] = 0
    agents.carrier[rows], agents.ride_seat[rows], agents.bound_at[rows] = NONE, NONE, np.inf
    enter(world, rows, Ride.OFF)
    set_aloft(world, aloft, is_aloft=False)


def throw(world: World, rows: Ints) -> None:
    """Throws those of these agents who are on a mount off it, to one side or the other. They get up again."""
    agents, stage = world.agents, world.agents.ride_stage[rows]
    rows = rows[(stage >= Ride.MOUNTING) & (stage <= Ride.DISMOUNTING)]

    def drawn(what: str, ends: tuple[float, float]) -> Floats:
        shares = random_numbers.uniform(agents.key[rows], "thrown", what, world.tick)
        return ends[0] + (ends[1] - ends[0]) * shares

    aside = np.sign(drawn("side", (-1, 1))) * drawn("sideways", _SIDEWAYS)
    pushes = forward_of(agents.heading[rows] + np.pi / 2) * aside[:, None]
    pushes[:, :2] -= _LOST_SPEED * agents.velocity[rows]
    pushes[:, 2] = drawn("upwards", _UPWARDS)
    knock_down(world, rows, pushes, drawn("lying", _LYING))


def free_seats(world: World, carriers: Ints) -> Ints:
    """Returns how many seats each of these carriers has that nobody has taken."""
    agents, rows = world.agents, rows_of(world, carriers)
    seats = np.where(rows == NONE, 1, seat_table(world).counts[agents.character[rows]])
    taken = np.sort(agents.carrier[agents.ride_seat != NONE])
    return seats - (np.searchsorted(taken, carriers, "right") - np.searchsorted(taken, carriers))


def reserve_seats(world: World, rows: Ints, carriers: Ints, bone: str = "") -> Bools:
    """Gives each agent in turn its carrier's first free seat, and returns who got one."""
    agents, table, taken = world.agents, seat_table(world), defaultdict(set)
    _refuse_rings(world, rows, carriers)
    aboard = np.flatnonzero((agents.ride_seat != NONE) & np.isin(agents.carrier, carriers))
    for carrier, seat in zip(agents.carrier[aboard].tolist(), agents.ride_seat[aboard].tolist(), strict=True):
        taken[carrier].add(seat)
    mounts, seats = rows_of(world, carriers), np.full(len(rows), NONE)
    characters = agents.character[mounts]
    for entry, carrier in enumerate(carriers.tolist()):
        bones = [bone] if mounts[entry] == NONE else table.bones[characters[entry]]
        free = (seat for seat, each in enumerate(bones) if seat not in taken[carrier] and bone in ("", each))
        seats[entry] = next(free, NONE)
        taken[carrier].add(int(seats[entry]))
    poses = np.where(mounts == NONE, _ASTRIDE, table.pose[characters, seats])
    has_seat = seats != NONE
    rows = rows[has_seat]
    agents.carrier[rows], agents.ride_seat[rows] = carriers[has_seat], seats[has_seat]
    agents.ride_pose[rows], agents.ride_offset[rows], agents.bound_at[rows] = poses[has_seat], 0, np.inf
    return has_seat


def start_mounting(world: World, rows: Ints, seconds: float | Floats) -> None:
    """Takes agents off their feet, on the way to the seats that they have reserved."""
    if not len(rows):
        return
    agents, carriers = world.agents, Carriers(world, rows)
    agents.ride_ground[rows] = carriers.to_local(
        np.column_stack([agents.position[rows], agents.heading[rows]])
    )
    enter(world, rows, Ride.MOUNTING, seconds)
    at_once = agents.ride_seconds[rows] == 0
    agents.ride_stage[rows[at_once]], agents.velocity[rows] = Ride.SEATED, carriers.velocity[:, :2]
    put_at(world, rows[at_once], carriers.to_world(carriers.seated_roots())[at_once])
    set_aloft(world, rows, is_aloft=True)


def standing_points(world: World, rows: Ints, carriers: Carriers) -> Floats:
    """Returns where riders stand to get on or off, in their carriers' frames: on their seats' side."""
    points, radius = carriers.seats(), world.agents.properties["radius"]
    half_widths = np.where(carriers.is_agent, radius[carriers.rows], np.abs(points[:, 1]) + _BESIDE_AN_ENTITY)
    points[:, 1] = np.where(points[:, 1] < -1e-3, -1, 1) * (half_widths + radius[rows] + _SIDE_GAP)
    points[carriers.is_agent, 2] = 0
    in_world = carriers.to_world(points)
    floors = floor_heights(world, in_world[:, :3])
    in_world[:, 2] = np.where(
        np.isnan(floors) | (carriers.is_agent & (not world.terrain)), in_world[:, 2], floors
    )
    return carriers.to_local(in_world)


def enter(world: World, rows: Ints, stage: Ride, seconds: float | Floats = 0) -> None:
    """Starts a stage of these agents' rides, which is to last so many seconds."""
    agents = world.agents
    agents.ride_stage[rows], agents.ride_since[rows], agents.ride_seconds[rows] = stage, world.time, seconds


def put_at(world: World, rows: Ints, places: Floats) -> None:
    """Gives agents these rows of a position and a heading. A heading is never wrapped."""
    agents = world.agents
    agents.position[rows] = places[:, :3]
    agents.heading[rows] += wrap_angles(places[:, 3] - agents.heading[rows])


def _refuse_rings(world: World, rows: Ints, carriers: Ints) -> None:
    """Raises if one of these agents would carry itself, at any remove."""
    agents = world.agents
    below = np.append(rows_of(world, agents.carrier), NONE)
    below[rows] = rows_of(world, carriers)
    # Each round doubles the steps, so whoever has not reached the bottom by the end never will.
    reached = below
    for _ in range(len(below).bit_length()):
        reached = reached[reached]
    for row in reached[reached != NONE][:1].tolist():
        ring = [row, int(below[row])]
        while ring[-1] != row:
            ring.append(int(below[ring[-1]]))
        emitters = (world.scene.emitters[index].name for index in agents.emitter[ring])
        names = " rides ".join(f'"{name}"' for name in map(agent_name, emitters, agents.birth_number[ring]))
        raise RefusedActionError(f"this makes a ring of attachments: {names}. One must stay on its feet.")

"""Throws riders off. They fly in an arc, lie where they land, and get up."""

import numpy as np

from ..agents.ride_columns import Ride
from ..animation.playback.rides import LETTING_GO
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.easing import smoothstep
from ..base.physics import GRAVITY
from ..base.vectors import forward_of
from ..environment.solids.colliders import ON_FOOT
from ..environment.solids.sliding import slide
from ..motion.flying import colliders_for
from ..world.world import World
from .attaching import detach, enter, floor_heights

_UPWARDS, _SIDEWAYS = (1.8, 2.6), (1.3, 1.9)  # m/s
_KEPT_SPEED = 0.55  # of the mount's
_SKID = 0.35  # of its own, as it lands
_TUMBLE, _TUMBLING = 0.85, 0.45  # radians by which it tips back, and the seconds that this takes
_LYING, _RISING = (1.8, 3.2), 3.0  # seconds


def throw(world: World, rows: Ints) -> None:
    """Throws those of these agents who are on a mount off it, to one side or the other."""
    agents, stage = world.agents, world.agents.ride_stage[rows]
    rows = rows[(stage >= Ride.MOUNTING) & (stage <= Ride.DISMOUNTING)]
    side = np.sign(_drawn(world, rows, "side", (-1, 1))) * _drawn(world, rows, "sideways", _SIDEWAYS)
    aside = forward_of(agents.heading[rows] + np.pi / 2, 2) * side[:, None]
    agents.velocity[rows] = agents.velocity[rows] * _KEPT_SPEED + aside
    agents.climb[rows], agents.bound_at[rows] = _drawn(world, rows, "upwards", _UPWARDS), np.inf
    enter(world, rows, Ride.THROWN)


def move_thrown(world: World) -> None:
    """Moves those who are in the air by one tick, and lays down those who land."""
    agents = world.agents
    if not len(rows := np.flatnonzero(agents.ride_stage == Ride.THROWN)):
        return
    let_go = rows[world.time - agents.ride_since[rows] > LETTING_GO]
    agents.carrier[let_go] = agents.ride_seat[let_go] = NONE
    starts, radius = agents.position[rows], agents.properties["radius"][rows]
    agents.climb[rows] -= GRAVITY * DT
    agents.pitch[rows] = _TUMBLE * smoothstep(world.time + DT - agents.ride_since[rows], 0, _TUMBLING)
    ends, lift = starts + agents.velocities_3d(rows) * DT, np.outer(radius, [0, 0, 1])
    # Walls stop it, and so does the edge of the ground.
    ends[:, :2] = slide(colliders_for(world, rows, ON_FOOT), starts + lift, ends + lift, radius).positions[
        :, :2
    ]
    is_over_nothing = np.isnan(floor_heights(world, ends))
    ends[is_over_nothing, :2] = starts[is_over_nothing, :2]
    floors = np.nan_to_num(floor_heights(world, np.column_stack([ends[:, :2], starts[:, 2]])))
    ends[:, 2] = np.maximum(ends[:, 2], floors)
    agents.position[rows] = ends
    detach(world, landed := rows[(ends[:, 2] == floors) & (agents.climb[rows] < 0)])
    agents.velocity[landed] *= _SKID
    enter(world, landed, Ride.DOWN, _drawn(world, landed, "lying", _LYING))


def lie_and_rise(world: World, is_dead: Bools) -> None:
    """Keeps those who have fallen still, until they have got up. The dead stay down."""
    agents, stage = world.agents, world.agents.ride_stage
    if not len(rows := np.flatnonzero(stage >= Ride.DOWN)):
        return
    agents.clear_desired_velocity(rows)
    agents.standing[rows] = True
    over = rows[(world.time >= agents.ride_since[rows] + agents.ride_seconds[rows]) & ~is_dead[rows]]
    have_risen = stage[over] == Ride.RISING
    enter(world, over[have_risen], Ride.OFF)
    enter(world, over[~have_risen], Ride.RISING, _RISING / agents.tempo[over[~have_risen]])


def _drawn(world: World, rows: Ints, what: str, ends: tuple[float, float]) -> Floats:
    return ends[0] + (ends[1] - ends[0]) * random_numbers.uniform(
        world.agents.key[rows], "thrown", what, world.tick
    )

"""Items that nobody holds: they fall or fly, lie in people's way, and get room when they are put down."""

import math

import numpy as np

from ..agents.heights import sphere_centers
from ..agents.item_columns import Handling
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.physics import GRAVITY
from ..base.vector_kernels import norms
from ..base.vectors import dots, xy_lengths
from ..environment.solids.colliders import IN_AIR
from ..environment.solids.sliding import slide
from ..motion.flying import colliders_for
from ..motion.ground_following import floor_heights
from ..motion.on_foot import set_aloft
from ..motion.vehicle_model import have_body
from ..riding.carriers import rows_of
from ..scene.bodies_and_senses import ITEM
from ..spatial.radius_search import RadiusSearch
from ..world.world import World

# These are in metres.
_ON_THE_FLOOR, _SAME_SURFACE, _LONGEST_FALL = 0.05, 0.05, 100.0
_TABLE_SEARCH = 1.2  # above a destination, within which a table's top is found
_ELBOW_ROOM = 1.0  # within which an item is no obstacle to whoever has claimed it
_GAP = 0.06  # between two that are put down side by side
_OWN_SIDE = 0.6  # how much a spot counts for being near to the carrier, against being near to the destination
_BOUNCE, _SKID = 0.3, 0.6  # the shares of its speed, off a surface and along it, that a thrown item keeps
_AT_REST = 0.4  # m/s
_SPIN, _MOST_TILT, _TIPPING = (
    1.5,
    1.2,
    8.0,
)  # radians for each metre that it flies, radians, and radians a second
_SPIRAL = np.sqrt(np.arange(400) / math.pi) * np.exp(1j * math.pi * (3 - math.sqrt(5)) * np.arange(400))


def are_loose(world: World) -> Bools:
    """Returns which agents are items that nobody is holding."""
    return have_body(world, ITEM) & ~world.agents.is_attached


def surfaces_below(world: World, points: Floats) -> Floats:
    """Returns the height of the first surface below each point, or NaN where there is none."""
    rays = np.tile([0, 0, -_LONGEST_FALL], (len(points), 1))
    shares = world.colliders_for(IN_AIR).cast_rays(points, rays).shares
    return np.where(np.isfinite(shares), points[:, 2] - shares * _LONGEST_FALL, floor_heights(world, points))


def settle_items(world: World) -> None:
    """Lets dropped items fall, and makes those that lie on the floor bodies that people walk round."""
    agents, rows = world.agents, np.flatnonzero(are_loose(world))
    falling = rows[np.isfinite(agents.falls_to[rows])]
    is_thrown = agents.velocity[falling].any(axis=1)
    if is_thrown.any():
        _move_thrown(world, falling[is_thrown])
        falling = falling[~is_thrown]
    agents.climb[falling] -= GRAVITY * DT
    heights = agents.position[falling, 2] + agents.climb[falling] * DT
    agents.position[falling, 2] = np.maximum(heights, agents.falls_to[falling])
    landed = falling[heights <= agents.falls_to[falling]]
    agents.falls_to[landed], agents.climb[landed] = np.nan, 0

    holders = rows_of(world, agents.holder[rows])
    room = _ELBOW_ROOM + agents.properties["radius"][rows] + agents.bounding_radius[holders]
    is_in_hand = (holders != NONE) & (xy_lengths(agents.position[rows] - agents.position[holders]) < room)
    set_aloft(world, rows[is_in_hand], is_aloft=True)
    if len(rows := rows[~is_in_hand & agents.aloft[rows] & np.isnan(agents.falls_to[rows])]):
        above = agents.position[rows, 2] - floor_heights(world, agents.position[rows])
        set_aloft(world, rows[np.abs(above) < _ON_THE_FLOOR], is_aloft=False)


def _move_thrown(world: World, rows: Ints) -> None:
    """Moves thrown items by one tick. They spin and tip, bounce off the set, and drop where they stop."""
    agents, radius = world.agents, world.agents.properties["radius"][rows]
    centres, velocity = sphere_centers(agents, rows), agents.velocities_3d(rows) - [0, 0, GRAVITY * DT]
    slid = slide(colliders_for(world, rows, IN_AIR), centres, centres + velocity * DT, radius)
    into = np.minimum(dots(velocity, slid.normals), 0)[:, None]
    velocity = (velocity - slid.normals * into) * np.where(into < 0, _SKID, 1) - slid.normals * into * _BOUNCE
    agents.position[rows] = slid.positions - np.outer(radius, [0, 0, 1])
    agents.velocity[rows], agents.climb[rows] = velocity[:, :2], velocity[:, 2]
    surfaces = surfaces_below(world, slid.positions)
    # One that has gone over the edge of the ground falls out of sight.
    agents.falls_to[rows] = np.where(np.isnan(surfaces), agents.falls_to[rows], surfaces)
    clearance = np.where(np.isnan(surfaces), np.inf, agents.position[rows, 2] - surfaces)
    turns = np.where(agents.key[rows] % np.uint64(2), _SPIN, -_SPIN) * xy_lengths(velocity)
    agents.heading[rows] += turns * DT
    tilts = _MOST_TILT * (clearance / (4 * radius)).clip(0, 1) * np.sign(turns)
    agents.pitch[rows] += (tilts - agents.pitch[rows]).clip(-_TIPPING * DT, _TIPPING * DT)
    has_stopped = (into[:, 0] < 0) & (norms(velocity) < _AT_REST)
    is_lost = agents.position[rows, 2] < agents.falls_to[rows] - _LONGEST_FALL
    agents.falls_to[rows[is_lost]] = np.nan
    ended = rows[has_stopped | is_lost]
    agents.velocity[ended], agents.climb[ended], agents.pitch[ended] = 0, 0, 0


def free_spot(world: World, carrier: int, item: int, destination: Floats) -> Floats:
    """Returns where an item can lie near a destination: on the surface that is there, and clear of others."""
    agents, radius = world.agents, world.agents.properties["radius"]
    offsets = _SPIRAL * radius[item]
    spots = destination + np.column_stack([offsets.real, offsets.imag, np.full(len(offsets), _TABLE_SEARCH)])
    spots[:, 2] = surfaces_below(world, spots)
    spots[0, 2] = np.nan_to_num(spots[0, 2], nan=destination[2])
    lying = np.flatnonzero(are_loose(world))
    others = np.flatnonzero(np.isin(agents.handling, (Handling.DELIVERING, Handling.LOWERING)))
    others = others[others != carrier]
    taken = np.concatenate([agents.position[lying], agents.item_spot[others]])
    radii = np.concatenate([radius[lying], radius[rows_of(world, agents.item[others])], [0]])
    spots = spots[np.isfinite(spots[:, 2])]
    reach = np.full(len(spots), radius[item] + radii.max() + _GAP)
    nearest = RadiusSearch(np.arange(len(taken)), taken).nearest(np.full(len(spots), NONE), spots, reach)
    costs = xy_lengths(spots - destination) + _OWN_SIDE * xy_lengths(spots - agents.position[carrier])
    # A full table is followed by the floor beside it.
    costs += 1e3 * (np.abs(spots[:, 2] - spots[0, 2]) > _SAME_SURFACE) + 1e6 * (nearest != NONE)
    return spots[costs.argmin()]


def nearest_loose_items(world: World, rows: Ints) -> Ints:
    """Returns the nearest unclaimed item that was not brought to each agent's goal, as an entity or NONE."""
    agents, found = world.agents, np.full(len(rows), NONE)
    loose = np.flatnonzero(are_loose(world) & (agents.holder == NONE))
    for goal in np.unique(agents.goal[rows]).tolist():
        asking = np.flatnonzero(agents.goal[rows] == goal)
        items = loose[(agents.delivered_to[loose] != goal) | (goal == NONE)]
        positions, anywhere = agents.position[rows[asking]], np.full(len(asking), np.inf)
        nearest = RadiusSearch(items, agents.position[items]).nearest(rows[asking], positions, anywhere)
        found[asking] = np.where(nearest == NONE, NONE, agents.entity[nearest])
    return found

"""Falls without a ragdoll: the agent flies in an arc and slides, as it plays a fall along its push.

One that has no such clip, as most animals have not, keels over on to its side.
"""

import numpy as np

from ..agents.fall_columns import Fall
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.easing import smoothstep
from ..base.physics import GRAVITY
from ..base.vector_kernels import clamp_lengths
from ..base.vectors import as_complex, forward_of, wrap_angles, xy_lengths
from ..environment.solids.colliders import ON_FOOT
from ..environment.solids.sliding import slide
from ..motion.flying import colliders_for
from ..scene.actions.falls import FALLING_CLIPS, FALLS, FROM_BACK, FROM_FRONT
from ..world.world import World
from .stages import cover_along, enter, floors_under, have_clips, heights_of, play, quarters_of

_SLIDING, _LANDING = 9.0, 0.5  # m/s² of friction, and the share of its speed that is left after a landing
_BACKING = 2.5  # m/s at which the feet slide away from a wall that the body would fall through
_WAIST = 0.15  # of a body's height: how far above the floor a wall is in its way
_HIGHEST_STEP = 0.5  # metres: ground that is any higher is overhead, as a pier is for a fish
_TURN_RATE = 7.0  # radians a second
_KEELING = 0.6  # seconds
_USUAL_FALL = 1.2  # seconds, for one who has no clip
_FORWARD, _BACK = FALLS.index("Fall Forward"), FALLS.index("Fall Back")


def start(world: World, rows: Ints, lie_already: Bools) -> None:
    """Throws agents by their pushes. Those who lie already keep their poses."""
    agents = world.agents
    agents.velocity[rows] += agents.push[rows, :2]
    agents.climb[rows] += agents.push[rows, 2]
    enter(world, rows, Fall.MOVING)
    rows = rows[~lie_already]
    agents.roll[rows] = 0
    # A gentle push leaves a runner to fall the way that it ran.
    ways = np.where(
        (xy_lengths(agents.velocity[rows]) > 0.05)[:, None], agents.velocity[rows], agents.push[rows, :2]
    )
    quarters, bearings = quarters_of(world, rows, ways), np.angle(as_complex(ways))
    is_ahead = np.cos(bearings - agents.heading[rows]) > 0
    # Nothing gets up from its side.
    quarters = np.where(np.isfinite(agents.down_for[rows]), np.where(is_ahead, _FORWARD, _BACK), quarters)
    is_leftward = np.sin(bearings - agents.heading[rows]) > 0
    quarters = np.where(have_clips(world, rows, quarters), quarters, np.where(is_leftward, 1, 3))
    agents.fall_seconds[rows] = play(world, rows, quarters, _USUAL_FALL)
    turns = wrap_angles(bearings - quarters * np.pi / 2 - agents.heading[rows])
    agents.fall_aim[rows, 3] = agents.heading[rows] + turns


def move(world: World, rows: Ints) -> None:
    """Moves by one tick those who fly or slide. Those lie who have stopped, and whose clips are over."""
    agents = world.agents
    has_clip, keels = agents.fall_clip[rows] != NONE, keeling_sides(world, rows)
    left = agents.fall_aim[rows, 3] - agents.heading[rows]
    agents.heading[rows] += left.clip(-_TURN_RATE * DT, _TURN_RATE * DT) * has_clip
    agents.position[rows, 2] += sinking(world, rows)
    rolled = smoothstep(world.time + DT - agents.fall_since[rows], 0, _KEELING) * np.pi / 2
    agents.roll[rows] = keels * np.maximum(rolled, np.abs(agents.roll[rows]))
    agents.pitch[rows] *= 0.8

    starts, radius = agents.position[rows], agents.properties["radius"][rows]
    agents.climb[rows] -= GRAVITY * DT
    ends, lift = starts + agents.velocities_3d(rows) * DT, np.outer(radius, [0, 0, 1])
    ways = forward_of(agents.heading[rows] + agents.fall_clip[rows].clip(0) % 4 * np.pi / 2, 2)
    backing = (
        ways * (np.minimum(_overreach(world, rows, ways), _BACKING * DT) * has_clip * (keels == 0))[:, None]
    )
    ends[:, :2] -= backing
    # Walls stop it, and so does the edge of the ground.
    ends[:, :2] = slide(colliders_for(world, rows, ON_FOOT), starts + lift, ends + lift, radius).positions[
        :, :2
    ]
    is_over_nothing = np.isnan(floors_under(world, rows, ends)) & np.isfinite(
        floors_under(world, rows, starts)
    )
    ends[is_over_nothing, :2] = starts[is_over_nothing, :2]
    floors = floors_under(world, rows, np.column_stack([ends[:, :2], starts[:, 2]]))
    floors = np.where(floors < starts[:, 2] + _HIGHEST_STEP, floors, starts[:, 2])
    is_on_floor = ends[:, 2] <= floors
    ends[:, 2] = np.maximum(ends[:, 2], floors)
    velocity = ((ends - starts)[:, :2] + backing) / DT
    velocity = clamp_lengths(np.column_stack([velocity, 0 * radius]), xy_lengths(agents.velocity[rows]))[
        :, :2
    ]
    speeds = xy_lengths(velocity)
    slowed = (speeds * np.where(agents.climb[rows] < -1.5, _LANDING, 1) - _SLIDING * DT).clip(0)
    agents.velocity[rows] = velocity * np.where(is_on_floor, slowed / np.maximum(speeds, 1e-9), 1)[:, None]
    agents.position[rows], agents.climb[rows[is_on_floor]] = ends, 0

    agents.position[rows, 2] -= sinking(world, rows)
    cover_along(world, rows[keels == 0], ways[keels == 0], 0)
    # One who keels over lies across its heading, with its middle at its position.
    cover_along(world, rows[keels != 0], forward_of(agents.heading[rows[keels != 0]] + np.pi / 2, 2), 0.5)
    is_over = world.time + DT >= agents.fall_since[rows] + agents.fall_seconds[rows]
    enter(world, rows[is_on_floor & (slowed == 0) & is_over], Fall.LYING)


def _overreach(world: World, rows: Ints, ways: Floats) -> Floats:
    """Returns the metres by which each body would lie through a wall, if it fell where it is."""
    lengths = heights_of(world, rows)
    starts = world.agents.position[rows] + np.outer(_WAIST * lengths, [0, 0, 1])
    rays = np.column_stack([ways * lengths[:, None], 0 * lengths])
    return (1 - colliders_for(world, rows, ON_FOOT).cast_rays(starts, rays).shares).clip(0) * lengths


def keeling_sides(world: World, rows: Ints) -> Floats:
    """Returns 1 for one who keels over to its left, -1 to its right, and 0 for one who has a clip."""
    wanted = world.agents.fall_clip[rows]
    return np.where((wanted == NONE) | have_clips(world, rows, wanted), 0.0, 2.0 - wanted)


def sinking(world: World, rows: Ints) -> Floats:
    """Returns how far each position must sink for a body, which rolls about its centre, to touch down."""
    roll, radius = world.agents.roll[rows], world.agents.properties["radius"][rows]
    return heights_of(world, rows) / 2 * (1 - np.cos(roll)) - radius * np.abs(np.sin(roll))


def ways_up(world: World, rows: Ints) -> Ints:
    """Returns the one of `FALLING_CLIPS` with which each gets up."""
    is_on_front = world.agents.fall_clip[rows] == _FORWARD
    return np.where(is_on_front, FALLING_CLIPS.index(FROM_FRONT), FALLING_CLIPS.index(FROM_BACK))

"""Gets the fallen up, where they lie or as near to there as there is room to stand."""

import numpy as np

from ..agents.fall_columns import Fall
from ..animation.playback.imposed import Rank
from ..animation.ragdolls.timing import RISING_SECONDS
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.easing import smoothstep
from ..base.vectors import forward_of, wrap_angles
from ..environment.solids.colliders import ColliderRole
from ..environment.solids.queries import ColliderQuery
from ..motion.on_foot import set_aloft
from ..navigation.wall_probes import probe_walls
from ..world.world import World
from . import plain_falls
from .limp_bodies import LimpBodies
from .stages import enter, escalators_under, floors_under, heights_of, play

_USUAL_RISE = 0.6  # seconds for which one who has no clip stands, once it is on its feet
_STEPS = np.arange(160)
_SPIRAL = forward_of(_STEPS * np.pi * (3 - 5**0.5)) * (0.11 * _STEPS**0.65)[:, None]  # out to 3 m
_TRYING_AGAIN = 2.0  # seconds, after which one who has found no room looks again


def stir(world: World, bodies: LimpBodies, rows: Ints) -> None:
    """Has agents who lie begin to get up. One who has nowhere to stand stays down for now."""
    agents, is_limp = world.agents, world.agents.is_limp[rows]
    wanted = plain_falls.ways_up(world, rows)
    stances = np.column_stack([agents.position[rows], agents.heading[rows]])
    wanted[is_limp], stances[is_limp] = bodies.ways_up(rows[is_limp])
    stances[:, :3] = [_room_near(world, row, point) for row, point in zip(rows, stances[:, :3], strict=True)]
    stances[:, 3] = agents.heading[rows] + wrap_angles(stances[:, 3] - agents.heading[rows])
    has_room = np.isfinite(stances[:, 2])
    agents.down_for[rows[~has_room]] += _TRYING_AGAIN
    rows = rows[has_room]
    agents.fall_aim[rows] = stances[has_room]
    enter(world, rows, Fall.STIRRING, play(world, rows, wanted[has_room], _USUAL_RISE))


def glide(world: World, rows: Ints) -> None:
    """Takes the positions of those who stir one tick nearer to their stances. From there, they rise."""
    agents, seconds = world.agents, world.time - world.agents.fall_since[rows]
    done, then = (smoothstep(seconds + lag, 0, RISING_SECONDS) for lag in (0, DT))
    shares = (then - done) / np.maximum(1 - done, 1e-9)
    agents.position[rows] += (agents.fall_aim[rows, :3] - agents.position[rows]) * shares[:, None]
    agents.heading[rows] += (agents.fall_aim[rows, 3] - agents.heading[rows]) * shares
    agents.pitch[rows] *= 1 - shares
    agents.roll[rows] *= 1 - shares
    rows = rows[~agents.is_limp[rows]]
    agents.position[rows, 2] = agents.fall_aim[rows, 2] - plain_falls.sinking(world, rows)


def rise(world: World, bodies: LimpBodies, rows: Ints) -> None:
    """Puts those who have stirred on their feet, where they play their clips to the end."""
    agents = world.agents
    bodies.remove(rows)
    enter(world, rows, Fall.RISING, agents.fall_seconds[rows])
    agents.velocity[rows] = agents.climb[rows] = 0
    set_aloft(world, rows, is_aloft=False)
    if agents.has_escalators:
        agents.escalator[rows] = escalators_under(world, agents.position[rows])


def go_on(world: World, rows: Ints) -> None:
    """Hands agents who are up again, or have steadied themselves, back to their brains."""
    agents = world.agents
    world.playback.imposed.stop(agents, rows, Rank.FALL, at_once=True)
    agents.fall_clip[rows], agents.is_stunned[rows] = NONE, False
    enter(world, rows, Fall.UP)


def _room_near(world: World, row: int, stance: Floats) -> Floats:
    """Returns the point on the ground nearest to a stance at which an agent fits, or NaN.

    No wall may lie between there and its body, unless that is on top of something.
    """
    agents, pelvis = world.agents, world.agents.position[row]
    radius, tall = agents.properties["radius"][row], heights_of(world, np.array([row]))[0]
    for number in escalators_under(world, pelvis[None]).tolist():
        if number != NONE:
            escalator = world.scene.escalators[number]
            return escalator.points(escalator.locate(stance[None])[0].clip(0, escalator.length))[0]
    points, under = stance + _SPIRAL * max(tall / 2, 1), floors_under(world, np.array([row]), pelvis[None])[0]
    points[:, 2] = floors_under(world, np.array([row]), points)
    is_free: Bools = np.isfinite(points[:, 2])
    if world.terrain:
        is_free &= ~world.terrain.snap_to_floor(points)[1]
    points = points[is_free]
    colliders = world.colliders_for(ColliderRole.SOLID).colliders
    solids = ColliderQuery([each for each in colliders if each[0].is_heeded[agents.emitter[row]]])
    # A room encloses its body too.
    is_enclosed = solids.encloses(np.vstack([points + np.array([0, 0, radius]), pelvis]))
    points = points[is_enclosed[:-1] <= is_enclosed[-1]]
    walls, starts = world.nav_layer_of(agents.emitter[row]).walls, points.copy()
    starts[:, :2] = pelvis[:2]
    gaps, _, crossings = probe_walls(walls, starts, np.ascontiguousarray((points - starts)[:, :2]), 0.0).T
    is_level = np.abs(points[:, 2] - under) < tall / 2
    for fits in (
        (gaps >= radius) & (crossings == 0) & is_level,
        (gaps >= radius) & (points[:, 2] < pelvis[2] + tall / 2),
    ):
        if fits.any():
            return points[fits.argmax()]
    return np.full(3, np.nan)

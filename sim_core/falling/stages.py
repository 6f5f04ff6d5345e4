"""What every kind of fall does: taking an agent from all that it was doing, its stages, and its clips."""

import numpy as np

from ..agents.fall_columns import DISCS, Fall
from ..agents.heights import agent_heights
from ..agents.journey_columns import Passage
from ..agents.ride_columns import Ride
from ..animation.playback.imposed import USUAL_ONCE, Rank
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.vectors import as_complex
from ..motion.ground_following import floor_heights
from ..places.kind import cancel
from ..scene.actions.falls import FALLING_CLIPS
from ..world.world import World

ALONG = (np.arange(DISCS) + 0.5) / DISCS  # where the discs lie, in shares of a body's length
_WIDTH = 0.14  # of a body's height: their radius, where its pose is not known


def enter(world: World, rows: Ints, stage: Fall, seconds: Floats | float = 0) -> None:
    """Starts a stage of these agents' falls, which is to last so many seconds."""
    agents = world.agents
    agents.fall_stage[rows], agents.fall_since[rows], agents.fall_seconds[rows] = stage, world.time, seconds


def heights_of(world: World, rows: Ints) -> Floats:
    """Returns how tall these agents are as they stand."""
    return agent_heights(world.agents, rows, world.playback.clips.height)


def cover_along(world: World, rows: Ints, ways: Floats, behind: float) -> None:
    """Lays bodies' discs along directions (n x 2), with a share of their lengths behind their positions."""
    agents, tall = world.agents, heights_of(world, rows)[:, None]
    offsets = ways[:, None] * (tall * (ALONG - behind))[..., None]
    agents.lying_discs[rows, :, :2] = agents.position[rows, None, :2] + offsets
    agents.lying_discs[rows, :, 2] = np.maximum(_WIDTH * tall, agents.bounding_radius[rows, None])


def floors_under(world: World, rows: Ints, points: Floats) -> Floats:
    """Returns the height of the ground at a point for each of these agents, who are down, or NaN."""
    floors = floor_heights(world, points) if world.terrain else world.agents.fall_floor[rows]
    under = escalators_under(world, points)
    for number, escalator in enumerate(world.scene.escalators):
        floors = np.where(under == number, escalator.heights(escalator.locate(points)[0]), floors)
    return floors


def escalators_under(world: World, points: Floats) -> Ints:
    """Returns the escalator that each point is on, or NONE."""
    found = np.full(len(points), NONE)
    for number, escalator in enumerate(world.scene.escalators):
        stations, left = escalator.locate(points)
        is_on = (stations >= 0) & (stations <= escalator.length) & (np.abs(left) < escalator.width / 2)
        found[is_on & (np.abs(points[:, 2] - escalator.heights(stations)) < 1)] = number
    return found


def note_floors(world: World, rows: Ints) -> None:
    """Notes the heights at which these agents, or their mounts, stand. With no ground, they fall to those."""
    agents = world.agents
    floors = np.where(agents.aloft, np.minimum(agents.position[:, 2], 0), agents.position[:, 2])
    agents.fall_floor[rows] = floors[rows]
    for row in rows[agents.is_attached[rows]].tolist():
        agents.fall_floor[row] = floors[agents.entity == agents.carrier[row]].sum()


def quarters_of(world: World, rows: Ints, pushes: Floats) -> Ints:
    """Returns whether each push goes ahead of its agent, to its left, back or to its right, as 0 to 3."""
    bearings = np.angle(as_complex(pushes)) - world.agents.heading[rows]
    return np.round(bearings / (np.pi / 2)).astype(np.int64) % 4


def clips_for(world: World, rows: Ints, wanted: Ints) -> Ints:
    """Returns each agent's clip for one of `FALLING_CLIPS`, or NONE if its character lacks it."""
    clips, agents = world.playback.clips, world.agents
    names = np.array([clips.imposed_names.index(name) for name in FALLING_CLIPS])
    choices = clips.imposed_choice[agents.character[rows], names[wanted]]
    return clips.draw_state_clips(choices, agents.key[rows], 0)


def play(world: World, rows: Ints, wanted: Ints, lacking: float) -> Floats:
    """Cuts to one of `FALLING_CLIPS` for each agent. Returns its seconds, or `lacking` if it has none."""
    agents, imposed = world.agents, world.playback.imposed
    imposed.cut(agents, rows)
    for clip in np.unique(wanted).tolist():
        imposed.play(agents, rows[wanted == clip], FALLING_CLIPS[clip], Rank.FALL)
    agents.fall_clip[rows] = wanted
    clips = clips_for(world, rows, wanted)
    rates = world.playback.clips.gestures_per_second[agents.character[rows], clips]
    # One with no clips at all only records the name.
    seconds = np.where(clips == NONE, lacking, USUAL_ONCE)
    return np.where(rates > 0, 1 / np.maximum(rates * agents.tempo[rows], 1e-9), seconds)


def have_clips(world: World, rows: Ints, wanted: Ints) -> Bools:
    """Returns who has its one of `FALLING_CLIPS`. An agent with no clips at all only records a name."""
    clips = clips_for(world, rows, wanted)
    return world.playback.clips.gestures_per_second[world.agents.character[rows], clips] > 0


def let_go_of_everything(world: World, rows: Ints) -> None:
    """Takes agents off their seats and their mounts, and out of their visits and journeys.

    They keep their goals. `ItemHandling` drops what they hold.
    """
    agents = world.agents
    world.playback.imposed.cut(agents, rows)
    world.playback.imposed.use_gaits(agents, rows, Rank.FALL)
    agents.fall_clip[rows] = NONE
    if agents.has_places:
        cancel(world, rows)
    if agents.has_riders:
        agents.carrier[rows], agents.ride_seat[rows], agents.bound_at[rows] = NONE, NONE, np.inf
        agents.ride_stage[rows], agents.is_gesturing_clip[rows] = Ride.OFF, False
    if agents.has_journeys:
        agents.destination[rows], agents.gate_end[rows], agents.passage[rows] = NONE, NONE, Passage.WAITING
    if agents.has_escalators:
        agents.underfoot[rows[agents.escalator[rows] != NONE]] = NONE
        agents.escalator[rows], agents.escalator_step[rows] = NONE, np.nan
    if agents.has_streets:
        agents.crossing[rows], agents.crossing_since[rows], agents.is_stray[rows] = NONE, np.nan, False
    # Its friends go on without it, and what it had claimed is free.
    agents.friend_group[rows] = 0
    is_held = agents.is_attached
    for holders in (world.static_entities.holder, agents.holder):
        is_freed = np.isin(holders, agents.entity[rows])
        holders[is_freed & ~is_held if holders is agents.holder else is_freed] = NONE
    for column in (agents.arc, agents.backing, agents.stalled, agents.impatience, agents.turning):
        column[rows] = 0
    agents.grade[rows] = agents.sharp_grade[rows] = 0

"""Turns agents' heads, for the brain functions that make them look at things."""

from ..animation.playback.seats import eye_heights
from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..language.call import Call


def look_at_point(call: Call, point: Floats) -> None:
    """Turns the agent's head to a point for this tick, as far as its neck allows."""
    call.agents.gaze[call.rows] = call.seen(point) - call.position


def look_at_entity(call: Call, entities: Ints) -> None:
    """Turns the agent's head to an entity or to another agent's face. None leaves the head alone."""
    world = call.world
    slots = world.snapshot.slots(entities)
    call, slots = call.subset(slots != NONE), slots[slots != NONE]
    points, is_agent = world.snapshot.position[slots], slots >= world.snapshot.first_agent
    rows = slots[is_agent] - world.snapshot.first_agent
    points[is_agent, 2] += eye_heights(world.agents, rows, world.playback.clips.height)
    look_at_point(call, points)

"""Keeps agents on course who must not swerve: those who step up a queue, and those who squeeze past one."""

from ..base.arrays import Floats
from ..base.vectors import dots
from ..world.world import World

_SLOWEST = 0.4  # of its desired speed


def keep_course(world: World, chosen: Floats) -> None:
    """Lets avoidance only slow down those who squeeze through. They still slide along walls and bodies."""
    agents = world.agents
    if agents.has_places and len(rows := agents.is_squeezing.nonzero()[0]):
        desired = agents.desired_velocity[rows]
        shares = dots(chosen[rows], desired) / dots(desired, desired).clip(1e-12)
        chosen[rows] = desired * shares.clip(_SLOWEST, 1)[:, None]
        agents.is_squeezing[rows], agents.impatience[rows] = False, 0

"""The feedback channel: what a brain can know of the clip that its agent plays."""

import numpy as np

from ..arrays import Bools, Floats
from ..language.call import Call
from ..language.registry import Registry


def register(registry: Registry) -> None:
    registry.topic = "Clips"

    @registry.for_agents.sense("clip_ends", "boolean")
    def clip_ends(call: Call) -> Bools:
        """True on the last tick of each loop of the clip, so that a transition then cuts nothing. Where no
        clip plays, always."""
        return call.world.playback.at_loop_point(call.agents, call.rows)

    @registry.for_agents.variable("clip_progress", "number")
    def clip_progress(call: Call) -> Floats:
        """How far through its loop the clip is, from 0 to 1."""
        return call.agents.phase[call.rows] % 1

    @registry.for_agents.variable("loop_nearness", "number")
    def loop_nearness(call: Call) -> Floats:
        """1 at the clip's loop point, falling to 0 half-way round."""
        return np.abs(2 * clip_progress(call) - 1)

"""Brain functions for the clips that an agent plays (the feedback channel), and for where it looks."""

import numpy as np

from ..animation.playback.imposed import Rank
from ..base.arrays import Bools, Floats
from ..base.errors import RefusedActionError
from ..language.call import Call
from ..language.registry import Registry
from ..senses.gaze import look_at_entity, look_at_point


def register(registry: Registry) -> None:
    registry.topic = "Clips"

    @registry.for_agents.action("play", clip="clip")
    def play(call: Call, clip: str) -> None:
        """Plays a clip in place of the state's own: once through, and on for as long as this is called. Once
        it is no longer called, setting off cuts it short."""
        if clip not in call.world.playback.clips.imposed_names:
            raise RefusedActionError("it needs a clip's name, as one text in quotes.")
        call.world.playback.imposed.play(call.agents, call.rows, clip, Rank.BRAIN)

    @registry.for_agents.sense("clip_ends", "boolean")
    def clip_ends(call: Call) -> Bools:
        """True on the last tick of each loop of the clip, so that a transition then cuts nothing. It is
        always true where no clip plays, or where one that plays once has ended."""
        return call.world.playback.at_loop_point(call.agents, call.rows)

    @registry.for_agents.variable("clip_progress", "number")
    def clip_progress(call: Call) -> Floats:
        """How far through its loop the clip is, from 0 to 1."""
        return call.agents.phase[call.rows] % 1

    @registry.for_agents.variable("loop_nearness", "number")
    def loop_nearness(call: Call) -> Floats:
        """1 at the clip's loop point, falling to 0 half-way round."""
        return np.abs(2 * clip_progress(call) - 1)

    @registry.for_agents.sense("gesture_ends", "boolean")
    def gesture_ends(call: Call) -> Bools:
        """True on the last tick of each loop of the state's gesture, as `clip_ends` is for its clip."""
        return call.world.playback.at_gesture_end(call.agents, call.rows)

    registry.for_agents.action("look_at", point="vector")(look_at_point)
    registry.for_agents.action("look_at", entity="entity")(look_at_entity)

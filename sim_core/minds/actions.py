"""The goals that need no code of the user's, in the brain language."""

from typing import NamedTuple

from ..scene.minds import FIGHT, FLEE_FROM, GO_TO, KILL, WANDER

IN_REACH = "distance(target) <= goal_reach"
LOST = "not senses(target)"  # never, for an agent with neither sight nor hearing

_APPROACH = f"""
if {IN_REACH}:
    face(target)
elif target:
    seek(target, goal_speed)
"""
_FLEE = """
if target:
    seek(position + 3 * normalize(position - target.position + 0.01 * forward), goal_speed)
"""
_WANDER = "seek(position + 3 * direction(heading + 0.35 * noise(time / 1.5)), goal_speed)"


class Action(NamedTuple):
    perform: str
    achieved: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


# A fight or a kill is achieved by striking: see strikes.py.
CODE = {
    GO_TO: Action(_APPROACH, (IN_REACH,), (LOST,)),
    FLEE_FROM: Action(_FLEE, (LOST,)),
    FIGHT: Action(_APPROACH, (), (LOST,)),
    KILL: Action(_APPROACH, (), (LOST,)),
    WANDER: Action(_WANDER),
}

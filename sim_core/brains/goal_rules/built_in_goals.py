"""The code of the built-in goal actions, in the brain language."""

from typing import NamedTuple

from ...scene.body_sizes import has_automatic_radius
from ...scene.decision_models import FIGHT, FLEE_FROM, GO_TO, KILL, WANDER
from ...scene.model import Scene

_IN_REACH = "distance(target) <= goal_reach"
# Large or long bodies cannot come so near. They stop at the gap that two people would have left.
_BODIES_IN_REACH = f"{_IN_REACH} or gap_to(target) <= max(goal_reach - 0.4, goal_reach / 4)"
LOST = "not senses(target)"  # never, for an agent with neither sight nor hearing

_APPROACH = """
if {in_reach}:
    face(target)
elif target:
    seek(target, goal_speed)
"""
_FLEE = """
if target:
    seek(position + 3 * normalize(position - target.position + 0.01 * forward), goal_speed)
"""
_WANDER = "seek(position + 3 * direction(heading + 0.35 * noise(time / 1.5)), goal_speed)"


class ActionCode(NamedTuple):
    perform: str
    achieved: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


def in_reach_condition(scene: Scene) -> str:
    """Returns the condition that an agent has reached its target."""
    has_sizes = any(emitter.characters and has_automatic_radius(scene, emitter) for emitter in scene.emitters)
    return _BODIES_IN_REACH if has_sizes else _IN_REACH


def action_code(action: str | None, scene: Scene) -> ActionCode:
    """Returns a built-in action's code. A fight or a kill is achieved by a strike: see common/fights.py."""
    is_there = in_reach_condition(scene)
    if scene.places and action == GO_TO:
        is_there = f"is_place(target) and arrived(target) or not is_place(target) and ({is_there})"
    approach = _APPROACH.format(in_reach=is_there)
    return {
        GO_TO: ActionCode(approach, (is_there,), (LOST,)),
        FLEE_FROM: ActionCode(_FLEE, (LOST,)),
        FIGHT: ActionCode(approach, (), (LOST,)),
        KILL: ActionCode(approach, (), (LOST,)),
        WANDER: ActionCode(_WANDER),
    }.get(action or "", ActionCode(""))

"""Who may fall in a scene, and the clips that this takes. Only those characters need a ragdoll."""

import re

from ..bodies_and_senses import BALL, ITEM, VEHICLE
from ..called_functions import calls_anywhere, calls_in_brain, calls_in_cues
from ..model import Emitter, Scene
from ..rides import BINDING_CALLS, may_take_seat
from ..sub_brains import body_of, brain_hierarchy, has_goals
from ..timeline import FALL_NOTE, THROW_NOTE

# Each four are for a push that goes ahead, to the left, back and to the right.
FALLS = "Fall Forward", "Fall Left", "Fall Back", "Fall Right"
HITS = "Hit Back", "Hit Right", "Hit Front", "Hit Left"
RISES = FROM_FRONT, FROM_BACK = "Get Up From Front", "Get Up From Back"
FALLING_CLIPS = (*FALLS, *HITS, *RISES)

STRIKING_SPEED = 3.5  # m/s: a vehicle or an obstacle that is slower only pushes people aside
JUMP_SPEED = 100.0  # m/s: one that is faster has been put somewhere else
OWN_FALL_CALLS, FELLING_CALLS = "(fall|fall_for|stagger)", "(knock_down|shove|strike)"

_DEAD = re.compile(r"(?<![a-z])(die|dies|dying|dead|death)(?![a-z])", re.I)


def has_falls(scene: Scene) -> bool:
    """Returns whether any agent may fall or stagger."""
    return any(may_fall(scene, emitter) for emitter in scene.emitters)


def may_fall(scene: Scene, emitter: Emitter) -> bool:
    """Returns whether an emitter's agents may fall or stagger, and so need a ragdoll and the clips for it."""
    if body_of(scene.brains, emitter.brain) in (BALL, ITEM, VEHICLE):
        return False
    if _may_be_felled(scene, emitter):
        return True
    may_ride = may_take_seat(scene, emitter) or calls_in_brain(scene, emitter.brain, BINDING_CALLS)
    return may_ride and _may_throw_riders(scene)


def is_named_for_dying(name: str) -> bool:
    return bool(_DEAD.search(name))


def _may_be_felled(scene: Scene, emitter: Emitter) -> bool:
    """Returns whether anything but a throw from a mount may bring an emitter's agents down."""
    index = scene.emitters.index(emitter)
    causes = [control.heeded_by for control in scene.controls if control.kind == "blast"]
    causes += [obstacle.heeded_by for obstacle in scene.obstacles if obstacle.knocks_down]
    for note in (direction for direction in scene.directions if direction.level == FALL_NOTE):
        crowds = {agent.emitter for agent in note.selection.agents}
        causes += [note.selection.groups] if not crowds or emitter.name in crowds else []
    return (
        any(index in scene.emitters_in(groups) for groups in causes)
        or bool(emitter.lock and emitter.lock.falls)
        or (not emitter.lock and _may_be_run_over(scene, emitter))
        or calls_in_brain(scene, emitter.brain, OWN_FALL_CALLS)
        or calls_in_cues(scene, OWN_FALL_CALLS)
        or calls_anywhere(scene, FELLING_CALLS)
    )


def _may_be_run_over(scene: Scene, emitter: Emitter) -> bool:
    """Returns whether some vehicles cannot brake, being locked, or agents may be put in front of others."""
    vehicles = [each for each in scene.emitters if body_of(scene.brains, each.brain) == VEHICLE]
    return any(each.lock for each in vehicles) or (
        bool(vehicles)
        and (calls_in_brain(scene, emitter.brain, "move_to") or calls_in_cues(scene, "move_to"))
    )


def _may_throw_riders(scene: Scene) -> bool:
    """Returns whether a note or some code throws riders off, or anybody may die or be felled."""
    roots = {emitter.brain for emitter in scene.emitters}
    states = (
        state for root in roots for each in brain_hierarchy(scene.brains, root) for state in each.states
    )
    return (
        any(direction.level == THROW_NOTE for direction in scene.directions)
        or calls_anywhere(scene, "fall_off")
        or any(is_named_for_dying(f"{state.name} {state.clip}") for state in states)
        or any(has_goals(scene.brains, root) for root in roots)
        or any(_may_be_felled(scene, emitter) for emitter in scene.emitters)
    )

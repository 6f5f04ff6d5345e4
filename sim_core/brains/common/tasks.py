"""A scene as it is run. Each task becomes a meta state of the brains that may be given it."""

import dataclasses
import functools
from types import MappingProxyType

from ...scene.brain import Brain, State
from ...scene.model import Scene
from ...scene.timeline import Direction, Selection
from ...scene_file.brains.brain import read_brain
from ...scene_file.common.table import Table

_WALK = ["if is_exit(goal):", "    seek(goal, speed)", "else:", "    arrive(goal, speed)"]
_ENDING = {"transition": [{"to": "there", "when": "not is_exit(goal) and arrived(goal)"}]}


def emitters_of(scene: Scene, selection: Selection) -> list[int]:
    """Those that can have agents in it."""
    named = {agent.emitter for agent in selection.agents}
    return [
        index
        for index in scene.emitters_in(selection.groups)
        if not named or scene.emitters[index].name in named
    ]


def task_state(brain: Brain, direction: Direction) -> str:
    name, own = (
        direction.name.replace("/", "\u2215"),
        {state.name for state in brain.states if not state.is_task},
    )
    while name in own:
        name += "_"
    return name


def as_run(scene: Scene) -> Scene:
    brains = dict(scene.brains)
    for direction in (each for each in scene.directions if each.level == "task"):
        called = direction.brain
        if called is None:
            walker = _going_there(stays=direction.until is not None)
            called, brains[walker.name] = walker.name, walker
        for root in dict.fromkeys(
            scene.emitters[index].brain for index in emitters_of(scene, direction.selection)
        ):
            state = State(
                task_state(brains[root], direction), "", "", "", None, None, called, False, (), "", None, True
            )
            if called != root:
                brains[root] = dataclasses.replace(brains[root], states=(*brains[root].states, state))
    # A lock may hold agents that were spawned, or that its emitter no longer has.
    emitters = tuple(
        dataclasses.replace(each, count=int(each.lock.birth_number.max(initial=-1)) + 1)
        if each.lock
        else each
        for each in scene.emitters
    )
    return dataclasses.replace(scene, brains=MappingProxyType(brains), emitters=emitters)


@functools.cache
def _going_there(*, stays: bool) -> Brain:
    states = (
        {"walk": {"perform": _WALK}}
        if stays
        else {"walk": {"perform": _WALK, **_ENDING}, "there": {"stop": True}}
    )
    name = "Hanibal's task: stay there" if stays else "Hanibal's task: go there"
    return dataclasses.replace(read_brain(name, Table({"state": states})), is_preset=True)

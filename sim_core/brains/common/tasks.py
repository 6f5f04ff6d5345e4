"""Prepares a scene for running: each task becomes a meta state of the brains that may be given it."""

import functools
from dataclasses import replace
from types import MappingProxyType

from ...scene.brain import Brain, State
from ...scene.model import Scene
from ...scene.timeline import Direction, Selection
from ...scene_file.brains.brain import read_brain
from ...scene_file.common.table import Table

_WALK = ["if is_exit(goal):", "    seek(goal, speed)", "else:", "    arrive(goal, speed)"]
_IS_THERE = ["not is_exit(goal) and arrived(goal)", "not is_place(goal) or finished_place()"]
_ENDING = {"transition": [{"to": "there", "when": _IS_THERE}]}


def selected_emitters(scene: Scene, selection: Selection) -> list[int]:
    """Returns the indices of the emitters whose agents a selection can include."""
    named = {agent.emitter for agent in selection.agents}
    emitters = scene.emitters_in(selection.groups)
    return [index for index in emitters if not named or scene.emitters[index].name in named]


def selected_brains(scene: Scene, selection: Selection) -> list[str]:
    """Returns the distinct brains of the emitters whose agents a selection can include."""
    return list(dict.fromkeys(scene.emitters[index].brain for index in selected_emitters(scene, selection)))


def task_state_name(brain: Brain, direction: Direction) -> str:
    """Returns the name of the meta state for a task, which differs from the brain's own states."""
    name = direction.name.replace("/", "\u2215")
    taken = {state.name for state in brain.states if not state.is_task}
    while name in taken:
        name += "_"
    return name


def runnable_scene(scene: Scene) -> Scene:
    """Returns the scene with its tasks as meta states, and with locked emitters' counts from their locks."""
    brains = dict(scene.brains)
    for direction in (direction for direction in scene.directions if direction.is_task):
        called = direction.brain
        if called is None:
            walker = _walking_brain(stays=direction.until is not None)
            called, brains[walker.name] = walker.name, walker
        for root in selected_brains(scene, direction.selection):
            name = task_state_name(brains[root], direction)
            state = State(name, "", "", "", None, None, called, False, (), "", None, is_task=True)
            if called != root:
                brains[root] = replace(brains[root], states=(*brains[root].states, state))
    # A lock may hold agents that were spawned, or that its emitter no longer has.
    emitters = tuple(
        replace(emitter, count=int(emitter.lock.birth_number.max(initial=-1)) + 1)
        if emitter.lock
        else emitter
        for emitter in scene.emitters
    )
    return replace(scene, brains=MappingProxyType(brains), emitters=emitters)


@functools.cache
def _walking_brain(*, stays: bool) -> Brain:
    """Returns the built-in brain for a task that has only a goal."""
    states = {"walk": {"perform": _WALK, **_ENDING}, "there": {"stop": True}}
    states = {"walk": {"perform": _WALK}} if stays else states
    name = "Hanibal's task: stay there" if stays else "Hanibal's task: go there"
    return replace(read_brain(name, Table({"state": states})), is_preset=True)

"""Tells which functions a scene's code calls, before that code is compiled."""

import re
from collections.abc import Iterable, Iterator

from .controls import Zone
from .model import Emitter, Scene
from .sub_brains import brain_hierarchy


def chooses_places(scene: Scene, emitter: Emitter) -> bool:
    """Returns whether an emitter's agents choose places for themselves."""
    return _is_called("choose_place(_together)?", _code_of(scene, emitter.brain))


def walks_paths(scene: Scene) -> bool:
    """Returns whether any agent may need a path: to a place or a point, or for an alarm or a note."""
    roots = {emitter.brain for emitter in scene.emitters}
    code = [
        *(text for root in roots for text in _code_of(scene, root)),
        *(d.perform for d in scene.directions),
    ]
    has_alarms = any(control.kind == "alarm" for control in scene.controls)
    has_notes = any(direction.is_note for direction in scene.directions)
    return (
        bool(scene.places)
        or has_alarms
        or has_notes
        or _is_called("(walk_to|join_friends|mount|pick_up|put_down|hand_over)", code)
    )


def calls_in_brain(scene: Scene, root: str, pattern: str) -> bool:
    """Returns whether a brain, or one that it calls, calls a function whose name matches a pattern."""
    return _is_called(pattern, _code_of(scene, root))


def calls_in_cues(scene: Scene, pattern: str) -> bool:
    """Returns whether an event, a direction, a task's brain or a zone calls such a function."""
    zones = [control.form for control in scene.controls if isinstance(control.form, Zone)]
    code = [*(event.do for event in scene.events), *(direction.perform for direction in scene.directions)]
    code += [text for zone in zones for text in (zone.enter, zone.leave)]
    code += [text for task in scene.directions if task.brain for text in _code_of(scene, task.brain)]
    return _is_called(pattern, code)


def _is_called(pattern: str, code: Iterable[str]) -> bool:
    call = re.compile(rf"^[^#\n]*\b{pattern}\s*\(", re.MULTILINE)
    return any(map(call.search, code))


def _code_of(scene: Scene, root: str) -> Iterator[str]:
    """Yields the code of the states and transitions of a brain, and of those that it calls."""
    for brain in brain_hierarchy(scene.brains, root):
        for state in brain.states:
            yield from (state.enter, state.perform, state.leave)
            for transition in state.transitions:
                yield from (transition.do, *transition.when)

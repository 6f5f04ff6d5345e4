"""Tells which functions a scene's code calls, and which clips it plays, before that code is compiled."""

import ast
import dataclasses
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress

from .controls import Zone
from .model import Emitter, Scene
from .sub_brains import brain_hierarchy

_TEXT = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
# Comments and other texts are matched too, so that a call inside one is passed over.
_CALL = re.compile(rf"\bplay[\s(]*\(\s*({_TEXT})|{_TEXT}|#.*")


def chooses_places(scene: Scene, emitter: Emitter) -> bool:
    """Returns whether an emitter's agents choose places for themselves."""
    return is_called_in(list(_code_of(scene, emitter.brain)), "choose_place(_together)?")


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
        or is_called_in(code, "(walk_to|join_friends|mount|pick_up|put_down|hand_over|shake_hands)")
    )


def calls_in_brain(scene: Scene, root: str, pattern: str) -> bool:
    """Returns whether a brain, or one that it calls, calls a function whose name matches a pattern."""
    return is_called_in(list(_code_of(scene, root)), pattern)


def calls_in_cues(scene: Scene, pattern: str) -> bool:
    """Returns whether an event, a direction, a task's brain or a zone calls such a function."""
    zones = [control.form for control in scene.controls if isinstance(control.form, Zone)]
    code = [*(event.do for event in scene.events), *(direction.perform for direction in scene.directions)]
    code += [text for zone in zones for text in (zone.enter, zone.leave)]
    code += [text for task in scene.directions if task.brain for text in _code_of(scene, task.brain)]
    return is_called_in(code, pattern)


def calls_anywhere(scene: Scene, pattern: str) -> bool:
    """Returns whether any emitter's brain or any cue calls such a function."""
    brains = {emitter.brain for emitter in scene.emitters}
    return calls_in_cues(scene, pattern) or any(calls_in_brain(scene, brain, pattern) for brain in brains)


def _code_of(scene: Scene, root: str) -> Iterator[str]:
    """Yields the code of the states and transitions of a brain, and of those that it calls."""
    for brain in brain_hierarchy(scene.brains, root):
        for state in brain.states:
            yield from (state.enter, state.perform, state.leave)
            for transition in state.transitions:
                yield from (transition.do, *transition.when)


def clips_played_in(part: object) -> Iterator[str]:
    """Yields the clips that are played by a text of code, or by any code in a model or a document."""
    for code in _texts_in(part):
        for quoted in filter(None, _CALL.findall(code) if "play" in code else ()):
            # The check of the code reports a faulty escape.
            name = ""
            with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                name = ast.literal_eval(quoted)
            yield from filter(None, [name])


def is_called_in(part: object, function: str) -> bool:
    """Returns whether any code in a model or a document calls a function whose name matches a pattern."""
    call = re.compile(rf"^[^#\n]*\b{function}\s*\(", re.MULTILINE)
    return any("(" in code and call.search(code) for code in _texts_in(part))


def _texts_in(part: object) -> Iterator[str]:
    """Yields every text in a model or a document that may be code."""
    if isinstance(part, str):
        yield part
    elif dataclasses.is_dataclass(part):
        yield from _texts_in(vars(part))
    elif isinstance(part, Mapping):
        yield from _texts_in([value for key, value in part.items() if key not in ("note", "properties")])
    elif isinstance(part, list | tuple):
        for each in part:
            yield from _texts_in(each)

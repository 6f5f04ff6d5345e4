"""The one list of all that is wrong with a shot, each entry with what is at fault. It is not saved."""

import re
from typing import NamedTuple, TypeVar

from bpy.types import Object, Scene

from ....sim_core.base.errors import Problem
from ....sim_core.scene_file.common.table import normalize_name
from ...bake.collisions import standing_collisions
from ...brain_editor.nodes.findings import core_name_of, findings
from ...properties.access import (
    brain_trees,
    label_of_object,
    objects_with_settings,
    public_name,
    role_of,
    settings_of,
)
from ...properties.cues import cue_names, stored_agent_name
from ...properties.object_and_scene import HanibalFinding
from ...properties.text_lines import lines_in
from .jobs import status

Named = TypeVar("Named")


class ListedProblem(NamedTuple):
    text: str
    is_error: bool
    object: str = ""  # its full name
    brain: str = ""
    node: str = ""  # see `core_name_of`
    cue: int | None = None  # among the scene's markers
    fix: int | None = None
    collision: int | None = None  # among the scene's


listed: list[ListedProblem] = []


def update_problems(scene: Scene) -> None:
    """Rebuilds the list from the last job, the checks and the fixes' notes, with errors first."""
    settings = settings_of(scene)
    # The check follows the artist's edits, and so will also say when this is mended.
    if status.problem in map(str, findings.problems):
        status.problem = ""
    found = [
        *([Problem(None, None, status.problem)] if status.problem and not findings.fault else []),
        *findings.all_problems(),
        *(Problem(None, None, text, is_error=False) for text in lines_in(settings.overflows)),
    ]
    notes = [(index, fix.note) for index, fix in enumerate(settings.fixes) if fix.note and not fix.is_muted]
    listed[:] = (ListedProblem(note, False, fix=index) for index, note in notes)
    listed.extend(
        ListedProblem(row.message, False, fix=fix, collision=index)
        for index, row, fix in standing_collisions(scene)
    )
    if found or settings.check.findings:
        locator = _FaultLocator(scene)
        on_routes = map(locator.locate_finding, settings.check.findings)
        listed[:0] = [*map(locator.locate_problem, dict.fromkeys(found)), *on_routes]
    listed.sort(key=lambda problem: not problem.is_error)


class _FaultLocator:
    """Finds what is at fault from a message's words, such as: Emitter "West". A name may hold quotes."""

    def __init__(self, scene: Scene) -> None:
        self._objects = [obj for obj in objects_with_settings(scene) if role_of(obj) != "NONE"]
        self._labels = {label_of_object(obj): obj for obj in self._objects}
        self._names = {f'"{name}"': obj for obj in self._objects for name in (obj.name, public_name(obj))}
        self._brains = {f'brain "{public_name(tree)}"': public_name(tree) for tree in brain_trees()}
        markers = list(scene.timeline_markers)
        self._cues = {
            f'{word} "{name}"': markers.index(marker)
            for marker, name in cue_names(scene).items()
            for word in ("event", "direction")
        }
        fixes = enumerate(settings_of(scene).fixes)
        self._fixes = {f'of "{stored_agent_name(fix)}"': index for index, fix in fixes if not fix.is_muted}

    def locate_problem(self, problem: Problem) -> ListedProblem:
        """Returns a problem with the object, brain, node, cue or fix that its text names."""
        text = str(problem)
        obj, brain = _first_in(text, self._labels), _first_in(text, self._brains)
        cue, fix = _first_in(text, self._cues), _first_in(text, self._fixes)
        if obj is None and brain is None and cue is None and fix is None:
            without_hint = re.sub(r"Did you mean .*", "", text)
            obj = _first_in(without_hint, self._names) or self._emitter_using(problem.brain)
        name, node = obj.name_full if obj else "", core_name_of(problem) or ""
        return ListedProblem(text, problem.is_error, name, brain or "", node, cue, fix)

    def locate_finding(self, finding: HanibalFinding) -> ListedProblem:
        """Returns a finding of the route check with the object that it is about."""
        objects = (obj for obj in self._objects if role_of(obj) == finding.role)
        names = (obj.name_full for obj in objects if normalize_name(public_name(obj)) == finding.name)
        return ListedProblem(finding.message, finding.is_error, next(names, ""))

    def _emitter_using(self, preset: str | None) -> Object | None:
        """Returns an emitter with this preset, to select instead: a preset has no nodes to show."""
        emitters = (obj for obj in self._objects if role_of(obj) == "EMITTER")
        pairs = ((obj, settings_of(obj).emitter) for obj in emitters)
        return next((obj for obj, emitter in pairs if not emitter.brain and emitter.preset == preset), None)


def _first_in(text: str, by_phrase: dict[str, Named]) -> Named | None:
    """Returns the value of the text's earliest phrase, capitalised or not. In a tie, the longer wins."""
    text = normalize_name(text)
    matches = (
        (text.find(normalize_name(first + phrase[1:])), -len(phrase), phrase)
        for phrase in by_phrase
        for first in (phrase[0].upper(), phrase[0].lower())
    )
    found = min((match for match in matches if match[0] >= 0), default=None)
    return by_phrase[found[2]] if found else None

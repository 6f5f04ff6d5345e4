"""The one list of all that is wrong with a shot, each entry with what is at fault. It is not saved."""

import re
from typing import Any, NamedTuple, TypeVar

from ....sim_core.base.errors import Problem
from ....sim_core.scene_file.common.table import same_spelling
from ...brain_editor.nodes.annotations import findings, subject_of
from ...properties.access import brain_trees, label_of_object, public_name, role_of, settings_of
from ...properties.cues import agent_in, cue_names
from ...properties.lines import lines_in
from .jobs import status

Named = TypeVar("Named")


class Listed(NamedTuple):
    text: str
    is_error: bool
    object: str = ""  # its full name
    brain: str = ""
    node: str = ""  # see `subject_of`
    cue: int | None = None  # among the scene's markers
    fix: int | None = None


listed: list[Listed] = []


def update_problems(scene: Any) -> None:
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
    listed[:] = (Listed(note, False, fix=index) for index, note in notes)
    if found or settings.check.findings:
        suspects = _Suspects(scene)
        listed[:0] = [*map(suspects.of_problem, found), *map(suspects.of_finding, settings.check.findings)]
    listed.sort(key=lambda each: not each.is_error)


class _Suspects:
    """Messages name what is at fault as in: Emitter "West". A name may itself hold quotes."""

    def __init__(self, scene: Any) -> None:
        self._objects = [obj for obj in scene.objects if role_of(obj) != "NONE"]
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
        self._fixes = {f'of "{agent_in(fix)}"': index for index, fix in fixes if not fix.is_muted}

    def of_problem(self, problem: Problem) -> Listed:
        text = str(problem)
        obj, brain = _first_in(text, self._labels), _first_in(text, self._brains)
        cue, fix = _first_in(text, self._cues), _first_in(text, self._fixes)
        if obj is None and brain is None and cue is None and fix is None:
            obj = _first_in(re.sub(r"Did you mean .*", "", text), self._names) or self._user_of(problem.brain)
        node = subject_of(problem) or ""
        return Listed(text, problem.is_error, obj.name_full if obj else "", brain or "", node, cue, fix)

    def of_finding(self, finding: Any) -> Listed:
        own = (obj for obj in self._objects if role_of(obj) == finding.role)
        names = (obj.name_full for obj in own if same_spelling(public_name(obj)) == finding.name)
        return Listed(finding.message, finding.is_error, next(names, ""))

    def _user_of(self, preset: str | None) -> Any:
        """A preset has no nodes to show."""
        emitters = (obj for obj in self._objects if role_of(obj) == "EMITTER")
        own = ((obj, settings_of(obj).emitter) for obj in emitters)
        return next((obj for obj, emitter in own if not emitter.brain and emitter.preset == preset), None)


def _first_in(text: str, named: dict[str, Named]) -> Named | None:
    """A phrase may begin with a capital or not. Of two that begin at one place, the longer counts."""
    text = same_spelling(text)
    places = (
        (text.find(same_spelling(first + phrase[1:])), -len(phrase), phrase)
        for phrase in named
        for first in (phrase[0].upper(), phrase[0].lower())
    )
    found = min((each for each in places if each[0] >= 0), default=None)
    return named[found[2]] if found else None

"""What brains can know of a Blender scene: emitters and entities without their shapes, and the brains."""

from collections.abc import Iterator
from typing import Any

import bpy

from ...sim_core.brains.checks import stray_states
from ...sim_core.errors import HanibalError, Problem, suggestion
from ...sim_core.scene.calls import Brains, agent_properties, clips_played, family_of
from ...sim_core.scene.table import same_spelling
from ...sim_core.scene.text import Document
from ...sim_core.scene.values import Type
from ..brain_editor.read import BrainReader
from ..characters.clips import missing_clip_problem, state_table
from ..characters.puppet import Needs
from ..properties.access import (
    brain_trees,
    characters_of,
    check_format,
    emitter_ids,
    goals_of,
    names_in,
    public_name,
    role_of,
    settings_of,
    with_role,
)
from ..properties.lines import lines_in
from ..properties.rows import declaration_in, own_values
from ..units import as_typed


class Cast:
    """Faults in emitters and in chains of targets are gathered in `problems`, and those parts left out."""

    def __init__(self, scene: bpy.types.Scene, *, with_unused_brains: bool) -> None:
        self._scene = scene
        ids = emitter_ids(scene)
        self.targets, self.entities = with_role(scene, "TARGET"), with_role(scene, "ENTITY")
        for owner in (scene, *ids, *self.targets, *self.entities):
            check_format(owner)
        self.reader = BrainReader(brain_trees() if with_unused_brains else ())
        self.tables = {
            obj: _traits(settings_of(obj).entity, obj.name) for obj in (*self.targets, *self.entities)
        }
        self.emitters: list[Any] = []
        self.problems: list[Problem] = []
        for obj, random_id in ids.items():
            try:
                self.tables[obj] = self._emitter(settings_of(obj).emitter, random_id)
                self.emitters.append(obj)
            except HanibalError as error:
                self.problems.append(Problem(None, None, str(error), f'Emitter "{obj.name}"'))
        for obj in self.targets:
            try:
                self.tables[obj] |= self._onward(settings_of(obj).target)
            except HanibalError as error:
                self.problems.append(Problem(None, None, str(error), f'Target "{obj.name}"'))
        for obj in self.entities:
            entity = settings_of(obj).entity
            self.tables[obj]["kind"] = entity.kind or None
            self.tables[obj]["properties"] |= own_values(entity.settings) if entity.kind else {}
        # Code can reach the shared properties of a brain that no emitter has.
        code = repr(
            [self.reader.documents, list(self.tables.values()), lines_in(settings_of(scene).world.perform)]
        )
        for tree in brain_trees():
            if (
                any(row.is_shared and f".{row.name}" in code for row in tree.properties)
                and public_name(tree) in code
            ):
                self.reader.add(tree)
        self.problems += self.reader.all_problems()

    def document(self, shapes: dict[Any, Document]) -> Document:
        def tables(objects: list[Any]) -> list[Document]:
            return [{"name": public_name(obj), **self.tables[obj], **shapes[obj]} for obj in objects]

        world = _traits(settings_of(self._scene).world, "World")
        return {
            "emitter": tables(self.emitters),
            "target": tables(self.targets),
            "entity": tables(self.entities),
            "world": {key: world[key] for key in ("properties", "perform")},
            "brain": self.reader.documents,
        }

    def clips(self, brains: Brains) -> tuple[dict[Any, Needs], list[Problem]]:
        """What each character has to play, and what is wrong with that."""
        roots: dict[Any, list[str]] = {}
        for obj in self.emitters:
            for character in characters_of(settings_of(obj).emitter):
                roots.setdefault(character, []).append(self.tables[obj]["brain"])
        needs, problems = {}, []
        for character, own in roots.items():
            own, table = list(dict.fromkeys(own)), state_table(character)
            played = [each for root in own for each in clips_played(brains, root, table)]
            gestures = {
                state.gesture for root in own for brain in family_of(brains, root) for state in brain.states
            }
            names = {clip for clip, _, _ in played}
            needs[character] = Needs(names, names & gestures)
            problems += [missing_clip_problem(character, *each) for each in played]
            listed = [
                same_spelling(row.name) for row in settings_of(character).character.state_clips if row.name
            ]
            problems += [
                *stray_states(brains, character.name, listed),
                *_look_problems(character, brains, own),
            ]
        return needs, list(filter(None, problems))

    def _goals(self, settings: Any, kind: str) -> list[str]:
        for goal in goals_of(settings):
            if goal not in self.targets:
                fault = "is no longer in the scene" if role_of(goal) == "TARGET" else "is not a target"
                raise HanibalError(f'its {kind} "{goal.name}" {fault}. Choose another {kind}.')
        return list(map(public_name, goals_of(settings)))

    def _onward(self, target: Any) -> Document:
        """The panel hides what does not apply, so that must not count."""
        if target.arrival != "REST" or not goals_of(target):
            return {}
        wait = {"min": as_typed(target.wait_min), "max": as_typed(target.wait_max)}
        return {"next": self._goals(target, "next target"), "wait": wait}

    def _emitter(self, emitter: Any, random_id: int) -> Document:
        goals = self._goals(emitter, "goal")
        for character in characters_of(emitter):
            if character.is_missing:
                raise HanibalError(
                    f'the library of "{character.name}" is missing. Relocate it, or choose another character.'
                )
            if role_of(character) != "CHARACTER":
                raise HanibalError(
                    f'"{character.name}" is not a character. Give it that role, or choose another.'
                )
        return {
            "id": random_id,
            "brain": self.reader.add_user(emitter),
            "goal": goals,
            "friends": as_typed(emitter.friends),
            "start_frame": emitter.start_frame if emitter.use_start_frame else None,
            "groups": names_in(emitter.groups),
            "properties": own_values(emitter.properties),
        }


def _traits(entity: Any, owner: str) -> Document:
    names = [row.name for row in entity.properties]
    for name in names:
        if names.count(name) > 1:
            raise HanibalError(f'"{owner}" has two properties called "{name}". Rename one.')
    return {
        "groups": names_in(entity.groups),
        "properties": {row.name: declaration_in(row) for row in entity.properties},
        "perform": lines_in(entity.perform),
    }


def _look_problems(character: Any, brains: Brains, roots: list[str]) -> Iterator[Problem]:
    declared = (each for root in roots for each in agent_properties(brains, root).items())
    known = {name for name, each in declared if each.type in (Type.NUMBER, Type.BOOLEAN)}
    for name in (row.name.strip() for row in settings_of(character).character.looks):
        if name and name not in known:
            fault = f'its brains have no number or boolean "{name}". {suggestion(name, known)}'
            yield Problem(None, None, fault, f'Character "{character.name}", Looks')

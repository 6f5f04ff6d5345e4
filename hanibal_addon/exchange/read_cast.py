"""What brains can know of a Blender scene: emitters and entities without their shapes, and the brains."""

from typing import Any

import bpy

from ...sim_core.brains.checks import stray_states
from ...sim_core.errors import HanibalError, Problem
from ...sim_core.scene.calls import Brains, clips_played
from ...sim_core.scene.table import same_spelling
from ...sim_core.scene.text import Document
from ..brain_editor.read import BrainReader
from ..characters.clips import missing_clip_problem, state_clips_of
from ..properties.access import (
    brain_trees,
    check_format,
    emitter_ids,
    names_in,
    role_of,
    settings_of,
    with_role,
)
from ..properties.lines import lines_in
from ..properties.rows import declaration_in, own_values


class Cast:
    """Faults in emitters are gathered in `problems`, and those emitters left out."""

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
        for obj in self.entities:
            entity = settings_of(obj).entity
            self.tables[obj]["kind"] = entity.kind or None
            self.tables[obj]["properties"] |= own_values(entity.settings) if entity.kind else {}
        self.problems += self.reader.all_problems()

    def document(self, shapes: dict[Any, Document]) -> Document:
        def tables(objects: list[Any]) -> list[Document]:
            return [{"name": obj.name_full, **self.tables[obj], **shapes[obj]} for obj in objects]

        world = _traits(settings_of(self._scene).world, "World")
        return {
            "emitter": tables(self.emitters),
            "target": tables(self.targets),
            "entity": tables(self.entities),
            "world": {key: world[key] for key in ("properties", "perform")},
            "brain": self.reader.documents,
        }

    def clips(self, brains: Brains) -> tuple[dict[Any, set[str]], list[Problem]]:
        """The clips that each character has to play, and what is wrong with them."""
        names: dict[Any, set[str]] = {}
        missing = []
        users = ((settings_of(obj).emitter.character, self.tables[obj]["brain"]) for obj in self.emitters)
        for character, root in dict.fromkeys(users):
            if character:
                table = {
                    state: same_spelling(action.name) for state, action in state_clips_of(character).items()
                }
                played = clips_played(brains, root, table)
                names.setdefault(character, set()).update(clip for clip, _, _ in played)
                missing += [missing_clip_problem(character, *each) for each in played]
                missing += stray_states(brains, character.name, table)
        return names, list(filter(None, missing))

    def _emitter(self, emitter: Any, random_id: int) -> Document:
        if emitter.goal and emitter.goal not in self.targets:
            fault = "is no longer in the scene" if role_of(emitter.goal) == "TARGET" else "is not a target"
            raise HanibalError(f'its goal "{emitter.goal.name}" {fault}. Choose another goal.')
        if emitter.character and role_of(emitter.character) != "CHARACTER":
            raise HanibalError(
                f'"{emitter.character.name}" is not a character. Give it that role, or choose another.'
            )
        return {
            "id": random_id,
            "brain": self.reader.add_user(emitter),
            "goal": emitter.goal and emitter.goal.name_full,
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

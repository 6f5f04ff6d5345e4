"""What brains can know of a Blender scene: emitters and entities without shapes, cues, and the brains."""

from collections.abc import Collection, Iterator
from typing import Any

import bpy

from ....sim_core.base.errors import HanibalError, Problem
from ....sim_core.scene.model import Emitter
from ....sim_core.scene.settings import settings_in
from ....sim_core.scene_file.common.table import same_spelling
from ....sim_core.scene_file.common.text import Document
from ...blender.time_stretching import shot_frames
from ...blender.units import as_typed, metres_per_unit
from ...brain_editor.read import BrainReader
from ...brain_editor.read_context import name_of_tree
from ...properties.access import (
    CONTROLS,
    ENTITY_ROLES,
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
from ...properties.declared import typed_value
from ...properties.former_names import all_names
from ...properties.lines import lines_in
from ...properties.random_ids import in_order_of_ids, names_of_objects, names_of_rows, written_ids
from ...properties.rows import declaration_in, own_values
from ..common.images import check_images
from ..common.muted_brains import muted_properties
from ..common.name_resolution import Meanings, brains_of
from ..common.unlinked_objects import stray_problems
from .controls import HEEDED, control_settings
from .cues import cue_tables


class Cast:
    """Faults in emitters and in chains of targets are gathered in `problems`, and those parts left out."""

    def __init__(self, scene: bpy.types.Scene, *, with_unused_brains: bool) -> None:
        for owner in (scene, *scene.objects):
            check_format(owner)
        ids, self._meanings = emitter_ids(scene), Meanings(scene)
        placed = in_order_of_ids(with_role(scene, *ENTITY_ROLES))
        self.targets, self.entities, self.controls = (
            [obj for obj in placed if role_of(obj) in roles] for roles in (("TARGET",), ("ENTITY",), CONTROLS)
        )
        check_images([*self.controls, *ids], shot_frames(scene))
        self.reader = BrainReader(brain_trees() if with_unused_brains else ())
        self.tables = {
            obj: _traits(settings_of(obj).entity, obj.name)
            for obj in (*self.targets, *self.entities, *self.controls)
        }
        for obj, own_id in written_ids(names_of_objects(placed)).items():
            self.tables[obj]["id"] = own_id
        for obj in self.controls:
            self.tables[obj] |= control_settings(obj, metres_per_unit(scene))
            if role_of(obj) in HEEDED:
                self.tables[obj]["heeded_by"] = self._meanings.groups_in(
                    settings_of(obj).control.heeded_by, obj
                )
        self.tables = {obj: self._meanings.seen_from(obj).table(table) for obj, table in self.tables.items()}
        self._world = self._meanings.seen_from().table(_traits(settings_of(scene).world, "World"))
        self.emitters: list[Any] = []
        self.muted: dict[Any, Collection[str]] = {}  # by emitter: the properties of its muted sub-brains
        self.problems = stray_problems(scene, has_crowd=bool(ids))
        for obj, random_id in ids.items():
            try:
                self.muted[obj] = muted_properties(obj).keys()
                self.tables[obj] = self._emitter(settings_of(obj).emitter, random_id, self.muted[obj])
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
        self.cues = cue_tables(scene, self.reader, self._meanings, self.problems)
        self._finish_brains()
        self.problems += self.reader.all_problems()

    def document(self, shapes: dict[Any, Document]) -> Document:
        def tables(objects: list[Any]) -> list[Document]:
            return [{"name": public_name(obj), **self.tables[obj], **shapes[obj]} for obj in objects]

        return {
            "emitter": tables(self.emitters),
            "target": tables(self.targets),
            "entity": tables(self.entities),
            **{
                kind: tables([obj for obj in self.controls if role_of(obj) == role])
                for role, kind in CONTROLS.items()
            },
            **self.cues,
            "world": {key: self._world[key] for key in ("properties", "perform")},
            "brain": self.reader.documents,
            "former_names": self._meanings.former_names(self.reader.documents),
        }

    def recorded(self, listed: list[str]) -> Iterator[str]:
        """Yields the properties that Record lists, each with the present name of the entity that has it."""
        renamed = self._meanings.seen_from().entities
        for entry in listed:
            owner, dot, name = same_spelling(entry).rpartition(".")
            yield from [f"{renamed.get(owner, owner)}.{name}"] if dot else name.split()

    def _finish_brains(self) -> None:
        documents = self.reader.documents
        # Code can reach the shared properties of a brain that no emitter has.
        code = repr([documents, list(self.tables.values()), self.cues, self._world])
        for tree in brain_trees():
            is_read = any(row.is_shared and f".{row.name}" in code for row in tree.properties)
            if is_read and any(repr(name)[1:-1] in code for name in all_names(tree)):
                self.reader.add(tree)
        written = {
            tree: documents[name] for tree in brain_trees() if (name := name_of_tree(tree)) in documents
        }
        for tree, document in written.items():
            documents[name_of_tree(tree)] = self._meanings.seen_from(tree).brain(document)
        for obj in self.emitters:
            own = self._meanings.seen_from(obj)
            for tree in (tree for tree in brains_of(obj) if own != self._meanings.seen_from(tree)):
                if tree in written and own.brain(written[tree]) != documents[name_of_tree(tree)]:
                    doubt = (
                        f'its brain "{tree.name}" names the objects of another copy of this set-up. '
                        "For it to mean those of its own, give it a copy of that brain."
                    )
                    self.problems.append(Problem(None, None, doubt, f'Emitter "{obj.name}"', is_error=False))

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

    def _emitter(self, emitter: Any, random_id: int, muted: Collection[str]) -> Document:
        rows = [row for row in emitter.properties if row.name not in muted]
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
        for row in rows:
            if row.draw.kind == "MAP" and not row.draw.map:
                raise HanibalError(f'"{row.name}" is read from a map, and has none. Choose one.')
        return {
            "id": random_id,
            "brain": self.reader.add_user(emitter),
            "goal": goals,
            # Stored checksums cover these two here. `placement_document` gives all declared settings.
            **{key: typed_value(emitter, settings_in(Emitter)[key]) for key in ("friends", "start_frame")},
            "rate": as_typed(emitter.rate) if emitter.use_rate and emitter.placement != "SPAWNED" else None,
            "groups": names_in(emitter.groups),
            "properties": own_values(rows),
        }


def _traits(entity: Any, owner: str) -> Document:
    names = [row.name for row in entity.properties]
    for name in names:
        if names.count(name) > 1:
            raise HanibalError(f'"{owner}" has two properties called "{name}". Rename one.')
    ids = written_ids(names_of_rows(entity.properties))
    return {
        "groups": names_in(entity.groups),
        "properties": {row.name: declaration_in(row) | {"id": ids[row]} for row in entity.properties},
        "perform": lines_in(entity.perform),
    }

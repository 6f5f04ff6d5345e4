"""Reads what brains can know of a Blender scene: emitters and entities without shapes, cues and brains."""

from collections.abc import Collection, Iterator

from bpy.types import Object, Scene

from ....sim_core.base.errors import HanibalError, Problem
from ....sim_core.scene.model import Emitter
from ....sim_core.scene.settings import settings_in
from ....sim_core.scene_file.common.table import normalize_name
from ....sim_core.scene_file.common.text import Document
from ...blender.time_stretching import shot_frames
from ...blender.units import metres_per_unit, without_float_noise
from ...brain_editor.read import BrainReader
from ...brain_editor.read_context import name_of_tree
from ...characters.riding.mounts import cast_of, checked_ride
from ...properties import access
from ...properties.access import (
    CONTROLS,
    GOAL_ROLES,
    goals_of,
    public_name,
    role_of,
    settings_of,
    split_names,
)
from ...properties.declared import typed_value
from ...properties.emitter import HanibalEmitter
from ...properties.environment import HanibalPlace
from ...properties.former_names import all_names
from ...properties.object_and_scene import HanibalEntity, HanibalTarget
from ...properties.property_rows import declaration_in, overridden_values
from ...properties.random_ids import in_order_of_ids, names_of_objects, names_of_rows, written_ids
from ...properties.text_lines import lines_in
from ..common.images import check_images
from ..common.muted_brains import muted_properties
from ..common.name_resolution import NameResolver, brain_trees_of
from ..common.unlinked_objects import unlinked_object_problems
from .controls import GROUP_FILTERED_ROLES, control_settings
from .cues import cue_tables
from .places import place_settings


class EntityTables:
    """A scene's emitters, entities, cues and brains as tables. Faulty parts are left out, in `problems`."""

    def __init__(self, scene: Scene, *, with_unused_brains: bool) -> None:
        access.check_format(scene)
        for obj in access.objects_with_settings(scene):
            access.check_format(obj)
        ids, self._names = access.emitter_ids(scene), NameResolver(scene)
        placed = in_order_of_ids(access.objects_with_role(scene, *access.ENTITY_ROLES))
        self.targets, self.places, self.entities, self.controls = (
            [obj for obj in placed if role_of(obj) in roles]
            for roles in (("TARGET",), ("PLACE",), ("ENTITY",), CONTROLS)
        )
        check_images([*self.controls, *ids], shot_frames(scene))
        self.reader = BrainReader(access.brain_trees() if with_unused_brains else ())
        by_role = (*self.targets, *self.places, *self.entities, *self.controls)
        self.by_object = {obj: _entity_table(settings_of(obj).entity, obj.name) for obj in by_role}
        for obj, written_id in written_ids(names_of_objects(placed)).items():
            self.by_object[obj]["id"] = written_id
        for obj in self.controls:
            self.by_object[obj] |= control_settings(obj, metres_per_unit(scene))
            if role_of(obj) in GROUP_FILTERED_ROLES:
                listed = settings_of(obj).control.heeded_by
                self.by_object[obj]["heeded_by"] = self._names.resolve_groups(listed, obj)
        for obj, table in self.by_object.items():
            self.by_object[obj] = self._names.renaming_for(obj).table(table)
        self._world = self._names.renaming_for().table(_entity_table(settings_of(scene).world, "World"))
        self.emitters: list[Object] = []
        self.muted: dict[Object, Collection[str]] = {}  # by emitter: the properties of its muted sub-brains
        self.problems = list(unlinked_object_problems(scene, has_crowd=bool(ids)))
        for obj, random_id in ids.items():
            try:
                self.muted[obj] = muted_properties(obj).keys()
                self.by_object[obj] = self._emitter_table(obj, random_id)
                self.emitters.append(obj)
            except HanibalError as error:
                self.problems.append(Problem(None, None, str(error), f'Emitter "{obj.name}"'))
        for obj in self.targets:
            try:
                self.by_object[obj] |= self._next_targets(settings_of(obj).target)
            except HanibalError as error:
                self.problems.append(Problem(None, None, str(error), f'Target "{obj.name}"'))
        for obj in self.places:
            place = settings_of(obj).place
            self.by_object[obj] |= place_settings(place)
            self.by_object[obj]["used_by"] = self._names.resolve_groups(place.used_by, obj)
            if place.kind == "STOP":
                self.by_object[obj]["served_by"] = self._names.resolve_groups(place.served_by, obj)
            try:
                self.by_object[obj]["next"] = self._goal_names(place, "next target")
            except HanibalError as error:
                self.problems.append(Problem(None, None, str(error), f'Place "{obj.name}"'))
        for obj in self.entities:
            entity = settings_of(obj).entity
            self.by_object[obj]["kind"] = entity.kind or None
            self.by_object[obj]["properties"] |= overridden_values(entity.settings) if entity.kind else {}
        self.cues = cue_tables(scene, self.reader, self._names, self.problems)
        self._finish_brains()
        self.problems += self.reader.all_problems()

    def document(self, shapes: dict[Object, Document]) -> Document:
        """Returns the tables as part of a scene file, each joined with its object's shape."""

        def tables(role: str) -> list[Document]:
            objects = (obj for obj in placed if role_of(obj) == role)
            return [{"name": public_name(obj), **self.by_object[obj], **shapes[obj]} for obj in objects]

        placed = [*self.emitters, *self.targets, *self.places, *self.entities, *self.controls]
        return {
            **{role.lower(): tables(role) for role in ("EMITTER", "TARGET", "PLACE", "ENTITY", *CONTROLS)},
            **self.cues,
            "world": {key: self._world[key] for key in ("properties", "perform")},
            "brain": self.reader.documents,
            "former_names": self._names.former_names(self.reader.documents),
        }

    def recorded(self, listed: list[str]) -> Iterator[str]:
        """Yields the properties that Record lists, each with the present name of the entity that has it."""
        renamed = self._names.renaming_for().entities
        for entry in listed:
            owner, dot, name = normalize_name(entry).rpartition(".")
            yield from [f"{renamed.get(owner, owner)}.{name}"] if dot else name.split()

    def _finish_brains(self) -> None:
        """Adds the brains that only code names, renames in all, and warns of a brain that copies share."""
        documents = self.reader.documents
        # Code can reach the shared properties of a brain that no emitter has.
        code = repr([documents, list(self.by_object.values()), self.cues, self._world])
        for tree in access.brain_trees():
            is_read = any(row.is_shared and f".{row.name}" in code for row in tree.properties)
            if is_read and any(repr(name)[1:-1] in code for name in all_names(tree)):
                self.reader.add(tree)
        trees = {tree: name_of_tree(tree) for tree in access.brain_trees()}
        written = {tree: documents[name] for tree, name in trees.items() if name in documents}
        for tree, document in written.items():
            documents[name_of_tree(tree)] = self._names.renaming_for(tree).brain(document)
        for obj in self.emitters:
            renaming = self._names.renaming_for(obj)
            for tree in brain_trees_of(obj):
                is_foreign = tree in written and renaming != self._names.renaming_for(tree)
                if is_foreign and renaming.brain(written[tree]) != documents[name_of_tree(tree)]:
                    fault = f'its brain "{tree.name}" names the objects of another copy of this set-up.'
                    fault += " For it to mean those of its own, give it a copy of that brain."
                    self.problems.append(Problem(None, None, fault, f'Emitter "{obj.name}"', is_error=False))

    def _goal_names(self, settings: HanibalEmitter | HanibalTarget | HanibalPlace, kind: str) -> list[str]:
        for goal in goals_of(settings):
            if goal not in self.targets and goal not in self.places:
                fault = (
                    "is no longer in the scene"
                    if role_of(goal) in GOAL_ROLES
                    else "is not a target or a place"
                )
                raise HanibalError(f'its {kind} "{goal.name}" {fault}. Choose another {kind}.')
        return list(map(public_name, goals_of(settings)))

    def _next_targets(self, target: HanibalTarget) -> Document:
        """Returns a target's next targets and its wait. What the panel hides must not count."""
        if target.arrival != "REST" or not goals_of(target):
            return {}
        wait = {"min": without_float_noise(target.wait_min), "max": without_float_noise(target.wait_max)}
        return {"next": self._goal_names(target, "next target"), "wait": wait}

    def _emitter_table(self, obj: Object, random_id: int) -> Document:
        emitter = settings_of(obj).emitter
        rows = [row for row in emitter.properties if row.name not in self.muted[obj]]
        goals = self._goal_names(emitter, "goal")
        checked_ride(obj)
        for character in cast_of(obj):
            if character.is_missing:
                remedy = "Relocate it, or choose another character."
                raise HanibalError(f'the library of "{character.name}" is missing. {remedy}')
            if role_of(character) != "CHARACTER":
                remedy = "Give it that role, or choose another."
                raise HanibalError(f'"{character.name}" is not a character. {remedy}')
        for row in rows:
            if row.draw.kind == "MAP" and not row.draw.map:
                raise HanibalError(f'"{row.name}" is read from a map, and has none. Choose one.')
        has_rate = emitter.use_rate and emitter.placement != "SPAWNED"
        return {
            "id": random_id,
            "brain": self.reader.add_user(emitter),
            "goal": goals,
            # Stored checksums cover these two here. `placement_document` gives all declared settings.
            **{key: typed_value(emitter, settings_in(Emitter)[key]) for key in ("friends", "start_frame")},
            "rate": without_float_noise(emitter.rate) if has_rate else None,
            "groups": split_names(emitter.groups),
            "properties": overridden_values(rows),
        }


def _entity_table(entity: HanibalEntity, owner: str) -> Document:
    names = [row.name for row in entity.properties]
    for name in names:
        if names.count(name) > 1:
            raise HanibalError(f'"{owner}" has two properties called "{name}". Rename one.')
    ids = written_ids(names_of_rows(entity.properties))
    return {
        "groups": split_names(entity.groups),
        "properties": {row.name: declaration_in(row) | {"id": ids[row]} for row in entity.properties},
        "perform": lines_in(entity.perform),
    }

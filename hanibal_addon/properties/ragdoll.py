"""A character's ragdoll: the artist's changes to it, and what was last found, for the sidebar to show."""

import dataclasses
import functools
import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...sim_core.animation.ragdolls.changes import limits_of, with_changes
from ...sim_core.base.arrays import Floats
from ...sim_core.scene.ragdoll import PartChanges, Ragdoll, RagdollChanges
from ...sim_core.scene.settings import settings_in
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.common.text import Document, without_empty
from ...sim_core.scene_file.ragdolls import found_document, read_changes, read_found
from ..blender import props
from ..blender.stubs import PropertyGroup
from .declared import declared, settings_table, store_settings, with_settings


@with_settings(PartChanges)
class HanibalRagdollPart(PropertyGroup):
    """Its `name` is the part's. A field whose checkbox is off holds what was found."""

    thickness = declared(float, soft_min=0.5, soft_max=2, step=1)


@with_settings(RagdollChanges)
class HanibalRagdoll(PropertyGroup):
    parts = props.CollectionProperty(HanibalRagdollPart)
    active_part = props.IntProperty("Active Part", "The one whose settings are shown")
    use_overlay = props.BoolProperty(
        "Show in Viewport",
        "Draw the shapes, and the limits of the active part, while the character is selected",
        default=True,
        options={"HIDDEN"},
    )
    # Only for show: a bake measures afresh.
    found = props.StringProperty(options={"HIDDEN"})
    fault = props.StringProperty(options={"HIDDEN"})


CLASSES = (HanibalRagdollPart, HanibalRagdoll)


class Mount(NamedTuple):
    """Where a ragdoll's part lies on the character itself."""

    part: int  # among the character's objects
    bone: str | None
    matrix: Floats  # from the part's own frame, in metres, to that of the bone or the object


class ShownRagdoll(NamedTuple):
    ragdoll: Ragdoll  # with the artist's changes, and no clips
    mounts: list[Mount]


def changes_table(settings: HanibalRagdoll) -> Document:
    """Returns the artist's changes as a scene file has them. It is empty if there are none."""
    parts = {}
    for row in settings.parts:
        values = settings_table(row, PartChanges)
        if changed := {
            key: values[key] for key, each in settings_in(PartChanges).items() if values[key] != each.default
        }:
            parts[row.name] = changed
    return without_empty(**settings_table(settings, RagdollChanges), part=parts)


def store_changes(settings: HanibalRagdoll, changes: RagdollChanges) -> None:
    """Replaces all the artist's changes."""
    store_settings(settings, changes)
    for name in changes.parts:
        if name not in settings.parts:
            settings.parts.add().name = name
    for row in settings.parts:
        store_settings(row, changes.parts.get(row.name, PartChanges()))
    _fill_unchecked_fields(settings)


def store_found(
    settings: HanibalRagdoll, ragdoll: Ragdoll | None, mounts: Sequence[Mount], fault: str
) -> None:
    """Keeps what was found, and lists its parts. The changes to a part that has gone are kept after them."""
    changes, settings.fault, settings.found = read_changes(Table(changes_table(settings))), fault, ""
    settings.parts.clear()
    if ragdoll:
        places = [(mount.part, mount.bone, mount.matrix.tolist()) for mount in mounts]
        settings.found = json.dumps([found_document(dataclasses.replace(ragdoll, clips={})), places])
        for part in ragdoll.parts:
            settings.parts.add().name = part.name
    store_changes(settings, changes)


def shown_ragdoll(settings: HanibalRagdoll) -> ShownRagdoll | None:
    """Returns the ragdoll that was last found, with the present changes, or None."""
    return _shown(settings.found, json.dumps(changes_table(settings))) if settings.found else None


@functools.lru_cache(4)
def _shown(found: str, changes: str) -> ShownRagdoll:
    document, places = json.loads(found)
    ragdoll = with_changes(read_found(Table(document)), read_changes(Table(json.loads(changes))))
    return ShownRagdoll(ragdoll, [Mount(part, bone, np.array(matrix)) for part, bone, matrix in places])


def _fill_unchecked_fields(settings: HanibalRagdoll) -> None:
    """Puts the present value in each field whose checkbox is off, so that checking it changes nothing."""
    if not (shown := shown_ragdoll(settings)):
        return
    fields = [(settings, {"mass": shown.ragdoll.mass})]
    rows = [
        (settings.parts[part.name], {"mass": part.mass, **limits_of(part)}) for part in shown.ragdoll.parts
    ]
    for group, values in (*fields, *rows):
        for name, value in values.items():
            if not getattr(group, f"use_{name}"):
                setattr(group, name, value)

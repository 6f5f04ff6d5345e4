"""Samples keyed and driven properties on every frame, as the `keys` of a scene file."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from bpy.types import ID, Scene

from ....sim_core.base.arrays import Bools, Floats
from ....sim_core.scene.controls import CONTROL_PARAMETERS
from ....sim_core.scene.timeline import Owner
from ....sim_core.scene_file.common.table import normalize_name
from ....sim_core.scene_file.common.text import Document
from ...blender.keyframes import animated_paths
from ...blender.units import without_float_noise
from ...brain_editor.read_context import name_of_tree
from ...evaluation.scratch_scene import ScratchScene
from ...properties.access import CONTROLS, brain_trees, public_name, role_of, settings_of
from ...properties.property_rows import HanibalProperty, keyable_paths
from .entities import EntityTables

RATE_PATH = "hanibal.emitter.rate"

_STRAIGHT = 1e-6  # of the largest value: what 32 bits do to a line


class Keyable(NamedTuple):
    """A property, or an emitter's rate, that can be keyed."""

    data: Any  # an object, the scene or a brain
    paths: tuple[str, ...]  # two for a range
    owner: Owner
    name: str
    property: str

    def read(self, scratch: ScratchScene | None = None) -> Floats:
        """Returns the current value at each path, as evaluated in the scratch scene if one is given."""
        data = scratch.evaluated(self.data) if scratch else self.data
        return np.array([data.path_resolve(path) for path in self.paths], np.float64)

    def is_animated(self) -> bool:
        return bool(self.data.animation_data) and not animated_paths(self.data).isdisjoint(self.paths)


def keyables_of(scene: Scene, tables: EntityTables) -> Iterator[Keyable]:
    """Yields every value of the world, the emitters, the entities and the used brains that can be keyed."""
    world = settings_of(scene).world
    owners: list[tuple[ID, Owner, Iterable[HanibalProperty]]] = [(scene, "world", world.properties)]
    for obj in tables.by_object:
        settings, role = settings_of(obj), role_of(obj)
        if role == "EMITTER":
            rows = [row for row in settings.emitter.properties if row.name not in tables.muted[obj]]
            owners.append((obj, "emitter", rows))
            continue
        parameters = CONTROL_PARAMETERS[CONTROLS[role]] if role in CONTROLS else {}
        has_kind = role == "ENTITY" and settings.entity.kind
        rows = [row for row in settings.entity.settings if has_kind or row.name in parameters]
        owners.append((obj, "entity", [*settings.entity.properties, *rows]))
    used = (tree for tree in brain_trees() if name_of_tree(tree) in tables.reader.documents)
    owners += [(tree, "brain", tree.properties) for tree in used]
    for data, owner, properties in owners:
        name = "world" if owner == "world" else normalize_name(public_name(data))
        for row in properties:
            if paths := keyable_paths(row):
                yield Keyable(data, tuple(paths), owner, name, row.name)
    for obj in tables.emitters:
        if tables.by_object[obj]["rate"] is not None:
            yield Keyable(obj, (RATE_PATH,), "emitter", normalize_name(public_name(obj)), "")


def add_keys(document: Document, keyable: Keyable, frames: Floats, samples: Floats) -> None:
    """Adds a value's samples to a document as keys. They are frames x paths, with a third axis for a vector.

    The first sample also replaces the value in its owner's table, which depends on the artist's frame.
    """
    kept = needed_keys(frames, samples.reshape(len(samples), -1))
    is_switch = keyable.paths[0].endswith(".enabled")
    typed = samples[kept] > 0.5 if is_switch else np.vectorize(without_float_noise)(samples[kept])
    lower, *upper = typed.swapaxes(0, 1).tolist()
    keys, first, table = {"frames": frames[kept], "values": lower}, lower[0], _owner_table(document, keyable)
    if keyable.paths == (RATE_PATH,):
        table["rate"] = keys
        return
    if upper:
        keys["upper"], first = upper[0], {"min": first, "max": max(upper[0][0], first)}
    owner: Document = {} if keyable.owner == "world" else {keyable.owner: keyable.name}
    document.setdefault("keys", []).append({**owner, "property": keyable.property, **keys})
    is_parameter = keyable.owner == "entity" and role_of(keyable.data) in CONTROLS
    usual = table if is_parameter else table.setdefault("properties", {})
    holders = (table.get("properties", {}), table.get("shared", {}))
    values = next((holder for holder in holders if keyable.property in holder), usual)
    if isinstance(old := values.get(keyable.property), dict):
        rest = {key: part for key, part in old.items() if key not in ("min", "max", "default")}
        first = rest | (first if isinstance(first, dict) else {"default": first}) if rest else first
    values[keyable.property] = first


def needed_keys(frames: Floats, samples: Floats) -> Bools:
    """Tells which samples are needed as keys, with straight lines between them."""
    tolerance = _STRAIGHT * np.abs(samples).max()
    kept = np.ones(len(frames), bool)
    slopes = np.diff(samples, axis=0) / np.diff(frames)[:, None]
    kept[1:-1] = (np.abs(np.diff(slopes, axis=0)) > tolerance).any(axis=1)
    # A slow curve bends too little on any one frame.
    errors = (np.interp(frames, frames[kept], axis[kept]) - axis for axis in samples.T)
    if any(np.abs(error).max() > tolerance for error in errors):
        kept[1:-1] = np.diff(slopes, axis=0).any(axis=1)
    return kept


def _owner_table(document: Document, keyable: Keyable) -> Document:
    if keyable.owner in ("world", "brain"):
        return document["world"] if keyable.owner == "world" else document["brain"][keyable.name]
    tables = document[role_of(keyable.data).lower()]
    return next(table for table in tables if normalize_name(table["name"]) == keyable.name)

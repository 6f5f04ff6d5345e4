"""Keyed and driven properties, sampled on every frame as the `keys` of a scene file."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ....sim_core.base.arrays import Bools, Floats
from ....sim_core.scene.controls import KNOBS
from ....sim_core.scene.timeline import Owner
from ....sim_core.scene_file.common.table import same_spelling
from ....sim_core.scene_file.common.text import Document
from ...blender.keyframes import animated_paths
from ...blender.units import as_typed
from ...evaluation.scratch_scene import Workbench
from ...properties.access import CONTROLS, brain_trees, public_name, role_of, settings_of
from ...properties.rows import keyable_paths
from .entities import Cast

RATE = "hanibal.emitter.rate"

_STRAIGHT = 1e-6  # of the largest value: what 32 bits do to a line


class Slider(NamedTuple):
    """A value that can be keyed."""

    data: Any  # an object, the scene or a brain
    paths: tuple[str, ...]  # two for a range
    owner: Owner
    name: str
    property: str

    def read(self, bench: Workbench | None = None) -> Floats:
        data = bench.evaluated(self.data) if bench else self.data
        return np.array([data.path_resolve(path) for path in self.paths], np.float64)

    def is_animated(self) -> bool:
        return bool(self.data.animation_data) and not animated_paths(self.data).isdisjoint(self.paths)


def sliders_of(scene: Any, cast: Cast) -> Iterator[Slider]:
    owners: list[tuple[Any, Owner, Any]] = [(scene, "world", settings_of(scene).world.properties)]
    for obj in cast.tables:
        settings, role = settings_of(obj), role_of(obj)
        if role == "EMITTER":
            rows = [row for row in settings.emitter.properties if row.name not in cast.muted[obj]]
            owners.append((obj, "emitter", rows))
            continue
        knobs = KNOBS[CONTROLS[role]] if role in CONTROLS else None
        has_kind = role == "ENTITY" and settings.entity.kind
        own = [row for row in settings.entity.settings if has_kind or row.name in (knobs or ())]
        owners.append((obj, "entity", [*settings.entity.properties, *own]))
    used = cast.reader.documents
    owners += [
        (tree, "brain", tree.properties) for tree in brain_trees() if same_spelling(public_name(tree)) in used
    ]
    for data, owner, rows in owners:
        name = "world" if owner == "world" else same_spelling(public_name(data))
        for row in rows:
            if paths := keyable_paths(row):
                yield Slider(data, tuple(paths), owner, name, row.name)
    for obj in cast.emitters:
        if cast.tables[obj]["rate"] is not None:
            yield Slider(obj, (RATE,), "emitter", same_spelling(public_name(obj)), "")


def add_keys(document: Document, slider: Slider, frames: Floats, samples: Floats) -> None:
    """Its first sample also replaces the value that it shows, which depends on the artist's frame."""
    keys = keys_document(slider, frames, samples)
    first = (
        {"min": keys["values"][0], "max": max(keys["upper"][0], keys["values"][0])}
        if "upper" in keys
        else keys["values"][0]
    )
    table = _table_of(document, slider)
    if slider.paths == (RATE,):
        table["rate"] = {key: keys[key] for key in ("frames", "values")}
        return
    document.setdefault("keys", []).append(keys)
    values = next(
        (own for own in (table.get("properties", {}), table.get("shared", {})) if slider.property in own),
        table if _is_a_knob(slider) else table.setdefault("properties", {}),
    )
    old = values.get(slider.property)
    if isinstance(old, dict):
        rest = {key: part for key, part in old.items() if key not in ("min", "max", "default")}
        first = rest | (first if isinstance(first, dict) else {"default": first}) if rest else first
    values[slider.property] = first


def keys_document(slider: Slider, frames: Floats, samples: Floats) -> Document:
    """`samples` are frames x paths, with a third axis for a vector."""
    is_switch = slider.paths[0].endswith(".enabled")
    kept = corners_of(frames, samples.reshape(len(samples), -1))
    ends = (
        (samples[kept] > 0.5 if is_switch else np.vectorize(as_typed)(samples[kept])).swapaxes(0, 1).tolist()
    )
    return {
        **({} if slider.owner == "world" else {slider.owner: slider.name}),
        "property": slider.property,
        "frames": frames[kept],
        **dict(zip(("values", "upper"), ends, strict=False)),
    }


def corners_of(frames: Floats, samples: Floats) -> Bools:
    """Which rows are needed, with straight lines between them."""
    tolerance = _STRAIGHT * np.abs(samples).max()
    kept = np.ones(len(frames), bool)
    slopes = np.diff(samples, axis=0) / np.diff(frames)[:, None]
    kept[1:-1] = (np.abs(np.diff(slopes, axis=0)) > tolerance).any(axis=1)
    # A slow curve bends too little on any one frame.
    if any(np.abs(np.interp(frames, frames[kept], own[kept]) - own).max() > tolerance for own in samples.T):
        kept[1:-1] = np.diff(slopes, axis=0).any(axis=1)
    return kept


def _is_a_knob(slider: Slider) -> bool:
    return slider.owner == "entity" and role_of(slider.data) in CONTROLS


def _table_of(document: Document, slider: Slider) -> Document:
    if slider.owner in ("world", "brain"):
        return document["world"] if slider.owner == "world" else document["brain"][slider.name]
    tables = document[role_of(slider.data).lower()]
    return next(table for table in tables if same_spelling(table["name"]) == slider.name)

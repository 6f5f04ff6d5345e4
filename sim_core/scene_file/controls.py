"""Reads and writes controls, such as maps, fields, zones, guides, alarms and blasts."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

import numpy as np

from ..base import limits
from ..base.arrays import Floats
from ..base.values import Type
from ..scene import controls
from ..scene.controls import (
    Alarm,
    Blast,
    Form,
    Guide,
    Kind,
    ParameterMap,
    Picture,
    SampleMap,
    Steered,
    VectorField,
    Zone,
)
from ..scene.model import Control, Track
from ..scene.settings import settings_in
from .common.images import picture_document, read_picture
from .common.settings import degrees, read_settings, written_settings
from .common.shapes import read_curve
from .common.table import Table, is_number
from .common.text import Document, one_or_list, without_empty
from .entities import ENTITY_KEYS, entity_keys_document, read_entity_keys

_POSE_DEFAULTS = {"position": 0.0, "rotation": 0.0, "scale": 1.0, "shear": 0.0}
FIELD_CELLS = 16

_KEYS: dict[Kind, tuple[str, ...]] = {
    "map": ("image", "first_frame"),
    "field": ("resolution", "strokes", "vectors", "heeded_by"),
    "sample_map": ("image",),
    "steered": ("curve",),
    "zone": ("enter", "leave", "heeded_by"),
    "guide": ("curve", "heeded_by"),
    "alarm": ("exits", "heeded_by"),
    "blast": ("heeded_by",),
}
_MIN_EXTENT = 1e-6  # metres


def read_control(kind: Kind, name: str, table: Table, folder: Path, groups: Collection[str]) -> Control:
    keys_of_kind = (*_KEYS[kind], *settings_in(controls.FORMS[kind]), *controls.CONTROL_PARAMETERS[kind])
    table.allow_only("name", *keys_of_kind, *_POSE_DEFAULTS, "track", *ENTITY_KEYS)
    pose, form = _read_transform_samples(table), _read_form(kind, table, folder)
    _check_extent(table, kind, form, pose)
    heading = pose.rotation[:, 2]
    track = Track(pose.frames, pose.position, heading) if len(pose.frames) > 1 else None
    entity, parameters = read_entity_keys(name, table, pose.position[0], track), {}
    for key, parameter in controls.CONTROL_PARAMETERS[kind].items():
        if key in entity.properties:
            table.fail(f'it has "{key}" already. Move that out of its properties, or rename yours.')
        least, most = parameter.cap or (-limits.METRES, limits.METRES)
        if key in table and parameter.type is Type.BOOLEAN:
            parameter = replace(parameter, default=table.flag(key))
        elif key in table:
            parameter = replace(parameter, default=table.number(key, least=least, most=most))
        parameters[key] = parameter
    properties = MappingProxyType({**parameters, **entity.properties})
    entity = replace(entity, heading=float(heading[0]), properties=properties)
    return Control(entity, pose, form, table.references("heeded_by", groups, "group of agents"))


def _read_transform_samples(table: Table) -> controls.TransformSamples:
    track = table.table("track")
    track.allow_only("frames", *_POSE_DEFAULTS)
    frames, parts = track.frames() if "track" in table else np.zeros(1), []
    for key, default in _POSE_DEFAULTS.items():
        if key in track:
            table.refuse(f"its track has the {key}", key)
            if not isinstance(track[key], list | np.ndarray) or len(track[key]) != len(frames):
                track.fail(f'"frames" has {len(frames)} entries. Give "{key}" as many.')
        owner, values = (track, track[key]) if key in track else (table, [table[key]] if key in table else [])
        samples = [_read_pose_part(Table({key: value}, owner.where, owner.reach), key) for value in values]
        unit = np.pi / 180 if key == "rotation" else 1
        part = np.broadcast_to(samples or default, (len(frames), 3)) * unit
        part.setflags(write=False)
        parts.append(part)
    return controls.TransformSamples(frames, *parts)


def _read_pose_part(table: Table, key: str) -> Floats:
    """Reads one position, rotation, scale or shear. A single number is a turn about Z or an even scale."""
    if key in ("rotation", "scale") and is_number(table[key]):
        number = table.number(key, least=-table.reach, most=table.reach)
        return np.array([0, 0, number] if key == "rotation" else [number] * 3)
    point = table.point(key)
    return np.append(point[:2], 1) if key == "scale" and len(table[key]) == 2 else point


def _check_extent(table: Table, kind: Kind, form: Form, pose: controls.TransformSamples) -> None:
    """Refuses a control that has no size on any frame, or whose curve is too long."""
    if isinstance(form, Alarm | Blast):
        return
    if isinstance(form, Guide | Steered):
        if form.curve is None:
            return
        steps = np.abs(np.diff(form.curve, axis=0)).sum(axis=0) * np.abs(pose.scale)
        if steps.max() > limits.CURVE_METRES:
            table.fail(f"its curve is over {limits.CURVE_METRES / 1000:g} km long. Check the scene's units.")
        extents = steps.max(axis=1)
    else:
        extents = np.abs(pose.scale[:, : 3 if kind == "zone" else 2]).min(axis=1)
    if extents.max() < _MIN_EXTENT:
        table.fail("its scale is 0, so it covers nothing. Give it a size along each axis.")


def _read_form(kind: Kind, table: Table, folder: Path) -> Form:
    """Reads what is particular to this kind of control, such as a map's image or a guide's curve."""
    settings = read_settings(table, controls.FORMS[kind])
    match kind:
        case "map":
            return ParameterMap(read_picture(table, folder), **settings)
        case "field":
            return VectorField(*_read_arrows(table), **settings)
        case "sample_map":
            return SampleMap(_read_sample_map_image(table, folder), **settings)
        case "steered":
            return Steered(read_curve(table) if "curve" in table else None, **settings)
        case "zone":
            return Zone(table.code("enter"), table.code("leave"), **settings)
        case "alarm":
            return Alarm(table.texts("exits", like='"gate"'), **settings)
        case "blast":
            return Blast(**settings)
    return Guide(read_curve(table), **settings)


def _read_sample_map_image(table: Table, folder: Path) -> Picture:
    picture = read_picture(table, folder)
    if len(picture.pixels) > 1:
        table.fail("its points cannot follow a sequence. Give it one image.")
    if not ((picture.pixels[..., :3] > 0).any(axis=-1) & (picture.pixels[..., 3] > 0)).any():
        table.fail("its image is all black or clear, so it has no points. Paint white where they should be.")
    return picture


def _read_arrows(table: Table) -> tuple[tuple[int, int], tuple[Floats, ...], Floats | None]:
    """Returns a field's resolution, and either its strokes or its vectors."""
    if "vectors" in table:
        table.refuse('"vectors" gives every arrow', "strokes", "resolution")
        rows = _read_lists_of_points(table, "vectors", least=1)
        if not rows or any(len(row) != len(rows[0]) for row in rows):
            table.fail('"vectors" must be rows of one length, such as [[[1, 0], [0, 1]]].')
        if max(len(rows), len(rows[0])) > limits.FIELD_SIDE:
            table.fail(f'"vectors" has over {limits.FIELD_SIDE} rows or columns. Give fewer.')
        return (len(rows[0]), len(rows)), (), np.array(rows[::-1])
    sides = table.get("resolution", FIELD_CELLS)
    sides = sides if isinstance(sides, list) and len(sides) == 2 else [sides] * 2
    columns, rows_up = (
        Table({"resolution": side}, table.where).integer("resolution", least=1, most=limits.FIELD_SIDE)
        for side in sides
    )
    strokes = _read_lists_of_points(table, "strokes", least=2) if "strokes" in table else []
    return (columns, rows_up), tuple(strokes), None


def _read_lists_of_points(table: Table, key: str, least: int) -> list[Floats]:
    if not isinstance(table[key], list | np.ndarray):
        table.fail(f'"{key}" must be a list of lists of points, such as [[[0, 0], [1, 0]]].')
    return [Table({key: points}, table.where, table.reach).points(key, least=least) for points in table[key]]


def control_document(control: Control) -> Document:
    parameters, properties = controls.CONTROL_PARAMETERS[control.kind], control.entity.properties
    custom = {name: declared for name, declared in properties.items() if name not in parameters}
    changed = {name: properties[name].default for name in parameters if properties[name] != parameters[name]}
    return without_empty(
        name=control.name,
        **changed,
        heeded_by=one_or_list(control.heeded_by),
        **written_settings(control.form, keep_defaults=True),
        **_form_document(control.form),
        **_transform_samples_document(control.pose),
        **entity_keys_document(replace(control.entity, properties=custom)),
    )


def _transform_samples_document(pose: controls.TransformSamples) -> Document:
    still, track = {}, {}
    for key, default in _POSE_DEFAULTS.items():
        part = getattr(pose, key)
        samples = degrees(part) if key == "rotation" else part.tolist()
        if (part != part[0]).any():
            track[key] = samples
        elif (part != default).any():
            still[key] = samples[0]
    return still | ({"track": {"frames": pose.frames.tolist(), **track}} if track else {})


def _form_document(form: Form) -> Document:
    match form:
        case ParameterMap(picture) | SampleMap(picture):
            return picture_document(picture)
        case VectorField(resolution, strokes, None):
            return {"resolution": list(resolution), "strokes": [stroke.tolist() for stroke in strokes]}
        case VectorField(vectors=vectors) if vectors is not None:
            return {"vectors": vectors[::-1].tolist()}
        case Alarm(exits):
            return {"exits": one_or_list(exits)}
        case Zone(enter, leave):
            return {"enter": enter, "leave": leave}
        case Steered(curve) | Guide(curve) if curve is not None:
            return {"curve": curve.tolist()}
    return {}

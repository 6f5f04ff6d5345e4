"""Controls, and all that is placed in time, back to the tables of a scene file."""

import dataclasses
from typing import Any

import numpy as np

from ..base import limits
from ..scene.controls import KNOBS, Form, Guide, ParameterMap, Pose, SampleMap, Steered, VectorField, Zone
from ..scene.model import Control, Entity
from ..scene.timeline import Direction, Event, Fix, Keyed, Selection
from .common.images import picture_document
from .common.properties import written_properties, written_value
from .common.text import Document, given
from .controls import POSE_PARTS


def degrees(radians: Any) -> Any:
    """Round numbers, except where those would be read back as other angles: a crowd magnifies the least."""
    near = np.degrees(radians)
    below, above = np.nextafter(near, -np.inf), np.nextafter(near, np.inf)
    options = [near.round(9), near, below, above]
    return np.select([np.radians(each) == radians for each in options], options, near).tolist()


def one_or_list(names: tuple[str, ...]) -> str | list[str]:
    return names[0] if len(names) == 1 else list(names)


def traits_document(entity: Entity) -> Document:
    return given(
        id=entity.id,
        groups=list(entity.groups),
        properties=written_properties(entity.properties),
        perform=entity.perform,
    )


def control_document(control: Control) -> Document:
    knobs, properties = KNOBS[control.kind], control.entity.properties
    own = {name: declared for name, declared in properties.items() if name not in knobs}
    return given(
        name=control.name,
        **{name: properties[name].default for name, knob in knobs.items() if properties[name] != knob},
        heeded_by=one_or_list(control.heeded_by),
        **_form(control.form),
        **_pose(control.pose),
        **traits_document(dataclasses.replace(control.entity, properties=own)),
    )


def _pose(pose: Pose) -> Document:
    still, track = {}, {}
    for key, default in POSE_PARTS.items():
        part = getattr(pose, key)
        samples = degrees(part) if key == "rotation" else part.tolist()
        if (part != part[0]).any():
            track[key] = samples
        elif (part != default).any():
            still[key] = samples[0]
    return still | ({"track": {"frames": pose.frames.tolist(), **track}} if track else {})


def _form(form: Form) -> Document:
    match form:
        case ParameterMap(picture, wrap):
            return {"wrap": wrap, **picture_document(picture)}
        case VectorField(resolution, strokes, None, wrap):
            return {
                "wrap": wrap,
                "resolution": list(resolution),
                "strokes": [each.tolist() for each in strokes],
            }
        case VectorField(vectors=vectors, wrap=wrap) if vectors is not None:
            return {"wrap": wrap, "vectors": vectors[::-1].tolist()}
        case SampleMap(picture, count, spacing):
            return {"count": count, "spacing": spacing, **picture_document(picture)}
        case Zone():
            return dataclasses.asdict(form)
        case Steered(curve) | Guide(curve) if curve is not None:
            return {"curve": curve.tolist()}
    return {}


def keyed_document(keyed: Keyed) -> Document:
    return given(
        **({} if keyed.owner == "world" else {keyed.owner: keyed.name}),
        property=keyed.property,
        frames=keyed.frames.tolist(),
        values=keyed.values.tolist(),
        upper=None if keyed.upper is None else keyed.upper.tolist(),
    )


def event_document(event: Event) -> Document:
    is_repeated = event.count > 1
    return given(
        name=event.name,
        id=event.id,
        frame=event.frame,
        period=event.period if is_repeated else None,
        count=event.count if is_repeated and event.count < limits.WHOLE_NUMBER else None,
        **(selection_document(event.selection) or {"group": "agents"} if event.selection else {}),
        do=event.do,
    )


def direction_document(direction: Direction) -> Document:
    return given(
        **{key: getattr(direction, key) for key in ("name", "id", "level", "frame", "until")},
        **selection_document(direction.selection),
        **{key: getattr(direction, key) for key in ("goal", "brain", "state", "bind", "perform")},
        properties={name: written_value(value) for name, value in direction.properties.items()},
    )


def selection_document(selection: Selection) -> Document:
    return given(
        group=one_or_list(selection.groups),
        agents=list(map(str, selection.agents)),
        zone=selection.zone,
        where=selection.where,
    )


def fix_document(fix: Fix) -> Document:
    return given(
        agent=str(fix.agent),
        frames=list(fix.frames or ()),
        **{
            key: getattr(fix, key) or None
            for key in ("hide", "delay", "character", "size", "look", "clip", "gesture")
        },
        pace=None if fix.pace == 1 else fix.pace,
        move=list(fix.move) if any(fix.move) else None,
        turn=degrees(fix.turn) or None,
        path=None if fix.path is None else fix.path.tolist(),
    )

"""Controls, and all that is placed in time, back to the tables of a scene file."""

import dataclasses

from ..base import limits
from ..scene.controls import KNOBS, Form, Guide, ParameterMap, Pose, SampleMap, Steered, VectorField, Zone
from ..scene.model import Control, Entity
from ..scene.timeline import Direction, Event, Fix, Keyed, Selection
from .common.images import picture_document
from .common.properties import written_properties, written_value
from .common.settings import degrees, written_settings
from .common.text import Document, given
from .controls import POSE_PARTS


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
        **written_settings(control.form, keep_defaults=True),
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
        case ParameterMap(picture) | SampleMap(picture):
            return picture_document(picture)
        case VectorField(resolution, strokes, None):
            return {"resolution": list(resolution), "strokes": [stroke.tolist() for stroke in strokes]}
        case VectorField(vectors=vectors) if vectors is not None:
            return {"vectors": vectors[::-1].tolist()}
        case Zone(enter, leave):
            return {"enter": enter, "leave": leave}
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
        **written_settings(fix),
        character=fix.character,
        move=list(fix.move) if any(fix.move) else None,
        path=None if fix.path is None else fix.path.tolist(),
    )

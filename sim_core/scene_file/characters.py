"""Reads and writes characters: their clips' lengths and strides, and how their agents vary."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

import numpy as np

from ..base import limits
from ..base.errors import suggest_name
from ..base.values import Range
from ..scene.character import (
    FOOTWORK_ROLES,
    STANDARD_CAR,
    USUAL_PASSING,
    BodySize,
    Character,
    Clip,
    Vehicle,
    Weights,
)
from ..scene.settings import settings_in
from .common.contacts import CONTACT_KEYS, contact_document, read_contact, read_outline
from .common.properties import read_span
from .common.settings import read_settings, written_settings
from .common.table import Table
from .common.text import Document, without_empty
from .ragdolls import ragdoll_document, read_ragdoll
from .rides import read_seats, seat_document

# People change from a walk to a run at a little over 2 m/s.
RUN_SPEED = 2.2
GAITS = ("idle", "walk", "run")
ROLES = (*GAITS, "flap", "glide")
VARIETY_LIMITS = {"size": Range(0.01, 100), "tempo": Range(0.5, 2)}
_LARGEST_VEHICLE = 1000  # metres
_SHORTEST_WHEELBASE = 0.05  # of its length


def read_characters(scene: Table) -> dict[str, Character]:
    """Reads all characters. One that is `like` an earlier one inherits the keys that it leaves out."""
    tables: dict[str, Table] = {}
    for name, table in scene.named_tables("character"):
        original = table.reference("like", tables, "earlier character")
        sources = (tables[original], table) if original else (table,)
        tables[name] = Table({key: source[key] for source in sources for key in source}, table.where)
    return {name: read_character(name, table) for name, table in tables.items()}


def read_character(name: str, table: Table) -> Character:
    table.allow_only(
        *("like", "height", *BodySize._fields, "clip", *ROLES),
        *("leg_length", "ragdoll", *FOOTWORK_ROLES),
        *("seat", "run_speed", "state_clips", "fit_steps", "vehicle", *VARIETY_LIMITS),
        *settings_in(Character),
    )
    clip_tables = dict(table.named_tables("clip"))
    clips = {clip_name: _read_clip(clip_name, clip, clip_tables) for clip_name, clip in clip_tables.items()}
    by_state = table.table("state_clips")
    vehicle = _read_vehicle(table.table("vehicle")) if "vehicle" in table else None
    roles: Document = {role: read_weights(table, role, clips, "clip") for role in ROLES}
    return Character(
        name=name,
        height=table.number("height", least=0.001, most=1000) if "height" in table else None,
        body=_read_body_size(table) or (vehicle and BodySize(vehicle.width, *[vehicle.length / 2] * 2)),
        clips=MappingProxyType(clips),
        **roles,
        run_speed=table.number("run_speed", RUN_SPEED, least=0),
        state_clips=MappingProxyType(
            {state: read_weights(by_state, state, clips or None, "clip") for state in by_state}
        ),
        size=read_variety(table, "size"),
        tempo=read_variety(table, "tempo"),
        fit_steps=table.flag("fit_steps"),
        seats=read_seats(table),
        leg_length=table.number("leg_length", least=0.0001, most=1000) if "leg_length" in table else None,
        footwork=MappingProxyType(_read_footwork(table, clips)),
        vehicle=vehicle,
        **read_ragdoll(table),
        **read_settings(table, Character),
    )


def _read_vehicle(table: Table) -> Vehicle:
    """Reads a vehicle's measures. Those left out are the standard car's, with axles to suit its length."""
    table.allow_only(*Vehicle._fields)
    length, width, radius = (
        table.number(key, getattr(STANDARD_CAR, key), least=0.001, most=_LARGEST_VEHICLE)
        for key in ("length", "width", "wheel_radius")
    )
    share = length / STANDARD_CAR.length
    front, rear = (
        table.number(key, getattr(STANDARD_CAR, key) * share, least=-length / 2, most=length / 2)
        for key in ("front_axle", "rear_axle")
    )
    if front - rear < _SHORTEST_WHEELBASE * length:
        table.fail('"front_axle" must be well ahead of "rear_axle". Both are measured from its middle.')
    top_speed = table.number("top_speed", least=0.01, most=1000) if "top_speed" in table else None
    return Vehicle(length, width, front, rear, radius, top_speed)


def _read_footwork(table: Table, clips: Mapping[str, Clip]) -> dict[str, Weights]:
    by_role = {role: read_weights(table, role, clips, "clip") for role in FOOTWORK_ROLES}
    for role, weights in by_role.items():
        for clip in (clips[name] for name in weights):
            if role in ("back_step", "side_step") and (clip.travel is None or clip.once):
                table.fail(
                    f'"{role}" names "{clip.name}", which is no gait. Give it a "travel", and no "once".'
                )
            if role not in ("back_step", "side_step") and (clip.path is None or not clip.once):
                table.fail(f'"{role}" names "{clip.name}", which needs a "path" and "once = true". Add them.')
    return {role: weights for role, weights in by_role.items() if weights}


def _read_body_size(table: Table) -> BodySize | None:
    if "width" not in table:
        table.refuse('it has no "width"', "front", "back")
        return None
    width = table.number("width", least=0.001, most=limits.METRES)
    front, back = (table.number(end, width / 2, least=0, most=limits.METRES) for end in ("front", "back"))
    return BodySize(width, front, back)


def read_weights(table: Table, key: str, known: Collection[str] | None, kind: str) -> Weights:
    """Reads weighted names from a name, a list or a table. With `known` None, any name is accepted."""
    if key in table and isinstance(table[key], Mapping):
        weight_table = table.table(key)
        weights = {name: weight_table.number(name, least=0) for name in weight_table}
        if weights and not any(weights.values()):
            weight_table.fail("every weight is 0. Raise one.")
    else:
        weights = dict.fromkeys(table.texts(key, like='"Name"'), 1.0)
    for name in weights:
        if known is not None and name not in known:
            table.fail(f'"{key}" names no {kind}: "{name}". {suggest_name(name, known)}')
    return MappingProxyType(weights)


def read_variety(table: Table, key: str) -> Range:
    """Reads the range of "size" or "tempo", from one number or from a min and a max."""
    return read_span(table, key, VARIETY_LIMITS[key], default=1)


def _read_clip(name: str, table: Table, known: Collection[str]) -> Clip:
    table.allow_only(
        *("duration", "travel", "footfall", "passing", "direction", "once", "path", "phases"),
        *("lead_in", "lead_out", "seated", *CONTACT_KEYS),
    )
    phases = table.numbers("phases", most=1) if "phases" in table else np.zeros(2)
    if len(phases) != 2:
        table.fail('"phases" must be two shares of a stride, such as [0.25, 0.5].')
    travel = table.numbers("travel", most=limits.METRES) if "travel" in table else None
    if travel is not None and (len(travel) < 2 or travel[0] != 0 or (np.diff(travel) < 1e-6).any()):
        table.fail('"travel" must start at 0 and rise, such as [0, 1.4] for an even stride of 1.4 m.')
    path = None
    if "path" in table:
        path = table.points("path", least=2) * [1, 1, np.pi / 180]
        if path[0].any() or travel is not None:
            table.fail('a "path" starts at [0, 0], and its clip has no "travel". Mend or remove it.')
    duration = table.number("duration", least=0.001, most=limits.SECONDS)
    return Clip(
        name=name,
        duration=duration,
        contact=read_contact(table, duration),
        outline=read_outline(table),
        travel=travel,
        footfall=table.number("footfall", 0, least=0, most=1),
        passing=table.number("passing", USUAL_PASSING, least=0, most=1),
        direction=float(np.radians(table.number("direction", 0, least=-180, most=180))),
        phases=(float(phases[0]), float(phases[1])),
        once=table.flag("once"),
        path=path,
        seated=table.flag("seated"),
        lead_in=table.reference("lead_in", known, "clip") or "",
        lead_out=table.reference("lead_out", known, "clip") or "",
    )


def written_weights(weights: Weights) -> str | dict[str, float]:
    """Returns weighted names as a file holds them: a bare name if there is only one, of weight 1."""
    return next(iter(weights)) if list(weights.values()) == [1] else dict(weights)


def character_document(character: Character) -> Document:
    clips = {
        name: without_empty(
            duration=clip.duration,
            once=clip.once or None,
            travel=None if clip.travel is None else clip.travel.tolist(),
            footfall=clip.footfall or None,
            passing=None if clip.passing == USUAL_PASSING else clip.passing,
            direction=round(float(np.degrees(clip.direction)), 9) or None,
            phases=list(clip.phases) if any(clip.phases) else None,
            path=None if clip.path is None else (clip.path * [1, 1, 180 / np.pi]).round(9).tolist(),
            lead_in=clip.lead_in or None,
            lead_out=clip.lead_out or None,
            seated=clip.seated or None,
            **contact_document(clip.contact, clip.outline),
        )
        for name, clip in character.clips.items()
    }
    variety = {key: getattr(character, key) for key in VARIETY_LIMITS}
    return without_empty(
        height=character.height,
        **(character.body._asdict() if character.body else {}),
        **{role: written_weights(getattr(character, role)) for role in ROLES},
        **{role: written_weights(weights) for role, weights in character.footwork.items()},
        leg_length=character.leg_length,
        run_speed=character.run_speed,
        **{key: ends._asdict() for key, ends in variety.items() if ends != (1, 1)},
        **written_settings(character),
        fit_steps=character.fit_steps or None,
        state_clips={state: written_weights(weights) for state, weights in character.state_clips.items()},
        seat=list(map(seat_document, character.seats)),
        clip=clips,
        ragdoll=ragdoll_document(character),
        vehicle=character.vehicle and without_empty(**character.vehicle._asdict()),
    )

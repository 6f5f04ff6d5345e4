"""Reads and writes emitters."""

import zlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..base import limits
from ..base.errors import suggest_name
from ..scene.bodies_and_senses import VEHICLE
from ..scene.controls import ParameterMap
from ..scene.model import Control, Emitter, Placement, Points
from ..scene.placement import Curve, SampleMapPoints
from ..scene.settings import settings_in
from ..scene.sub_brains import agent_properties, body_of
from . import placement
from .brains.brain_lookup import BrainLookup, presets
from .characters import read_weights, written_weights
from .common.settings import degrees, read_settings, written_settings
from .common.shapes import read_track, track_document
from .common.table import Table
from .common.text import Document, one_or_list, without_empty
from .distributions import read_distributions, written_distribution
from .entities import read_entity_or_point, read_heading
from .locks import lock_document, read_lock
from .paint import paint_document, read_paint
from .rides import rides_agents, written_rides


class SceneContext(NamedTuple):
    """The parts of a scene that an emitter, an event, a direction or an outcome can refer to by name."""

    folder: Path
    brains: BrainLookup
    targets: Collection[str]
    entities: Collection[str]  # all that have a position
    controls: Mapping[str, Control]
    groups: Collection[str]  # of agents
    characters: Collection[str]
    on_ground: bool
    emitters: Collection[str] = ()
    lanes: Collection[str] = ()


def default_emitter_id(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) & limits.WHOLE_NUMBER


def read_emitter(name: str, table: Table, context: SceneContext) -> Emitter:
    table.allow_only(
        *("name", "id", "brain", *placement.PLACEMENTS, "count", "normals", "density", "paint", "goal"),
        *("character", "heading", "face", "face_normal", "rate", "groups", "properties", "track", "lock"),
        *("lanes", "rides", "bone", *settings_in(Emitter)),
        *settings_in(Curve),
    )
    if not table.text("brain", ""):
        table.fail(f"it has no brain. Give it one, such as {' or '.join(presets())}.")
    brain = context.brains.find(table.text("brain"), table)
    is_placed = not rides_agents(name, table, context.emitters, context.characters)
    shape: Placement
    if not is_placed:
        shape, count = Points(np.zeros((0, 3))), 0
    elif body_of(context.brains.by_name, brain) == VEHICLE:
        shape, count = placement.read_vehicle_placement(table, context.lanes)
    else:
        table.refuse('only vehicles start on lanes, such as those with the brain "vehicle"', "lanes")
        shape, count = placement.read_placement(table, context.on_ground, context.controls)
    maps = placement.control_names(context.controls, ParameterMap)
    properties = read_distributions(table.table("properties"), maps)
    declared = agent_properties(context.brains.by_name, brain)
    for key, value in properties.items():
        if key not in declared:
            table.fail(f'the brain "{brain}" has no property "{key}". {suggest_name(key, declared)}')
        if wanted := declared[key].unmet_requirement(value):
            table.fail(f'"{key}" must be {wanted}.')
    return Emitter(
        name=name,
        id=table.integer("id", default_emitter_id(name), least=0),
        brain=brain,
        shape=shape,
        count=count,
        groups=table.texts("groups", like='"fans"'),
        goals=table.references("goal", context.targets, "target"),
        **read_settings(table, Emitter),
        characters=read_weights(table, "character", context.characters, "character"),
        heading=read_heading(table),
        face=_read_face(table, context.entities),
        faces_normal=table.flag("face_normal"),
        normals=placement.read_normals(table, shape) if is_placed else None,
        density=placement.read_density(table, shape, context.controls, context.folder) if is_placed else None,
        paint=read_paint(table.table("paint")),
        rate=placement.read_rate(table),
        properties=properties,
        track=read_track(table, may_tilt=True),
        lock=read_lock(name, table, context.folder),
        rides=table.text("rides", "") or None,
        bone=table.text("bone", ""),
    )


def _read_face(table: Table, entities: Collection[str]) -> str | tuple[float, ...] | None:
    """Reads what new agents turn to face: an entity's name, a point, or None."""
    if table.flag("face_normal"):
        table.refuse("its agents face the normal", "face")
    return read_entity_or_point(table, "face", entities)


def emitter_document(emitter: Emitter) -> Document:
    is_on_points = isinstance(emitter.shape, Points | SampleMapPoints)
    return without_empty(
        name=emitter.name,
        id=None if emitter.id == default_emitter_id(emitter.name) else emitter.id,
        brain=emitter.brain,
        character=written_weights(emitter.characters),
        rides=written_rides(emitter),
        bone=emitter.bone,
        goal=one_or_list(emitter.goals),
        **written_settings(emitter),
        heading=None if emitter.heading is None else degrees(emitter.heading),
        face=list(emitter.face) if isinstance(emitter.face, tuple) else emitter.face,
        face_normal=emitter.faces_normal or None,
        rate=emitter.rate and placement.written_rate(emitter.rate),
        groups=list(emitter.groups),
        properties={name: written_distribution(name, value) for name, value in emitter.properties.items()},
        count=None if is_on_points and emitter.count and not emitter.rate else emitter.count,
        **placement.placement_document(emitter.shape),
        normals=None if emitter.normals is None else emitter.normals.tolist(),
        density=emitter.density and placement.density_document(emitter.density),
        paint=paint_document(emitter.paint),
        track=track_document(emitter.track),
        lock=emitter.lock and lock_document(emitter.lock),
    )

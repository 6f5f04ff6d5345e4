"""Reads the streets as the viewport shows them, and finds where on them new lights and stops belong."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...sim_core.base import cache, jit
from ...sim_core.base.arrays import Floats
from ...sim_core.base.columns import NONE
from ...sim_core.base.vectors import left_of, xy_lengths
from ...sim_core.scene import model
from ...sim_core.scene_file.common.text import Document
from ...sim_core.scene_file.read_scene import read_scene
from ...sim_core.simulation.warm_up import is_warm
from ...sim_core.streets.layout import street_layout
from ...sim_core.streets.roadway import Roadway
from ..blender.keyframes import find_curve
from ..blender.stubs import Context
from ..blender.time_stretching import shot_frames
from ..blender.units import frames_per_second, metres_per_unit, without_float_noise
from ..characters.body_size import stored_body_size
from ..characters.riding.mounts import cast_of
from ..evaluation.scratch_scene import ViewportScene
from ..exchange.geometry.object_samples import ProbeValues
from ..exchange.geometry.shapes import ShapeReader
from ..exchange.read.traffic import STATE_PATH, TrafficReader, emits_vehicles, starts_on_lanes
from ..properties.access import objects_with_role, public_name, settings_of, split_names
from ..properties.character_parts import is_vehicle

# In metres.
_ON_PAVEMENT, _SAME_POLE = 0.5, 2.5
_BESIDE_LINE, _PAST_LONE_LINE, _LONE_JUNCTION = 0.2, 2.5, 7
_ACROSS = np.arange(100) * 0.25


class Head(NamedTuple):
    """Where a traffic light stands, in metres, and the heading of the traffic that it faces."""

    position: Floats
    heading: float


def street_document(context: Context) -> Document:
    """Returns a scene of just the lanes, lights and crossings, with the sizes of the vehicles on them."""
    scene, frames = context.scene, shot_frames(context.scene)
    traffic, reader = TrafficReader(scene), ShapeReader(ViewportScene(context), metres_per_unit(scene), ())
    curves = {obj: curve for obj in traffic.lights if (curve := find_curve(obj, STATE_PATH, 0))}
    states: ProbeValues = {
        (obj, STATE_PATH): np.array([curve.evaluate(frame) for frame in frames]).clip(0, 2)
        for obj, curve in curves.items()
    }
    emitters, characters = list[Document](), dict[str, Document]()
    for obj in objects_with_role(scene, "EMITTER"):
        table = {"name": public_name(obj), "groups": split_names(settings_of(obj).emitter.groups), "count": 0}
        if not emits_vehicles(obj):
            emitters.append(table | {"brain": "idle"})
            continue
        cast = {
            public_name(each): _vehicle_table(each, reader.metres)
            for each in cast_of(obj)
            if is_vehicle(each)
        }
        lanes = traffic.emitter_table(obj, reader)["lanes"] if starts_on_lanes(obj) else []
        emitters.append(
            table | {"brain": "vehicle", "lanes": lanes, "character": dict.fromkeys(cast, 1) or None}
        )
        characters |= cast
    return traffic.document(reader, frames, states) | {
        "emitter": emitters or [{"brain": "idle", "count": 0}],
        "character": characters,
        "drive_on": settings_of(scene).drive_on.lower(),
        **{"fps": frames_per_second(scene), "frames": len(frames), "first_frame": frames.start},
        "preroll": without_float_noise(settings_of(scene).preroll),
    }


def _vehicle_table(character: Object, metres: float) -> Document:
    """Returns a vehicle's measures as they were last found."""
    settings, body = settings_of(character).character, stored_body_size(character, metres)
    if not (body and settings.vehicle.length_share):
        return {"vehicle": {}}
    length = body["front"] + body["back"]
    axles = [
        wheel.shares[0] * length / settings.vehicle.length_share for wheel in settings.vehicle.found_wheels
    ]
    rear = float(np.clip(min(axles, default=-length / 4), -length / 2, 0))
    measures = {"length": length, "width": body["width"], "rear_axle": rear}
    return {"vehicle": measures, "size": without_float_noise(max(settings.size))}


@contextmanager
def previewing(document: Document) -> Iterator[model.Scene]:
    """Yields a document's scene. In the block nothing is compiled, and a bake's caches are kept."""
    with cache.separate_cache(), nullcontext() if is_warm() else jit.without_compiling():
        yield read_scene(document, Path())


def heads_for_new_light(context: Context, position: Floats) -> list[Head]:
    """Returns a head for each stop line that a light at this point would govern, and that has none yet."""
    document = street_document(context)
    standing = [np.array(light["position"]) for light in document["light"]]
    document["light"].append(
        {"name": " ".join(["New", *(each["name"] for each in document["light"])]), "position": position}
    )
    with previewing(document) as shot:
        roadway, side = street_layout(shot).roadway, 1 if shot.drive_on == "left" else -1
        network, heads = roadway.network, []
        if (own := network.signals.road_of_light[-1]) == NONE:
            return []
        junction = network.junction_ahead[own]
        is_lone = network.links.length[network.links.junction == junction].max() < _LONE_JUNCTION
        roads = np.flatnonzero(network.junction_ahead == junction)
        for cell in network.last_cells(roads[np.argsort(roads != own, kind="stable")]):
            x, y = network.cells.tangents[cell, 2:]
            ahead = np.array([[x, y, 0]])
            line = network.cells.end[cell] + ahead[0] * (_PAST_LONE_LINE if is_lone else _BESIDE_LINE)
            point = _off_the_road(roadway, line, side * left_of(ahead)[0])
            if not standing or xy_lengths(np.array(standing) - point).min() > _SAME_POLE:
                heads.append(Head(point, float(np.arctan2(y, x))))
                standing.append(point)
    return heads


def on_pavement(context: Context, position: Floats) -> Floats:
    """Returns a point in metres, moved to the kerb if it lies on the road."""
    with previewing(street_document(context)) as shot:
        roadway = street_layout(shot).roadway
        if not roadway.covers(position[None], _ON_PAVEMENT)[0]:
            return position
        cells = roadway.network.cells
        left = left_of((cells.end - cells.start)[[xy_lengths(cells.start - position).argmin()]])[0]
        ways = (left, -left) if shot.drive_on == "left" else (-left, left)
        points = np.array([_off_the_road(roadway, position, way) for way in ways])
    return points[xy_lengths(points - position).argmin()]


def _off_the_road(roadway: Roadway, start: Floats, direction: Floats) -> Floats:
    points = start + _ACROSS[:, None] * direction
    return points[roadway.covers(points, _ON_PAVEMENT).argmin()]

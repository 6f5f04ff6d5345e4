"""Reads where an emitter puts its agents, how densely and facing what, as the keys of a scene file."""

import math

import numpy as np
from bpy.types import Object

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene.model import Emitter
from ....sim_core.scene.placement import Curve, Formation
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import Geometry, instance_matrices, is_bare_empty, may_instance
from ...blender.object_validity import require_present
from ...blender.units import transform_points, without_float_noise
from ...properties.access import ENTITY_ROLES, label_of_object, public_name, role_of, settings_of
from ...properties.declared import settings_table
from ...properties.emitter import HanibalEmitter
from ...properties.random_ids import in_order_of_ids
from ..common.brush_paint import paint_table
from ..common.images import picture_table
from .paint import PaintLayers, vertex_facings
from .shapes import ShapeReader, in_metres, polygon_or_mesh, rounded, safe_inverse


def emitter_helpers(obj: Object) -> list[Object]:
    """Returns the other objects that have to be evaluated for an emitter: its seats, and what it faces."""
    emitter = settings_of(obj).emitter
    return [*seats_of(obj), *([emitter.face] if emitter.facing == "OBJECT" and emitter.face else [])]


def seats_of(obj: Object) -> list[Object]:
    """Returns an emitter's seats. A child is part of its parent's seat, unless that is a bare empty."""
    emitter = settings_of(obj).emitter
    if emitter.placement != "SEATS" or not emitter.seats:
        return []
    members = set(emitter.seats.all_objects) - {obj}
    holders = {seat.parent for seat in members if seat.parent and is_bare_empty(seat.parent)}
    seats = (seat for seat in members - holders if seat.parent not in members or seat.parent in holders)
    return in_order_of_ids(seats)


def placement_document(obj: Object, reader: ShapeReader) -> Document:
    """Returns an emitter's shape, count, density, facing and declared settings."""
    emitter = settings_of(obj).emitter
    settings = settings_table(emitter, Emitter, reader.metres) | {
        "paint": paint_table(obj, reader.matrix(obj))
    }
    if emitter.placement == "SPAWNED":
        return settings | {"count": 0, "spacing": None, **_facing_table(obj, reader)}
    table = _shape_table(obj, reader)
    if emitter.use_rate or not table.keys() & {"points", "sample_map"}:
        table["count"] = emitter.count
    table["density"] = table.get("density", {}) | _density_table(obj) or None
    return table | _facing_table(obj, reader) | settings


def is_scattering(emitter: HanibalEmitter) -> bool:
    """Tells whether an emitter scatters its agents at random, instead of having fixed spawn points."""
    return emitter.placement in ("SURFACE", "VOLUME") or (emitter.placement == "CURVE" and emitter.width > 0)


def _shape_table(obj: Object, reader: ShapeReader) -> Document:
    """Returns the scene-file keys for the shape on which an emitter places its agents."""
    emitter, label = settings_of(obj).emitter, label_of_object(obj)
    match emitter.placement:
        case "SEATS":
            return _points_at(obj, _seat_matrices(obj, reader))
        case "FORMATION":
            return {"formation": _formation_table(obj, reader)}
        case "SAMPLE_MAP":
            if not emitter.sample_map:
                raise HanibalError(f"{label} has no sample map. Choose one, or another placement.")
            return {"sample_map": public_name(require_present(emitter.sample_map, f"{label}, Sample Map"))}
        case "CURVE":
            return {"curve": reader.polyline(obj, label), **settings_table(emitter, Curve, reader.metres)}
    if reader.is_plain_empty(obj):
        return _points_at(obj, reader.matrix(obj)[None])
    geometry = reader.geometry(obj)
    if emitter.placement != "POINTS" and not len(geometry.triangles):
        raise HanibalError(f"{label} has no faces. Add some, or set its placement to Points.")
    if emitter.placement == "VOLUME":
        return {"volume": {"vertices": geometry.vertices, "faces": geometry.triangles}}
    paint = PaintLayers(obj, reader, geometry)
    if emitter.placement == "POINTS":
        normals = vertex_facings(obj, reader, geometry) if emitter.facing == "NORMAL" else None
        return {"points": geometry.vertices, "normals": normals, "density": paint.by_vertex()}
    return paint.surface() if paint.layers else polygon_or_mesh(geometry)


def _points_at(obj: Object, matrices: Floats) -> Document:
    """Returns the scene-file keys for a spawn point at each matrix, facing its -Y if Facing is Normal."""
    fronts = -matrices[:, :3, 1] / np.linalg.norm(matrices[:, :3, 1], axis=1, keepdims=True).clip(1e-12)
    is_facing = settings_of(obj).emitter.facing == "NORMAL"
    return {"points": rounded(matrices[:, :3, 3]), "normals": fronts.round(6) if is_facing else None}


def _seat_matrices(obj: Object, reader: ShapeReader) -> Floats:
    scratch, collection = reader.scratch, settings_of(obj).emitter.seats
    seats = seats_of(obj) if collection else [obj]
    # In a collection of seats, an instance of another is one seat of several parts.
    sources = [seat for seat in seats if may_instance(seat) and not (collection and seat.instance_collection)]
    scattered = instance_matrices(scratch.depsgraphs, set(map(scratch.evaluated, sources)))
    found = [
        scattered.get(seat, np.array([seat.matrix_world] * bool(collection)).reshape(-1, 4, 4))
        for seat in map(scratch.evaluated, seats)
    ]
    if not sum(map(len, found)):
        remedy = "Choose a collection with objects or instances in it."
        raise HanibalError(f"{label_of_object(obj)} has no seats. {remedy}")
    return in_metres(np.concatenate(found), reader.metres)


def local_seats(reader: ShapeReader, obj: Object) -> Geometry:
    """Returns an emitter's seats as bare vertices in its own space."""
    positions = _seat_matrices(obj, reader)[:, :3, 3]
    return Geometry.of_points(transform_points(positions, safe_inverse(reader.matrix(obj))))


def _formation_table(obj: Object, reader: ShapeReader) -> Document:
    formation = settings_of(obj).emitter.formation
    return {
        **settings_table(formation, Formation, reader.metres),
        "position": reader.center(obj),
        "heading": reader.heading(obj),
        # These two are stretched with the object.
        "gap": rounded(np.linalg.norm(reader.matrix(obj)[:3, :2], axis=0) * formation.gap),
        "rise": float(rounded(formation.rise * np.linalg.norm(reader.matrix(obj)[:3, 2]))),
    }


def _density_table(obj: Object) -> Document:
    emitter = settings_of(obj).emitter
    density = emitter.density
    table: Document = {}
    if density.share < 1 and not is_scattering(emitter):
        table["share"] = without_float_noise(density.share)
    if density.map:
        table["map"] = public_name(require_present(density.map, f"{label_of_object(obj)}, Density"))
    if density.image:
        table |= picture_table(density.image, label_of_object(obj))
    if (density.map or density.image or density.attribute) and not density.keep_count:
        table["keep_count"] = False
    return table | ({"channel": density.channel.lower()} if density.map or density.image else {})


def _facing_table(obj: Object, reader: ShapeReader) -> Document:
    emitter = settings_of(obj).emitter
    if emitter.facing == "GOAL":
        return {"heading": reader.heading(obj, emitter.heading) if emitter.use_heading else None}
    turn = {"heading": round(math.degrees(emitter.heading), 3) if emitter.use_heading else None}
    if emitter.facing == "NORMAL":
        return turn | {"face_normal": True}
    if not emitter.face:
        raise HanibalError(f"{label_of_object(obj)} has nothing to face. Choose an object under Facing.")
    is_known = role_of(require_present(emitter.face, f"{label_of_object(obj)}, Facing")) in ENTITY_ROLES
    return turn | {"face": public_name(emitter.face) if is_known else reader.center(emitter.face)}

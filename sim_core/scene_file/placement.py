"""Reads and writes where an emitter puts its agents, how densely, and at what rate."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from ..base import limits
from ..base.arrays import Floats
from ..scene.controls import CHANNELS, ParameterMap, SampleMap
from ..scene.model import Control, Mesh, Placement, Points, Polygon
from ..scene.placement import (
    DEFAULT_FORMATION_GAP,
    Curve,
    Density,
    Formation,
    OnLanes,
    Rate,
    SampleMapPoints,
    Volume,
)
from ..scene.settings import settings_in
from .common.images import picture_document, read_picture
from .common.settings import degrees, read_settings, written_settings
from .common.shapes import read_curve, read_mesh, read_polygon, shape_document
from .common.table import Table, is_number
from .common.text import Document, without_empty
from .entities import read_heading
from .environment import read_polygon_mesh

PLACEMENTS = ("points", "polygon", "mesh", "volume", "curve", "formation", "sample_map")


def control_names(controls: Mapping[str, Control], form: type) -> list[str]:
    """Returns the names of the controls whose form is of this class, such as Zone."""
    return [name for name, control in controls.items() if isinstance(control.form, form)]


def read_placement(table: Table, on_ground: bool, controls: Mapping[str, Control]) -> tuple[Placement, int]:
    """Returns an emitter's shape and its number of agents."""
    if "count" in table and "points" not in table and table.integer("count") == 0:
        return Points(np.zeros((0, 3))), 0
    kind = table.one_of(*PLACEMENTS)
    if kind != "curve":
        table.refuse("only a curve has a width", *settings_in(Curve))
    shape: Placement
    if kind in ("points", "sample_map"):
        if "rate" not in table:
            table.refuse(f'without a rate, "{kind}" emits one agent at each point', "count")
        shape, point_count = _read_points(table, controls)
        return shape, table.integer("count", point_count, least=1, most=limits.AGENTS)
    if kind == "polygon":
        has_heights = on_ground and table.points("polygon")[:, 2].any()
        shape = read_polygon_mesh(table) if has_heights else read_polygon(table)
    elif kind == "curve":
        shape = Curve(read_curve(table), **read_settings(table, Curve))
    elif kind == "formation":
        shape = read_formation(table.table("formation"))
    else:
        mesh = read_mesh(table, kind)
        shape = mesh if kind == "mesh" else Volume(mesh.vertices, mesh.triangles)
    return shape, table.integer("count", least=1, most=limits.AGENTS)


def read_vehicle_placement(table: Table, lanes: Collection[str]) -> tuple[Placement, int]:
    """Returns where an emitter's vehicles start, and their number. Points are taken to the nearest lane."""
    if not lanes:
        table.fail("vehicles drive on lanes, and the scene has none. Add a lane.")
    others = (key for key in (*PLACEMENTS, *settings_in(Curve)) if key != "points")
    table.refuse('vehicles start on "lanes", or at "points" beside them', *others, "density", "track")
    if "points" in table:
        table.refuse('its vehicles start at its "points"', "lanes")
        return read_placement(table, False, {})
    shape = OnLanes(table.references("lanes", lanes, "lane"))
    return shape, table.integer("count", least=0, most=limits.AGENTS)


def _read_points(table: Table, controls: Mapping[str, Control]) -> tuple[Points | SampleMapPoints, int]:
    """Reads an emitter's points, or its sample map, and returns that with the number of points."""
    if "points" in table:
        return Points(points := table.points("points")), len(points)
    name = table.reference("sample_map", control_names(controls, SampleMap), "sample map") or ""
    table.refuse("it moves with its sample map", "track")
    form = controls[name].form
    assert isinstance(form, SampleMap)
    return SampleMapPoints(name), form.count


def read_formation(table: Table) -> Formation:
    table.allow_only("position", "heading", "gap", *settings_in(Formation))
    is_one_number = is_number(table.get("gap", DEFAULT_FORMATION_GAP))
    gap = [table.number("gap", DEFAULT_FORMATION_GAP)] * 2 if is_one_number else table.numbers("gap")
    if len(gap) != 2 or not all(0 < part <= limits.METRES for part in gap):
        table.fail('"gap" must be above 0: one number, or one between ranks and one within them.')
    return Formation(
        **read_settings(table, Formation),
        position=tuple(table.point("position").tolist()) if "position" in table else (0.0, 0.0, 0.0),
        heading=read_heading(table) or 0.0,
        gap=tuple(map(float, gap)),
    )


def read_normals(table: Table, shape: Placement) -> Floats | None:
    if not isinstance(shape, Points):
        table.refuse("only points need to be given normals", "normals")
    elif "normals" in table:
        if len(normals := table.points("normals")) != len(shape.points):
            table.fail(f'it has {len(shape.points):,} points. Give "normals" as many.')
        return normals
    elif table.flag("face_normal") and len(shape.points):
        table.fail('points have no normal of their own. Give them "normals", or remove "face_normal".')
    return None


def read_density(
    owner: Table, shape: Placement, controls: Mapping[str, Control], folder: Path
) -> Density | None:
    if "density" not in owner:
        return None
    if not isinstance(owner["density"], Mapping):
        return Density(share=owner.number("density", least=0, most=1))
    table = owner.table("density")
    table.allow_only("share", "map", "image", "channel", "uv", "weights", *settings_in(Density))
    mesh_vertices = shape.vertices if isinstance(shape, Mesh) else None
    vertices = shape.points if isinstance(shape, Points | Polygon) else mesh_vertices
    uv = table.points("uv")[:, :2] if "uv" in table else None
    weights = table.numbers("weights").clip(0, 1) if "weights" in table else None
    for key, values in (("uv", uv), ("weights", weights)):
        if values is not None and (vertices is None or len(values) != len(vertices)):
            table.fail(f'"{key}" must have an entry for each point, polygon corner or mesh vertex.')
    return Density(
        share=table.number("share", 1, least=0, most=1),
        map=table.reference("map", control_names(controls, ParameterMap), "parameter map"),
        picture=read_picture(table, folder) if "image" in table else None,
        channel=table.choice("channel", CHANNELS, "brightness"),
        uv=uv,
        weights=weights,
        **read_settings(table, Density),
    )


def read_rate(owner: Table) -> Rate | None:
    if "rate" not in owner:
        return None
    if not isinstance(owner["rate"], Mapping):
        return Rate(np.zeros(1), np.array([owner.number("rate", least=0, most=limits.RATE)]))
    table = owner.table("rate")
    table.allow_only("frames", "values")
    frames, values = table.frames(), table.numbers("values", most=limits.RATE)
    if len(values) != len(frames) or values.min() < 0:
        table.fail(f'"frames" has {len(frames)} entries. Give "values" as many, none negative.')
    return Rate(frames, values)


def placement_document(shape: Placement) -> Document:
    match shape:
        case Volume(vertices, triangles):
            return {"volume": shape_document(Mesh(vertices, triangles))["mesh"]}
        case Curve(points):
            return {"curve": points.tolist(), **written_settings(shape)}
        case Formation():
            position, gap = list(shape.position), list(shape.gap)
            layout = {"position": position, "heading": degrees(shape.heading), "gap": gap}
            return {"formation": written_settings(shape, keep_defaults=True) | layout}
        case SampleMapPoints(name):
            return {"sample_map": name}
        case OnLanes(lanes):
            return {"lanes": list(lanes)}
    return shape_document(shape)


def written_rate(rate: Rate) -> Document | float:
    if len(rate.frames) > 1:
        return {"frames": rate.frames.tolist(), "values": rate.values.tolist()}
    return float(rate.values.item())


def density_document(density: Density) -> Document:
    return without_empty(
        share=density.share,
        map=density.map,
        channel=density.channel if density.map or density.picture else None,
        uv=None if density.uv is None else density.uv.tolist(),
        weights=None if density.weights is None else density.weights.tolist(),
        **written_settings(density),
        **(picture_document(density.picture) if density.picture else {}),
    )

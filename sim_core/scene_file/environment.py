"""Reads and writes the environment: ground, the limits of walking on it, areas and obstacles."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ..base import limits
from ..base.arrays import Floats, Ints
from ..base.values import Range
from ..scene.model import Area, Ground, Mesh, Obstacle, Shape, Track, Walking
from ..scene.settings import settings_in
from .common import shapes
from .common.settings import read_settings, written_settings
from .common.shape_changes import change_documents, read_changes, read_hidden
from .common.table import Table, named_entries
from .common.text import Document, one_or_list, without_empty

_STRETCH, _LEAST_HALFWAY = 0.05, 0.49


def read_walking(table: Table) -> Walking:
    """Reads the [walking] table, which limits the ground that agents can walk on."""
    table.allow_only(*settings_in(Walking))
    walking = Walking(**read_settings(table, Walking))
    if 2 * walking.step >= walking.headroom:
        table.fail('"headroom" must be more than twice "step". Raise the one, or lower the other.')
    return walking


def read_grounds(scene: Table) -> tuple[Ground, ...]:
    grounds, triangles = [], 0
    most = limits.GROUND_TRIANGLES
    for name, table in named_entries(scene, "ground"):
        grounds.append(read_ground(name, table))
        # A line of stairs makes thousands, so they are counted as they come.
        if (triangles := triangles + len(grounds[-1].shape.triangles)) > most:
            scene.fail(f"the ground has over {most:,} triangles. Use a simpler copy of it.")
    return tuple(grounds)


def read_ground(name: str, table: Table) -> Ground:
    readers: dict[str, Callable[[Table], Mesh]] = {
        "mesh": shapes.read_mesh,
        "polygon": read_polygon_mesh,
        "grid": _read_height_grid,
        "stairs": _read_stairs,
    }
    table.allow_only("name", *readers, "track", *settings_in(Ground))
    mesh = readers[table.one_of(*readers)](table)
    if (mesh.triangles[:, 1] == mesh.triangles[:, 2]).all():
        table.fail("the mesh has only edges. Give it faces to walk on.")
    return Ground(name, mesh, track=_read_ground_track(table), **read_settings(table, Ground))


def _read_ground_track(table: Table) -> Track | None:
    """Reads a ground's track, which may tilt it but not stretch it. One that leaves it in place is none."""
    if (track := shapes.read_track(table, may_tilt=True)) is None:
        return None
    if (axes := track.axes) is None:
        return track if np.ptp(track.position, axis=0).any() or np.ptp(track.heading) else None
    # Halfway between two samples, axes that turn far have shrunk.
    halfway = np.linalg.det((axes[1:] + axes[:-1]) / 2)
    if np.abs(axes.transpose(0, 2, 1) @ axes - np.eye(3)).max() > _STRETCH or (np.linalg.det(axes) < 0).any():
        table.fail(
            'ground cannot stretch or mirror. Make its "axes" 1 long, at right angles, and right-handed.'
        )
    if (halfway < _LEAST_HALFWAY).any():
        table.fail('its "axes" turn by over 90 degrees from one sample to the next. Add samples between.')
    return track


def read_area(name: str, table: Table) -> Area:
    table.allow_only("name", "polygon", "mesh", *settings_in(Area))
    read_shape = shapes.read_mesh if table.one_of("polygon", "mesh") == "mesh" else shapes.read_polygon
    return Area(name, read_shape(table), **read_settings(table, Area))


def read_obstacle(name: str, table: Table, groups: Collection[str]) -> Obstacle:
    table.allow_only(
        *("name", "wall", "polygon", "center", "radius", "mesh"),
        *("heights", "heeded_by", "track", "change", "hidden", *settings_in(Obstacle)),
    )
    kind = table.one_of("wall", "polygon", "center", "mesh")
    if kind != "center" and "radius" in table:
        table.fail(f'a {kind} has no "radius". Remove it.')
    shape, heights = _read_obstacle_shape(table)
    settings = read_obstacle_settings(table)
    heeded_by = table.references("heeded_by", groups, "group of agents")
    keys = {"mesh": ("mesh",), "center": ("center", "radius", "heights")}.get(kind, (kind, "heights"))
    track = shapes.read_track(table, may_tilt=kind == "mesh")
    changes = read_changes(table, keys, _read_obstacle_shape)
    return Obstacle(name, shape, track, heights, heeded_by, changes, read_hidden(table), **settings)


def read_obstacle_settings(table: Table) -> dict[str, Any]:
    settings = read_settings(table, Obstacle)
    if settings["opens"] is not None and settings["opens"] == settings["closes"]:
        table.fail(f"it opens and closes on frame {settings['opens']}. Change either.")
    return settings


def _read_obstacle_shape(table: Table) -> tuple[Shape, Range | None]:
    shape: Shape
    if "center" in table:
        shape = shapes.read_circle(table, "center")
    elif "wall" in table:
        shape = shapes.read_wall(table)
    else:
        shape = shapes.read_mesh(table) if "mesh" in table else shapes.read_polygon(table)
    return shape, _read_heights(table)


def _read_heights(table: Table) -> Range | None:
    if "heights" not in table:
        return None
    if "mesh" in table:
        table.fail('a mesh has heights of its own. Remove "heights".')
    heights = table.numbers("heights", most=limits.METRES).tolist()
    if len(heights) != 2 or heights[0] >= heights[1]:
        table.fail('"heights" must be its bottom and its top, such as [0, 2].')
    return Range(*heights)


def read_polygon_mesh(table: Table) -> Mesh:
    """Reads a polygon as a triangle mesh that keeps the heights of its corners."""
    outline, corners = shapes.read_polygon(table).points, table.points("polygon")
    corners = corners[(corners[:, :2] != np.roll(corners[:, :2], -1, axis=0)).any(axis=1)]
    triangles = triangulate(outline)
    if len(triangles) < len(outline) - 2:
        table.fail("the polygon crosses itself. Give its corners in order.")
    return _read_only_mesh(corners, triangles)


def triangulate(outline: Floats) -> Ints:
    """Triangulates a polygon. Returns the corner indices of anticlockwise triangles."""
    is_anticlockwise = shapes.signed_area(outline) > 0
    return _clip_ears(outline) if is_anticlockwise else len(outline) - 1 - _clip_ears(outline[::-1])


def _clip_ears(corners: Floats) -> Ints:
    """Returns triangles that fill an anticlockwise outline, or too few if it crosses itself."""
    left, triangles, skipped = list(range(len(corners))), [], 0
    while len(left) > 2 and skipped < len(left):
        ear, others = corners[left[:3]], corners[left[3:]]
        sides, offsets = np.roll(ear, -1, axis=0) - ear, others[:, None] - ear
        is_inside = (sides[:, 0] * offsets[..., 1] - sides[:, 1] * offsets[..., 0]).min(axis=1) >= 0
        area = shapes.signed_area(ear)
        if area == 0 or (area > 0 and not (is_inside & (np.abs(offsets).sum(axis=2).min(axis=1) > 0)).any()):
            triangles.append(left[:3])
            del left[1]
            skipped = 0
        else:
            skipped += 1
        left.append(left.pop(0))
    return np.array(triangles, np.int64).reshape(-1, 3)


def _read_height_grid(owner: Table) -> Mesh:
    table = owner.table("grid")
    table.allow_only("corner", "spacing", "heights")
    listed = table["heights"] if isinstance(table["heights"], list) else []
    rows = [Table({"heights": row}, table.where).numbers("heights", most=limits.METRES) for row in listed]
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        table.fail('"heights" must be two or more rows of one length, such as [[0, 0], [0, 1]].')
    spacing = table.number("spacing", least=1e-3, most=limits.METRES / max(len(rows), len(rows[0])))
    y, x = np.indices((len(rows), len(rows[0]))) * spacing
    return _grid_mesh(np.stack([x, y, np.array(rows)], axis=2) + table.point("corner"))


def _read_stairs(owner: Table) -> Mesh:
    table = owner.table("stairs")
    table.allow_only("bottom", "top", "width", "steps")
    bottom, top = table.point("bottom"), table.point("top")
    steps, span = table.integer("steps", least=1, most=limits.STEPS), top - bottom
    if not span[:2].any():
        table.fail('"top" is right above "bottom". Move it to where the last tread ends.')
    # Up a riser, then along a tread.
    corner = np.arange(2 * steps + 1)
    center_line = bottom + np.column_stack([corner // 2, corner // 2, (corner + 1) // 2]) * span / steps
    width = table.number("width", least=0.001, most=limits.METRES)
    left = np.array([-span[1], span[0], 0]) * width / 2 / np.hypot(*span[:2])
    return _grid_mesh(np.stack([center_line - left, center_line + left]))


def _grid_mesh(vertices: Floats) -> Mesh:
    """Returns the mesh that joins a grid of rows x columns x 3 points."""
    rows, columns, _ = vertices.shape
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1, 1)
    triangles = first + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])
    return _read_only_mesh(vertices.reshape(-1, 3), triangles)


def _read_only_mesh(vertices: Floats, triangles: Ints) -> Mesh:
    mesh = Mesh(vertices, triangles.reshape(-1, 3))
    mesh.vertices.setflags(write=False)
    mesh.triangles.setflags(write=False)
    return mesh


def surface_document(surface: Ground | Area) -> Document:
    shape = shapes.shape_document(surface.shape)
    track = shapes.track_document(surface.track) if isinstance(surface, Ground) else None
    return without_empty(name=surface.name, **written_settings(surface), **shape, track=track)


def obstacle_document(obstacle: Obstacle) -> Document:
    return without_empty(
        name=obstacle.name,
        **shapes.shape_document(obstacle.shape),
        heights=list(obstacle.heights or ()),
        **written_settings(obstacle),
        heeded_by=one_or_list(obstacle.heeded_by),
        hidden=list(map(list, obstacle.hidden)),
        track=shapes.track_document(obstacle.track),
        change=change_documents(obstacle.changes, "center"),
    )

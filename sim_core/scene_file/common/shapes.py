"""Reads and writes the shapes and tracks of emitters, obstacles and targets."""

import itertools

import numpy as np

from ...base import limits
from ...base.arrays import Floats
from ...scene.model import Circle, Mesh, Points, Polygon, Track, Wall
from .settings import degrees
from .table import Table
from .text import Document, without_empty


def signed_area(corners: Floats) -> float:
    """Returns a polygon's area, which is positive if its corners run anticlockwise."""
    x, y = (corners - corners[0]).T
    return float(np.sum(x * np.roll(y, -1) - y * np.roll(x, -1))) / 2


def read_wall(table: Table) -> Wall:
    return Wall(table.points("wall", least=2)[:, :2])


def read_circle(table: Table, center_key: str, default_radius: float | None = None) -> Circle:
    radius = table.number("radius", default_radius, least=0, most=table.reach)
    return Circle(table.point(center_key)[:2], radius)


def read_polygon(table: Table) -> Polygon:
    if "radius" in table:
        table.fail('a polygon has no "radius". Remove it.')
    corners = table.points("polygon", least=3)[:, :2]
    # People often repeat the first corner to close the outline.
    corners = corners[(corners != np.roll(corners, -1, axis=0)).any(axis=1)]
    if len(corners) > limits.POLYGON_CORNERS:
        table.fail(f"the polygon has {len(corners):,} corners. Simplify it to {limits.POLYGON_CORNERS:,}.")
    if len(corners) < 3 or abs(signed_area(corners)) < 1e-9:
        table.fail("the polygon encloses no area. Give it a width, with its corners in order.")
    corners.setflags(write=False)
    return Polygon(corners)


def read_curve(table: Table, key: str = "curve") -> Floats:
    points = table.points(key, least=2)
    if not np.linalg.norm(np.diff(points, axis=0), axis=1).sum():
        table.fail(f'"{key}" has no length. Move its points apart.')
    return points


def read_mesh(owner: Table, key: str = "mesh") -> Mesh:
    table = owner.table(key)
    if "box" in table:
        table = Table(_box_mesh_document(table), table.where)
    table.allow_only("vertices", "faces")
    vertices = table.points("vertices", least=0)
    faces = table["faces"]
    if not isinstance(faces, np.ndarray):
        if not isinstance(faces, list) or not all(map(_is_face, faces)):
            table.fail('"faces" must list vertex numbers, two or more each, such as [[0, 1, 2], [0, 2, 3]].')
        fans = [(face[0], face[k], face[k + 1]) for face in faces for k in range(1, len(face) - 1)]
        faces = np.array(fans + [(*face, face[1]) for face in faces if len(face) == 2])
    if not len(faces):
        owner.fail("the mesh is empty. Give it faces.")
    if faces.min() < 0 or faces.max() >= len(vertices):
        table.fail(f'"faces" must use vertex numbers from 0 to {len(vertices) - 1}.')
    triangles = faces.astype(np.int64)
    triangles.setflags(write=False)
    return Mesh(vertices, triangles)


def _box_mesh_document(table: Table) -> Document:
    table.allow_only("box")
    corners = table.points("box")
    if len(corners) != 2 or not np.ptp(corners, axis=0).all():
        table.fail('"box" must be two opposite corners, such as [[0, 0, 0], [1, 1, 1]].')
    vertices = list(map(list, itertools.product(*np.sort(corners, axis=0).T.tolist())))
    faces = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    return {"vertices": vertices, "faces": faces}


def read_track(owner: Table, *, may_tilt: bool = False) -> Track | None:
    """Reads an object's sampled motion, if it has any. With `may_tilt`, the track can also have axes."""
    if "track" not in owner:
        return None
    table = owner.table("track")
    table.allow_only("frames", "position", "heading", *(["axes"] if may_tilt else []))
    frames, position = table.frames(), table.points("position")
    heading = np.radians(table.numbers("heading")) if "heading" in table else np.zeros(len(frames))
    if not len(frames) == len(position) == len(heading):
        table.fail(f'"frames" has {len(frames)} entries. Give "position" and "heading" as many.')
    heading.setflags(write=False)
    return Track(frames, position, heading, _read_axes(table, len(frames)) if "axes" in table else None)


def _read_axes(table: Table, count: int) -> Floats:
    """Reads a matrix for each sample, whose columns are written as the X, Y and Z axes in turn."""
    samples = table["axes"].tolist() if isinstance(table["axes"], np.ndarray) else table["axes"]
    is_list = isinstance(samples, list) and len(samples) == count
    if not is_list or any(not isinstance(sample, list) or len(sample) != 3 for sample in samples):
        table.fail('"axes" must have three for each frame, such as [[1, 0, 0], [0, 1, 0], [0, 0, 2]].')
    axes = Table({"axes": [axis for sample in samples for axis in sample]}, table.where).points("axes")
    return axes.reshape(-1, 3, 3).transpose(0, 2, 1)


def _is_face(face: object) -> bool:
    return isinstance(face, list) and len(face) >= 2 and all(type(corner) is int for corner in face)


def shape_document(shape: Points | Wall | Polygon | Circle | Mesh, center_key: str = "center") -> Document:
    if isinstance(shape, Circle):
        return {center_key: shape.center.tolist(), "radius": shape.radius}
    if isinstance(shape, Mesh):
        return {"mesh": {"vertices": shape.vertices.tolist(), "faces": shape.triangles.tolist()}}
    return {{Points: "points", Wall: "wall", Polygon: "polygon"}[type(shape)]: shape.points.tolist()}


def track_document(track: Track | None) -> Document | None:
    if track is None:
        return None
    return without_empty(
        frames=track.frames.tolist(),
        position=track.position.tolist(),
        heading=degrees(track.heading) if track.heading.any() else None,
        axes=None if track.axes is None else track.axes.transpose(0, 2, 1).tolist(),
    )

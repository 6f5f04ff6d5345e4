"""Collects vertices, faces and skin weights, and turns them into one object."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import bmesh
import bpy
from mathutils import Vector

Point = Vector | tuple[float, float, float]
Span = tuple[float, float]
Weights = Mapping[str, float]
Ring = list[int]


class MeshBuilder:
    """Faces name their material by a key, which `to_object` looks up. Their winding does not matter."""

    def __init__(self) -> None:
        self.points: list[Vector] = []
        self.weights: list[Weights] = []
        self.faces: list[Sequence[int]] = []
        self.face_materials: list[str] = []

    def vertex(self, point: Point, weights: Weights | None = None) -> int:
        self.points.append(Vector(point[:]))
        self.weights.append(weights or {})
        return len(self.points) - 1

    def ring(self, points: Iterable[Point], weights: Weights | None = None) -> Ring:
        return [self.vertex(point, weights) for point in points]

    def face(self, vertices: Sequence[int], material: str) -> None:
        self.faces.append(vertices)
        self.face_materials.append(material)

    def bridge(self, first: Ring, second: Ring, material: str | Sequence[str | None]) -> None:
        """Join two rings with quads. Given a material for each quad, None leaves a hole."""
        materials = [material] * len(first) if isinstance(material, str) else material
        for here, quad_material in enumerate(materials):
            after = (here + 1) % len(first)
            if quad_material is not None:
                self.face((first[here], first[after], second[after], second[here]), quad_material)

    def fan(self, ring: Ring, tip: int, material: str) -> None:
        for here, after in pairwise([*ring, ring[0]]):
            self.face((here, after, tip), material)

    def loft(self, rings: Sequence[Ring], material: str) -> None:
        """Make a closed solid through the rings."""
        for first, second in pairwise(rings):
            self.bridge(first, second, material)
        self.face(rings[0][::-1], material)
        self.face(rings[-1], material)

    def extrude(self, outline: Sequence[Point], offset: Point, material: str) -> None:
        moved = [Vector(point[:]) + Vector(offset[:]) for point in outline]
        self.loft([self.ring(outline), self.ring(moved)], material)

    def box(self, x: Span, y: Span, z: Span, material: str) -> None:
        floor = [(x[0], y[0], z[0]), (x[1], y[0], z[0]), (x[1], y[1], z[0]), (x[0], y[1], z[0])]
        self.extrude(floor, (0, 0, z[1] - z[0]), material)

    def panel(self, x: Span, y: float, z: Span, material: str) -> None:
        """Add an upright rectangle that faces -Y."""
        self.face(
            self.ring([(x[0], y, z[0]), (x[1], y, z[0]), (x[1], y, z[1]), (x[0], y, z[1])]),
            material,
        )

    def lathe(self, profile: Sequence[Span], sides: int, material: str, foot: Point = (0, 0, 0)) -> None:
        """Turn a profile of (radius, height) pairs about the vertical through `foot`."""
        x, y, z = foot[:]
        angles = [math.tau * (side + 0.5) / sides for side in range(sides)]
        rings = [
            self.ring((x + radius * math.cos(a), y + radius * math.sin(a), z + height) for a in angles)
            for radius, height in profile
        ]
        self.loft(rings, material)

    def to_object(
        self, name: str, collection: bpy.types.Collection, materials: Mapping[str, bpy.types.Material]
    ) -> bpy.types.Object:
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata([point[:] for point in self.points], [], self.faces)
        slots = list(dict.fromkeys(self.face_materials))
        for key in slots:
            mesh.materials.append(materials[key])
        mesh.polygons.foreach_set("material_index", [slots.index(key) for key in self.face_materials])

        result = bpy.data.objects.new(name, mesh)
        collection.objects.link(result)
        for index, weights in enumerate(self.weights):
            for bone, weight in weights.items():
                group = result.vertex_groups.get(bone) or result.vertex_groups.new(name=bone)
                group.add([index], weight / sum(weights.values()), "REPLACE")
        _tidy(mesh)
        return result


def _tidy(mesh: bpy.types.Mesh) -> None:
    """Drop the vertices that holes left behind, and turn the faces of solids outwards."""
    editable = bmesh.new()
    editable.from_mesh(mesh)
    bmesh.ops.delete(editable, geom=[vertex for vertex in editable.verts if not vertex.link_faces])
    joined = [face for face in editable.faces if not all(edge.is_boundary for edge in face.edges)]
    bmesh.ops.recalc_face_normals(editable, faces=joined)
    editable.to_mesh(mesh)
    editable.free()

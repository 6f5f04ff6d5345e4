"""The prototypes of a PointInstancer: each pose, in each set of colours in which it is seen.

Blender's importer drops an instancer's primvars, so there an instance has the colours of its prototype.
"""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple, cast

import numpy as np
from bpy.types import Collection, Mesh
from pxr import Sdf, Usd, UsdGeom

from ....sim_core.base.arrays import Array, Floats, Ints
from ..instances.pose_storage import Placement, is_folded, placements_of, pose_count, shape_data_of
from .materials.preview_surface import UsdMaterials
from .materials.shader_formulas import AttributeValues
from .shapes import ShapeSource, write_pose, write_shapes
from .stage.time_samples import constant_primvar, usd_matrix

_MAX_PROTOTYPES, _MAX_POINTS, _MIN_COLOUR_SETS = 4_000, 8_000_000, 4
_SHAPES_PER_BATCH = 16
# Blender's importer takes this prefix off. To other packages the name is another, so that it does not hide
# the instancer's own primvar, which is exact for any number of agents.
_BLENDER_PRIMVAR_PREFIX = "primvars:primvars:"


class ColourSet(NamedTuple):
    """Colours that go together: primvars by their names, and tints by the paths of their materials."""

    primvars: Mapping[str, Array]
    tints: Mapping[Sdf.Path, Array]


def write_poses(
    materials: UsdMaterials, poses: Collection, metres: float, attributes: AttributeValues
) -> Generator[float, None, list[Usd.Prim]]:
    """Writes a piece's distinct shapes into the library, and returns their prims. See `ShapeSource`."""
    document, shapes = materials.document, list[Usd.Prim]()
    with closing(shape_data_of(poses)) as all_data:
        if is_folded(poses):
            first = cast(Mesh, next(all_data))
            source = ShapeSource("Shape", first, first.materials[:], metres, None, attributes)
            shapes += write_shapes(materials, [source])
            for mesh in all_data:
                shapes.append(document.add_reference(document.library, "Shape", shapes[0]))
                write_pose(shapes[-1], cast(Mesh, mesh))
                yield len(shapes) / max(pose_count(poses), len(shapes))
            return shapes
        # Textures are not baked anew for each of many shapes.
        scale = metres if len(poses.objects) <= _SHAPES_PER_BATCH else None
        sources = [
            ShapeSource("Shape", data, getattr(data, "materials", [])[:], scale, None, attributes)
            for data in all_data
        ]
    for start in range(0, len(sources), _SHAPES_PER_BATCH):
        shapes += write_shapes(materials, sources[start : start + _SHAPES_PER_BATCH])
        yield len(shapes) / len(sources)
    return shapes


class Prototypes:
    """Defines each prototype when it is first needed.

    Where every pose is a single shape with a transform, as for a prop, the prototypes are the shapes, and
    `matrices` has each pose's transform. Otherwise that is None.
    """

    def __init__(
        self, materials: UsdMaterials, instancer: Usd.Prim, poses: Collection, shapes: Sequence[Usd.Prim]
    ) -> None:
        self._document, self._materials, self._shapes = materials.document, materials, shapes
        self._targets = UsdGeom.PointInstancer(instancer).CreatePrototypesRel()
        self._scope = self._document.define(instancer, "Poses", "Scope")
        by_pose: dict[int, list[Placement]] = defaultdict(list)
        for placement in placements_of(poses):
            by_pose[placement.pose] += [placement] if shapes[placement.shape] else []
        self._models: list[list[Placement]] = [by_pose[pose] for pose in range(pose_count(poses))]
        self._model_of = np.arange(len(self._models))
        self.matrices: Floats | None = None
        if all(len(model) == 1 and _is_unsheared(model[0].matrix) for model in self._models):
            matrices = np.array([model[0].matrix for model in self._models], float)
            self.matrices = None if (matrices == np.eye(4)).all() else matrices
            self._model_of = np.array([model[0].shape for model in self._models])
            self._models = [[Placement(0, shape, np.eye(4))] for shape in range(len(shapes))]
        self.colour_sets: list[ColourSet] = []  # to be set before any prototype is needed
        self._numbers: dict[int, int] = {}
        self._paths: list[Sdf.Path] = []

    def max_colour_sets(self, sightings: int) -> int:
        """Returns how many colour sets fit, if instances are seen so many times over all frames."""
        sizes = [len(shape.GetAttribute("points").Get() or ()) if shape else 0 for shape in self._shapes]
        points = max(sum(sizes[placement.shape] for placement in model) for model in self._models)
        room = min(_MAX_PROTOTYPES, _MAX_POINTS // max(points, 1))
        return max(room if sightings <= room else room // len(self._models), _MIN_COLOUR_SETS)

    def indices(self, poses: Ints, colour_sets: Ints) -> Ints:
        """Returns the index of the prototype for each pair of a pose and a colour set."""
        count = len(self.colour_sets)
        keys, inverse = np.unique(self._model_of[poses] * count + colour_sets, return_inverse=True)
        for key in keys.tolist():
            if key not in self._numbers:
                self._numbers[key] = len(self._paths)
                self._paths.append(self._define(*divmod(key, count)))
        return np.array([self._numbers[key] for key in keys.tolist()], np.int32)[inverse]

    def finish(self) -> None:
        """Lists the prototypes on the instancer, which needs at least one."""
        self._targets.SetTargets(self._paths or [self._define(0, 0)])

    def _define(self, model: int, colour_set: int) -> Sdf.Path:
        """Writes the prototype of a model in a colour set, and returns its path."""
        document, placements, name = self._document, self._models[model], f"Pose {len(self._paths):03}"
        if len(placements) == 1 and (placements[0].matrix == np.eye(4)).all():
            prim = document.add_reference(self._scope, name, self._shapes[placements[0].shape])
        else:
            prim = document.define(self._scope, name, "Xform")
            for placement in placements:
                child = document.add_reference(prim, "Shape", self._shapes[placement.shape])
                UsdGeom.Xformable(child).AddTransformOp().Set(usd_matrix(placement.matrix))
        primvars, tints = self.colour_sets[colour_set]
        for shape in [child for child in Usd.PrimRange(prim) if child.IsA(UsdGeom.Gprim)]:
            for primvar, value in primvars.items():
                constant_primvar(shape, _BLENDER_PRIMVAR_PREFIX + primvar, value).add([0], value[None])
        self._materials.bind_tinted(prim, tints)
        return prim.GetPath()


def _is_unsheared(matrix: Floats) -> bool:
    """Whether its axes are at right angles, so that a rotation and three scales describe it."""
    products = matrix[:3, :3].T @ matrix[:3, :3]
    return bool(np.abs(products - np.diag(products.diagonal())).max() <= 1e-4 * products.max())

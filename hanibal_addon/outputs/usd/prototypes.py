"""The prototypes of a PointInstancer: each pose, in each set of colours in which it is seen.

Blender's importer drops an instancer's primvars, so there an instance has the colours of its prototype.
"""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from pxr import Usd, UsdGeom

from ....sim_core.base.arrays import Array, Floats, Ints
from ..instances.pose_storage import Placement, count_of, is_folded, meshes_of, placements_of
from .materials.preview_surface import Materials
from .shapes import Source, write_pose, write_shapes
from .stage.document import Document
from .stage.time_samples import constant, constant_primvar, usd_matrix

_MOST_PROTOTYPES, _MOST_POINTS, _FEWEST_OUTFITS = 4_000, 8_000_000, 4
_SHAPES_AT_A_TIME = 16
# Blender's importer takes this prefix off. To other packages the name is another, so that it does not hide
# the instancer's own primvar, which is exact for any number of agents.
_FOR_BLENDER = "primvars:primvars:"


class Outfit(NamedTuple):
    """Colours that go together: primvars by their names, and tints by the paths of their materials."""

    primvars: Mapping[str, Array]
    tints: Mapping[Any, Array]


def write_poses(
    document: Document, materials: Materials, poses: Any, metres: float, attributes: Mapping[str, Any]
) -> Generator[float, None, list[Any]]:
    """Writes a piece's distinct shapes into the library, and returns their prims. See `Source`."""
    shapes: list[Any] = []
    with closing(meshes_of(poses)) as all_data:
        if is_folded(poses):
            first = next(all_data)
            shapes += write_shapes(
                document, materials, [Source("Shape", first, first.materials[:], metres, None, attributes)]
            )
            for mesh in all_data:
                shapes.append(document.refer(document.library, "Shape", shapes[0]))
                write_pose(shapes[-1], mesh)
                yield len(shapes) / max(count_of(poses), len(shapes))
            return shapes
        # Textures are not baked anew for each of many shapes.
        scale = metres if len(poses.objects) <= _SHAPES_AT_A_TIME else None
        sources = [
            Source("Shape", data, getattr(data, "materials", [])[:], scale, None, attributes)
            for data in all_data
        ]
    for start in range(0, len(sources), _SHAPES_AT_A_TIME):
        shapes += write_shapes(document, materials, sources[start : start + _SHAPES_AT_A_TIME])
        yield len(shapes) / len(sources)
    return shapes


class Prototypes:
    """Defines each prototype when it is first needed.

    Where every pose is one shape in some place, as of a prop, the prototypes are the shapes, and `matrices`
    has each pose's place. Otherwise that is None.
    """

    def __init__(
        self, document: Document, materials: Materials, instancer: Any, poses: Any, shapes: Sequence[Any]
    ) -> None:
        self._document, self._materials, self._shapes = document, materials, shapes
        self._targets = UsdGeom.PointInstancer(instancer).CreatePrototypesRel()
        self._scope = document.define(instancer, "Poses", "Scope")
        by_pose: dict[int, list[Placement]] = defaultdict(list)
        for each in placements_of(poses):
            by_pose[each.pose] += [each] if shapes[each.shape] else []
        self._models: list[list[Placement]] = [by_pose[pose] for pose in range(count_of(poses))]
        self._model_of = np.arange(len(self._models))
        self.matrices: Floats | None = None
        if all(len(own) == 1 and _is_square(own[0].matrix) for own in self._models):
            matrices = np.array([own[0].matrix for own in self._models], float)
            self.matrices = None if (matrices == np.eye(4)).all() else matrices
            self._model_of = np.array([own[0].shape for own in self._models])
            self._models = [[Placement(0, shape, np.eye(4))] for shape in range(len(shapes))]
        self._outfits: list[Outfit] = []
        self._numbers: dict[int, int] = {}
        self._paths: list[Any] = []

    def most_outfits(self, sightings: int) -> int:
        """Returns how many there is room for, if instances are seen so many times over all frames."""
        sizes = [len(each.GetAttribute("points").Get() or ()) if each else 0 for each in self._shapes]
        points = max(sum(sizes[each.shape] for each in own) for own in self._models)
        room = min(_MOST_PROTOTYPES, _MOST_POINTS // max(points, 1))
        return max(room if sightings <= room else room // len(self._models), _FEWEST_OUTFITS)

    def wear(self, outfits: Sequence[Outfit]) -> None:
        self._outfits = list(outfits)

    def indices(self, poses: Ints, outfits: Ints) -> Ints:
        """Returns the index of the prototype for each of these pairs."""
        keys, inverse = np.unique(self._model_of[poses] * len(self._outfits) + outfits, return_inverse=True)
        for key in keys.tolist():
            if key not in self._numbers:
                self._numbers[key] = len(self._paths)
                self._paths.append(self._define(*divmod(key, len(self._outfits))))
        return np.array([self._numbers[key] for key in keys.tolist()], np.int32)[inverse]

    def finish(self) -> None:
        self._targets.SetTargets(self._paths or [self._define(0, 0)])

    def _define(self, model: int, outfit: int) -> Any:
        document, placements, name = self._document, self._models[model], f"Pose {len(self._paths):03}"
        if len(placements) == 1 and (placements[0].matrix == np.eye(4)).all():
            prim = document.refer(self._scope, name, self._shapes[placements[0].shape])
        else:
            prim = document.define(self._scope, name, "Xform")
            for each in placements:
                child = document.refer(prim, "Shape", self._shapes[each.shape])
                UsdGeom.Xformable(child).AddTransformOp().Set(usd_matrix(each.matrix))
        primvars, tints = self._outfits[outfit]
        for shape in [each for each in Usd.PrimRange(prim) if each.IsA(UsdGeom.Gprim)]:
            for primvar, value in primvars.items():
                constant_primvar(shape, _FOR_BLENDER + primvar, value).Set(constant(value))
        self._materials.bind_tinted(prim, tints)
        return prim.GetPath()


def _is_square(matrix: Floats) -> bool:
    """Whether its axes are at right angles, so that a turn and three scales describe it."""
    products = matrix[:3, :3].T @ matrix[:3, :3]
    return bool(np.abs(products - np.diag(products.diagonal())).max() <= 1e-4 * products.max())

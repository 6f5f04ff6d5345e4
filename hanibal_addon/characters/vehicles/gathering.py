"""Guesses which objects make up a vehicle, from a click on any of them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from bpy.types import Object, Scene

from ....sim_core.base.arrays import Floats
from ...blender.bake_marks import is_baked
from ...blender.geometry import GEOMETRY_TYPES
from ...blender.units import transform_points
from ...properties.access import role_of

_WRAPPER, _MOST_LARGER = (
    1.3,
    25,
)  # how much larger than its child a parent is, to be the same or still a vehicle
_MOST_LOOSE = 500


def possible_models(obj: Object, scene: Scene) -> Iterator[tuple[Object, list[Object]]]:
    """Yields roots, each with objects that belong to it but do not hang from it. The likeliest is first."""
    boxes, roots = _Boxes(scene), [obj]
    while (parent := roots[-1].parent) and _is_free(parent):
        if boxes.size(obj) and boxes.size(parent) > _MOST_LARGER * boxes.size(obj):
            break
        roots.append(parent)
    for root, parent in zip(roots, [*roots[1:], None], strict=True):
        if parent is None or boxes.size(parent) > _WRAPPER * boxes.size(root) or parent.instance_collection:
            yield root, []
    if touching := boxes.touching(roots[-1]):
        yield _split_off_largest([roots[-1], *touching], boxes)


def model_of(objects: Sequence[Object], scene: Scene) -> tuple[Object, list[Object]]:
    """Returns the largest of these objects as the root, and the others that hang from none of them."""
    below = {child for obj in objects for child in obj.children_recursive}
    return _split_off_largest([obj for obj in dict.fromkeys(objects) if obj not in below], _Boxes(scene))


def _split_off_largest(objects: list[Object], boxes: "_Boxes") -> tuple[Object, list[Object]]:
    root = max(objects, key=boxes.size)
    return root, [obj for obj in objects if obj != root]


def _is_free(obj: Object) -> bool:
    return role_of(obj) == "NONE" and not is_baked(obj)


class _Boxes:
    """The bounding box of each of a scene's objects with all that hangs from it."""

    def __init__(self, scene: Scene) -> None:
        scene.view_layers[0].update()
        self._boxes: dict[Object, Floats] = {}
        self._taken: set[Object] = set()  # those that hold a rig or something with a role
        for obj in (each for each in scene.objects if not is_baked(each)):
            family = list(_with_parents(obj))
            if obj.type == "ARMATURE" or not _is_free(obj):
                self._taken.update(family)
            if obj.type in GEOMETRY_TYPES:
                corners = transform_points(
                    np.array([corner[:] for corner in obj.bound_box]), obj.matrix_world
                )
                for member in family:
                    both = np.vstack([corners, self._boxes.get(member, corners)])
                    self._boxes[member] = np.array([both.min(axis=0), both.max(axis=0)])

    def size(self, obj: Object) -> float:
        return float(np.linalg.norm(np.ptp(self._boxes[obj], axis=0))) if obj in self._boxes else 0.0

    def touching(self, root: Object) -> list[Object]:
        """Returns the objects beside a root that touch it or each other, without floors and buildings."""
        if root not in self._boxes:
            return []
        others = [obj for obj in self._boxes if obj.parent == root.parent and obj not in self._taken]
        found, size = [root], self.size(root)
        for member in found:
            low, high = self._boxes[member] + np.array([[-0.05], [0.05]]) * size
            for obj in [
                obj
                for obj in others
                if (self._boxes[obj][0] < high).all() and (self._boxes[obj][1] > low).all()
            ]:
                others.remove(obj)
                extents = np.ptp(self._boxes[obj], axis=0)
                # The click may have been on a wheel, whose vehicle is larger but not flat.
                is_body = member == root and extents.min() > 0.1 * extents.max()
                if obj != root and self.size(obj) < (12 * self.size(root) if is_body else 1.2 * size):
                    found.append(obj)
                    size = max(size, self.size(obj))
            if len(found) > _MOST_LOOSE:
                return []
        return found[1:]


def _with_parents(obj: Object | None) -> Iterable[Object]:
    while obj:
        yield obj
        obj = obj.parent

"""Keys for bones that constraints have stretched.

Within a stretched parent, a bone's transform is sheared, and no location, rotation and scale can say that.
Such a bone is made to inherit scale in another way, in a copy of the armature that all agents share.
"""

from collections.abc import Iterable
from functools import partial
from typing import Final

import numpy as np
from bpy.types import ID, Armature, Object
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.base.matrices import shear_of, without_shear
from ...blender.stubs import armature_data, not_none, pose_bones
from .copier import copy_of_data

_NEGLIGIBLE_SHEAR = 1e-3  # the cosine between two axes
_INHERITANCES: Final = ("NONE", "ALIGNED", "FIX_SHEAR", "FULL")
_MAX_EXAMPLES = 12  # poses


class Unshearer:
    """Finds shear-free keys for one rig. Poses are samples x bones x 4 x 4 in the rig's space."""

    def __init__(self, rig: Object) -> None:
        bones = pose_bones(rig)
        self._rig, self._names = rig, bones.keys()
        self._parents = [self._names.index(bone.parent.name) if bone.parent else -1 for bone in bones]
        self._is_sheared = np.zeros(len(self._names), bool)
        self._examples: list[Floats] = []
        self._affected: list[int] = []
        self.armature: Armature | None = None

    def record_shear(self, poses: Floats, bases: Floats) -> None:
        """Remembers which bones are sheared in a clip, and the poses in which they are most so."""
        shear = shear_of(bases)
        is_sheared = shear.max(axis=0) > _NEGLIGIBLE_SHEAR
        self._is_sheared |= is_sheared
        self._examples += list(poses[np.unique(shear[:, is_sheared].argmax(axis=0))])

    def choose_inheritance(self, created: list[ID]) -> None:
        """Gives each sheared bone the way of inheriting scale that leaves it with the least shear."""
        if not self._is_sheared.any():
            return
        self.armature = copy_of_data(armature_data(self._rig), created)
        examples = self._examples[:: len(self._examples) // _MAX_EXAMPLES + 1]
        for index in np.flatnonzero(self._is_sheared).tolist():
            bone, shears = self.armature.bones[self._names[index]], {}
            for inheritance in (bone.inherit_scale, *_INHERITANCES):
                bone.inherit_scale = inheritance
                shears[inheritance] = shear_of(self._converted(index, examples, invert=True)).max()
            bone.inherit_scale = min(shears, key=lambda each: max(shears[each], _NEGLIGIBLE_SHEAR))
        # A pose lists each bone before its children.
        for index, parent in enumerate(self._parents):
            if self._is_sheared[index] or parent in self._affected:
                self._affected.append(index)

    def bases_for(self, poses: Floats) -> dict[int, Floats]:
        """Returns shear-free bases, by bone. Each makes up for what its parent's has left out."""
        reached, found = poses.copy(), {}
        for index in self._affected:
            found[index] = reached[:, index] = without_shear(self._converted(index, reached, invert=True))
            reached[:, index] = self._converted(index, reached, invert=False)
        return found

    def _converted(self, index: int, poses: Iterable[Floats], *, invert: bool) -> Floats:
        """Takes one bone's matrices from its own space to the rig's, or back, given its parent's pose."""
        bone, parent = not_none(self.armature).bones[self._names[index]], self._parents[index]
        rest, parent_rest = bone.matrix_local, bone.parent.matrix_local if bone.parent else Matrix()
        convert = partial(bone.convert_local_to_pose, parent_matrix_local=parent_rest, invert=invert)
        converted = []
        for pose in poses:
            parent_matrix = Matrix(pose[parent].tolist()) if bone.parent else Matrix()
            converted.append(convert(Matrix(pose[index].tolist()), rest, parent_matrix=parent_matrix))
        return np.array(converted)

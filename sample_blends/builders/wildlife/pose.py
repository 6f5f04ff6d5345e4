"""A pose of any skeleton, given by how each bone turns on its parent."""

from collections.abc import Sequence

from mathutils import Quaternion, Vector

from ..rigging import Bone


class Pose:
    def __init__(self, bones: Sequence[Bone], shift: Vector | None = None) -> None:
        """The first bone is the root, which `shift` moves."""
        self._bones = {bone.name: bone for bone in bones}
        self.offsets = {bones[0].name: shift or Vector()}
        self.turns = {bone.name: Quaternion() for bone in bones}

    @property
    def rotations(self) -> dict[str, Quaternion]:
        return {name: self._rotation(name) for name in self._bones}

    def aim(self, name: str, rotation: Quaternion) -> None:
        """Turn a bone in the armature's space. Its parents must be posed first."""
        self.turns[name] = self._rotation(self._bones[name].parent).inverted() @ rotation

    def joint(self, name: str) -> Vector:
        bone = self._bones[name]
        if bone.parent is None:
            return bone.head + self.offsets[name]
        return self.joint(bone.parent) + self._rotation(bone.parent) @ (
            bone.head - self._bones[bone.parent].head
        )

    def _rotation(self, name: str | None) -> Quaternion:
        return Quaternion() if name is None else self._rotation(self._bones[name].parent) @ self.turns[name]

"""Reads a hero, a hand-animated character, as a round obstacle (a post) that follows its body."""

from collections import Counter

import numpy as np
from bpy.types import Bone, Object
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError, suggest_name
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import GEOMETRY_TYPES, object_geometry
from ...blender.stubs import armature_data, pose_bones
from ...blender.units import transform_points, without_float_noise
from ...characters.clips import has_word
from ...evaluation.dependencies import Dependencies, has_keyed_visibility
from ...evaluation.scratch_scene import ScratchScene
from ...properties.access import settings_of
from ...properties.character_parts import character_root, main_armature, parts_of
from .object_samples import absent_frames
from .shape_changes import hidden_spans, with_changes
from .shapes import ShapeReader, in_metres, rounded, safe_inverse
from .tracks import best_size_index, is_upright_motion, track_document

# In metres, for a hero that has no size of its own.
_DEFAULT_RADIUS, _DEFAULT_HEIGHT = 0.3, 1.8
_MIN_SIZE = 0.01
# As shares of a hero's size.
_SAME_SIZE, _VANISHED = 0.05, 0.005


class Hero:
    """Measures a hero object on the current frame of a scratch scene."""

    def __init__(self, obj: Object) -> None:
        self._obj, self._root = obj, character_root(obj)
        self.parts = list(dict.fromkeys([self._root, *parts_of(self._root)]))
        rig = main_armature(self.parts)
        self._rig, self._bone = rig or self._root, settings_of(obj).hero.bone if rig else ""
        bones = dict(armature_data(rig).bones.items()) if rig else {}
        if self._bone and self._bone not in bones:
            advice = suggest_name(self._bone, bones)
            raise HanibalError(f'Hero "{obj.name}" has no bone "{self._bone}" to follow. {advice}')
        if bones and not self._bone:
            self._bone = _hip_bone(list(bones.values())).name
        self.has_bones = bool(self._bone)

    def anchor(self, scratch: ScratchScene) -> Matrix:
        """Returns the world matrix that the hero follows: that of its bone's head, or else of its root."""
        if not self._bone:
            return scratch.evaluated(self._root).matrix_world
        head = pose_bones(scratch.evaluated(self._rig))[self._bone].head
        return Matrix.Translation(self._world_matrix_of(self._rig, scratch) @ head)

    def bone_scale(self, scratch: ScratchScene) -> float:
        """Returns the world scale of the bone that the hero follows."""
        bone = pose_bones(scratch.evaluated(self._rig))[self._bone]
        return max(map(abs, (self._world_matrix_of(self._rig, scratch) @ bone.matrix).to_scale()[:]))

    def shape(self, reader: ShapeReader) -> Document:
        """Returns the post that stands for the hero on the reader's frame."""
        center = np.array(self.anchor(reader.scratch).translation, np.float64) * reader.metres
        return self.post(self.points(reader.scratch) * reader.metres, center, reader.metres)

    def post(self, points: Floats, center: Floats, metres_per_unit: float) -> Document:
        """Returns the post that stands for these points, in metres, whose anchor is at `center`."""
        points = points if len(points) else center[None]
        low, high = points.min(axis=0), points.max(axis=0)
        height = high[2] - low[2] if high[2] - low[2] > _MIN_SIZE else _DEFAULT_HEIGHT
        if self._bone:
            # Outstretched arms must not count.
            radius = height * _DEFAULT_RADIUS / _DEFAULT_HEIGHT
        else:
            center = (low + high) / 2
            radius = np.hypot(*(points - center)[:, :2].T).max()
        chosen = without_float_noise(settings_of(self._obj).hero.radius) * metres_per_unit
        return {
            "center": rounded(center),
            "radius": float(rounded(chosen or (radius if radius > _MIN_SIZE else _DEFAULT_RADIUS))),
            "heights": rounded([low[2], low[2] + height]),
        }

    def points(self, scratch: ScratchScene) -> Floats:
        """Returns the world positions of the hero's vertices, or else of the ends of its bones."""
        meshes = (
            object_geometry(scratch.evaluated(obj), self._world_matrix_of(obj, scratch)) for obj in self.parts
        )
        points = np.concatenate([mesh.vertices for mesh in meshes])
        if len(points) or not self._bone:
            return points
        ends = [end for bone in pose_bones(scratch.evaluated(self._rig)) for end in (bone.head, bone.tail)]
        return transform_points(np.array(ends), self._world_matrix_of(self._rig, scratch))

    def _world_matrix_of(self, part: Object, scratch: ScratchScene) -> Matrix:
        root, matrix = self._root, scratch.evaluated(part).matrix_world
        if part == root or root.instance_type != "COLLECTION" or not root.instance_collection:
            return matrix
        offset = Matrix.Translation(-root.instance_collection.instance_offset)
        return scratch.evaluated(root).matrix_world @ offset @ matrix


class HeroSamples:
    """Records a hero on every frame. Its post grows and shrinks with it, and is gone while it is hidden."""

    def __init__(self, hero: Hero, dependencies: Dependencies) -> None:
        self._hero, self.obj, self.needs_instances = hero, hero.parts[0], False
        bodies = [part for part in hero.parts if part.type in GEOMETRY_TYPES]
        is_whole = self.obj.instance_collection or not bodies
        # It is absent while all of any one group are hidden.
        groups = [bodies, [self.obj] if is_whole else []]
        self._groups = [group for group in groups if any(map(has_keyed_visibility, group))]
        self._deforms = not hero.has_bones and any(
            dependencies.may_deform(part) or (part != self.obj and dependencies.moves_by_itself(part))
            for part in hero.parts
        )
        self._hidden: dict[Object, list[bool]] = {part: [] for group in self._groups for part in group}
        self._anchors: list[Floats] = []
        self._sizes: list[float] = []
        self._posts: list[Document] = []

    def sample_frame(self, reader: ShapeReader) -> None:
        """Records the hero's anchor, size and hidden parts on this frame, and its shape if it deforms."""
        hero, scratch = self._hero, reader.scratch
        self._anchors.append(anchor := in_metres(hero.anchor(scratch), reader.metres))
        size = hero.bone_scale(scratch) if hero.has_bones else np.linalg.norm(anchor[:3, :3], axis=0).max()
        self._sizes.append(size)
        for part, frames in self._hidden.items():
            frames.append(scratch.is_hidden(part))
        if self._deforms:
            self._posts.append(hero.shape(reader))

    def best_index(self) -> int:
        """Returns the index of the frame on which to measure the hero."""
        return best_size_index(np.array(self._sizes) ** 3)

    def table(self, reader: ShapeReader, frames: range) -> Document:
        """Returns the hero as an obstacle's table. The reader must be on the frame of `best_index`."""
        hero, anchors = self._hero, np.array(self._anchors)
        reference = in_metres(hero.anchor(reader.scratch), reader.metres)
        shares = np.array(self._sizes) / (self._sizes[self.best_index()] or 1)
        is_absent = shares < _VANISHED
        for group in self._groups:
            is_absent |= np.all([absent_frames(part, np.array(self._hidden[part])) for part in group], axis=0)
        hidden = {"hidden": hidden_spans(frames, is_absent)}
        keeps_shape = np.ptp(shares) < _SAME_SIZE if hero.has_bones else is_upright_motion(anchors)
        if keeps_shape and not self._deforms:
            return hero.shape(reader) | {"track": track_document(frames, anchors, reference)} | hidden
        if not (posts := list(self._posts)):
            points = transform_points(hero.points(reader.scratch) * reader.metres, safe_inverse(reference))
            for anchor, share in zip(self._anchors, shares, strict=True):
                moved = transform_points(points * (share if hero.has_bones else 1), anchor)
                posts.append(hero.post(moved, anchor[:3, 3], reader.metres))
        # An imported post can change its position and radius, but has one Height.
        height = max(np.ptp(post["heights"]) for post in posts)
        posts = [post | {"heights": rounded(post["heights"][0] + np.array([0, height]))} for post in posts]
        return with_changes(frames, posts) | hidden


def _hip_bone(bones: list[Bone]) -> Bone:
    """Returns the hips by name, or else the last bone that carries most of the body: roots often lag."""
    body = [bone for bone in bones if bone.use_deform] or bones
    if named := [bone for bone in body if has_word(bone.name, "hips pelvis hip")]:
        return min(named, key=lambda bone: len(bone.parent_recursive))
    load = Counter(carrier for bone in body for carrier in (bone, *bone.parent_recursive))
    most = max(load.values())
    return max((bone for bone in bones if 2 * load[bone] > most), key=lambda bone: len(bone.parent_recursive))

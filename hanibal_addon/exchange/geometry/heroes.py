"""A hero as a round obstacle that goes wherever its body does."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError, suggestion
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import GEOMETRY_TYPES, own_geometry
from ...blender.units import as_typed, transformed
from ...characters.clips import has_word
from ...evaluation.dependencies import Dependencies, has_keyed_visibility
from ...evaluation.scratch_scene import Workbench
from ...properties.access import settings_of
from ...properties.sources import parts_of, rig_among, root_for
from .object_samples import absences
from .shape_changes import hidden_spans, with_changes
from .shapes import ShapeReader, in_metres, tidy
from .tracks import largest_among, only_turns, track_document

# In metres, for one that has no size of its own.
_USUAL_RADIUS, _USUAL_HEIGHT = 0.3, 1.8
_LEAST_SIZE = 0.01
# As shares of its size.
_SAME_SIZE, _VANISHED = 0.05, 0.005


class Hero:
    def __init__(self, obj: Any) -> None:
        self._obj, self._root = obj, root_for(obj)
        self.parts = list(dict.fromkeys([self._root, *parts_of(self._root)]))
        self.rig = rig_among(self.parts)
        self._bone = settings_of(obj).hero.bone if self.rig else ""
        bones = self.rig.data.bones if self.rig else {}
        if self._bone and self._bone not in bones:
            advice = suggestion(self._bone, bones.keys())
            raise HanibalError(f'Hero "{obj.name}" has no bone "{self._bone}" to follow. {advice}')
        if bones and not self._bone:
            self._bone = _hips(list(bones)).name

    def anchor(self, bench: Workbench) -> Matrix:
        """What carries it, on the bench's frame."""
        if not self._bone:
            return bench.evaluated(self._root).matrix_world
        head = bench.evaluated(self.rig).pose.bones[self._bone].head
        return Matrix.Translation(self._to_world(self.rig, bench) @ head)

    @property
    def has_bones(self) -> bool:
        return bool(self._bone)

    def size(self, bench: Workbench) -> float:
        """Returns the scale of the bone that it follows, on the bench's frame."""
        bone = bench.evaluated(self.rig).pose.bones[self._bone]
        return max(map(abs, (self._to_world(self.rig, bench) @ bone.matrix).to_scale()))

    def shape(self, bench: Workbench, metres_per_unit: float) -> Document:
        middle = np.array(self.anchor(bench).translation, np.float64)
        return self.post(self.points(bench) * metres_per_unit, middle * metres_per_unit, metres_per_unit)

    def post(self, points: Floats, middle: Floats, metres_per_unit: float) -> Document:
        """Returns the post that stands for these points, in metres, whose anchor is at `middle`."""
        points = points if len(points) else middle[None]
        low, high = points.min(axis=0), points.max(axis=0)
        height = high[2] - low[2] if high[2] - low[2] > _LEAST_SIZE else _USUAL_HEIGHT
        if self._bone:
            # Outstretched arms must not count.
            radius = height * _USUAL_RADIUS / _USUAL_HEIGHT
        else:
            middle = (low + high) / 2
            radius = np.hypot(*(points - middle)[:, :2].T).max()
        chosen = as_typed(settings_of(self._obj).hero.radius) * metres_per_unit
        return {
            "center": tidy(middle),
            "radius": float(tidy(chosen or (radius if radius > _LEAST_SIZE else _USUAL_RADIUS))),
            "heights": tidy([low[2], low[2] + height]),
        }

    def points(self, bench: Workbench) -> Floats:
        """Of its meshes, or else of its bones."""
        points = np.concatenate(
            [own_geometry(bench.evaluated(part), self._to_world(part, bench)).vertices for part in self.parts]
        )
        if len(points) or not self._bone:
            return points
        ends = [end for bone in bench.evaluated(self.rig).pose.bones for end in (bone.head, bone.tail)]
        return transformed(np.array(ends), self._to_world(self.rig, bench))

    def _to_world(self, part: Any, bench: Workbench) -> Matrix:
        own, instanced = bench.evaluated(part).matrix_world, self._root.instance_collection
        if part == self._root or self._root.instance_type != "COLLECTION" or not instanced:
            return own
        return bench.evaluated(self._root).matrix_world @ Matrix.Translation(-instanced.instance_offset) @ own


class HeroFilm:
    """Records a hero on every frame. Its post grows and shrinks with it, and is gone while it is hidden."""

    def __init__(self, hero: Hero, dependencies: Dependencies) -> None:
        self._hero, self.obj = hero, hero.parts[0]
        bodies = [part for part in hero.parts if part.type in GEOMETRY_TYPES]
        is_whole = self.obj.instance_collection or not bodies
        # It is absent while all of any one group are hidden.
        groups = [bodies, [self.obj] if is_whole else []]
        self._groups = [group for group in groups if any(map(has_keyed_visibility, group))]
        self._deforms = not hero.has_bones and any(
            dependencies.may_deform(part) or (part != self.obj and dependencies.moves_by_itself(part))
            for part in hero.parts
        )
        self._hidden: dict[Any, list[bool]] = {part: [] for group in self._groups for part in group}
        self._anchors: list[Floats] = []
        self._sizes: list[float] = []
        self._posts: list[Document] = []

    def needs_instances(self) -> bool:
        return False

    def take(self, reader: ShapeReader) -> None:
        hero, bench = self._hero, reader.bench
        self._anchors.append(anchor := in_metres(hero.anchor(bench), reader.metres))
        self._sizes.append(
            hero.size(bench) if hero.has_bones else np.linalg.norm(anchor[:3, :3], axis=0).max()
        )
        for part, frames in self._hidden.items():
            frames.append(bench.is_hidden(part))
        if self._deforms:
            self._posts.append(hero.shape(bench, reader.metres))

    def best_index(self) -> int:
        """Returns the index of the frame on which to measure it."""
        return largest_among(np.array(self._sizes) ** 3)

    def table(self, reader: ShapeReader, frames: range) -> Document:
        """Returns its obstacle. The reader must be on its best frame."""
        hero, anchors = self._hero, np.array(self._anchors)
        written = in_metres(hero.anchor(reader.bench), reader.metres)
        shares = np.array(self._sizes) / (self._sizes[self.best_index()] or 1)
        is_absent = shares < _VANISHED
        for group in self._groups:
            is_absent |= np.all([absences(part, np.array(self._hidden[part])) for part in group], axis=0)
        hidden = {"hidden": hidden_spans(frames, is_absent)}
        keeps_shape = np.ptp(shares) < _SAME_SIZE if hero.has_bones else only_turns(anchors)
        if keeps_shape and not self._deforms:
            track = track_document(frames, anchors, written)
            return hero.shape(reader.bench, reader.metres) | {"track": track} | hidden
        posts = self._posts or self._carried_posts(reader, written, shares)
        # An imported post can change its place and radius, but has one Height.
        height = max(np.ptp(post["heights"]) for post in posts)
        posts = [post | {"heights": tidy(post["heights"][0] + np.array([0, height]))} for post in posts]
        return with_changes(frames, posts) | hidden

    def _carried_posts(self, reader: ShapeReader, written: Floats, shares: Floats) -> list[Document]:
        hero = self._hero
        own = transformed(hero.points(reader.bench) * reader.metres, np.linalg.pinv(np.nan_to_num(written)))
        return [
            hero.post(
                transformed(own * (share if hero.has_bones else 1), anchor), anchor[:3, 3], reader.metres
            )
            for anchor, share in zip(self._anchors, shares, strict=True)
        ]


def _hips(bones: list[Any]) -> Any:
    """By name, or else the last bone that carries most of the body: a root often stays behind."""
    body = [bone for bone in bones if bone.use_deform] or bones
    named = [bone for bone in body if has_word(bone.name, "hips pelvis hip")]
    if named:
        return min(named, key=lambda bone: len(bone.parent_recursive))
    load = dict.fromkeys(bones, 0)
    for bone in body:
        for carrier in (bone, *bone.parent_recursive):
            load[carrier] += 1
    most = max(load.values())
    return max((bone for bone in bones if 2 * load[bone] > most), key=lambda bone: len(bone.parent_recursive))

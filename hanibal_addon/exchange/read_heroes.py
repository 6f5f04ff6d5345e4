"""A hero as a round obstacle that goes wherever its body does."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ...sim_core.arrays import Floats
from ...sim_core.errors import HanibalError, suggestion
from ...sim_core.scene.text import Document
from ..characters.clips import has_word
from ..geometry import own_geometry
from ..properties.access import settings_of
from ..properties.sources import parts_of, rig_among, root_for
from ..units import as_typed, transformed
from ..workbench import Workbench
from .read_shapes import tidy

# In metres, for one that has no size of its own.
_USUAL_RADIUS, _USUAL_HEIGHT = 0.3, 1.8
_LEAST_SIZE = 0.01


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

    def shape(self, bench: Workbench, metres_per_unit: float) -> Document:
        middle = np.array(self.anchor(bench).translation, np.float64) * metres_per_unit
        points = self._points(bench) * metres_per_unit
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

    def _points(self, bench: Workbench) -> Floats:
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

"""Poses a copy of a character on the workbench, and reads it back in world space."""

import functools
import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...sim_core.arrays import Floats
from .. import compat
from ..geometry import own_geometry
from ..units import transformed
from ..workbench import Workbench
from .clips import ClipSource
from .parts import rig_among

_SAMPLES = 48  # of a gait's loop
_SAMPLED_VERTICES = 5000
_FEWEST_BONES = 4  # with fewer, the meshes are props on a bare skeleton


class Poser:
    def __init__(self, bench: Workbench, parts: list[Any]) -> None:
        self._bench, self._parts, self._rig = bench, parts, rig_among(parts)

    def freeze(self, frame: int, top: bpy.types.Object) -> None:
        """Holds the parts as at `frame`, whatever frame the artist is on, and hangs them from `top` alone."""
        self._bench.go_to(frame)
        bases, outer = [], {}
        for part in self._parts:
            seen = self._bench.evaluated(part)
            if part.animation_data:
                bones = zip(part.pose.bones, seen.pose.bones, strict=True) if part.pose else ()
                bases += [(own, posed.matrix_basis.copy()) for own, posed in ((part, seen), *bones)]
            if part.parent not in self._parts:
                outer[part] = seen.matrix_world @ seen.matrix_basis.inverted_safe()
        for part in self._parts:
            if data := part.animation_data:
                data.use_tweak_mode = False
                for track in list(data.nla_tracks):
                    data.nla_tracks.remove(track)
                data.action, data.use_nla = None, True
        for owner, basis in bases:
            owner.matrix_basis = basis
        for part, matrix in outer.items():
            part.parent, part.parent_type = top, "OBJECT"
            part.matrix_parent_inverse = matrix

    def play(self, clip: ClipSource | None) -> None:
        if clip:
            compat.play(self._rig.animation_data_create(), clip.action, clip.slot)
        elif self._rig and self._rig.animation_data:
            self._rig.animation_data.action = None

    def height_at_rest(self) -> float:
        posed = [(bone, bone.matrix_basis.copy()) for bone in (self._rig.pose.bones if self._rig else ())]
        for bone, _ in posed:
            bone.matrix_basis = Matrix()
        points = self.points(None)
        for bone, basis in posed:
            bone.matrix_basis = basis
        if not np.isfinite(points).all():
            return math.nan
        return float(np.ptp(points[:, 2])) if len(points) else 0.0

    def points(self, clip: ClipSource | None) -> Floats:
        """The visible vertices at a clip's start; of a bare skeleton, its joints."""
        self.play(clip)
        self._bench.go_to(clip.first if clip else 0)
        shown = (self._bench.evaluated(part) for part in self._parts if not part.hide_render)
        vertices = np.concatenate([own_geometry(part).vertices for part in shown])
        return self._joints() if self._rig and not len(vertices) else vertices

    def matrix_of(self, part: bpy.types.Object) -> Matrix:
        return self._bench.evaluated(part).matrix_world.copy()

    def joints_through(self, clip: ClipSource) -> Floats:
        """samples x joints x 3, evenly from the clip's start to its end."""
        self.play(clip)
        samples = []
        for frame in np.linspace(clip.first, clip.last, _SAMPLES + 1):
            self._bench.go_to(frame)
            samples.append(self._joints())
        return np.array(samples)

    def _joints(self) -> Floats:
        rig = self._bench.evaluated(self._rig)
        heads = [rig.pose.bones[name].head for name in self._body_bones]
        return transformed(np.array(heads, np.float64).reshape(-1, 3), rig.matrix_world)

    @functools.cached_property
    def _body_bones(self) -> list[str]:
        """Those that carry the mesh: controls lie near the feet too, but do not move like them."""
        used = {part.parent_bone for part in self._parts if part.parent_type == "BONE"}
        for part in self._parts:
            if part.type == "MESH":
                names, vertices = part.vertex_groups.keys(), part.data.vertices
                for index in range(0, len(vertices), len(vertices) // _SAMPLED_VERTICES + 1):
                    weights = vertices[index].groups
                    used.update(
                        names[each.group] for each in weights if each.weight > 0 and each.group < len(names)
                    )
        bones = self._rig.pose.bones.keys()
        carrying = [name for name in bones if name in used]
        return carrying if len(carrying) >= _FEWEST_BONES else bones

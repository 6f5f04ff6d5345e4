"""Rigged agents as UsdSkel: each is a root with its skeletons and parts, sampled as Blender evaluates it."""

import functools
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from typing import Any

import numpy as np
from pxr import Sdf, Usd, UsdGeom

from ....sim_core.base.arrays import Bools, Floats
from ...blender.bake_mark import agent_index, is_baked, top_of
from ...blender.geometry import may_draw
from ...blender.progress import Progress
from ...evaluation.render_scene import render_bench
from ...evaluation.scratch_scene import Workbench, workbench
from .extra_geometry import Follower
from .library import Library, Shape, keeps_volume, skinning_rig
from .materials.preview_surface import Materials
from .materials.shader_colours import attributes_of
from .part_transforms import Mount, is_never_rendered, mount_of, own_curves, relative, shown_on
from .point_caches import PointCache, needs_point_cache
from .skeletons import Skeleton
from .stage.document import Document
from .stage.time_samples import (
    Track,
    constant,
    constant_primvar,
    times_of,
    transform_track,
    usd_matrix,
    write_visibility,
)

# Agents are played through the shot in groups, so that no frame keeps the window waiting.
_GROUP = 64

Sampler = Callable[[Workbench, Sequence[float]], None]


def write_agents(
    document: Document, materials: Materials, scene: Any, tops: Sequence[Any]
) -> Generator[Progress, None, None]:
    parts = defaultdict(list)
    for obj in sorted(filter(is_baked, scene.objects), key=lambda obj: obj.name):
        if top_of(obj) != obj:
            parts[top_of(obj)].append(obj)
    crowd_of = {
        obj: each for each in scene.collection.children_recursive if is_baked(each) for obj in each.objects
    }
    scope_of = functools.cache(lambda crowd: document.define(document.root, crowd.name, "Xform"))
    library, frames = Library(document, materials, scene), document.frames
    for first in range(0, len(tops), _GROUP):
        agents = []
        for top in tops[first : first + _GROUP]:
            yield Progress("Exporting agents", first / len(tops))
            parent = scope_of(crowd_of[top]) if top in crowd_of else document.root
            agents.append(_Agent(document, materials, library, parent, top, parts[top]))
        cached = [obj for agent in agents for obj in agent.cached]
        with (
            workbench(scene, [obj for agent in agents for obj in agent.watched]) as bench,
            render_bench(scene, cached) as renders,
        ):
            for index, frame in enumerate(frames):
                yield Progress("Exporting agents", (first + len(agents) * index / len(frames)) / len(tops))
                bench.go_to(frame)
                if cached:
                    renders.go_to(frame)
                with Sdf.ChangeBlock():
                    for agent in agents:
                        agent.sample(bench, renders, index)


class _Agent:
    def __init__(
        self,
        document: Document,
        materials: Materials,
        library: Library,
        parent: Any,
        top: Any,
        parts: list[Any],
    ) -> None:
        self._document, self._materials, self._library, self._top = document, materials, library, top
        self._samplers: list[tuple[Bools, Sampler]] = []
        self._caches: list[tuple[Bools, Sampler]] = []
        self._skeletons: dict[Any, Skeleton] = {}
        self._is_alive = shown_on(top, document.frames)
        # Only these are evaluated: deforming the meshes would take most of the time.
        self.watched = {top}
        self.cached: list[Any] = []
        has_skeleton = any(part.pose or getattr(part.data, "shape_keys", None) for part in parts)
        self._prim = document.define(parent, top.name, "SkelRoot" if has_skeleton else "Xform")
        self._prim.CreateAttribute("hanibal:agent", Sdf.ValueTypeNames.Int).Set(agent_index(top))
        write_visibility(self._prim, self._is_alive, document.frames)
        path = transform_track(self._prim)
        self._on_frames_of(
            top, lambda bench, times: path.add(times, np.array(bench.evaluated(top).matrix_world))
        )
        for part in parts:
            if part.pose:
                self._skeleton(part)
            elif may_draw(part) and not is_never_rendered(part):
                self._add_part(part)

    def sample(self, bench: Workbench, renders: Workbench, index: int) -> None:
        """`bench` evaluates what is watched, and `renders` what is cached."""
        for own, samplers in ((bench, self._samplers), (renders, self._caches)):
            for is_shown, sampler in samplers:
                if times := times_of(index, is_shown, self._document.frames):
                    sampler(own, times)

    def _on_frames_of(self, obj: Any, sampler: Sampler) -> None:
        self.watched.add(obj)
        self._samplers.append((self._frames_of(obj), sampler))

    def _frames_of(self, obj: Any) -> Bools:
        is_shown = self._is_alive & shown_on(obj, self._document.frames)
        # What never shows still needs a value.
        return is_shown if is_shown.any() else np.arange(len(is_shown)) == 0

    def _name(self, part: Any) -> str:
        return part.name.removeprefix(f"{self._top.name} ")

    def _skeleton(self, obj: Any) -> Skeleton:
        if obj not in self._skeletons:
            name = self._name(obj) if obj.pose else "Shapes"
            skeleton = Skeleton(self._document, self._prim, name, obj, self._library.joints(obj))
            self._follow(transform_track(skeleton.group), obj, self._top, np.eye(4))
            self._on_frames_of(obj, skeleton.sample)
            self._skeletons[obj] = skeleton
        return self._skeletons[obj]

    def _follow(self, track: Track, obj: Any, within: Any, matrix: Floats) -> None:
        self._on_frames_of(
            obj,
            lambda bench, times: track.add(
                times, relative(bench.evaluated(obj), bench.evaluated(within)) @ matrix
            ),
        )

    def _add_part(self, part: Any) -> None:
        is_cached = needs_point_cache(part)
        rig, mount = skinning_rig(part), mount_of(part, self._top)
        shape = self._library.shape(part, rig if not is_cached or part.particle_systems else None)
        if shape.mesh and is_cached:
            prim = self._refer(self._prim, part, shape.mesh)
            self._follow(transform_track(prim), part, self._top, np.eye(4))
            self.cached.append(part)
            self._caches.append((self._frames_of(part), PointCache(prim, part).sample))
        elif shape.mesh:
            self._add_mesh(part, shape, rig, mount)
        for follower in shape.followers:
            self._add_follower(part, follower, rig if follower.weights else None, mount)

    def _refer(self, parent: Any, part: Any, source: Any) -> Any:
        """Returns a new prim that shows something of the library, when the part shows and in its colours."""
        prim = self._document.refer(parent, self._name(part), source)
        is_shown = shown_on(part, self._document.frames)
        if (self._is_alive & ~is_shown).any():
            write_visibility(prim, is_shown, self._document.frames)
        for each in [each for each in Usd.PrimRange(prim) if each.IsA(UsdGeom.Gprim)]:
            self._colour(each, part, is_own=each == prim)
        return prim

    def _add_mesh(self, part: Any, shape: Shape, rig: Any, mount: Mount) -> None:
        skeleton = self._skeleton(rig or mount.anchor) if rig or mount.anchor.pose or shape.keys else None
        prim = self._refer(skeleton.group if skeleton else self._prim, part, shape.mesh)
        if skeleton is None:
            self._follow(transform_track(prim), mount.anchor, self._top, mount.matrix)
            return
        binding = skeleton.bind(prim) if rig else skeleton.bind_rigidly(prim, mount.bone)
        if keeps_volume(part):
            binding.CreateSkinningMethodAttr("dualQuaternion")
        if rig and (mount.anchor, mount.bone) != (rig, None):
            self._follow(Track(binding.CreateGeomBindTransformAttr(), usd_matrix), part, rig, np.eye(4))
        else:
            binding.CreateGeomBindTransformAttr(usd_matrix(mount.matrix))
        if shape.keys:
            skeleton.drive_shapes(binding, part, shape.keys)
            self.watched.add(part)

    def _add_follower(self, part: Any, follower: Follower, rig: Any, mount: Mount) -> None:
        if not (rig or mount.anchor.pose):
            prim = self._refer(self._prim, part, follower.prim)
            self._follow(transform_track(prim), mount.anchor, self._top, mount.matrix)
            return
        skeleton = self._skeleton(rig or mount.anchor)
        matrix = mount.matrix
        if rig and mount.anchor != rig:
            with workbench(self._library.scene, [part, rig]) as bench:
                bench.go_to(self._document.frames.start)
                matrix = relative(bench.evaluated(part), bench.evaluated(rig))
        skeleton.carry(self._refer(skeleton.group, part, follower.prim), follower.weights, mount.bone, matrix)

    def _colour(self, prim: Any, part: Any, *, is_own: bool) -> None:
        """The part's own mesh gets all of its attributes, and a follower those that its materials read."""
        materials, worn = self._materials, set(self._materials.worn_by(prim).values())
        materials.bind_tinted(prim, materials.tints(worn, attributes_of(part)))
        tracks, is_keyed, read = {}, _has_keyed_attributes(part), materials.primvars_read_by(worn)
        for name, value in materials.primvars(worn, attributes_of(part)).items():
            if is_own or name in read:
                tracks[name] = Track(constant_primvar(prim, name, value), constant)
                if not is_keyed:
                    tracks[name].add([0], value)

        def sample(bench: Workbench, times: Sequence[float]) -> None:
            values = materials.primvars(worn, attributes_of(bench.evaluated(part)))
            for name, track in tracks.items():
                track.add(times, values[name])

        if is_keyed and tracks:
            self._on_frames_of(part, sample)


def _has_keyed_attributes(part: Any) -> bool:
    drivers = part.animation_data.drivers if part.animation_data else ()
    return any(curve.data_path.startswith('["') for curve in (*own_curves(part), *drivers))

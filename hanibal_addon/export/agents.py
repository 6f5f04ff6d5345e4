"""Rigged agents as UsdSkel: each is a root with its skeletons and parts, sampled as Blender evaluates it."""

import functools
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from typing import Any

import numpy as np
from pxr import Gf, Sdf, UsdGeom, Vt

from ...sim_core.arrays import Array, Bools, Floats
from ..bake_mark import agent_index, is_baked, top_of
from ..characters.variety import RANDOM_ATTRIBUTE
from ..geometry import GEOMETRY_TYPES
from ..progress import Progress
from ..workbench import Workbench, workbench
from .document import Document
from .library import Library, keeps_volume, skinning_rig
from .materials import Materials
from .mounts import is_never_rendered, mount_of, own_curves, relative, shown_on
from .skeletons import Skeleton
from .tracks import Track, times_of, transform_track, usd_matrix, write_visibility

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
        with workbench(scene, [obj for agent in agents for obj in agent.watched]) as bench:
            for index, frame in enumerate(frames):
                yield Progress("Exporting agents", (first + len(agents) * index / len(frames)) / len(tops))
                bench.go_to(frame)
                with Sdf.ChangeBlock():
                    for agent in agents:
                        agent.sample(bench, index)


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
        self._skeletons: dict[Any, Skeleton] = {}
        self._is_alive = shown_on(top, document.frames)
        # Only these are evaluated: deforming the meshes would take most of the time.
        self.watched = {top}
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
            elif part.type in GEOMETRY_TYPES and not is_never_rendered(part):
                self._add_part(part)

    def sample(self, bench: Workbench, index: int) -> None:
        for is_shown, sampler in self._samplers:
            if times := times_of(index, is_shown, self._document.frames):
                sampler(bench, times)

    def _on_frames_of(self, obj: Any, sampler: Sampler) -> None:
        self.watched.add(obj)
        is_shown = self._is_alive & shown_on(obj, self._document.frames)
        # What never shows still needs a value.
        self._samplers.append((is_shown if is_shown.any() else np.arange(len(is_shown)) == 0, sampler))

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
        rig, mount, frames = skinning_rig(part), mount_of(part, self._top), self._document.frames
        shape = self._library.shape(part, rig)
        if shape is None:
            return
        skeleton = self._skeleton(rig or mount.anchor) if rig or mount.anchor.pose or shape.keys else None
        prim = self._document.define(skeleton.group if skeleton else self._prim, self._name(part), "Mesh")
        prim.GetReferences().AddInternalReference(shape.prim.GetPath())
        is_shown = shown_on(part, frames)
        if (self._is_alive & ~is_shown).any():
            write_visibility(prim, is_shown, frames)
        self._colour(prim, part)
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

    def _colour(self, prim: Any, part: Any) -> None:
        slots, primvars = [slot.material for slot in part.material_slots], UsdGeom.PrimvarsAPI(prim)
        tracks = {}
        for name, value in self._materials.primvars(slots, _attributes(part)).items():
            kind = Sdf.ValueTypeNames.Color3fArray if value.ndim else Sdf.ValueTypeNames.FloatArray
            tracks[name] = Track(primvars.CreatePrimvar(name, kind, "constant").GetAttr(), _constant)
            if not _has_keyed_attributes(part):
                tracks[name].add([0], value)

        def sample(bench: Workbench, times: Sequence[float]) -> None:
            for name, value in self._materials.primvars(slots, _attributes(bench.evaluated(part))).items():
                tracks[name].add(times, value)

        if _has_keyed_attributes(part):
            self._on_frames_of(part, sample)


def _has_keyed_attributes(part: Any) -> bool:
    return any(curve.data_path.startswith('["') for curve in own_curves(part))


def _attributes(part: Any) -> dict[str, Any]:
    """The custom properties that a material can read: numbers and colours."""
    found: dict[str, Any] = {}
    for name, value in part.items():
        if name == RANDOM_ATTRIBUTE or not name.startswith("hanibal"):
            if isinstance(value, float):
                found[name] = value
            elif hasattr(value, "typecode") and len(value) in (3, 4):
                found[name] = value.to_list()[:3]
    return found


def _constant(value: Array) -> Any:
    return Vt.Vec3fArray([Gf.Vec3f(*value.tolist())]) if value.ndim else Vt.FloatArray([float(value)])

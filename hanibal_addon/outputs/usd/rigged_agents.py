"""Writes rigged agents as UsdSkel: each is a root with its skeletons and parts, as Blender evaluates it."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix
from pxr import Sdf, Usd, UsdGeom

from ....sim_core.base.arrays import Bools, Floats
from ...blender.bake_marks import agent_index, agent_root, is_baked
from ...blender.progress import Progress
from ...characters.posing.curve_mapping import shape_keys_of
from ...characters.vehicles.jointed_copy import is_vehicle_joint
from ...evaluation.render_scene import open_render_scene
from ...evaluation.scratch_scene import ScratchScene, open_scratch_scene
from ..proxy.storage import is_proxy
from .followers import Follower
from .materials.preview_surface import UsdMaterials
from .materials.shader_formulas import attributes_of
from .part_library import LibraryPart, PartLibrary, keeps_volume, skinning_rig
from .part_transforms import (
    Mount,
    changing_paths,
    is_ever_shown,
    mount_of,
    relative_matrix,
    rendered_frames,
)
from .point_caches import PointCache, needs_point_cache
from .skeletons import AgentSkeleton
from .stage import time_samples
from .stage.time_samples import TimeSamples, sample_times, transform_samples, usd_matrix, write_visibility

# Agents are played through the shot in batches, so that no frame keeps the window waiting.
_AGENTS_PER_BATCH = 64
_IDENTITY = np.eye(4)

Sampler = Callable[[ScratchScene, Sequence[float]], None]


def write_agents(
    materials: UsdMaterials, scene: Scene, roots: Sequence[Object]
) -> Generator[Progress, None, None]:
    """Writes the agents with these root objects, and samples them on every frame of the shot."""
    document, parts = materials.document, defaultdict(list)
    for obj in sorted(filter(is_baked, scene.objects), key=lambda obj: obj.name):
        if agent_root(obj) != obj:
            parts[agent_root(obj)].append(obj)
    crowds = (each for each in scene.collection.children_recursive if is_baked(each) and not is_proxy(each))
    crowd_of = {obj: crowd for crowd in crowds for obj in crowd.objects}
    scope_of = functools.cache(lambda crowd: document.define(document.root, crowd.name, "Xform"))
    library, frames = PartLibrary(materials, scene), document.frames
    for first in range(0, len(roots), _AGENTS_PER_BATCH):
        agents = []
        for root in roots[first : first + _AGENTS_PER_BATCH]:
            yield Progress("Exporting agents", first / len(roots))
            parent = scope_of(crowd_of[root]) if root in crowd_of else document.root
            agents.append(_AgentPrims(library, parent, root, parts[root]))
        cached = [obj for agent in agents for obj in agent.cached]
        with (
            open_scratch_scene(scene, [obj for agent in agents for obj in agent.watched]) as scratch,
            open_render_scene(scene, cached) as renders,
        ):
            for index, frame in enumerate(frames):
                yield Progress("Exporting agents", (first + len(agents) * index / len(frames)) / len(roots))
                scratch.go_to(frame)
                if cached:
                    renders.go_to(frame)
                with Sdf.ChangeBlock():
                    for agent in agents:
                        agent.sample(scratch, renders, index)


class _AgentPrims:
    """The prims of one agent, and the samplers that animate them."""

    def __init__(self, library: PartLibrary, parent: Usd.Prim, root: Object, parts: list[Object]) -> None:
        document = self._document = library.document
        self._library, self._root = library, root
        self._samplers: list[tuple[Bools, Sampler]] = []
        self._caches: list[tuple[Bools, Sampler]] = []
        self._skeletons: dict[Object, AgentSkeleton] = {}
        self._is_alive = rendered_frames(root, document.frames)
        # Only these are evaluated: deforming the meshes would take most of the time.
        self.watched = {root}
        self.cached: list[Object] = []
        has_skeleton = any(part.pose or shape_keys_of(part) for part in parts)
        self._prim = document.define(parent, root.name, "SkelRoot" if has_skeleton else "Xform")
        self._prim.CreateAttribute("hanibal:agent", Sdf.ValueTypeNames.Int).Set(agent_index(root))
        write_visibility(self._prim, self._is_alive, document.frames)
        self._sample_transform(transform_samples(self._prim), root, None)
        for part in parts:
            if part.pose:
                self._skeleton_for(part)
            elif is_ever_shown(part):
                self._add_part(part)

    def sample(self, scratch: ScratchScene, renders: ScratchScene, index: int) -> None:
        """Writes the frame of this index. `scratch` evaluates watched objects, and `renders` cached ones."""
        for evaluator, samplers in ((scratch, self._samplers), (renders, self._caches)):
            for is_shown, sampler in samplers:
                if times := sample_times(index, is_shown, self._document.frames):
                    sampler(evaluator, times)

    def _add_sampler(self, obj: Object, sampler: Sampler) -> None:
        """Has a sampler called on each frame on which the object shows."""
        self.watched.add(obj)
        self._samplers.append((self._sampled_frames(obj), sampler))

    def _sampled_frames(self, obj: Object) -> Bools:
        """Returns a mask of the frames to write for an object: those on which it shows, or else the first."""
        is_shown = self._is_alive & rendered_frames(obj, self._document.frames)
        # What never shows still needs a value.
        return is_shown if is_shown.any() else np.arange(len(is_shown)) == 0

    def _part_name(self, part: Object) -> str:
        return part.name.removeprefix(f"{self._root.name} ")

    def _skeleton_for(self, obj: Object) -> AgentSkeleton:
        """Returns the agent's skeleton for this object, writing it if it is new."""
        if obj not in self._skeletons:
            name = self._part_name(obj) if obj.pose else "Shapes"
            skeleton = AgentSkeleton(self._document, self._prim, name, obj, self._library.skeleton(obj))
            self._sample_transform(transform_samples(skeleton.group), obj, self._root)
            self._add_sampler(obj, skeleton.sample)
            self._skeletons[obj] = skeleton
        return self._skeletons[obj]

    def _sample_transform(
        self, samples: TimeSamples, obj: Object, within: Object | None, offset: Floats = _IDENTITY
    ) -> None:
        """Samples the object's matrix in the space of `within`, or of the world, multiplied by `offset`."""

        def sample(scratch: ScratchScene, times: Sequence[float]) -> None:
            evaluated = scratch.evaluated(obj)
            if within is None:
                samples.add(times, np.array(evaluated.matrix_world))
            else:
                samples.add(times, relative_matrix(evaluated, scratch.evaluated(within)) @ offset)

        self._add_sampler(obj, sample)

    def _place_on(self, prim: Usd.Prim, mount: Mount) -> None:
        """Has a prim follow its anchor. A wheel's spin stays an angle, as matrices would cut corners."""
        if not is_vehicle_joint(mount.anchor):
            self._sample_transform(transform_samples(prim), mount.anchor, self._root, mount.matrix)
            return
        unspun, xform = transform_samples(prim), UsdGeom.Xformable(prim)
        spins = TimeSamples(xform.AddRotateXOp(UsdGeom.XformOp.PrecisionDouble).GetAttr())
        xform.AddTransformOp(opSuffix="part").Set(usd_matrix(mount.matrix))

        def sample(scratch: ScratchScene, times: Sequence[float]) -> None:
            joint = scratch.evaluated(mount.anchor)
            spin = joint.rotation_euler.x
            back = np.array(Matrix.Rotation(-math.remainder(spin, math.tau), 4, "X"))
            unspun.add(times, relative_matrix(joint, scratch.evaluated(self._root)) @ back)
            spins.add(times, np.degrees(np.array(spin)))

        self._add_sampler(mount.anchor, sample)

    def _add_part(self, part: Object) -> None:
        is_cached = needs_point_cache(part)
        rig, mount = skinning_rig(part), mount_of(part, self._root)
        shape = self._library.part_at_rest(part, rig if not is_cached or part.particle_systems else None)
        if shape.mesh and is_cached:
            prim = self._add_part_prim(self._prim, part, shape.mesh)
            self._sample_transform(transform_samples(prim), part, self._root)
            self.cached.append(part)
            self._caches.append((self._sampled_frames(part), PointCache(prim, part).sample))
        elif shape.mesh:
            self._add_mesh(part, shape, rig, mount)
        for follower in shape.followers:
            self._add_follower(part, follower, rig if follower.weights else None, mount)

    def _add_part_prim(self, parent: Usd.Prim, part: Object, source: Usd.Prim) -> Usd.Prim:
        """Returns a new prim that references `source`, with the part's visibility and colours."""
        prim = self._document.add_reference(parent, self._part_name(part), source)
        is_shown = rendered_frames(part, self._document.frames)
        if (self._is_alive & ~is_shown).any():
            write_visibility(prim, is_shown, self._document.frames)
        for geometry in [child for child in Usd.PrimRange(prim) if child.IsA(UsdGeom.Gprim)]:
            self._write_colours(geometry, part, is_own_mesh=geometry == prim)
        return prim

    def _add_mesh(self, part: Object, shape: LibraryPart, rig: Object | None, mount: Mount) -> None:
        """Adds a part's mesh: skinned, bound rigidly to a joint, or moved by its transform alone."""
        skeleton = self._skeleton_for(rig or mount.anchor) if rig or mount.anchor.pose or shape.keys else None
        prim = self._add_part_prim(skeleton.group if skeleton else self._prim, part, shape.mesh)
        if skeleton is None:
            self._place_on(prim, mount)
            return
        binding = skeleton.bind(prim) if rig else skeleton.bind_rigidly(prim, mount.bone)
        if keeps_volume(part):
            binding.CreateSkinningMethodAttr("dualQuaternion")
        if rig and (mount.anchor, mount.bone) != (rig, None):
            self._sample_transform(TimeSamples(binding.CreateGeomBindTransformAttr()), part, rig)
        else:
            binding.CreateGeomBindTransformAttr(usd_matrix(mount.matrix))
        if shape.keys:
            skeleton.add_blend_shapes(binding, part, shape.keys)
            self.watched.add(part)

    def _add_follower(self, part: Object, follower: Follower, rig: Object | None, mount: Mount) -> None:
        """Adds a group of the part's hair or instances, moved by its joints or by its anchor."""
        if not (rig or mount.anchor.pose):
            prim = self._add_part_prim(self._prim, part, follower.prim)
            self._sample_transform(transform_samples(prim), mount.anchor, self._root, mount.matrix)
            return
        skeleton = self._skeleton_for(rig or mount.anchor)
        matrix = mount.matrix
        if rig and mount.anchor != rig:
            with open_scratch_scene(self._library.scene, [part, rig]) as scratch:
                scratch.go_to(self._document.frames.start)
                matrix = relative_matrix(scratch.evaluated(part), scratch.evaluated(rig))
        prim = self._add_part_prim(skeleton.group, part, follower.prim)
        skeleton.add_follower(prim, follower.weights, mount.bone, matrix)

    def _write_colours(self, prim: Usd.Prim, part: Object, *, is_own_mesh: bool) -> None:
        """Writes a prim's tints and primvars.

        The part's own mesh gets all of its attributes, and a follower those that its materials read.
        """
        materials = self._library.materials
        material_paths = set(materials.bindings_below(prim).values())
        materials.bind_tinted(prim, materials.tints(material_paths, attributes_of(part)))
        samples_by_name, read = {}, materials.primvars_read_by(material_paths)
        is_keyed = any(path.startswith('["') for path in changing_paths(part))
        for name, value in materials.primvars(material_paths, attributes_of(part)).items():
            if is_own_mesh or name in read:
                samples_by_name[name] = time_samples.constant_primvar(prim, name, value)
                if not is_keyed:
                    samples_by_name[name].add([0], value[None])

        def sample(scratch: ScratchScene, times: Sequence[float]) -> None:
            values = materials.primvars(material_paths, attributes_of(scratch.evaluated(part)))
            for name, samples in samples_by_name.items():
                samples.add(times, values[name][None])

        if is_keyed and samples_by_name:
            self._add_sampler(part, sample)

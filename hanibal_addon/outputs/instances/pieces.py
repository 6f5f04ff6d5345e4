"""Sets a character's parts up on a workbench, for taking the poses of its instances.

Meshes that render alike are joined, since fewer instances play faster. Whatever joining would change is
taken as it is drawn, in its own space.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ....sim_core.base.arrays import Floats
from ...blender import versions
from ...blender.hidden_data import backstage, new_object
from ...characters.posing.copier import Copier, clear_clips
from ...evaluation.render_scene import render_bench
from ...evaluation.scratch_scene import Workbench
from .materials import Materials
from .player_nodes import join_objects
from .posed_materials import PosedMaterials
from .rendered_geometry import Drawn, Viewer, points_of
from .shader_inputs import inputs_read_by
from .shape_collector import Collector, Joined, settings_for

Collectors = dict[Hashable, tuple[int, Collector]]  # by element, each with the number of its group
_Plan = dict[Any, tuple[int, Joined | None]]  # for each join and each part that is in none, its group


class PoseBench:
    """Copies of a character's parts, in groups that agents have together. Pose N is on frame N."""

    def __init__(
        self, bench: Workbench, parts: list[Any], plan: _Plan, materials: Materials, scaffolding: list[Any]
    ) -> None:
        self.parts, self.scaffolding = parts, scaffolding
        self._posed = PosedMaterials(bench, set(scaffolding), materials.made)
        self._bench, self._viewer, self._plan, self._materials = bench, Viewer(bench), plan, materials

    def landmarks(self, pose: int) -> Floats:
        """Returns the points of the character in a pose. Of many instances, only the first counts."""
        self._bench.go_to(pose)
        drawn = self._viewer.drawn_by(self._plan, with_particle_hair=False)
        firsts = {each.element: each for each in reversed(drawn)}.values()
        points = [points_of(each.data) @ each.matrix[:3, :3].T + each.matrix[:3, 3] for each in firsts]
        return np.concatenate([np.zeros((1, 3)), *points])

    def collect(self, pose: int, collectors: Collectors, made: list[Any]) -> None:
        """Adds a pose to each element's collector, and starts a collector for each new element."""
        self._bench.go_to(pose)
        by_element = defaultdict(list)
        for each in self._viewer.drawn_by(self._plan):
            by_element[each.element].append(self._posed.worn_by(each))
        for element, own in by_element.items():
            if element not in collectors:
                group, joined = self._plan[own[0].part]
                collectors[element] = group, Collector(own[0], joined, self._materials, made)
            collectors[element][1].add(pose, own)


@contextmanager
def pose_bench(
    originals: list[Any], groups: Sequence[Sequence[int]], scene: Any, materials: Materials
) -> Iterator[PoseBench]:
    """`groups` holds indices into `originals`. The copies are removed afterwards."""
    scaffolding: list[Any] = []
    try:
        parts = Copier(originals).copy(scaffolding)
        for part in parts:
            _prepare(part, scaffolding)
        by_part = defaultdict(list)
        with render_bench(scene, parts) as bench:
            bench.go_to(0)
            for each in Viewer(bench).drawn_by(parts, with_particle_hair=False):
                by_part[each.part].append(each)
            joined = {part: _as_joined(own, materials) for part, own in by_part.items()}
        plan: _Plan = {}
        for number, group in enumerate(groups):
            objects = _join({parts[index]: joined.get(parts[index]) for index in group}, scaffolding)
            plan |= {obj: (number, own) for obj, own in objects.items()}
        with render_bench(scene, dict.fromkeys([*parts, *plan])) as bench:
            yield PoseBench(bench, parts, plan, materials, scaffolding)
    finally:
        bpy.data.batch_remove(scaffolding)


def _join(parts: dict[Any, Joined | None], scaffolding: list[Any]) -> dict[Any, Joined | None]:
    """Returns the parts that stay apart, and a new object for each set of parts that can be one mesh."""
    joins: list[tuple[Joined, list[Any]]] = []
    for part, joined in ((part, joined) for part, joined in parts.items() if joined):
        for index, (other, members) in enumerate(joins):
            if both := _together(other, joined):
                joins[index] = both, [*members, part]
                break
        else:
            joins.append((joined, [part]))
    objects: dict[Any, Joined | None] = {part: None for part, joined in parts.items() if joined is None}
    for joined, members in joins:
        # A prop by itself is stored once, with its place in each pose.
        if len(members) == 1 and _is_rigid(members[0]):
            objects[members[0]] = None
            continue
        blank = backstage(bpy.data.meshes.new(".Hanibal piece"), scaffolding)
        join = new_object("Hanibal piece", blank, scaffolding)
        join_objects(join, members, scaffolding)
        objects[join] = joined
    return objects


def _is_rigid(part: Any) -> bool:
    is_deformed = part.modifiers or part.parent_type in ("ARMATURE", "LATTICE")
    return part.type == "MESH" and not (is_deformed or part.data.shape_keys)


def _prepare(part: Any, scaffolding: list[Any]) -> None:
    # Joining sees only the materials of the data.
    linked = {index: slot.material for index, slot in enumerate(part.material_slots) if slot.link == "OBJECT"}
    has_shapes = getattr(part.data, "shape_keys", None)
    if linked or has_shapes:
        part.data = backstage(part.data.copy(), scaffolding)
    for index, material in linked.items():
        part.data.materials[index] = material
    if has_shapes:
        clear_clips(part.data.shape_keys)


def _as_joined(drawn: Sequence[Drawn], materials: Materials) -> Joined | None:
    """Returns what the part that draws these needs of a join, or None if a join would change its looks."""
    part = drawn[0].part
    if part.instance_type in ("VERTS", "FACES") or part.particle_systems:
        return None
    if any(each.data.id_type != "MESH" for each in drawn):
        return None
    distinct = {(each.source, each.data): each for each in drawn}.values()
    inputs = inputs_read_by(material for each in distinct for material in each.materials)
    instances = [each for each in drawn if not each.is_own]
    # Only realizing keeps the attributes that geometry nodes have given to instances.
    needs_realizing = instances and inputs.instancer - {*materials.agent_attributes, *part.keys()}
    if not needs_realizing and (
        inputs.generated
        or inputs.object_space
        or (instances and inputs.random)
        or any(each.materials != _own_materials(each.data) for each in distinct)
        or any(each.data.has_custom_normals and not versions.JOINS_CUSTOM_NORMALS for each in distinct)
        or (np.linalg.det([each.matrix for each in drawn]) < 0).any()
    ):
        return None
    joined, *others = (
        Joined(
            settings_for(each, materials),
            next((layer.name for layer in each.data.uv_layers if layer.active_render), None),
            each.data.color_attributes.default_color_name or None,
        )
        for each in distinct
    )
    for other in others:
        if (both := _together(joined, other)) is None:
            return None
        joined = both
    return joined


def _own_materials(mesh: Any) -> tuple[Any, ...]:
    return tuple(material and material.original for material in mesh.materials)


def _together(first: Joined, second: Joined) -> Joined | None:
    """A mesh has one UV map and one colour attribute that render, so those of its parts must not differ."""
    uv_maps, colours = {first.uv_map, second.uv_map} - {None}, {first.colours, second.colours} - {None}
    if first.settings != second.settings or len(uv_maps) > 1 or len(colours) > 1:
        return None
    return Joined(first.settings, first.uv_map or second.uv_map, first.colours or second.colours)

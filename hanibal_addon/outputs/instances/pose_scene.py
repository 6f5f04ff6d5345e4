"""Sets copies of a character's parts up in a scratch scene, to capture the poses of its instances.

Meshes that render alike are joined, since fewer instances play faster. Whatever joining would change is
taken as it is drawn, in its own space.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

import bpy
import numpy as np
from bpy.types import ID, Material, Mesh, Object, Scene

from ....sim_core.base.arrays import Floats
from ...blender import versions
from ...blender.hidden_data import mark_hidden_data, new_hidden_object
from ...blender.job_data import temporary_data
from ...blender.node_builder import NodeBuilder
from ...blender.stubs import mesh_data, not_none
from ...characters.posing.copier import Copier, clear_actions
from ...characters.posing.curve_mapping import shape_keys_of
from ...evaluation.render_scene import open_render_scene
from ...evaluation.scratch_scene import ScratchScene
from ..shader_nodes import inputs_read_by
from .geometry_data import points_of
from .instance_materials import InstanceMaterials, PosedMaterials
from .rendered_geometry import RenderedItem, RenderReader
from .shape_collector import JoinSettings, ShapeCollector, settings_for

Collectors = dict[Hashable, tuple[int, ShapeCollector]]  # by element, each with the number of its group
_Joins = dict[Object, JoinSettings | None]  # None for a part that stays apart
_JoinPlan = dict[Object, tuple[int, JoinSettings | None]]  # the same, with the number of each one's group


@dataclass
class PoseScene:
    """Copies of a character's parts, in groups that agents have together. Pose N is on frame N."""

    scratch: ScratchScene
    parts: list[Object]
    plan: _JoinPlan
    materials: InstanceMaterials
    temporary: list[ID]

    def __post_init__(self) -> None:
        self._posed = PosedMaterials(self.scratch, set(self.temporary), self.materials.created)
        self._reader = RenderReader(self.scratch)

    def landmarks(self, pose: int) -> Floats:
        """Returns the points of the character in a pose. Of an element's instances, only the first counts."""
        self.scratch.go_to(pose)
        items = self._reader.items_of(self.plan, with_particle_hair=False)
        firsts = {item.element: item for item in reversed(items)}.values()
        points = [points_of(item.data) @ item.matrix[:3, :3].T + item.matrix[:3, 3] for item in firsts]
        return np.concatenate([np.zeros((1, 3)), *points])

    def collect(self, pose: int, collectors: Collectors, created: list[ID]) -> None:
        """Adds a pose to each element's collector, and starts a collector for each new element."""
        for element, items in self.items_in(pose).items():
            self.collector_for(element, items[0], collectors, created).add(pose, items)

    def items_in(self, pose: int) -> dict[Hashable, list[RenderedItem]]:
        """Returns what each element draws in a pose. It is valid until another pose is shown."""
        self.scratch.go_to(pose)
        by_element = defaultdict(list)
        for item in self._reader.items_of(self.plan):
            by_element[item.element].append(self._posed.freeze_materials(item))
        return by_element

    def collector_for(
        self, element: Hashable, first: RenderedItem, collectors: Collectors, created: list[ID]
    ) -> ShapeCollector:
        """Returns an element's collector, which is started if it is new."""
        if element not in collectors:
            group, joined = self.plan[first.part]
            collectors[element] = group, ShapeCollector(first, joined, self.materials, created)
        return collectors[element][1]


@contextmanager
def open_pose_scene(
    originals: list[Object], groups: Sequence[Sequence[int]], scene: Scene, materials: InstanceMaterials
) -> Iterator[PoseScene]:
    """Yields a scene with copies of the parts, joined where they can be, and removes them afterwards.

    `groups` holds indices into `originals`. Only parts of one group are joined.
    """
    with temporary_data() as temporary:
        parts = Copier(originals).copy(temporary)
        for part in parts:
            _prepare_part(part, temporary)
        by_part = defaultdict(list)
        with open_render_scene(scene, parts) as scratch:
            scratch.go_to(0)
            for item in RenderReader(scratch).items_of(parts, with_particle_hair=False):
                by_part[item.part].append(item)
            joined = {part: _join_settings(items, materials) for part, items in by_part.items()}
        plan: _JoinPlan = {}
        for number, group in enumerate(groups):
            objects = _join_parts({parts[index]: joined.get(parts[index]) for index in group}, temporary)
            plan |= {obj: (number, join) for obj, join in objects.items()}
        with open_render_scene(scene, dict.fromkeys([*parts, *plan])) as scratch:
            yield PoseScene(scratch, parts, plan, materials, temporary)


def _join_parts(parts: _Joins, temporary: list[ID]) -> _Joins:
    """Returns the parts that stay apart, and a new object for each set of parts that can be one mesh."""
    joins: list[tuple[JoinSettings, list[Object]]] = []
    for part, joined in ((part, joined) for part, joined in parts.items() if joined):
        for index, (other, members) in enumerate(joins):
            if both := _merge_settings(other, joined):
                joins[index] = both, [*members, part]
                break
        else:
            joins.append((joined, [part]))
    objects: _Joins = {part: None for part, joined in parts.items() if joined is None}
    for joined, members in joins:
        # A prop by itself is stored once, with its transform in each pose.
        if len(members) == 1 and _is_rigid(members[0]):
            objects[members[0]] = None
            continue
        blank = mark_hidden_data(bpy.data.meshes.new(".Hanibal piece"), temporary)
        join = new_hidden_object("Hanibal piece", blank, temporary)
        tree = NodeBuilder("Hanibal join", temporary)
        posed = [tree.geometry_of(part, "RELATIVE") for part in members]
        instances = tree.output("GeometryNodeJoinGeometry", {0: posed})
        tree.finish_as_modifier(join, tree.output("GeometryNodeRealizeInstances", {0: instances}))
        objects[join] = joined
    return objects


def _is_rigid(part: Object) -> bool:
    """Whether a part is a mesh that nothing deforms."""
    is_deformed = part.modifiers or part.parent_type in ("ARMATURE", "LATTICE")
    return part.type == "MESH" and not (is_deformed or shape_keys_of(part))


def _prepare_part(part: Object, temporary: list[ID]) -> None:
    """Moves a part's object-linked materials into a copy of its data, and clears its shape keys' clips."""
    # Joining sees only the materials of the data.
    linked = {index: slot.material for index, slot in enumerate(part.material_slots) if slot.link == "OBJECT"}
    has_shapes = shape_keys_of(part)
    if linked or has_shapes:
        part.data = mark_hidden_data(not_none(part.data).copy(), temporary)
    for index, material in linked.items():
        mesh_data(part).materials[index] = material
    if has_shapes:
        clear_actions(not_none(shape_keys_of(part)))


def _join_settings(items: Sequence[RenderedItem], materials: InstanceMaterials) -> JoinSettings | None:
    """Returns the settings of a join that holds the part that draws these, or None if it must stay apart."""
    part = items[0].part
    if part.instance_type in ("VERTS", "FACES") or part.particle_systems:
        return None
    if any(item.data.id_type != "MESH" for item in items):
        return None
    distinct = {(item.source, item.data): (item, cast(Mesh, item.data)) for item in items}.values()
    inputs = inputs_read_by(material for item, _ in distinct for material in item.materials)
    instanced = [item for item in items if not item.is_own]
    # Only realizing keeps the attributes that geometry nodes have given to instances.
    needs_realizing = instanced and inputs.instancer - {*materials.agent_attributes, *part.keys()}
    if not needs_realizing and (
        inputs.generated
        or inputs.object_space
        or (instanced and inputs.random)
        or any(item.materials != _mesh_materials(mesh) for item, mesh in distinct)
        or any(mesh.has_custom_normals and not versions.JOINS_CUSTOM_NORMALS for _, mesh in distinct)
        or (np.linalg.det([item.matrix for item in items]) < 0).any()
    ):
        return None
    joined: JoinSettings | None = None
    for item, mesh in distinct:
        uv_map = next((layer.name for layer in mesh.uv_layers if layer.active_render), None)
        colours = mesh.color_attributes.default_color_name or None
        settings = JoinSettings(settings_for(item, materials), uv_map, colours)
        if (joined := _merge_settings(joined or settings, settings)) is None:
            break
    return joined


def _mesh_materials(mesh: Mesh) -> tuple[Material | None, ...]:
    return tuple(material and material.original for material in mesh.materials)


def _merge_settings(first: JoinSettings, second: JoinSettings) -> JoinSettings | None:
    """Returns the settings of one mesh that joins both, or None if they conflict.

    A mesh has one UV map and one colour attribute that render, so those of its parts must not differ.
    """
    uv_maps, colours = {first.uv_map, second.uv_map} - {None}, {first.colours, second.colours} - {None}
    if first.settings != second.settings or len(uv_maps) > 1 or len(colours) > 1:
        return None
    return JoinSettings(first.settings, first.uv_map or second.uv_map, first.colours or second.colours)

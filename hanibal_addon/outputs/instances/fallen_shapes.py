"""Captures the shapes in which a character's instances fall: whole poses, and its ragdoll's rigid parts."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple, cast

import numpy as np
from bpy.types import Mesh

from ....sim_core.animation.instancing.fallen_instances import cut_mesh, misses_of_parts, trial_poses
from ....sim_core.animation.performance.fall_keys import curves_of_poses
from ....sim_core.animation.posing.ragdoll_rig import RagdollRig
from ....sim_core.base.arrays import Bools, Floats
from ...blender.geometry import read_array
from ...blender.stubs import not_none
from ...characters.agent_template import AgentTemplate
from .geometry_data import bytes_of, points_of
from .pose_library import key_idle, key_shapes, nla_writer_for
from .pose_scene import Collectors, PoseScene
from .rendered_geometry import RenderedItem
from .shape_collector import Cut, PosedPiece


class RigidParts(NamedTuple):
    pieces: list[tuple[PosedPiece, Bools]]  # each with the parts that it has. Pose N is part N
    pose_bytes: int  # what a whole pose would take


def capture_rigid_parts(template: AgentTemplate, scratch: PoseScene, metres: float) -> RigidParts:
    """Shares all that a character draws among its ragdoll's parts, each from its own origin.

    The shares are found by bending every joint on trial, so they hold for any modifier and any parent.
    """
    skeleton = not_none(template.skeleton)
    rig, (channels, matrices) = not_none(skeleton.ragdoll), trial_poses(skeleton)
    matrices[..., :3, 3] /= metres
    origins = rig.reference.location[rig.joint_count :] / metres
    key_poses(template, scratch, channels, {})
    bent: list[dict[Hashable, list[Floats]]] = [
        {element: list(map(_world_points, items)) for element, items in scratch.items_in(pose).items()}
        for pose in range(1, len(channels))
    ]
    collectors: Collectors = {}
    has_parts, size = dict[Hashable, Bools](), 0
    for element, items in scratch.items_in(0).items():
        shares: list[list[tuple[RenderedItem, Cut | None]]] = [[] for _ in origins]
        for number, item in enumerate(items):
            points = _world_points(item)
            seen = [points, *(each[number] for pose in bent if number < len(each := pose.get(element, [])))]
            # What changes its number of points goes with the part that starts nearest to it.
            misses = np.linalg.norm(points.mean(axis=0) - origins, axis=1)[None]
            if len(seen) == len(channels) and all(each.shape == points.shape for each in seen):
                misses = misses_of_parts(np.array(seen), matrices)
            cuts = _cuts_of(item, rig, misses, metres)
            for part, own in cuts.items():
                shares[part].append((item, own))
            size += bytes_of(item.data) * (len(cuts) > 1)
        collector = scratch.collector_for(element, items[0], collectors, scratch.materials.created)
        for part, origin in enumerate(origins):
            shift = np.eye(4)
            shift[:3, 3] = -origin
            collector.add_cut(
                part, [(item._replace(matrix=shift @ item.matrix), own) for item, own in shares[part]]
            )
        has_parts[element] = np.array(list(map(bool, shares)))
    pieces = [
        (collector.finish(group, len(origins)), has_parts[key])
        for key, (group, collector) in collectors.items()
    ]
    return RigidParts(pieces, max(size, 1))


def key_poses(
    template: AgentTemplate, scratch: PoseScene, channels: Floats, shape_keys: Mapping[str, Floats]
) -> None:
    """Has the scene show pose N on frame N, given the values of its joints' channels and shape keys."""
    key_idle(template, scratch, len(channels))
    key_shapes(scratch, shape_keys)
    curves = list(curves_of_poses(not_none(template.skeleton), channels))
    nla_writer_for(template, scratch, len(channels)).write_poses(curves)


def _world_points(item: RenderedItem) -> Floats:
    return points_of(item.data) @ item.matrix[:3, :3].T + item.matrix[:3, 3]


def _cuts_of(item: RenderedItem, rig: RagdollRig, misses: Floats, metres: float) -> dict[int, Cut | None]:
    """Returns what each part draws of an item, where None stands for all of it."""
    if item.data.id_type != "MESH" or len(np.unique(misses.argmin(axis=1))) == 1:
        return {int(misses.sum(axis=0).argmin()): None}
    mesh, back = cast(Mesh, item.data), np.linalg.pinv(item.matrix)
    corners = read_array(mesh.loops, "vertex_index", 1, np.int32).ravel()
    starts = read_array(mesh.polygons, "loop_start", 1, np.int32).ravel()
    cuts = cut_mesh(rig, _world_points(item) * metres, corners, starts, misses)
    return {part: Cut(faces, points / metres @ back[:3, :3].T + back[:3, 3]) for part, faces, points in cuts}

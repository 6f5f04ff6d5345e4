"""Adds vehicles to an instance cache. Each joint of each has lives of its own, after those of all agents.

A joint's rows hold its place and its angles in the world, which are interpolated as any agent's are. So a
wheel is one stored shape, and turns smoothly through a shutter.
"""

from collections.abc import Generator, Mapping, MutableMapping
from typing import NamedTuple

import numpy as np
from bpy.types import Scene
from mathutils import Matrix

from ....sim_core.animation.playback.agent_rows import Lives
from ....sim_core.animation.supports.carried_ground import ShotGround
from ....sim_core.animation.vehicles.chassis import Chassis
from ....sim_core.animation.vehicles.driving import VehicleMotion
from ....sim_core.animation.vehicles.playing import drive_agent, world_transforms
from ....sim_core.base.arrays import Array, Floats, Ints, repeat_indices
from ....sim_core.base.columns import NONE
from ....sim_core.recording.recording import Recording, select_agents
from ...characters.agent_template import AgentTemplate
from .instance_cache import HEADING, HEIGHT, PITCH, ROLL, SCALE, SIZE, START
from .instance_materials import InstanceMaterials
from .pose_library import capture_still_pose
from .shape_collector import PosedPiece

_ROWS_PER_BATCH = 16_384


class CacheColumns(NamedTuple):
    per_life: MutableMapping[str, Array]
    per_row: MutableMapping[str, Array]
    position: Floats  # from the crowd's centre
    center: Floats


def capture_joints(
    template: AgentTemplate, groups: list[list[int]], scene: Scene, materials: InstanceMaterials
) -> list[tuple[PosedPiece, int]]:
    """Returns the pieces that these groups of parts draw, each in the space of a joint, with that joint."""
    parts, joints = template.parts, template.parts[: len(template.joints)]
    members = {
        (number, joint): below
        for number, group in enumerate(groups)
        for joint, parent in enumerate(joints)
        if (below := [index for index in group if parts[index].parent == parent])
    }
    places = [joint.matrix_parent_inverse.copy() for joint in joints]
    try:
        for joint in joints:
            joint.matrix_parent_inverse = Matrix()
        pieces = capture_still_pose([*parts, template.root], scene, materials, list(members.values()))
    finally:
        for joint, place in zip(joints, places, strict=True):
            joint.matrix_parent_inverse = place
    keys = list(members)
    return [(piece._replace(group=keys[piece.group][0]), keys[piece.group][1]) for piece in pieces]


def add_joint_lives(
    columns: CacheColumns,
    recording: Recording,
    lives: Lives,
    chassis_of_life: Mapping[int, Chassis],
    joint_of_piece: Mapping[str, int],
    ground: ShotGround,
) -> Generator[float, None, Floats]:
    """Extends the columns by the joints of these lives, and returns the positions of all rows.

    `joint_of_piece` has every piece's column, with NONE for a piece that no joint moves.
    """
    per_life, per_row, position, center = columns
    driven = np.array(sorted(chassis_of_life))
    which, joint = repeat_indices(np.array([len(chassis_of_life[life].joints) for life in driven]))
    owner, count = driven[which], len(lives.agent)
    starts = len(position) + lives.length[owner].cumsum() - lives.length[owner]
    added, offset = repeat_indices(lives.length[owner])
    sources = lives.start[owner][added] + offset
    for name in (PITCH, ROLL):
        per_row.setdefault(name, np.zeros(len(position), np.float32))
    for name, values in per_row.items():
        per_row[name] = np.concatenate([values, values[sources]])
    position = np.concatenate([position, position[sources]])
    for name, values in per_life.items():
        per_life[name] = np.concatenate([values, values[owner]])
    per_life["id"], per_life[START][count:], per_life[HEIGHT][count:] = (
        np.arange(count + len(owner)),
        starts,
        0,
    )
    for name, own in joint_of_piece.items():
        per_life[name] &= np.concatenate([np.full(count, NONE), joint]) == own

    def store(rows: slice, transforms: Floats) -> None:
        position[rows] = transforms[:, :3] - center
        per_row[ROLL][rows], per_row[PITCH][rows] = -transforms[:, 3], -transforms[:, 4]
        per_row[HEADING][rows] = transforms[:, 5]

    first_starts = dict(zip(driven.tolist(), starts[joint == 0].tolist(), strict=True))
    for done, (life, motion, size) in enumerate(_motions(columns, recording, lives, chassis_of_life, ground)):
        store(lives.rows(life), motion.root)
        transforms = world_transforms(chassis_of_life[life], motion, size).swapaxes(0, 1).reshape(-1, 6)
        store(slice(first_starts[life], first_starts[life] + len(transforms)), transforms)
        if done % 32 == 0:
            yield done / len(driven)
    return position


def _motions(
    columns: CacheColumns,
    recording: Recording,
    lives: Lives,
    chassis_of_life: Mapping[int, Chassis],
    ground: ShotGround,
) -> Generator[tuple[int, VehicleMotion, Floats], None, None]:
    """Yields each of these lives with its motion and its size, on its own frames."""
    driven: Ints = np.array(sorted(chassis_of_life))
    agents, step = np.unique(lives.agent[driven]), max(_ROWS_PER_BATCH // recording.frames, 1)
    for chosen in (agents[first : first + step] for first in range(0, len(agents), step)):
        batch = select_agents(recording, chosen)
        for life in driven[np.isin(lives.agent[driven], chosen)].tolist():
            frames = slice(lives.first[life], lives.first[life] + lives.length[life])
            size = np.full(recording.frames, columns.per_life[SIZE][life], float)
            size[frames] *= columns.per_row[SCALE][lives.rows(life)] if SCALE in columns.per_row else 1
            column = int(np.searchsorted(chosen, lives.agent[life]))
            motion = drive_agent(
                chassis_of_life[life], ground, batch, column, [(frames.start, frames.stop)], size
            )
            yield life, VehicleMotion(motion.root[frames], motion.channels[frames]), size[frames]

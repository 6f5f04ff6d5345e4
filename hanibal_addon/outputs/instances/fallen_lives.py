"""Adds falls to an instance cache, as lives of their own. Meanwhile the agent's own life draws nothing.

A whole pose has one life, which is at the pelvis. Otherwise there is a life for each of the ragdoll's parts.
"""

from collections.abc import Generator, Mapping
from typing import NamedTuple

import numpy as np
from bpy.types import Scene

from ....sim_core.animation.instancing.fallen_instances import (
    FallenAgent,
    fallen_agent,
    join_to_instance,
    runs_of,
)
from ....sim_core.animation.instancing.riding_instances import CacheRows
from ....sim_core.animation.performance.riders import RiderAnimator
from ....sim_core.animation.playback.agent_rows import Lives
from ....sim_core.base.arrays import Bools, Floats, Ints
from ....sim_core.base.columns import NONE
from ...blender.units import metres_per_unit
from ...characters.agent_template import AgentTemplate
from .fallen_shapes import capture_rigid_parts, key_poses
from .instance_cache import AGENT, FIRST, HEADING, HEIGHT, LAST, NO_POSE, PITCH, POSE, ROLL, START
from .instance_materials import InstanceMaterials
from .pose_library import finish_pieces
from .pose_scene import Collectors, open_pose_scene
from .shape_collector import PosedPiece
from .vehicle_instances import CacheColumns

# Whole poses of one character. Each takes time to capture, and some on every frame that is played.
_MOST_POSES, _MOST_MOVING_POSES = 2400, 1600
_POSES_PER_PIECE = 400  # Blender compares each pose of a piece with every other, on each frame.
_ANIMATING_SHARE = 0.5  # of the time


class FallRequest(NamedTuple):
    """The agents of one character whose skeletons follow their ragdolls."""

    template: AgentTemplate
    groups: list[list[int]]  # as in `PoseRequest`
    owners: list[Ints]  # by group: the agents that have its parts
    agents: Ints
    budget: float  # bytes, for whole poses
    shape_keys: Mapping[str, Floats]  # the value in each row of the cache, of each that a look drives
    library: Floats  # the skeleton's local pose in each of the poses that its instances share


class _Life(NamedTuple):
    sources: Ints  # the agent's own rows
    transforms: Floats  # rows x 6: its position from the crowd's centre, and its XYZ Euler angles
    poses: Ints | int


class FallenLives:
    """Collects the lives and the pieces of each character's falls, and then adds them all to the cache."""

    def __init__(self, cache: CacheRows, lives: Lives, scene: Scene, materials: InstanceMaterials) -> None:
        self._cache, self._lives, self._scene, self._materials = cache, lives, scene, materials
        self._added: list[_Life] = []
        # Each piece, with the agents that have it, and the numbers of the added lives that draw it.
        self._pieces: list[tuple[PosedPiece, Ints, list[int]]] = []

    def add_character(self, request: FallRequest, animator: RiderAnimator) -> Generator[float, None, None]:
        """Captures the shapes that one character's falls need, and lists their lives."""
        template = request.template
        parts = [*template.parts, template.root]
        with open_pose_scene(parts, request.groups, self._scene, self._materials) as scratch:
            yield 0
            rigid = capture_rigid_parts(template, scratch, metres_per_unit(self._scene))
            room = min(int(request.budget / rigid.pose_bytes), _MOST_POSES)
            fallen = yield from self._with_poses_that_fit(request, animator, room)
            channels = np.concatenate([each.channels for each in fallen])
            rows, of_parts, of_poses = self._list_lives(fallen, len(channels))
            for piece, has_parts in rigid.pieces:
                lives = [
                    life for part in np.flatnonzero(has_parts).tolist() for life in of_parts.get(part, ())
                ]
                self._pieces += [(piece, request.owners[piece.group], lives)] if lives else []
            for first, lives in of_poses.items():
                poses = slice(first, first + _POSES_PER_PIECE)
                shape_keys = {name: values[rows[poses]] for name, values in request.shape_keys.items()}
                key_poses(template, scratch, channels[poses], shape_keys)
                collectors: Collectors = {}
                for number in range(count := len(channels[poses])):
                    scratch.collect(number, collectors, self._materials.created)
                    yield _ANIMATING_SHARE + (1 - _ANIMATING_SHARE) * (first + number) / len(channels)
                for piece in finish_pieces(collectors, count):
                    self._pieces.append((piece, request.owners[piece.group], lives))

    def _with_poses_that_fit(
        self, request: FallRequest, animator: RiderAnimator, room: int
    ) -> Generator[float, None, list[FallenAgent]]:
        """Returns the agents with all their poses if there is room for those, or else with resting ones."""
        fallen: list[FallenAgent] = []
        count, has_room_for_all = 0, True
        for performance in animator.animate(request.agents):
            join_to_instance(performance, self._cache, self._lives, request.library)
            agent = fallen_agent(performance, with_moving_poses=has_room_for_all)
            if has_room_for_all and count + len(agent.channels) > min(room, _MOST_MOVING_POSES):
                *fallen, agent = (each.with_poses(each.is_resting) for each in (*fallen, agent))
                count, has_room_for_all = sum(len(each.channels) for each in fallen), False
            is_kept: Bools = count + np.arange(len(agent.channels)) < room
            fallen.append(agent.with_poses(is_kept))
            count += int(is_kept.sum())
            yield _ANIMATING_SHARE * len(fallen) / len(request.agents)
        return fallen

    def _list_lives(
        self, fallen: list[FallenAgent], count: int
    ) -> tuple[Ints, dict[int, list[int]], dict[int, list[int]]]:
        """Returns a row for each pose, and the new lives by part and by their piece's first pose."""
        of_parts: dict[int, list[int]] = {}
        of_poses: dict[int, list[int]] = {}
        shown_in, done, centre = np.zeros(count, np.int64), 0, np.append(self._cache.center, [0, 0, 0])
        for agent in fallen:
            rows = self._lives.rows_on(agent.agent, agent.frames)
            poses = np.where(agent.pose == NONE, NONE, agent.pose + done)
            shown_in[poses[poses != NONE]], done = rows[poses != NONE], done + len(agent.channels)
            # A double is shown in its place as ever.
            kinds = np.where(self._cache.pose[rows] < 0, NONE - 1, poses // _POSES_PER_PIECE)
            parts = (agent.parts - centre).astype(np.float32)
            for run in runs_of(agent.frames, kinds):
                if (kind := int(kinds[run.start])) > NONE:
                    of_poses.setdefault(kind * _POSES_PER_PIECE, []).append(len(self._added))
                    self._added.append(_Life(rows[run], parts[run, 0], poses[run] % _POSES_PER_PIECE))
                for part in range(parts.shape[1] * (kind == NONE)):
                    of_parts.setdefault(part, []).append(len(self._added))
                    self._added.append(_Life(rows[run], parts[run, part], part))
        return shown_in, of_parts, of_poses

    def extend_cache(
        self, columns: CacheColumns, piece_columns: list[str]
    ) -> tuple[Floats, list[tuple[PosedPiece, Bools]]]:
        """Adds the lives, which take their looks from the agents' own, but none of the pieces so far.

        Returns the positions of all rows, and each new piece with a mask of the lives that have it.
        """
        if not self._added:
            return columns.position, []
        (per_life, per_row, position, _), added, lives = columns, self._added, self._lives
        sources = np.concatenate([life.sources for life in added])
        transforms = np.concatenate([life.transforms for life in added])
        lengths = np.array([len(life.sources) for life in added])
        firsts = np.cumsum(lengths) - lengths
        owners = np.searchsorted(lives.start, sources[firsts], "right") - 1
        poses = np.concatenate([np.broadcast_to(life.poses, len(life.sources)) for life in added])
        own = {ROLL: -transforms[:, 3], PITCH: -transforms[:, 4], HEADING: transforms[:, 5], POSE: poses}
        for name, values in per_row.items():
            per_row[name] = np.concatenate([values, own.get(name, values[sources]).astype(values.dtype)])
        per_row[POSE][sources] = NO_POSE
        first = per_life[FIRST][owners] + sources[firsts] - lives.start[owners]
        own = {FIRST: first, LAST: first + lengths - 1, START: len(position) + firsts, HEIGHT: 0 * first}
        own |= dict.fromkeys(piece_columns, 0 * first) | {"id": len(per_life["id"]) + np.arange(len(added))}
        for name, values in per_life.items():
            per_life[name] = np.concatenate([values, own.get(name, values[owners]).astype(values.dtype)])
        numbers, agents = per_life["id"] - (len(per_life["id"]) - len(added)), per_life[AGENT]
        pieces = [(piece, np.isin(numbers, own) & np.isin(agents, has)) for piece, has, own in self._pieces]
        return np.concatenate([position, transforms[:, :3]]), pieces

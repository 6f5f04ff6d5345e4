"""What instances show of agents who fall. No two lie alike, so they cannot share a library's poses.

A pose that is worth its memory is stored whole, and moved with the pelvis. Any other is drawn as the
ragdoll's rigid parts, each with its share of the mesh. Both come from the poses that a rig would play.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints, equal_runs, group_equal_rows
from ...base.columns import NONE
from ...base.matrices import TransformParts, compose
from ...base.quaternions import from_axis_angle, inverse, multiply, norm, normalized, rotate
from ...environment.ground.terrain import Terrain
from ...recording.recording import Recording, select_agents
from ...scene.model import Scene
from ..corrections.joint_poses import roots_at_origin
from ..performance.animate import AgentPerformance, AnimatedCharacter
from ..performance.fall_keys import AgentFalls, falls_of_agent
from ..performance.root_keys import root_transforms
from ..playback.agent_rows import Lives
from ..posing.ragdoll_rig import RagdollRig
from ..posing.skeleton import LOCATION, ROTATION, Skeleton
from ..ragdolls.limp_poses import limp_poses
from ..ragdolls.node_poses import (
    agent_pose_of_joints,
    channel_values,
    in_frames,
    to_agent,
    tree_pose_of_parts,
)
from ..ragdolls.root_paths import euler_angles
from .riding_instances import CacheRows

_AGENTS_AT_ONCE = 256
_ALIKE = 0.002  # in a quaternion's components: no more is left of a rest on moving ground
_REST_SECONDS = 0.25
_TRIAL_POSES, _TRIAL_BEND = 3, 0.5  # radians


class FallenAgent(NamedTuple):
    """One agent, on the frames that its falls have a part in."""

    agent: int
    frames: Ints
    pose: Ints  # for each frame, an index into the next two
    is_resting: Bools
    channels: Floats  # poses x joints x 10: the joints' own, for a root that turns with the pelvis
    parts: Floats  # frames x parts x 6: each one's origin in the world, and its XYZ Euler angles

    def with_poses(self, is_kept: Bools) -> "FallenAgent":
        """Returns the agent with only some of its poses. On its other frames, `pose` is NONE."""
        numbers = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, NONE), NONE)
        return self._replace(
            pose=numbers[self.pose], is_resting=self.is_resting[is_kept], channels=self.channels[is_kept]
        )


def agents_who_fall(
    scene: Scene, recording: Recording, characters: Mapping[str, AnimatedCharacter], terrain: Terrain | None
) -> dict[int, AgentFalls]:
    """Returns the falls of each agent that has any."""
    fallen, found = np.unique([fall.agent for fall in recording.falls]), {}
    skeletons = [*(characters[name].skeleton for name in recording.character_names), None]
    for agents in (fallen[at : at + _AGENTS_AT_ONCE] for at in range(0, len(fallen), _AGENTS_AT_ONCE)):
        batch = select_agents(recording, agents)
        for column, agent in enumerate(agents.tolist()):
            if falls := falls_of_agent(scene, batch, column, skeletons[batch.character[column]], terrain):
                found[agent] = falls
    return found


def lay_rows_on_ground(cache: CacheRows, lives: Lives, falls: Mapping[int, AgentFalls]) -> None:
    """Tilts the rows of those who get up on a slope or on stairs."""
    for agent, own in falls.items():
        if own.rises:
            with _path_of(cache, lives, agent) as path:
                own.lay_on_ground(path)


def tumble_rows(cache: CacheRows, lives: Lives, falls: Mapping[int, AgentFalls]) -> None:
    """Moves and turns the agents' own rows as a rigid body falls, which is how a stand-in is drawn."""
    for agent, own in falls.items():
        with _path_of(cache, lives, agent) as path:
            own.follow(path)
            own.tumble(path)


@contextmanager
def _path_of(cache: CacheRows, lives: Lives, agent: int) -> Iterator[Floats]:
    """Yields an agent's rows as a path by frame, and stores what is then changed in it."""
    frames = lives.frames_of(agent)
    rows, path = lives.rows_on(agent, frames), np.zeros((frames[-1] + 1, 6))
    path[frames] = cache.roots(rows)
    yield path
    cache.set_roots(rows, path[frames])


def lives_between_falls(lives: Lives, falls: Mapping[int, AgentFalls]) -> Lives:
    """Returns the stretches of these lives in which no agent is limp, each as a life of its own."""
    if not falls:
        return lives
    stretches = []
    for agent, born, length, start in zip(*(column.tolist() for column in lives), strict=True):
        limp = (span.fall for span in falls[agent].spans) if agent in falls else ()
        edges = [born, *(edge for fall in limp if born <= fall.first < born + length for edge in fall[1:3])]
        pairs = zip(edges[::2], [*edges[1::2], born + length], strict=True)
        stretches += [
            (agent, first, stop - first, start + first - born) for first, stop in pairs if stop > first
        ]
    columns = np.array(stretches, np.int64).reshape(-1, 4).T
    return Lives._make(new.astype(old.dtype) for new, old in zip(columns, lives, strict=True))


def join_to_instance(performance: AgentPerformance, cache: CacheRows, lives: Lives, library: Floats) -> None:
    """Eases a performance's falls from and into what its instance shows, which is not quite what a rig does.

    `library` has the skeleton's local pose for each of the character's shared poses.
    """
    skeleton, falls = performance.skeleton, performance.falls
    assert skeleton and falls
    local, root = replace(performance, limp=None, swing=[]).local_poses(), performance.root_transforms()
    for fall, before, rising, stop in falls.spans:
        frames = np.r_[fall.first - before : fall.first, rising[0] + 1 if rising else stop : stop]
        # While it stirs, its rows are not yet where it will stand.
        rows = lives.rows_on(performance.agent, np.where(frames < fall.first, frames, frames.clip(fall.stop)))
        frames, rows = frames[cache.pose[rows] >= 0], rows[cache.pose[rows] >= 0]
        shown, own = library[cache.pose[rows]], root_transforms(cache.roots(rows), cache.size[rows])
        back, tops = inverse(root.rotation[frames]), skeleton.tops
        turn = multiply(back, own.rotation)[:, None]
        shift = rotate(back, own.location - root.location[frames]) / np.maximum(root.scale[frames], 1e-6)
        shown[:, tops, LOCATION] = shift[:, None] + rotate(turn, shown[:, tops, LOCATION])
        shown[:, tops, ROTATION] = multiply(turn, shown[:, tops, ROTATION])
        local[frames] = shown
    performance.limp = limp_poses(skeleton, falls.spans, local, root, falls.fps)


def fallen_agent(performance: AgentPerformance, *, with_moving_poses: bool) -> FallenAgent:
    """Returns what an instance needs of an agent whose skeleton follows its ragdoll."""
    skeleton, limp = performance.skeleton, performance.limp
    assert skeleton and skeleton.ragdoll and limp
    rig, frames, root = skeleton.ragdoll, np.flatnonzero(limp.rows != NONE), performance.root_transforms()
    own = limp.poses[limp.rows[frames], rig.joint_count :]
    facing, size = root.rotation[frames, None], root.scale[frames, None]
    origins = root.location[frames, None] + rotate(facing, own[..., LOCATION] * size)
    angles = euler_angles(multiply(facing, own[..., ROTATION]), performance.path.played[frames[0], 3:])

    pose = _distinct_poses(multiply(inverse(own[:, :1, ROTATION]), own[..., ROTATION]))
    counts = np.bincount(pose)
    is_resting = counts > max(_REST_SECONDS * performance.batch.fps, 1)
    is_kept = is_resting | with_moving_poses
    # By its last frame, whatever swings from a body has settled too.
    shown = frames[np.cumsum(counts)[is_kept] - 1]
    channels = np.zeros((len(counts), rig.joint_count, 10), np.float32)
    if len(shown):
        joints = skeleton.world_poses(performance.local_poses()[shown], roots_at_origin(len(shown)))
        channels[is_kept] = _channels_from_pelvis(skeleton, rig, agent_pose_of_joints(rig, joints))
    parts = np.concatenate([origins, angles], axis=-1)
    return FallenAgent(performance.agent, frames, pose, is_resting, channels, parts).with_poses(is_kept)


def _distinct_poses(bends: Floats) -> Ints:
    """Numbers the parts' rotations on each frame. Frames in a row share a number while they are alike."""
    numbers, first = np.zeros(len(bends), np.int64), 0
    for row in range(1, len(bends)):
        is_new = np.abs(bends[row] - bends[first]).max() > _ALIKE
        numbers[row], first = numbers[row - 1] + is_new, row if is_new else first
    return numbers


def _channels_from_pelvis(skeleton: Skeleton, rig: RagdollRig, poses: Floats) -> Floats:
    """Returns the channels that give these agent poses, but with the pelvis at the origin and not turned."""
    pelvis = poses[:, rig.joint_count]
    return channel_values(skeleton, in_frames(rig, poses, pelvis[:, LOCATION], pelvis[:, ROTATION]))


def runs_of(frames: Ints, kinds: Ints) -> Iterator[slice]:
    """Yields the runs of rows whose frames follow each other, and whose kind is the same."""
    breaks = np.append(0, np.cumsum((np.diff(frames) != 1) | (np.diff(kinds) != 0)))
    return (slice(*run) for run in equal_runs(breaks[: len(frames)]))


def trial_poses(skeleton: Skeleton) -> tuple[Floats, Floats]:
    """Returns the reference pose and a few with every joint bent, by which a mesh is shared among parts.

    They come as the joints' channels, and as the matrices (poses x parts) that take each part there.
    """
    assert skeleton.ragdoll
    rig, count = skeleton.ragdoll, len(skeleton.ragdoll.part_joints)
    keys = np.arange(_TRIAL_POSES * count * 3, dtype=np.uint64)
    axes = normalized(random_numbers.uniform(keys, "trial").reshape(-1, count, 3) - 0.5)
    rotations = from_axis_angle(axes, np.full(axes.shape[:2], _TRIAL_BEND))
    rotations = np.concatenate([np.tile([1.0, 0, 0, 0], (1, count, 1)), rotations])
    for part in range(1, count):
        rotations[:, part] = multiply(rotations[:, rig.part_parents[part]], rotations[:, part])
    origins = rig.reference.location[rig.joint_count :]
    poses = to_agent(rig, tree_pose_of_parts(rig, np.tile(origins[0], (len(rotations), 1)), rotations))
    parts = poses[:, rig.joint_count :]
    moves = parts[..., LOCATION] - rotate(parts[..., ROTATION], origins)
    return channel_values(skeleton, poses), compose(TransformParts(moves, parts[..., ROTATION], np.ones(3)))


def misses_of_parts(points: Floats, matrices: Floats) -> Floats:
    """Returns by [point, part] how far the part misses the point, given that in each of the trial poses."""
    moved = (points[0] @ each[:, :3, :3].swapaxes(1, 2) + each[:, None, :3, 3] for each in matrices[1:])
    return np.sum([norm(each - seen) for each, seen in zip(moved, points[1:], strict=True)], axis=0).T


def cut_mesh(
    rig: RagdollRig, points: Floats, corners: Ints, starts: Ints, misses: Floats
) -> Iterator[tuple[int, Bools, Floats]]:
    """Yields each part with the faces that it draws of a mesh, and the positions that it gives all points.

    Each face belongs to one part. A part also draws the faces next to its own, pulled in to the joint there,
    which closes it. `corners` are the faces' points, end to end, and `starts` the first corner of each face.
    """
    owners, sizes = (
        np.add.reduceat(misses[corners], starts).argmin(axis=1),
        np.diff(starts, append=len(corners)),
    )
    # An importer may have split the mesh at every seam and sharp edge.
    places = group_equal_rows(points.round(5))[1]
    for part in np.unique(owners).tolist():
        is_own = np.isin(places, places[corners[np.repeat(owners == part, sizes)]])
        pivots = rig.reference.location[rig.joint_count :][[part, *np.flatnonzero(rig.part_parents == part)]]
        nearest = pivots[norm(points[:, None] - pivots).argmin(axis=1)]
        yield (
            part,
            np.logical_or.reduceat(is_own[corners], starts),
            np.where(is_own[:, None], points, nearest),
        )

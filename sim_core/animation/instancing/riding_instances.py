"""Puts instances on their mounts. A library's pose has its limbs fitted, and each row is moved the rest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...base.matrices import compose
from ...recording.recording import Recording, select_agents
from ...scene.character import RiderSeat
from ...scene.model import Scene
from ..corrections.joint_poses import Correction, roots_at_origin
from ..corrections.mark_fitting import HANDS, HOLDS, MARK_COLUMNS, SITS, TREADS, fit_to_marks
from ..performance.animate import AnimatedCharacter
from ..performance.correction_keys import CorrectionCurve, apply_curves
from ..performance.riders import PerformedMount, RiderAnimator
from ..performance.root_keys import root_transforms
from ..performance.seat_frames import Mount, SeatFrames, from_rest, joint_named
from ..playback.agent_rows import Lives
from ..playback.layers import Layers
from ..playback.rides import WEIGHT
from ..posing.skeleton import Skeleton
from .pose_blends import InstancePoses

_MARK_STEP, _HOLD_STEP = 0.02, 0.2  # marks that are more alike share a pose: metres at size 1, and a share
_RIDERS_AT_ONCE = 64
_TALLEST_STACK = 6


class LibraryPoses(NamedTuple):
    """What a character's library shows in each of its poses."""

    layers: Layers
    curves: list[CorrectionCurve]  # pose N is on frame N
    roots: Floats | None  # 4 x 4: its root in a seat's frame, or NaN if it is not fitted to one

    def local_poses(self, skeleton: Skeleton, clip_names: Sequence[str]) -> Floats:
        """Returns the skeleton's local pose in each."""
        local = skeleton.local_poses(self.layers, clip_names)
        apply_curves(skeleton, self.curves, local, roots_at_origin(len(local)))
        return local

    def joint_matrices(self, skeleton: Skeleton, clip_names: Sequence[str]) -> Floats:
        """Returns poses x joints x 4 x 4, for an agent of size 1 at the origin."""
        local = self.local_poses(skeleton, clip_names)
        return compose(skeleton.world_poses(local, roots_at_origin(len(local))))


class CacheRows(NamedTuple):
    """The columns of the instance cache, as they will be played. Positions are from `center`."""

    center: Floats
    position: Floats
    heading: Floats
    pitch: Floats
    roll: Floats
    size: Floats
    pose: Ints

    def roots(self, rows: Ints) -> Floats:
        """Returns the locations and XYZ Euler rotations of some rows."""
        angles = -self.roll[rows], -self.pitch[rows], self.heading[rows]
        return np.column_stack([self.position[rows] + self.center, *angles])

    def set_roots(self, rows: Ints, roots: Floats) -> None:
        self.position[rows], self.heading[rows] = roots[:, :3] - self.center, roots[:, 5]
        self.roll[rows], self.pitch[rows] = -roots[:, 3], -roots[:, 4]


def mark_features(poses: InstancePoses) -> Floats:
    """Returns numbers that differ between two poses by about as much as their marks make the limbs differ."""
    if poses.marks is None:
        return np.zeros((len(poses.layers.clip), 0))
    holds = np.repeat(poses.marks[:, [HOLDS, TREADS]], 6, axis=1)
    return np.column_stack([poses.marks[:, SITS], poses.marks[:, HANDS.start :] * holds])


def mark_count(poses: InstancePoses) -> int:
    """Returns how many clearly different sets of marks the poses are fitted to."""
    return 0 if poses.marks is None else len(np.unique(_rounded(poses.marks), axis=0))


def fit_poses_to_marks(
    skeleton: Skeleton, poses: InstancePoses, clip_names: Sequence[str], correction: Correction
) -> Floats | None:
    """Puts the riding poses' limbs into a library's `correction`, and returns `LibraryPoses.roots`."""
    if poses.marks is None or not len(rows := np.flatnonzero(poses.marks[:, SITS])):
        return None
    fit = fit_to_marks(skeleton, poses.layers.subset(rows), clip_names, poses.marks[rows])
    correction.overwrite(rows, fit.limbs, len(poses.marks))
    roots = np.full((len(poses.marks), 4, 4), np.nan)
    roots[rows] = fit.root
    return roots


def _rounded(marks: Floats) -> Ints:
    steps = np.where(np.arange(MARK_COLUMNS) < HANDS.start, _HOLD_STEP, _MARK_STEP)
    return np.rint(marks / steps).astype(np.int16)


class RidingInstances:
    """The riders of an instance cache. Split each character's poses and add its library, then place them."""

    def __init__(
        self, scene: Scene, recording: Recording, characters: Mapping[str, AnimatedCharacter], lives: Lives
    ) -> None:
        self._recording, self._lives = recording, lives
        self._characters = [characters[name] for name in recording.character_names]
        self._animator = RiderAnimator(scene, recording, characters)
        self.libraries: dict[int, LibraryPoses] = {}  # by character
        self._joints: dict[tuple[int, int], Floats] = {}  # by character and joint: from rest, in each pose
        self._is_rider = np.zeros(len(recording.emitter), bool)
        for chunk in (chunk for chunk in recording.storage.chunks if "ride" in chunk.channels):
            self._is_rider[chunk.agents] |= chunk.channels["ride"][..., WEIGHT].any(axis=0)

    def split_poses(
        self, character: int, poses: InstancePoses, counts: Ints, numbers: Ints, is_own: Bools
    ) -> tuple[InstancePoses, Ints]:
        """Adds a pose for each set of marks with which one is taken, and renumbers the rows in `is_own`."""
        skeleton, lives = self._characters[character].skeleton, self._lives
        agents = np.unique(lives.agent[is_own[lives.start] & self._is_rider[lives.agent]])
        if not (skeleton and skeleton.seating and len(agents)):
            return poses, counts
        variants: dict[bytes, int] = {}
        sources: list[Ints] = [np.arange(len(counts))]
        marks: list[Floats] = [np.zeros((len(counts), MARK_COLUMNS))]
        for agent, seat in self._seats(agents, None):
            rows = self._lives.rows_on(agent, seat.frames)
            codes = np.column_stack([numbers[rows], _rounded(seat.marks)]).astype(np.int32)
            known = len(variants)
            found = np.array([variants.setdefault(code.tobytes(), len(variants)) for code in codes])
            new = np.unique(found, return_index=True)[1][np.unique(found) >= known]
            sources.append(numbers[rows[new]])
            marks.append(seat.marks[new])
            numbers[rows] = len(counts) + found
        poses = poses.subset(np.concatenate(sources))._replace(marks=np.concatenate(marks))
        counts = np.bincount(numbers[is_own], minlength=len(poses.layers.clip))
        numbers[is_own] = (np.cumsum(counts > 0) - 1)[numbers[is_own]]
        return poses.subset(np.flatnonzero(counts)), counts[counts > 0]

    def place(self, cache: CacheRows, is_shown: Bools) -> None:
        """Moves the rows of the riders among these agents on to their seats, those lower in a stack first."""
        waiting = np.flatnonzero(is_shown & self._is_rider)
        for level in range(_TALLEST_STACK, 0, -1):
            is_ready = ~self._animator.are_carried_by(waiting, waiting) | (level == 1)
            for agent, seat in self._seats(waiting[is_ready], cache):
                rows, in_seat = self._lives.rows_on(agent, seat.frames), seat.usual_root
                library = self.libraries.get(int(self._recording.character[agent]))
                if library and library.roots is not None:
                    fitted = library.roots[cache.pose[rows].clip(0)]
                    is_fitted = np.isfinite(fitted[:, 0, 0]) & (seat.marks[:, SITS] > 0)
                    in_seat[is_fitted] = fitted[is_fitted]
                cache.set_roots(rows, seat.roots(in_seat, cache.size[rows], cache.roots(rows)))
            waiting = waiting[~is_ready]

    def rest_to_world(self, cache: CacheRows, agent: int, bone: str, frames: Ints) -> Floats:
        """Returns the matrices that take points on an instance's bone from its idle to the world."""
        rows, character = self._lives.rows_on(agent, frames), int(self._recording.character[agent])
        roots = compose(root_transforms(cache.roots(rows), cache.size[rows].astype(float)))
        skeleton = None if character == NONE else self._characters[character].skeleton
        if not skeleton or character not in self.libraries or (joint := joint_named(skeleton, bone)) is None:
            return roots
        if (character, joint) not in self._joints:
            matrices = self.libraries[character].joint_matrices(skeleton, self._recording.clip_names)
            self._joints[character, joint] = from_rest(skeleton, joint, matrices[:, joint])
        return np.asarray(roots @ self._joints[character, joint][cache.pose[rows].clip(0)])

    def fists(self, cache: CacheRows, agent: int, frames: Ints) -> Floats | None:
        """Returns the world points of an instance's grips as frames x 2 x 3, or None if it has none."""
        character = int(self._recording.character[agent])
        skeleton = self._characters[character].skeleton if character in self.libraries else None
        if not (skeleton and skeleton.grips):
            return None
        bones = [
            self.rest_to_world(cache, agent, skeleton.names[joint], frames) for joint in skeleton.grips.joints
        ]
        return np.einsum("gnij,gj->ngi", bones, np.column_stack([skeleton.grips.points, [1, 1]]))[..., :3]

    def _seats(self, agents: Ints, cache: CacheRows | None) -> Iterator[tuple[int, SeatFrames]]:
        """Yields each rider with its seat. Without the cache, only the marks are right."""
        for first in range(0, len(agents), _RIDERS_AT_ONCE):
            some = agents[first : first + _RIDERS_AT_ONCE]
            batch, mounts = select_agents(self._recording, some), self._mounts(some, cache)
            for column, agent in enumerate(some.tolist()):
                if seat := self._animator.seats.frames_of(batch, column, mounts.__getitem__):
                    yield agent, seat

    def _mounts(self, riders: Ints, cache: CacheRows | None) -> dict[int, Mount]:
        """Returns the riders' mounts. A vehicle's instance moves as its rig does."""
        agents, mounts = self._animator.mounts_of(riders), dict[int, Mount]()
        for agent in agents.tolist():
            mounts[agent] = _InstancedMount(self, cache, agent, float(self._recording.size[agent]))
        is_vehicle = np.array([*(bool(each.chassis) for each in self._characters), False])
        vehicles = self._animator.animate(agents[is_vehicle[self._recording.character[agents]]])
        return mounts | {vehicle.agent: PerformedMount(vehicle) for vehicle in vehicles}


class _InstancedMount(NamedTuple):
    """A `Mount` whose pose is the library's. With no cache, it stands at the origin."""

    instances: RidingInstances
    cache: CacheRows | None
    agent: int
    size: float

    def seat_motion(self, index: int, seat: RiderSeat, frames: Ints) -> tuple[Floats, Floats | None]:
        if self.cache is None:
            return np.tile(np.diag([self.size, self.size, self.size, 1]), (len(frames), 1, 1)), None
        return self.instances.rest_to_world(self.cache, self.agent, seat.bone, frames), None

    def fists(self, frames: Ints) -> Floats | None:
        return None if self.cache is None else self.instances.fists(self.cache, self.agent, frames)

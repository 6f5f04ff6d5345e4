"""Animates a recording in which agents may ride: each rider is put on the pose that its mount's keys play."""

import functools
import hashlib
import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from ...base.arrays import Bools, Floats, Ints, equal_runs
from ...base.cache import digest_of_data
from ...base.matrices import compose
from ...recording.recording import Recording
from ...scene.character import RiderSeat
from ...scene.model import Scene
from ..corrections.gaze import turn_head
from ..corrections.joint_poses import Correction, pose_joints
from ..corrections.mark_fitting import SITS, fit_to_marks
from ..corrections.reaching import bend_waist, fist_goals, lean_to_items, move_fists
from ..playback.holds import AIMS, HALF_WIDTH
from ..playback.key_reduction import evaluate_keys, linear_keys
from ..playback.rides import carrying_pairs
from .animate import AgentPerformance, AnimatedCharacter, ScaleOf, animate
from .correction_keys import CorrectionCurve, correction_curves
from .digests import performance_digests
from .fall_keys import root_keys_with_falls
from .root_keys import HEADING, root_transforms
from .seat_frames import SeatFinder, SeatFrames, fists_in, from_rest, joint_named
from .swing_keys import with_swing

_RIDERS_AT_ONCE = 32
_TALLEST_STACK = 6  # agents on top of each other
_LIMB_SLACK = 4.0  # a factor on the tolerance of keys, since no foot can slide
_MERGING_TOLERANCE = 1e-5


class PerformedMount:
    """A `Mount` whose pose is that of its performance."""

    def __init__(self, performance: AgentPerformance) -> None:
        self._performance = performance

    def seat_motion(self, index: int, seat: RiderSeat, frames: Ints) -> tuple[Floats, Floats | None]:
        performance = self._performance
        if performance.chassis:
            own, matrices = performance.chassis.seats[index], self._poses[frames]
            marks = [*(own.hands or [own.surface] * 2), *(own.feet or [own.surface] * 2)]
            points = [matrices[:, joint, :3] @ np.append(point, 1) for joint, point in marks]
            return matrices[:, own.surface.joint], np.stack(points, axis=1)
        if performance.skeleton and (joint := joint_named(performance.skeleton, seat.bone)) is not None:
            return from_rest(performance.skeleton, joint, self._poses[frames, joint]), None
        return compose(performance.root_transforms())[frames], None

    def fists(self, frames: Ints) -> Floats | None:
        skeleton = self._performance.skeleton
        return fists_in(skeleton, self._poses[frames]) if skeleton and skeleton.grips else None

    @functools.cached_property
    def _poses(self) -> Floats:
        performance = self._performance
        return performance.vehicle_matrices() if performance.chassis else performance.world_poses()


class RiderAnimator:
    """Does what `animate` and `performance_digests` do, for agents who may be carried by others."""

    def __init__(
        self,
        scene: Scene,
        recording: Recording,
        characters: Mapping[str, AnimatedCharacter],
        scale_of: ScaleOf | None = None,
    ) -> None:
        self._shot, self._scale_of = (scene, recording, characters), scale_of
        self._has_riders = any(map(recording.storage.has_channel, ("ride", "reach", "bend")))
        self.seats, self._pairs = SeatFinder(scene, recording), carrying_pairs(recording)

    def mounts_of(self, agents: Ints) -> Ints:
        """Returns all who ever carry these agents, rising."""
        return np.unique(self._pairs[np.isin(self._pairs[:, 0], agents), 1])

    def are_carried_by(self, agents: Ints, others: Ints) -> Bools:
        """Returns which of these agents are ever carried by one of the others."""
        return np.isin(agents, self._pairs[np.isin(self._pairs[:, 1], others), 0])

    def animate(self, agents: Ints) -> Iterator[AgentPerformance]:
        """Yields the performance of each of these agents, which must rise."""
        (scene, recording, characters), performances = self._shot, self._animate_bodies(agents)
        has_chains = any(each.skeleton and each.skeleton.links for each in characters.values())
        return with_swing(scene, recording, performances) if has_chains else performances

    def _animate_bodies(self, agents: Ints, depth: int = 0) -> Iterator[AgentPerformance]:
        """Does all that `animate` does, but swings no chains."""
        performances = animate(*self._shot, agents, self._scale_of) if len(agents) else iter(())
        if not self._has_riders or depth == _TALLEST_STACK:
            for performance in performances:
                performance.add_falls()
                yield performance
            return
        for first in range(0, len(agents), _RIDERS_AT_ONCE):
            some = agents[first : first + _RIDERS_AT_ONCE]
            below = {each.agent: each for each in self._animate_bodies(self.mounts_of(some), depth + 1)}
            mounts = {agent: PerformedMount(each) for agent, each in below.items()}
            for performance in itertools.islice(performances, len(some)):
                if seat := self.seats.frames_of(performance.batch, performance.column, mounts.__getitem__):
                    _seat_rider(performance, seat)
                if performance.skeleton and performance.skeleton.links:
                    performance.mounts = [
                        below[each] for each in self.mounts_of(np.array([performance.agent]))
                    ]
                _bend_to_strike(performance)
                _reach_for_items(performance)
                performance.add_falls()
                yield performance

    def digests(self, agents: Ints) -> Iterator[tuple[Recording, list[bytes]]]:
        """Yields what `performance_digests` does, but each digest also covers the agent's carriers."""
        if not self._has_riders and not len(self._pairs):
            yield from performance_digests(*self._shot, agents)
            return
        below = [agents]
        for _ in range(_TALLEST_STACK):
            below.append(self.mounts_of(below[-1]))
        mounts, of_mount = np.unique(np.concatenate(below[1:])), dict[int, bytes]()
        found = (digest for batch in self._own_digests(mounts) for digest in batch[1])
        for mount, digest in zip(mounts.tolist(), found, strict=True):
            of_mount[mount] = digest + digest_of_data(self.seats.seats_of(mount))
        numbers = iter(agents.tolist())
        for batch, digests in self._own_digests(agents):
            for column, agent in enumerate(itertools.islice(numbers, len(digests))):
                stack = np.array([agent])
                for _ in range(_TALLEST_STACK):
                    if not len(stack := self.mounts_of(stack)):
                        break
                    digests[column] += b"".join(sorted(of_mount[mount] for mount in stack.tolist()))
            yield batch, [hashlib.sha256(digest).digest() for digest in digests]

    def _own_digests(self, agents: Ints) -> Iterator[tuple[Recording, list[bytes]]]:
        """Yields the digests of these agents, with the tracks of the entities that they ride."""
        of_entity = {
            support: digest_of_data((entity.position, entity.heading, entity.track))
            for support, entity in self.seats.entities.items()
        }
        for batch, digests in performance_digests(*self._shot, agents):
            for column in range(len(digests) if of_entity else 0):
                supports = np.unique(batch.support[:, column]).tolist()
                digests[column] += b"".join(sorted(of_entity.get(support, b"") for support in supports))
            yield batch, digests


def _seat_rider(performance: AgentPerformance, seat: SeatFrames) -> None:
    """Moves a rider's root with its seat, fits its limbs to their marks, and turns its head."""
    skeleton, batch, frames, in_seat = performance.skeleton, performance.batch, seat.frames, seat.usual_root
    if skeleton and skeleton.seating and len(rows := np.flatnonzero(seat.marks[:, SITS])):
        fit = fit_to_marks(
            skeleton, performance.layers.subset(frames[rows]), batch.clip_names, seat.marks[rows]
        )
        in_seat[rows] = fit.root
        curves = correction_curves(skeleton, fit.limbs, slice(None), frames[rows], batch.frames, _LIMB_SLACK)
        performance.foot_lock = _merged(performance.foot_lock, list(curves), batch.frames)
    path = performance.path.played.copy()
    path[frames] = seat.roots(in_seat, performance.size[frames], path[frames])
    performance.path = root_keys_with_falls(path.copy(), performance.lives, performance.falls)
    gaze = batch.gaze[frames, performance.column]
    if skeleton and (neck := skeleton.neck) and gaze.any():
        root = root_transforms(path[frames], performance.size[frames])
        pose = pose_joints(
            skeleton, performance.layers.subset(frames), batch.clip_names, root, neck.heads.tolist()
        )
        seen = np.where(
            gaze.any(axis=1, keepdims=True), batch.position[frames, performance.column] + gaze, np.nan
        )
        turned = [*neck.heads.tolist(), *([] if neck.neck is None else [neck.neck])]
        spans = [slice(*run) for run in equal_runs(frames - np.arange(len(frames)))]
        rotations = {joint: pose.rotation_of(joint) for joint in turned}
        to_targets = seen - pose.position_of(neck.heads[0])
        head = Correction(turn_head(rotations, neck, to_targets, path[frames, HEADING], spans, batch.fps))
        curves = correction_curves(skeleton, head, slice(None), frames, batch.frames)
        performance.look = _merged(performance.look, list(curves), batch.frames)


def _bend_to_strike(performance: AgentPerformance) -> None:
    """Adds to a striker's last track the lean that takes its weapon to a lower or a higher mark."""
    skeleton, batch = performance.skeleton, performance.batch
    if not (skeleton and skeleton.trunk and skeleton.trunk.back and batch.storage.has_channel("bend")):
        return
    angles = batch.channel("bend")[:, performance.column].astype(float)
    if len(frames := np.flatnonzero(angles * batch.alive[:, performance.column])):
        root = root_transforms(performance.path.played[frames], performance.size[frames])
        bend = bend_waist(skeleton.trunk.back[0], performance.world_poses()[frames], root, angles[frames])
        performance.look += correction_curves(skeleton, bend, slice(None), frames, batch.frames)


def _reach_for_items(performance: AgentPerformance) -> None:
    """Adds to a carrier's last track what takes its hands to its item."""
    skeleton, batch = performance.skeleton, performance.batch
    if not (skeleton and skeleton.grips and skeleton.grips.arms and batch.storage.has_channel("reach")):
        return
    reach = batch.reach[:, performance.column].astype(float)
    if len(frames := np.flatnonzero(reach.any(axis=1) & batch.alive[:, performance.column])):
        poses = performance.world_poses()[frames]
        root = root_transforms(performance.path.played[frames], performance.size[frames])
        goals = fist_goals(fists := fists_in(skeleton, poses), root, reach[frames])
        # Nobody leans for a handshake, which has no item, since the two heads would meet.
        has_item = reach[frames, HALF_WIDTH, None, None] > 0
        if skeleton.trunk and skeleton.trunk.back and reach[:, AIMS].any() and has_item.any():
            aims = fists, np.where(has_item, goals, fists)
            bend = lean_to_items(skeleton.grips.arms, skeleton.trunk.back[0], poses, aims, root, batch.fps)
            performance.look += correction_curves(skeleton, bend, slice(None), frames, batch.frames)
            poses = performance.world_poses()[frames]
        arms = move_fists(skeleton.grips.arms, poses, goals - fists_in(skeleton, poses))
        performance.look += correction_curves(skeleton, arms, slice(None), frames, batch.frames, _LIMB_SLACK)


def _merged(
    curves: list[CorrectionCurve], others: list[CorrectionCurve], frames: int
) -> list[CorrectionCurve]:
    """Returns one track's curves for two corrections, of which each is zero wherever the other is not."""
    merged = {curve[:3]: curve for curve in curves}
    for curve in others:
        if earlier := merged.get(curve[:3]):
            values = evaluate_keys(earlier.keys, frames) + evaluate_keys(curve.keys, frames)
            merged[curve[:3]] = curve._replace(keys=linear_keys(values, _MERGING_TOLERANCE))
        else:
            merged[curve[:3]] = curve
    return list(merged.values())

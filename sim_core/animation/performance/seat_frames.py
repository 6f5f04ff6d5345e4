"""Finds where a rider's seat and marks are on each frame, from the pose that its mount really shows."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ...agents.heights import STAND_IN_HEIGHT
from ...agents.item_columns import Grip
from ...base.arrays import Bools, Floats, Ints, equal_runs
from ...base.columns import NONE
from ...base.easing import smoothstep
from ...base.matrices import compose, decompose, planar_transforms
from ...base.vectors import wrap_angles
from ...recording.recording import Recording
from ...scene.character import RiderSeat
from ...scene.model import Entity, Scene
from ..corrections.joint_poses import roots_at_origin
from ..corrections.mark_fitting import FEET, HANDS, HOLDS, MARK_COLUMNS, SITS, TREADS
from ..playback.layers import blank_layers
from ..playback.rides import FACING, OFFSET, POSE, SEAT, SEAT_POINTS, STANDING, WEIGHT, carrier_agents
from ..posing.skeleton import Skeleton
from ..supports.carriers import track_transforms

_TAKING_HOLD = 0.15  # seconds


class Mount(Protocol):
    """An agent as an output shows it."""

    def seat_motion(self, index: int, seat: RiderSeat, frames: Ints) -> tuple[Floats, Floats | None]:
        """Returns the matrices that take one of its seats from rest to the world, on these frames.

        If the marks move on their own, it also returns their world points as frames x 4 x 3.
        """

    def fists(self, frames: Ints) -> Floats | None:
        """Returns the world points of its `Grips` as frames x 2 x 3, or None if it has none."""


class SeatFrames(NamedTuple):
    """A row for each frame on which one agent has a seat."""

    frames: Ints
    weight: Floats
    matrices: Floats  # from the seat's frame to the world, with no scale
    marks: Floats  # as `fit_to_marks` takes them
    usual_root: Floats  # 4 x 4: its root in the seat's frame at size 1, where its pose is not fitted

    def roots(self, in_seat: Floats, size: Floats, free: Floats) -> Floats:
        """Returns the rider's location and XYZ Euler rotation, or `free` as far as it is not seated."""
        in_seat = in_seat.copy()
        in_seat[:, :3, 3] *= size[:, None]
        world = self.matrices @ in_seat
        (x, y, z), about_x = world[:, :3, 0].T, np.arctan2(world[:, 2, 1], world[:, 2, 2])
        angles = np.column_stack([about_x, -np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        changes = np.column_stack([world[:, :3, 3] - free[:, :3], wrap_angles(angles - free[:, 3:])])
        return free + changes * self.weight[:, None]


class SeatFinder:
    """Follows the seats of a whole recording's riders."""

    def __init__(self, scene: Scene, recording: Recording) -> None:
        self._scene, self._recording, self.carriers = scene, recording, carrier_agents(recording)
        entities = {
            entity.name: entity for entity in (*scene.entities, *(each.entity for each in scene.targets))
        }
        listed = enumerate(entities.get(support.entity) for support in recording.supports)
        self.entities = {index: entity for index, entity in listed if entity and entity.track}  # by support

    def seats_of(self, agent: int) -> tuple[RiderSeat, ...]:
        """Returns the seats that an agent's character lists."""
        index = self._recording.character[agent]
        return () if index == NONE else self._scene.characters[self._recording.character_names[index]].seats

    def frames_of(self, batch: Recording, column: int, mount_of: Callable[[int], Mount]) -> SeatFrames | None:
        """Returns the seat of one of a batch's agents, or None if it never has one."""
        frames = np.flatnonzero(batch.alive[:, column] & (batch.ride[:, column, WEIGHT] > 0))
        if not len(frames):
            return None
        ride, index, size = (
            batch.ride[frames, column].astype(float),
            batch.character[column],
            batch.size[column],
        )
        height = (
            index != NONE and self._scene.characters[batch.character_names[index]].height
        ) or STAND_IN_HEIGHT
        points = SEAT_POINTS[ride[:, POSE].astype(int)] * height
        # Where nothing better is known, the seat is where the simulation had it.
        matrices = _placed(batch.position[frames, column], batch.heading[frames, column]) @ _placed(
            points * size
        )
        marks, offsets = np.zeros((len(frames), MARK_COLUMNS)), _placed(ride[:, OFFSET], ride[:, FACING])
        marks[:, SITS] = ride[:, POSE] != STANDING
        places = np.column_stack([batch.support[frames, column], ride[:, SEAT].astype(int) - 1])
        for support, number in np.unique(places, axis=0).tolist():
            rows, agent = np.flatnonzero((places == (support, number)).all(axis=1)), self.carriers[support]
            if entity := self.entities.get(support):
                matrices[rows] = _entity_frames(entity, batch.first_frame + frames[rows]) @ offsets[rows]
            elif agent != NONE and number < NONE:
                if (fists := mount_of(int(agent)).fists(frames[rows])) is not None:
                    hands = fists.mean(axis=1) if -1 - number == Grip.BOTH_HANDS else fists[:, 1]
                    facing = batch.heading[frames[rows], column] - ride[rows, FACING]
                    matrices[rows] = _placed(hands, facing) @ offsets[rows]
                    ride[rows, WEIGHT] = _firmness(frames[rows], batch.alive[:, column], batch.fps)
            elif agent != NONE and 0 <= number < len(seats := self.seats_of(agent)):
                motion = mount_of(int(agent)).seat_motion(number, seats[number], frames[rows])
                at_seat, marks[rows, HOLDS:] = _seat_and_marks(seats[number], *motion)
                matrices[rows] = at_seat @ offsets[rows]
        marks[:, HANDS.start :] /= size
        marks[:, [HOLDS, TREADS]] *= ride[:, WEIGHT, None]
        return SeatFrames(frames, ride[:, WEIGHT], matrices, marks * marks[:, SITS, None], _placed(-points))


def from_rest(skeleton: Skeleton, joint: int, matrices: Floats) -> Floats:
    """Turns a joint's matrices into those that take points from where they are in the idle's first pose."""
    idle = skeleton.world_poses(skeleton.local_poses(blank_layers(1), ()), roots_at_origin(1))
    return np.asarray(matrices @ np.linalg.pinv(compose(idle)[0, joint]))


def joint_named(skeleton: Skeleton | None, bone: str) -> int | None:
    """Returns the index of a skeleton's joint, or None if there is no such joint."""
    return list(skeleton.names).index(bone) if skeleton and bone in skeleton.names else None


def fists_in(skeleton: Skeleton, matrices: Floats) -> Floats:
    """Returns the world points of a skeleton's grips as rows x 2 x 3, given all its joints' matrices."""
    assert skeleton.grips
    grips = zip(skeleton.grips.joints.tolist(), skeleton.grips.points, strict=True)
    moved = [from_rest(skeleton, joint, matrices[:, joint]) @ np.append(point, 1) for joint, point in grips]
    return np.stack(moved, axis=1)[..., :3]


def _firmness(frames: Ints, alive: Bools, fps: float) -> Floats:
    """Returns how far a held item has gone from its recorded path to the hands, which takes a moment."""
    shares, is_alive = np.ones(len(frames)), np.append(alive, False)
    for first, stop in equal_runs(frames - np.arange(len(frames))):
        seconds = np.arange(stop - first) / fps
        if is_alive[frames[first] - 1]:
            shares[first:stop] *= smoothstep(seconds, 0, _TAKING_HOLD)
        if is_alive[frames[stop - 1] + 1]:
            shares[first:stop] *= smoothstep(seconds[::-1], 0, _TAKING_HOLD)
    return shares


def _seat_and_marks(seat: RiderSeat, motion: Floats, moving: Floats | None) -> tuple[Floats, Floats]:
    """Returns a seat's frames, and its columns of marks from `HOLDS` on, in metres."""
    matrices = _without_scale(motion @ _placed(seat.position[None], np.array([seat.heading])))
    if moving is None:
        at_rest = [np.zeros((2, 3)) if points is None else points for points in (seat.hands, seat.feet)]
        moving = np.einsum("nij,pj->npi", motion[:, :3, :3], np.vstack(at_rest)) + motion[:, None, :3, 3]
    local = np.einsum("nji,npj->npi", matrices[:, :3, :3], moving - matrices[:, None, :3, 3])
    holds = np.array([seat.hands is not None, seat.feet is not None])
    local *= np.repeat(holds, 2)[:, None]
    return matrices, np.column_stack(
        [np.tile(holds, (len(local), 1)), local.reshape(-1, FEET.stop - HANDS.start)]
    )


def _entity_frames(entity: Entity, frames: Ints) -> Floats:
    assert entity.track
    start = _placed(np.array([entity.position]), np.array([entity.heading]))
    return _without_scale(track_transforms(entity.track, frames) @ start)


def _without_scale(matrices: Floats) -> Floats:
    return compose(decompose(matrices)._replace(scale=np.ones(3)))


def _placed(positions: Floats, headings: Floats | None = None) -> Floats:
    """Returns the matrices that turn by these headings, and then move to these positions."""
    flat = np.zeros(len(positions))
    matrices = planar_transforms(flat, flat if headings is None else headings.astype(float))
    matrices[:, :3, 3] = positions
    return matrices

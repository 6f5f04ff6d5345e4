"""Gives finished performances the curves of their Swing track."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.matrices import compose, with_continuous_signs
from ...recording.modes import Mode
from ...recording.recording import Recording
from ...scene.character import POSES
from ...scene.model import Scene
from ..corrections.joint_poses import Correction
from ..playback.key_reduction import LINEAR, Keyframes, linear_key_indices
from ..playback.rides import POSE
from ..posing.skeleton import Skeleton
from ..supports.carried_ground import ShotGround
from ..swinging.air import Air
from ..swinging.body_shapes import placed_shapes
from ..swinging.floors import Footing, swing_above_ground
from ..swinging.solving import Swing, SwungBodies, unbroken_runs, velocities_along
from ..swinging.stepping import RADIUS
from .animate import AgentPerformance
from .correction_keys import CorrectionCurve
from .root_keys import TURN_X, root_transforms

_ROWS_PER_BATCH = 2048  # Each row holds every joint's matrix.
_ROTATION_TOLERANCE = 0.0025  # in a quaternion's components, which is 0.3 degrees
_LOCATION_TOLERANCE = 0.001  # metres
_LEAST_W = 0.5
_AT_REST = 1e-7
_SHELTERED = [POSES.index(pose) for pose in ("drive", "sit")]
_JUMP = 0.4  # metres in a frame, at size 1, beyond the steps before and after


def with_swing(
    scene: Scene, recording: Recording, performances: Iterable[AgentPerformance]
) -> Iterator[AgentPerformance]:
    """Yields the same performances, with their chains swung. None depends on any other but its mounts."""
    ground, air, waiting = ShotGround(scene, recording), Air(scene), list[AgentPerformance]()

    def finished() -> Iterator[AgentPerformance]:
        by_character = defaultdict(list)
        for performance in waiting:
            if performance.lives and performance.skeleton and performance.skeleton.links:
                by_character[id(performance.skeleton)].append(performance)
        for alike in by_character.values():
            _add_swing(alike, ground, air)
        yield from waiting
        waiting.clear()

    for each in performances:
        waiting.append(each)
        if len(waiting) * recording.frames >= _ROWS_PER_BATCH:
            yield from finished()
    yield from finished()


def _add_swing(performances: list[AgentPerformance], ground: ShotGround, air: Air) -> None:
    """Swings the chains of some agents of one character."""
    skeleton, count, fps = performances[0].skeleton, performances[0].batch.frames, performances[0].batch.fps
    assert skeleton and skeleton.links
    footing = Footing._make(map(np.concatenate, zip(*map(_footing_of, performances), strict=True)))
    size = np.concatenate([each.size for each in performances]).clip(1e-6)
    root = root_transforms(np.concatenate([each.path.played for each in performances]), size)
    local = np.concatenate([each.local_poses() for each in performances])
    poses, spans, keys = compose(skeleton.world_poses(local, root)), [], []
    for number, each in enumerate(performances):
        place, is_alive = each.path.played[:, :TURN_X], each.batch.alive[:, each.column]
        spans.append(runs := number * count + unbroken_runs(place, is_alive, _JUMP * each.size))
        keys.append(np.repeat(each.batch.random_keys[each.column], len(runs)))
    wind = air.at(np.tile(np.arange(count), len(performances)), footing.position)
    # One who sits in a vehicle takes its air along.
    is_sheltered = np.concatenate(
        [np.isin(each.batch.ride[:, each.column, POSE], _SHELTERED) for each in performances]
    )
    is_sheltered &= footing.mode == Mode.ATTACHED
    wind[is_sheltered] = velocities_along(footing.position, np.concatenate(spans), fps)[is_sheltered]
    bodies = SwungBodies(poses, size, wind, np.concatenate(spans), np.concatenate(keys), fps)
    swing = Swing(skeleton.links, bodies._replace(other_shapes=_shapes_of_mounts(performances)))
    swing_above_ground(swing, ground, footing, np.outer(size, skeleton.links.length))
    correction = swing.correction(skeleton.parents)
    for number, each in enumerate(performances):
        each.swing = list(_curves(skeleton, correction, number * count + _nearest_living_frames(each)))


def _nearest_living_frames(performance: AgentPerformance) -> Ints:
    """Returns for each frame the nearest one on which an agent is in the shot."""
    living = np.flatnonzero(performance.batch.alive[:, performance.column])
    return living[np.searchsorted((living[1:] + living[:-1]) / 2, np.arange(performance.batch.frames))]


def _curves(skeleton: Skeleton, correction: Correction, rows: Ints) -> Iterator[CorrectionCurve]:
    """Yields the curves for one agent's rows. Where its chains rest, they are exactly level."""
    channels = []
    for joint, rotations in correction.rotations.items():
        own = with_continuous_signs(rotations[rows])
        # With its W left at 1, a flag that turns right round its staff would flip between two frames.
        if np.abs(own[:, 0]).min() < _LEAST_W:
            channels += [
                (joint, True, axis, own[:, axis + 1], _ROTATION_TOLERANCE / 2) for axis in range(-1, 3)
            ]
        else:
            channels += [
                (joint, True, axis, own[:, axis + 1] / own[:, 0], _ROTATION_TOLERANCE) for axis in range(3)
            ]
    for joint, offsets in correction.translations.items():
        axes = skeleton.location_axes[joint]
        tolerance = _LOCATION_TOLERANCE * np.abs(axes).max()
        channels += [(joint, False, axis, offsets[rows] @ axes[axis], tolerance) for axis in range(3)]
    table = np.array([values for *_, values, _ in channels])
    moves = np.abs(np.diff(table, axis=1)).max(axis=0, initial=0) > _AT_REST
    turning_points = np.flatnonzero(np.diff(moves)) + 1
    for joint, is_rotation, axis, values, tolerance in channels:
        if axis < 0 or np.abs(values).max() > tolerance:
            kept = np.union1d(linear_key_indices(values, float(tolerance)), turning_points)
            yield CorrectionCurve(
                joint,
                is_rotation,
                axis,
                Keyframes(kept.astype(float), values[kept], np.full(len(kept), LINEAR)),
            )


def _footing_of(performance: AgentPerformance) -> Footing:
    batch, column = performance.batch, performance.column
    mode: Ints = batch.mode[:, column]
    is_limp = (mode == Mode.RAGDOLL)[:, None]
    position = np.where(is_limp, batch.position[:, column], performance.path.played[:, :TURN_X])
    return Footing(position, mode, batch.support[:, column], batch.first_frame + np.arange(batch.frames))


def _shapes_of_mounts(performances: list[AgentPerformance]) -> Floats | None:
    """Returns the shapes of what each agent rides, on its rows. They have no radius while it is off."""
    placed = []
    for performance in performances:
        own: list[Floats] = [np.zeros((performance.batch.frames, 0, RADIUS + 1))]
        for mount in performance.mounts:
            if mount.skeleton and mount.skeleton.shapes:
                own.append(placed_shapes(mount.skeleton.shapes, mount.world_poses()))
                is_on = performance.batch.mode[:, performance.column] == Mode.ATTACHED
                own[-1][~(is_on & mount.batch.alive[:, mount.column]), :, RADIUS] = 0
        placed.append(np.hstack(own))
    most = max(shapes.shape[1] for shapes in placed)
    padded = [np.pad(shapes, [(0, 0), (0, most - shapes.shape[1]), (0, 0)]) for shapes in placed]
    return np.concatenate(padded) if most else None

"""Reduces an agent's falls to the keys of its root and of its Ragdoll track."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...agents.heights import STAND_IN_HEIGHT
from ...base.arrays import Bools, Floats, Ints, equal_runs
from ...base.columns import NONE
from ...base.matrices import with_continuous_signs
from ...base.quaternions import dot
from ...environment.ground.terrain import Terrain
from ...recording.falls import Fall, falls_of
from ...recording.recording import Recording
from ...scene.model import Scene
from ..playback.key_reduction import CONSTANT, LINEAR, Keyframes, evaluate_keys, held_keys, linear_key_indices
from ..posing.skeleton import LOCATION, ROTATION, SCALE, Skeleton
from ..ragdolls.limp_poses import LimpPoses
from ..ragdolls.node_poses import channel_values
from ..ragdolls.root_paths import FallSpan, fall_spans, follow_pelvis, lay_on_ground
from ..ragdolls.tumbling import turn_with_pelvis
from .root_keys import HEADING, TURN_X, TURN_Y, RootKeys, root_keys

_ROTATION_TOLERANCE = 0.0008  # in a quaternion's components, which is 0.1 degrees
_LOCATION_TOLERANCE = 0.0005  # metres
_SCALE_TOLERANCE = 0.001
_NOISE = 0.01  # of a tolerance: a channel that differs by no more needs no keys
_HIP_HEIGHT = 0.53  # of the height of an agent whose skeleton has no ragdoll


class AgentFalls(NamedTuple):
    """One agent's falls, and how it shows them."""

    spans: list[FallSpan]
    hips: Floats  # where its pelvis is as it stands, in metres from its root
    is_rigid: bool  # it has no skeleton that could follow the ragdoll, and so tumbles as a whole
    fps: float
    terrain: Terrain | None
    # Each that it gets up from on still ground, with the share of that which is done on each frame after it.
    rises: list[tuple[Fall, Floats]]

    def lay_on_ground(self, path: Floats) -> None:
        """Changes a path (frames x 6), so that the agent gets up along any slope."""
        if self.terrain and not self.is_rigid:
            for fall, shares in self.rises:
                lay_on_ground(path, fall, shares, self.hips[2], self.terrain)

    def follow(self, path: Floats) -> None:
        """Changes a path (frames x 6), so that it follows the pelvis through each fall."""
        for span in self.spans:
            follow_pelvis(path, span, self.hips[2])

    def tumble(self, path: Floats) -> None:
        """Changes a path that follows the pelvis, so that it also turns with it."""
        for span in self.spans:
            turn_with_pelvis(path, span, self.hips, self.fps, self.terrain)


class PoseCurve(NamedTuple):
    """Keys that replace one number of a joint's location, rotation or scale."""

    joint: int
    column: int  # of a local transform
    keys: Keyframes


class RagdollKeys(NamedTuple):
    curves: list[PoseCurve]
    influence: Keyframes  # 1 on the frames of falls, and 0 on all others


def falls_of_agent(
    scene: Scene, batch: Recording, column: int, skeleton: Skeleton | None, terrain: Terrain | None
) -> AgentFalls | None:
    """Returns the falls of one of a batch's agents, or None if it has none."""
    if not (falls := falls_of(batch.falls, column)):
        return None
    rig, index = skeleton.ragdoll if skeleton else None, batch.character[column]
    # A locked crowd may have fallen as another character.
    if rig and all(fall.rotations.shape[1] == len(rig.part_joints) for fall in falls):
        hips = rig.reference.location[rig.joint_count]
    else:
        height = index != NONE and scene.characters[batch.character_names[index]].height
        rig, hips = None, np.array([0, 0, _HIP_HEIGHT * (height or STAND_IN_HEIGHT)])
    is_quadruped = bool(rig and rig.is_quadruped)
    spans = list(fall_spans(falls, batch.alive[:, column], batch.fps, is_quadruped=is_quadruped))
    rises = list(_rises(batch, column, spans, is_quadruped))
    return AgentFalls(spans, hips * batch.size[column], not rig, batch.fps, terrain, rises)


def _rises(
    batch: Recording, column: int, spans: list[FallSpan], is_quadruped: bool
) -> Iterator[tuple[Fall, Floats]]:
    for fall, _, rising, stop in spans:
        if rising and batch.support[fall.stop, column] == NONE:
            later = slice(fall.stop, None), column
            is_rising = (batch.clip[later] == batch.clip[later][0]) & batch.alive[later] & ~batch.aloft[later]
            phases = batch.phase[later][: max(is_rising.cumprod().sum(), 1)]
            # An animal has no clip for it, and is up as soon as it has turned into its idle.
            yield fall, np.linspace(0, 1, stop - fall.stop) if is_quadruped else phases - phases[0]


def root_keys_with_falls(path: Floats, lives: list[tuple[int, int]], falls: AgentFalls | None) -> RootKeys:
    """Returns the keys of a path (frames x 6), which is changed to follow any falls. At rest it is still."""
    if falls:
        falls.follow(path)
    if falls and falls.is_rigid:
        falls.tumble(path)
    keyed = root_keys(path[:, :TURN_X], path[:, HEADING], -path[:, TURN_Y], -path[:, TURN_X], lives)
    for span in falls.spans if falls else ():
        limp = path[span.fall.first : span.fall.stop]
        moves = np.append(0, np.cumsum((limp[1:] != limp[:-1]).any(axis=1)))
        rests = [
            (first, stop) for first, stop in np.add(equal_runs(moves), span.fall.first) if stop - first > 1
        ]
        for channel, keys in keyed.keys.items() if rests else ():
            for first, stop in rests:
                keys = held_keys(keys, first, stop - 1, path[first, channel])
            keyed.keys[channel], keyed.played[:, channel] = keys, evaluate_keys(keys, len(path))
    return keyed


def ragdoll_keys(skeleton: Skeleton, spans: Sequence[FallSpan], limp: LimpPoses) -> RagdollKeys:
    """Returns the keys of an agent's Ragdoll track. They cover each channel that its falls change."""
    values, played = np.split(
        channel_values(skeleton, np.concatenate([limp.poses, limp.played])), [len(limp.poses)]
    )
    below = np.searchsorted(limp.played_frames, np.arange(len(limp.rows)), "right") - 1
    rows, switches = limp.rows.copy(), {-1: 0.0}
    for span in spans:
        first = span.fall.first
        # The track takes over on the frame before, with the pose that is there, so that it has no jump.
        if span.before and rows[first - 1] == NONE:
            rows[first - 1] = len(values) + below[first - 1]
        switches |= {first - 1: 1.0, span.stop - bool(span.rising): 0.0}
    frames = np.flatnonzero(rows != NONE)
    # Of a rest, only the ends need keys.
    frames = frames[(np.diff(rows[frames], prepend=NONE) != 0) | (np.diff(rows[frames], append=NONE) != 0)]
    keyed, tolerances = np.concatenate([values, played])[rows[frames]], _tolerances(skeleton)
    keyed[..., ROTATION] = with_continuous_signs(keyed[..., ROTATION])
    pairs = np.unique(np.column_stack([limp.rows, below])[limp.rows != NONE], axis=0)
    is_changed = _are_changed(values[pairs[:, 0]], played[pairs[:, 1]], tolerances)
    times, levels = np.array(sorted(switches.items()), float).T
    is_in_shot = times < len(rows)
    influence = Keyframes(times[is_in_shot], levels[is_in_shot], np.full(is_in_shot.sum(), CONSTANT))
    return RagdollKeys(list(_reduced_curves(frames, keyed, is_changed, tolerances)), influence)


def curves_of_poses(skeleton: Skeleton, channels: Floats) -> Iterator[PoseCurve]:
    """Yields the curves that lay the Nth of these values of the channels over the idle, on frame N."""
    assert skeleton.ragdoll
    idle = np.repeat(skeleton.ragdoll.own_channels[None], len(channels), axis=0)
    frames, interpolation = np.arange(len(channels), dtype=float), np.full(len(channels), CONSTANT)
    for joint, column in np.argwhere(_are_changed(channels, idle, _tolerances(skeleton))).tolist():
        yield PoseCurve(joint, column, Keyframes(frames, channels[:, joint, column], interpolation))


def _tolerances(skeleton: Skeleton) -> Floats:
    """Returns how far the keys may stray, as joints x 10."""
    assert skeleton.ragdoll
    tolerances, axes = np.full((len(skeleton.parents), 10), _ROTATION_TOLERANCE), skeleton.location_axes
    tolerances[: len(axes), LOCATION] = _LOCATION_TOLERANCE * np.abs(axes).max(axis=(1, 2))[:, None]
    tolerances[:, SCALE] = _SCALE_TOLERANCE * np.abs(skeleton.ragdoll.own_channels[:, SCALE]).clip(1e-6)
    return tolerances


def _are_changed(values: Floats, played: Floats, tolerances: Floats) -> Bools:
    """Returns which channels (joints x 10) ever differ between two sets of poses. A rotation is one whole."""
    played[..., ROTATION] *= np.where(dot(values[..., ROTATION], played[..., ROTATION]) < 0, -1, 1)[..., None]
    is_changed = np.abs(values - played).max(axis=0) > _NOISE * tolerances
    is_changed[:, ROTATION] = is_changed[:, ROTATION].any(axis=1, keepdims=True)
    return np.asarray(is_changed)


def _reduced_curves(
    frames: Ints, values: Floats, is_wanted: Bools, tolerances: Floats
) -> Iterator[PoseCurve]:
    """Yields linear keys for the wanted channels. Each run of consecutive frames keeps both its ends."""
    runs = equal_runs(frames - np.arange(len(frames)))
    for joint, column in np.argwhere(is_wanted).tolist():
        own, tolerance = values[:, joint, column], float(tolerances[joint, column])
        kept = np.concatenate(
            [first + linear_key_indices(own[first:stop], tolerance) for first, stop in runs]
        )
        yield PoseCurve(
            joint, column, Keyframes(frames[kept].astype(float), own[kept], np.full(len(kept), LINEAR))
        )

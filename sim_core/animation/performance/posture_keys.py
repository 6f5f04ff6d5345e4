"""Finds the posture of a batch's agents, and reduces it to the curves of their Posture tracks."""

from collections.abc import Iterator

import numpy as np

from ...base.arrays import Ints
from ...recording.channels import TIGHTEST
from ...recording.recording import Recording
from ...scene.model import Scene
from ..corrections.body_motion import BodyMotion
from ..corrections.joint_poses import Correction
from ..corrections.leaning_legs import Posture
from ..playback.layers import CLIPS_B, Layers, body_shares
from ..posing.skeleton import Skeleton
from ..posture.balance import ACTING, Paths, clip_activities
from ..posture.posture import Bearing, solve_posture
from .correction_keys import CorrectionCurve, correction_curves

_UPPER_BODY_SLACK = 7.0  # Half a degree shows nowhere that no foot depends on it.


def posture_of(
    scene: Scene,
    batch: Recording,
    rows: tuple[Ints, Ints],
    skeleton: Skeleton,
    layers: Layers,
    body: BodyMotion,
) -> Posture | None:
    """Returns the posture of agents of one character. `rows` are each row's frame, and its agent's column."""
    agents = rows[1][[span.start for span in body.spans]]
    character = scene.characters[batch.character_names[batch.character[agents[0]]]]
    of_clips = clip_activities(character, batch.clip_names)
    activity = np.where(body.seat.any(axis=1), ACTING, of_clips[batch.clip[rows]])
    acting = (body_shares(layers) * (of_clips[layers.clip[:, : CLIPS_B + 1]] == ACTING)).sum(axis=1)
    edges = np.array([0, *(span.stop for span in body.spans)])
    paths = Paths(body.root.location, body.heading, activity, edges, batch.random_keys[agents], body.fps)
    size = np.maximum(body.root.scale[:, 0], 1e-6)
    bearing = Bearing(paths, size, body.gait_share, acting, batch.squeeze[rows] / TIGHTEST)
    return solve_posture(character, skeleton, layers, batch.clip_names, bearing)


def posture_curves(
    skeleton: Skeleton, posture: Posture, rows: slice, frames: Ints, frame_count: int, slack: float
) -> Iterator[CorrectionCurve]:
    """Yields the curves for one agent's rows. `slack` is that of its foot lock, as in `correction_curves`."""
    over_feet = {*skeleton.tops, *posture.bend.rotations}
    lower, upper = Correction(translations=posture.whole.translations), Correction()
    for joint, rotations in posture.whole.rotations.items():
        (lower if joint in over_feet else upper).rotations[joint] = rotations
    yield from correction_curves(skeleton, lower, rows, frames, frame_count, slack)
    yield from correction_curves(skeleton, upper, rows, frames, frame_count, _UPPER_BODY_SLACK)

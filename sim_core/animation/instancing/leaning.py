"""Leans whole instances about their feet, which is as much of a rig's posture as shared poses can take."""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints, RandomKeys, repeat_indices
from ...recording.modes import is_aloft
from ...recording.recording import Recording
from ...scene.character import Character
from ..playback.agent_rows import Lives, channel_rows, seat_rows
from ..posing.trunk import Trunk
from ..posture.balance import ACTING, Paths, balance_along, clip_activities, stiff_lift, stiff_pitch
from ..posture.turning import held_back
from .foot_holding import InstanceRows
from .pose_steps import PosedFeet

_ON_ONE_FOOT = math.radians(1.2)  # which takes the head as far aside as a rig's goes
_UNSEEN = math.radians(0.1)
_ROWS_PER_STEP = 100_000


class Walkers(NamedTuple):
    """The lives of one character's instances."""

    lives: Lives
    keys: RandomKeys  # of each life's agent
    sizes: Floats
    trunk: Trunk
    individuality: float
    fps: float


class Leans(NamedTuple):
    """The rows of the cache that lean, with the radians of each."""

    rows: Ints
    ahead: Floats
    left: Floats


def activity_rows(recording: Recording, lives: Lives, character: Character) -> Ints:
    """Returns what each row would leave this character free to do. `lives` are all of the recording's."""
    clips = channel_rows(recording, lives, "clip").astype(np.int16)
    activity = clip_activities(character, recording.clip_names)[clips]
    if recording.storage.has_channel("mode"):
        activity[is_aloft(channel_rows(recording, lives, "mode"))] = ACTING
    if recording.storage.has_channel("seat"):
        activity[seat_rows(recording, lives).any(axis=1)] = ACTING
    return activity


def find_leans(rows: InstanceRows, activity: Ints, walkers: Walkers) -> Generator[float, None, list[Leans]]:
    """Returns the leans along these paths, in batches, and yields its progress. `activity` is by row."""
    lives, is_upright, found = walkers.lives, walkers.trunk.is_upright, []
    count = max(_ROWS_PER_STEP // int(lives.length.max(initial=1)), 1)
    for first in range(0, len(lives.start), count):
        some = slice(first, first + count)
        life, frame = repeat_indices(lives.length[some])
        at, edges = lives.start[some][life] + frame, np.append(0, np.cumsum(lives.length[some]))
        doing = np.where(rows.pose[at] < 0, ACTING, activity[at])  # A double is a still object.
        motion = rows.position.take(at, axis=0), rows.heading[at], doing
        paths = Paths(*motion, edges, walkers.keys[some], walkers.fps)
        balance = balance_along(paths, walkers.individuality)
        held = held_back(paths, walkers.trunk.hip_height * walkers.sizes[some][life])
        ahead = stiff_pitch(balance.ahead, held).astype(np.float32) * is_upright
        left = (balance.left + _ON_ONE_FOOT * is_upright * balance.weight).astype(np.float32)
        seen = np.flatnonzero(np.abs(ahead) + np.abs(left) > _UNSEEN)
        found += [Leans(at[seen].astype(np.int32), ahead[seen], left[seen])] if len(seen) else []
        yield first / len(lives.start)
    return found


def keep_feet_on_ground(
    rows: InstanceRows, leans: Leans, lives: Lives, sizes: Floats, feet: PosedFeet
) -> None:
    """Raises or lowers each leaning row, so that its lowest foot is as high as in its pose."""
    pose, life = rows.pose[leans.rows], np.searchsorted(lives.start, leans.rows, "right") - 1
    # With the rows last, NumPy finds the lowest of so few joints many times faster.
    joints = feet.joints.reshape(len(feet.joints), -1, 3).T.astype(np.float32).take(pose.clip(0), axis=2).T
    rows.position[leans.rows, 2] += stiff_lift(joints, leans.ahead, leans.left) * sizes[life] * (pose >= 0)

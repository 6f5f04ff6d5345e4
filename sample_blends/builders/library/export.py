"""Gathers clips into a Library, which faces +X where the builders face -Y."""

from collections.abc import Iterable, Sequence

import numpy as np

from hanibal.sim_core.animation.retargeting.library import Library, LibraryClip
from hanibal.sim_core.base.arrays import Floats

from ..human.skeleton import PELVIS
from .clip import Clip
from .figure import OWNERS, POINTS
from .skeleton import BONES, slot_of


def library_of(clips: Iterable[Clip]) -> Library:
    names = list(BONES)
    return Library(
        slots=[slot_of(name) for name in names],
        parents=np.array([names.index(bone.parent) if bone.parent else -1 for bone in BONES.values()]),
        rest=_facing_x(np.array([bone.head for bone in BONES.values()])),
        skin=_facing_x(POINTS),
        owners=OWNERS,
        clips={clip.name: sampled(clip, range(clip.samples)) for clip in clips},
    )


def _facing_x(vectors: Floats) -> Floats:
    return vectors[..., [1, 0, 2]] * np.array([-1.0, 1.0, 1.0])


def sampled(clip: Clip, samples: Sequence[int]) -> LibraryClip:
    poses = [clip.pose_at(sample) for sample in samples]
    rotations = np.array([[pose.rotations[name].normalized()[:] for name in BONES] for pose in poses])
    rotations[..., 1:] = _facing_x(rotations[..., 1:])
    hips = _facing_x(np.array([PELVIS + pose.hips_offset for pose in poses]))
    hips[:, 0] += clip.speed * clip.seconds * np.array(samples) / (clip.samples - 1)
    play, motion = "LOOP" if clip.loops else "ONCE", "DISTANCE" if clip.speed else "TIME"
    return LibraryClip(
        rotations, hips, clip.seconds, clip.aliases, clip.role, play, motion, clip.lead_in, clip.lead_out
    )

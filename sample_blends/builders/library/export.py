"""Gathers clips into a Library, which faces +X where the builders face -Y."""

from collections.abc import Iterable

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
        rest=facing_x(np.array([bone.head for bone in BONES.values()])),
        skin=facing_x(POINTS),
        owners=OWNERS,
        clips={clip.name: _sampled(clip) for clip in clips},
    )


def facing_x(vectors: Floats) -> Floats:
    return vectors[..., [1, 0, 2]] * np.array([-1.0, 1.0, 1.0])


def _sampled(clip: Clip) -> LibraryClip:
    poses = clip.poses()
    rotations = np.array([[pose.rotations[name][:] for name in BONES] for pose in poses])
    rotations[..., 1:] = facing_x(rotations[..., 1:])
    hips = facing_x(np.array([PELVIS + pose.hips_offset for pose in poses]))
    hips[:, 0] += np.linspace(0, clip.speed * clip.seconds, len(poses))
    play, motion = "LOOP" if clip.loops else "ONCE", "DISTANCE" if clip.speed else "TIME"
    return LibraryClip(
        rotations, hips, clip.seconds, clip.aliases, clip.role, play, motion, clip.lead_in, clip.lead_out
    )

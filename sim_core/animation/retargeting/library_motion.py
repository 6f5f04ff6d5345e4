"""Finds the built-in clips by name, and gives them as motions of the standard body."""

import functools

import numpy as np

from ..analysis.sampled_rig import SampledRig
from .body import Body
from .body_shape import BodyShape
from .body_tree import BodyTree, RestRig
from .library import joint_positions, library_index, read_library
from .standard_motion import StandardMotion, to_standard


def library_clip_named(name: str) -> str | None:
    """Returns the built-in clip that has this name or other name, in any case, or None."""
    return _clips_by_name().get(name.casefold())


def library_clip_for(role: str) -> str:
    """Returns the built-in clip that takes this role in a character that has none for it."""
    return next(name for name, clip in library_index().items() if clip.role == role)


def library_motion(name: str) -> StandardMotion:
    shape, clip = library_shape(), read_library().clips[name]
    joints = shape.body.joints
    return to_standard(
        shape, clip.rotations[:, joints], joint_positions(read_library(), clip)[:, joints], clip.seconds
    )


@functools.cache
def _clips_by_name() -> dict[str, str]:
    clips = library_index()
    aliases = {
        alias.casefold(): name for name, clip in reversed(list(clips.items())) for alias in clip.aliases
    }
    return aliases | {name.casefold(): name for name in clips}


@functools.cache
def library_shape() -> BodyShape:
    """Returns the body on which the built-in clips are stored."""
    library = read_library()
    pose, everywhere = np.tile(np.eye(4), (len(library.slots), 1, 1)), np.ones(len(library.slots), bool)
    pose[:, :3, 3] = library.rest
    samples, height = library.skin - library.rest[library.owners], float(np.ptp(library.skin[:, 2]))
    rig = SampledRig(library.slots, library.parents, everywhere, everywhere, samples, library.owners, height)
    rest = RestRig(rig, pose, everywhere)
    return BodyShape(Body(rest, {slot: joint for joint, slot in enumerate(library.slots)}, BodyTree(rest)))

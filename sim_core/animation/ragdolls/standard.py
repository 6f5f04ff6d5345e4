"""The standard body's ragdoll, which serves every agent that has no rig to make one from."""

import dataclasses
import functools
from types import MappingProxyType

import numpy as np

from ...base.matrices import TransformParts, compose
from ...scene.character import Character
from ...scene.ragdoll import Ragdoll, RagdollClip
from ..retargeting.library import joint_positions, read_library
from ..retargeting.library_motion import library_clip_for, library_shape
from .building.build import build_ragdoll
from .building.source import RagdollSource, Skin, SourceClip, plan_of
from .changes import with_changes


def ragdoll_of(character: Character | None, height: float) -> Ragdoll | None:
    """Returns the ragdoll with which a character's agents fall, or None if none could be made of its rig.

    Without a character, or with one that was never measured on a rig, it is the standard body's at `height`.
    """
    if character is None:
        return standard_ragdoll(height)
    if character.why_no_ragdoll or character.vehicle:
        return None
    return with_changes(character.ragdoll or standard_ragdoll(height), character.ragdoll_changes)


@functools.lru_cache(32)
def standard_ragdoll(height: float) -> Ragdoll:
    """Returns the standard body's ragdoll at a height in metres, with the built-in clips by their names."""
    ragdoll = _as_modelled()
    size = height / ragdoll.height
    parts = tuple(
        dataclasses.replace(
            part,
            origin=part.origin * size,
            hulls=tuple(hull * size for hull in part.hulls),
            mass=part.mass * size**3,
            centre=part.centre * size,
            inertia=part.inertia * size**5,
        )
        for part in ragdoll.parts
    )
    clips = {name: RagdollClip(clip.pelvis * size, clip.rotations) for name, clip in ragdoll.clips.items()}
    return dataclasses.replace(ragdoll, parts=parts, clips=MappingProxyType(clips), height=height)


@functools.cache
def _as_modelled() -> Ragdoll:
    library, body, clips = read_library(), library_shape().body, {}
    for name in dict.fromkeys([library_clip_for("IDLE"), *library.clips]):
        clip = library.clips[name]
        poses = compose(TransformParts(joint_positions(library, clip), clip.rotations, np.ones(3)))
        if clip.motion != "TIME":
            # The agent itself covers the ground.
            poses[..., :2, 3] -= np.linspace(0, clip.hips[-1] - clip.hips[0], len(poses))[:, None, :2]
        clips[name] = SourceClip(poses, clip.seconds, clip.role != "NONE")
    count, rig = len(library.skin), body.rest.rig
    skin = Skin(
        library.skin,
        body.rest.pose,
        np.full(count, -1),
        np.arange(count),
        library.owners,
        np.ones(count),
        np.zeros(count, int),
    )
    return build_ragdoll(RagdollSource(rig, rig.height, skin, plan_of(body), clips))

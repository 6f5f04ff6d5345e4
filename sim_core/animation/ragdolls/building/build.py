"""Makes a ragdoll: cuts a body into parts, and gives them shapes, masses, limits and poses in its clips."""

import math
from types import MappingProxyType

import numpy as np

from ....base.matrices import with_continuous_signs
from ....scene.ragdoll import Ragdoll, RagdollClip, RagdollPart
from ...analysis.sampled_rig import joint_positions
from .following import followed_parts
from .hulls import find_shapes
from .joint_limits import find_limits
from .masses import find_masses
from .overlaps import find_overlaps
from .segments import find_segments
from .source import RagdollError, RagdollSource, SourceClip

_SAMPLE_RATE, _MOST_SAMPLES = 20, 60  # in a second; in a clip


def build_ragdoll(source: RagdollSource) -> Ragdoll:
    """Returns a character's ragdoll. Raises a `RagdollError` if none can be made."""
    _check(source)
    segments = find_segments(source)
    joints, followed = [segment.joint for segment in segments], followed_parts(source, segments)
    shapes = find_shapes(source, segments, followed)
    masses = find_masses(segments, shapes)
    limits = find_limits(source, segments, np.array([mass.centre for mass in masses]))
    parts = tuple(
        RagdollPart(
            name=segment.name,
            parent=segment.parent,
            joint=segment.joint,
            origin=(origin := source.positions[0, segment.joint]),
            hulls=tuple(hull - origin for hull in shape.hulls),
            hull_options=tuple(shape.options),
            mass=mass.mass,
            centre=mass.centre - origin,
            inertia=mass.inertia,
            **joint._asdict(),
        )
        for segment, shape, mass, joint in zip(segments, shapes, masses, limits, strict=True)
    )
    poses = source.positions[:, joints], source.turns(source.poses, joints)
    groups = {name: tuple(weight for _, weight in group) for name, group in source.prop_groups.items()}
    return Ragdoll(
        parts=parts,
        followed_parts=followed,
        overlaps=find_overlaps(parts, *poses, source.height),
        clips=MappingProxyType({name: _sampled(source, clip, joints) for name, clip in source.clips.items()}),
        height=source.height,
        is_quadruped=bool(source.plan and source.plan.is_quadruped),
        prop_groups=MappingProxyType(groups if any(max(shape.options) >= 0 for shape in shapes) else {}),
    )


def _check(source: RagdollSource) -> None:
    if not source.clips:
        raise RagdollError("it has no clips and no bones, so its agents are stills. Give it an armature.")
    skin = source.skin
    arrays = (skin.points, skin.pose, skin.weights, *(clip.poses for clip in source.clips.values()))
    if not (math.isfinite(source.height) and all(np.isfinite(array).all() for array in arrays)):
        raise RagdollError("it has a NaN (not a number) in a bone, a vertex or a clip. Retype that value.")
    if source.height <= 0:
        raise RagdollError("it has no height. Give it a mesh, and a scale above 0.")


def _sampled(source: RagdollSource, clip: SourceClip, joints: list[int]) -> RagdollClip:
    """Returns the parts' poses at fewer, evenly spaced times."""
    count = min(math.ceil(clip.seconds * _SAMPLE_RATE) + 1, _MOST_SAMPLES, len(clip.poses))
    places = np.linspace(0, len(clip.poses) - 1, max(count, 2))
    before = places.astype(int)
    # Each sample lies between two of the clip's.
    poses = clip.poses[np.column_stack([before, np.minimum(before + 1, len(clip.poses) - 1)]).ravel()]
    pelvis, turns = joint_positions(poses[:, joints[0]]), with_continuous_signs(source.turns(poses, joints))
    blend = (places - before)[:, None]
    rotations = turns[::2] + (turns[1::2] - turns[::2]) * blend[..., None]
    rotations /= np.linalg.norm(rotations, axis=-1, keepdims=True)
    return RagdollClip(pelvis[::2] + (pelvis[1::2] - pelvis[::2]) * blend, rotations)

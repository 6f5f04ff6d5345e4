"""Finds what a character's body is like: its height, its limbs, and what it holds."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from ...sim_core.animation.analysis.anatomy import Anatomy
from ...sim_core.animation.analysis.figure import Figure
from ...sim_core.animation.analysis.height import rough_height, standing_height
from ...sim_core.base.errors import HanibalError
from .clip_reader import ClipReader
from .clips import ALOFT_ROLES, Clip, first_with
from .fitting import find_anatomy
from .hand_props import HandProps
from .mesh_samples import Flesh

_MOST_SURVEYED = 8  # clips, where none has a role


def find_body(
    flesh: Flesh, reader: ClipReader, clips: Sequence[Clip], settings: Any
) -> tuple[Figure, Anatomy, HandProps]:
    """Returns its figure, its anatomy and what it holds.

    The figure has the height at which it stands in its clips, and lacks any large prop in its hands.
    """
    figure, name = flesh.figure(), reader.name
    if not math.isfinite(figure.height):
        raise HanibalError(f'Character "{name}" has a NaN (not a number) in it. Retype that value.')
    idle, gait = first_with(clips, "IDLE"), first_with(clips, "WALK", "RUN")
    telling = list(filter(None, (idle, gait))) or clips[:_MOST_SURVEYED]
    poses = [reader.survey(clip).poses for clip in telling]
    standing = poses or [reader.still().poses]

    def measured(figure: Figure) -> tuple[Figure, Anatomy]:
        height = rough_height(figure, flesh.rest_pose, poses) if len(figure.owners) else 0
        if height == 0:
            raise HanibalError(f'Character "{name}" has no height. Give it a mesh, and a scale above 0.')
        figure = dataclasses.replace(figure, height=height)
        return figure, find_anatomy(figure, standing, settings, name)

    figure, anatomy = measured(figure)
    props = HandProps(flesh, figure, anatomy, reader.poser.joints, standing[0][0])
    if large := props.large():
        figure, anatomy = measured(flesh.figure(left_out=large))
        props = HandProps(flesh, figure, anatomy, reader.poser.joints, standing[0][0])
    travels = bool(gait or first_with(telling, *ALOFT_ROLES))
    height = standing_height(figure, anatomy, poses, has_idle=idle is not None, travels=travels)
    return dataclasses.replace(figure, height=height), anatomy, props

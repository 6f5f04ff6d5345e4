"""A clip as samples of a character's joints, and writing those as actions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....sim_core.animation.playback.key_reduction import LINEAR, Keys
from ....sim_core.base.arrays import Floats
from ....sim_core.base.matrices import Parts, agreeing
from ...blender import versions
from ...blender.bake_mark import mark_baked
from ...blender.fcurves import write_keys
from .curve_mapping import Player

PROPERTIES = ("location", "rotation_quaternion", "scale")  # in the order of `Parts`
_SAME = 2e-6


class Joint(NamedTuple):
    """A part, or one of its bones."""

    part: int
    bone: str | None = None

    def among(self, parts: Sequence[Any]) -> Any:
        return parts[self.part] if self.bone is None else parts[self.part].pose.bones[self.bone]

    def path(self, name: str) -> str:
        return name if self.bone is None else f'pose.bones["{bpy.utils.escape_identifier(self.bone)}"].{name}'


class Channel(NamedTuple):
    player: Player
    path: str
    index_in_array: int
    joint: int | None = None  # the one that it belongs to, which decides whether a gesture plays it


@dataclass(frozen=True, eq=False)
class Take:
    frames: Floats  # of the source action
    local: Parts  # samples x joints
    extras: Mapping[Channel, Floats]  # whatever else is keyed, such as shape keys
    usual: Mapping[Channel, float]  # those channels' values outside this clip

    def at(self, samples: Any) -> "Take":
        local = Parts(*(part[samples] for part in self.local))
        return Take(
            self.frames[samples],
            local,
            {key: values[samples] for key, values in self.extras.items()},
            self.usual,
        )


Curves = dict[Channel, Floats]


def curves_of(
    takes: Sequence[Take], joints: Sequence[Joint], base: Parts, needed: Collection[tuple[int, str]] = ()
) -> list[Curves]:
    """The same channels for all: in the NLA, one that a clip leaves out would fall back to its rest value.

    `needed` holds the (joint, property) pairs that a correction builds on.
    """
    *rotations, base_rotation = agreeing([*(take.local.rotation for take in takes), base.rotation[None]])
    found: list[Curves] = [{} for _ in takes]
    for name, usual, clips in zip(
        PROPERTIES,
        (base.location, base_rotation[0], base.scale),
        ([take.local.location for take in takes], rotations, [take.local.scale for take in takes]),
        strict=True,
    ):
        differs = np.abs(np.concatenate(clips) - usual).max(axis=0) > _SAME * np.maximum(np.abs(usual), 1)
        differs[[joint for joint, wanted in needed if wanted == name]] = True
        if name == "rotation_quaternion":
            differs[differs.any(axis=1)] = True
        for joint, index in np.argwhere(differs).tolist():
            channel = Channel(Player(joints[joint].part), joints[joint].path(name), index, joint)
            for curves, values in zip(found, clips, strict=True):
                curves[channel] = values[:, joint, index]
    for channel, value in {key: value for take in takes for key, value in take.usual.items()}.items():
        columns = [take.extras.get(channel, np.array([value])) for take in takes]
        if any(np.abs(column - value).max() > _SAME for column in columns):
            for curves, column in zip(found, columns, strict=True):
                curves[channel] = column
    return found


def write_actions(name: str, curves: Curves, frames: float, made: list[Any]) -> dict[Player, Any]:
    """An action for each player, from frame 0."""
    actions, collections = {}, {}
    for channel, values in curves.items():
        player = channel.player
        if player not in actions:
            actions[player], collections[player] = versions.new_action(
                name, "KEY" if player.is_shapes else "OBJECT"
            )
            made.append(actions[player])
            mark_baked(actions[player])
            actions[player].use_frame_range, actions[player].frame_end = True, frames
        values = values if np.ptp(values) > _SAME else values[:1]
        keys = Keys(np.linspace(0, frames, len(values)), values, np.full(len(values), LINEAR))
        write_keys(collections[player].new(channel.path, index=channel.index_in_array), keys)
    return actions

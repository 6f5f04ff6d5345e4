"""Keys what an agent looks like: its size, attributes and shape keys, and whether it or a double shows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Action, Key, Object

from ....sim_core.animation.playback.key_reduction import hiding_keys, linear_keys, lives_of
from ....sim_core.base.arrays import Bools, Floats
from ...blender import versions
from ...blender.geometry import is_renderable
from ...blender.keyframes import write_keys
from ...characters.variation import Look

_TOLERANCE = 0.002

NewAction = Callable[..., tuple[Action, versions.FCurves]]  # takes a purpose, and an ID type if not "OBJECT"
DrivenLooks = Sequence[tuple[Look, Floats]]  # looks that the brain drives, with their values on every frame


@dataclass(frozen=True)
class LookWriter:
    """Writes the looks of one agent."""

    attributes: Mapping[str, object]  # its random number and palette colours
    driven: DrivenLooks
    frames: range
    new_action: NewAction

    def write_size(self, root: Object, curves: versions.FCurves, sizes: Floats) -> None:
        """Sets the root's scale, with keys if its size is not the same on every frame."""
        root.scale = (sizes[0],) * 3
        if np.ptp(sizes):
            keys = linear_keys(sizes, _TOLERANCE / 2)
            for axis in range(3):
                write_keys(curves.new("scale", index=axis), keys, first_frame=self.frames.start)

    def write_appearance(self, parts: Sequence[Object | None], is_shown: Bools) -> None:
        """Sets the parts' attributes, and keys their visibility and driven colours in one shared action."""
        rendered = [part for part in parts if part and not part.hide_render]
        colours = {look.name: values for look, values in self.driven if look.target == "COLOUR"}
        initial = {**self.attributes, **{name: values[0].tolist() for name, values in colours.items()}}
        for part in rendered:
            for name, value in initial.items():
                if is_renderable(part) or name in colours:
                    part[name] = value
        changing = {name: values for name, values in colours.items() if np.ptp(values, axis=0).any()}
        if is_shown.all() and not changing:
            return
        action, curves = self.new_action("looks")
        for part in rendered:
            versions.assign_action(part.animation_data_create(), action)
        for path in () if is_shown.all() else ("hide_render", "hide_viewport"):
            keys = hiding_keys(lives_of(is_shown), len(self.frames))
            write_keys(curves.new(path), keys, first_frame=self.frames.start)
        for name, values in changing.items():
            for index, column in enumerate(values.T):
                curve = curves.new(f'["{bpy.utils.escape_identifier(name)}"]', index=index)
                write_keys(curve, linear_keys(column, _TOLERANCE), first_frame=self.frames.start)

    def write_shape_keys(self, key: Key) -> None:
        """Keys the shape keys that looks drive."""
        driven = {look.name: values[:, 0] for look, values in self.driven if look.target == "SHAPE_KEY"}
        if names := [name for name in driven if name in key.key_blocks]:
            action, curves = self.new_action("shapes", "KEY")
            versions.assign_action(key.animation_data_create(), action)
            for name in names:
                curve = curves.new(f'key_blocks["{bpy.utils.escape_identifier(name)}"].value')
                write_keys(curve, linear_keys(driven[name], _TOLERANCE), first_frame=self.frames.start)

"""The colours, scales and shape keys in which instances differ, as columns of their cache."""

from dataclasses import dataclass

import numpy as np

from ....sim_core.animation.instancing.pose_blends import InstancePoses
from ....sim_core.animation.playback.agent_rows import Lives, channel_rows
from ....sim_core.base.arrays import Array, Bools, Floats, Ints
from ....sim_core.debug.inspection import recorded_column
from ....sim_core.recording.recording import Recording, property_channel
from ...characters.agent_template import AgentTemplate
from ...characters.posing.curve_mapping import shape_keys_of
from ...characters.variation import Look
from .instance_cache import SCALE

_SHAPE_KEY_STEPS = 64


@dataclass(frozen=True, eq=False)
class InstanceLooks:
    """Draws and evaluates the looks of a recording's lives. `selected` is always a mask of lives."""

    recording: Recording
    lives: Lives
    keys: Array  # by agent, the random key of its look

    def shape_keys(self, template: AgentTemplate, selected: Bools) -> dict[str, Floats]:
        """Returns by name the values, in all rows, of the shape keys that looks drive in these lives."""
        by_row: dict[str, Floats] = {}
        for look in (look for look in template.variation.looks if look.target == "SHAPE_KEY"):
            rows, values = self._driven_values(look, selected)
            if rows.any():
                undriven = np.full(len(rows), _shape_key_value(template, look.name), np.float32)
                by_row.setdefault(look.name, undriven)[rows] = values[:, 0]
        return by_row

    def _driven_values(self, look: Look, selected: Bools) -> tuple[Bools, Floats]:
        """Returns the rows of these lives whose brain has the look's property, and the look's values."""
        recording, lives = self.recording, self.lives
        column = recorded_column(recording, look.property)
        has_property = np.isin(recording.emitter[lives.agent], recording.storage.columns[column])
        rows = np.repeat(selected & has_property, lives.length)
        return rows, look.evaluate(channel_rows(recording, lives, property_channel(column))[rows])

    def add_columns(
        self, template: AgentTemplate, selected: Bools, per_life: dict[str, Array], per_row: dict[str, Array]
    ) -> None:
        """Stores the random attributes of these lives, and the scales and colours that their brains drive."""
        lives = self.lives
        for name, drawn in template.variation.attributes(self.keys[lives.agent[selected]]).items():
            values = np.array(drawn, np.float32)
            blank = np.zeros((len(selected), *values.shape[1:]), np.float32)
            per_life.setdefault(name, blank)[selected] = values
            if name in per_row:
                per_row[name][np.repeat(selected, lives.length)] = values.repeat(
                    lives.length[selected], axis=0
                )
        for look in template.variation.looks:
            rows, values = self._driven_values(look, selected)
            if look.target == "SCALE":
                scales = per_row.setdefault(SCALE, np.ones(len(rows), np.float32))
                scales[rows] *= values[:, 0]
            elif look.target == "COLOUR":
                undriven = per_life.get(look.name, np.zeros((len(selected), 3), np.float32))
                per_row.setdefault(look.name, np.repeat(undriven, lives.length, axis=0))[rows] = values


def split_by_shape_keys(
    driven: dict[str, Floats], pose: Ints, own_rows: Bools, blends: InstancePoses, counts: Ints
) -> tuple[InstancePoses, Ints, dict[str, Floats]]:
    """Splits each pose by the values that looks give to shape keys, and renumbers the rows to match."""
    if not driven:
        return blends, counts, {}
    numbers, by_row = pose[own_rows].astype(np.int64), {name: each[own_rows] for name, each in driven.items()}
    for key_values in by_row.values():
        fractions = (key_values - key_values.min()) / max(np.ptp(key_values), 1e-9)
        codes = numbers * (_SHAPE_KEY_STEPS + 1) + np.rint(fractions * _SHAPE_KEY_STEPS).astype(np.int64)
        _, examples, numbers = np.unique(codes, return_index=True, return_inverse=True)
    blends = blends.subset(pose[own_rows][examples])
    pose[own_rows] = numbers
    return blends, np.bincount(numbers), {name: values[examples] for name, values in by_row.items()}


def _shape_key_value(template: AgentTemplate, shape_key: str) -> float:
    """Returns the value that a shape key has on the character itself."""
    keys = filter(None, map(shape_keys_of, template.parts))
    return next(key.key_blocks[shape_key].value for key in keys if shape_key in key.key_blocks)


def colour_attributes(template: AgentTemplate) -> list[str]:
    """Returns the names of the colour attributes in which a character's agents differ."""
    driven = (look.name for look in template.variation.looks if look.target == "COLOUR")
    return [*template.variation.palettes, *driven]

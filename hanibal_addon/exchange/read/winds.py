"""Reads Blender's Wind force fields. Each blows along its Z axis, at its Strength in metres a second."""

from functools import partial

import numpy as np
from bpy.types import Object, Scene

from ....sim_core.base import limits, quaternions
from ....sim_core.base.arrays import Floats
from ....sim_core.scene.model import Wind
from ....sim_core.scene_file.common.text import Document
from ...blender.bake_marks import is_baked
from ...blender.keyframes import animated_paths
from ...blender.stubs import not_none
from ...evaluation.dependencies import Dependencies
from ...evaluation.scratch_scene import ScratchScene
from ...properties.access import public_name, settings_of
from ...properties.declared import settings_table
from ..geometry.object_samples import Probes, ProbeValues
from ..geometry.tracks import changing_rows

STRENGTH_PATH = "field.strength"


def is_wind(obj: Object) -> bool:
    return bool(obj.field and obj.field.type == "WIND" and not is_baked(obj))


def winds_in(scene: Scene) -> list[Object]:
    """Returns the winds that blow in a render, sorted by name."""
    found = (obj for obj in scene.objects if is_wind(obj) and not obj.hide_render)
    return sorted(found, key=lambda obj: obj.name_full)


def wind_settings(obj: Object) -> Document:
    """Returns a wind's own settings. It stores nothing on one that has none."""
    return (
        settings_table(settings_of(obj).wind, Wind)
        if obj.is_property_set("hanibal")
        else {"gusts": Wind.gusts}
    )


class WindReader:
    def __init__(self, scene: Scene) -> None:
        self.objects = winds_in(scene)

    def probes(self, dependencies: Dependencies) -> Probes:
        """Returns a probe of the velocity of each wind that may change."""
        changing = (
            obj for obj in self.objects if dependencies.may_move(obj) or STRENGTH_PATH in animated_paths(obj)
        )
        return {(obj, STRENGTH_PATH): partial(_velocity_of, obj) for obj in changing}

    def tables(self, scratch: ScratchScene, frames: range, samples: ProbeValues) -> list[Document]:
        """Returns each wind's table. `samples` holds what the probes gave on the frames."""
        tables = []
        for obj in self.objects:
            table = {"name": public_name(obj), "velocity": _velocity_of(obj, scratch).tolist()}
            if (sampled := samples.get((obj, STRENGTH_PATH))) is not None and (
                kept := changing_rows(sampled)
            ).any():
                table |= {"frames": np.array(frames)[kept], "velocity": sampled[kept]}
            tables.append(table | wind_settings(obj))
        return tables


def _velocity_of(obj: Object, scratch: ScratchScene) -> Floats:
    evaluated = scratch.evaluated(obj)
    speed = np.clip(not_none(evaluated.field).strength, -limits.WIND_SPEED, limits.WIND_SPEED)
    return np.asarray(quaternions.normalized(np.array(evaluated.matrix_world)[:3, 2]) * speed).round(4) + 0.0

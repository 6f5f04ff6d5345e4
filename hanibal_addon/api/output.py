"""The part of `api` that says what a bake is made of."""

import numbers
import os
from typing import Any

import bpy

from ...sim_core.base import limits
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.debug.inspection import one_agent
from ...sim_core.scene_file.common.table import Table
from ..bake.memory_estimate import casts_in, expected_bytes
from ..bake.preview import remove_preview
from ..bake.rigs_or_instances import key_of
from ..outputs.baked_agents import instances_in
from ..properties import stored_recording
from ..properties.access import settings_of
from ..properties.output import KINDS
from .arguments import an_object, current_scene, own_scene


def set_output(
    kind: str | None = None,
    *,
    distance: float | None = None,
    most_rigs: int | None = None,
    pose_memory: int | None = None,
    stand_ins: bool | None = None,
    cache_folder: PathLike | None = None,
) -> None:
    """Changes those of the scene's settings that are given. `pose_memory` is in megabytes."""
    output = settings_of(own_scene()).output
    folder = os.fspath(cache_folder) if isinstance(cache_folder, os.PathLike) else cache_folder
    figures = {"distance": distance, "most_rigs": most_rigs, "pose_memory": pose_memory}
    given = Table({**figures, "stand_ins": stand_ins, "cache_folder": folder}, "output")
    settings = {
        "kind": checked_output(kind) or output.kind,
        "distance": given.number("distance", output.distance, least=0),
        "most_rigs": given.integer("most_rigs", output.most_rigs, least=0, most=limits.AGENTS),
        "pose_memory": given.integer("pose_memory", output.pose_memory, least=1, most=limits.WHOLE_NUMBER),
        "use_stand_ins": given.flag("stand_ins") if "stand_ins" in given else output.use_stand_ins,
        "cache_folder": "" if folder == "" else given.text("cache_folder", output.cache_folder),
    }
    if distance is None:  # Writing it would turn the limit on.
        del settings["distance"]
    for name, setting in settings.items():
        setattr(output, name, setting)


def keep_as_rig(agent: bpy.types.Object | int, keep: bool = True) -> None:
    """From the next Mixed bake on, this agent of the last one is a rig wherever it is; or no longer."""
    own = one_agent(stored_recording.required_recording(current_scene()), index_of_agent(agent))
    picked = settings_of(own_scene()).output.picked
    if (place := picked.find(key_of(own, 0))) >= 0:
        picked.remove(place)
    if keep:
        entry = picked.add()
        entry.name, entry.label = key_of(own, 0), own.entity_names[0]


def instances() -> bpy.types.Object | None:
    """The object that plays the bake's instances, if it has any."""
    return instances_in(current_scene())


def expected_memory() -> int:
    """Roughly the bytes that Blender will take at the peak of a bake."""
    return round(expected_bytes(current_scene(), casts_in(current_scene())))


def end_preview() -> None:
    """Removes the preview, and shows the bake again."""
    remove_preview(own_scene())


def checked_output(kind: Any) -> str | None:
    kinds = [each[0] for each in KINDS]
    if kind is not None and kind not in kinds:
        raise HanibalError(f'This version has no output "{kind}". Use one of {", ".join(kinds)}.')
    return kind


def index_of_agent(agent: bpy.types.Object | int) -> int:
    if isinstance(agent, numbers.Integral):
        return int(agent)
    stored_recording.required_recording(current_scene())
    obj = an_object(agent, "an agent")
    index = stored_recording.index_in_recording(current_scene(), obj)
    if index is None:
        raise HanibalError(f'"{obj.name}" is no agent of the last bake. Choose one of agents().')
    return index

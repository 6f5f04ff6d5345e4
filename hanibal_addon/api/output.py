"""The part of `api` that chooses whether a bake makes rigs or instances."""

import numbers
import os

from bpy.types import Object

from ...sim_core.base import limits
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.debug.inspection import one_agent
from ...sim_core.scene_file.common.table import Table
from ..bake.memory_estimate import estimate_crowd_sizes, expected_bytes
from ..bake.preview import remove_preview
from ..bake.real_agents import suspend_proxy
from ..bake.rigs_or_instances import picked_key
from ..blender.stubs import current_scene
from ..outputs.baked_agents import instances_in
from ..properties import stored_recording
from ..properties.access import settings_of
from ..properties.output import KINDS, PROXY_CHOICES
from . import require
from .arguments import editable_scene


def set_output(
    kind: str | None = None,
    *,
    distance: float | None = None,
    most_rigs: int | None = None,
    pose_memory: int | None = None,
    stand_ins: bool | None = None,
    cache_folder: PathLike | None = None,
    proxy: str | None = None,
) -> None:
    """Changes those of the scene's settings that are given. `pose_memory` is in megabytes.

    Giving `proxy` also brings back a viewport proxy that `agents` has put aside.
    """
    output, choices = settings_of(editable_scene()).output, [item[0] for item in PROXY_CHOICES]
    if proxy is not None and proxy not in choices:
        raise HanibalError(f"The output's proxy cannot be {proxy!r}. Use one of {', '.join(choices)}.")
    folder = os.fspath(cache_folder) if isinstance(cache_folder, os.PathLike) else cache_folder
    amounts = {"distance": distance, "most_rigs": most_rigs, "pose_memory": pose_memory}
    arguments = Table({**amounts, "stand_ins": stand_ins, "cache_folder": folder}, "output")
    settings = {
        "kind": checked_output(kind) or output.kind,
        "distance": arguments.number("distance", output.distance, least=0),
        "most_rigs": arguments.integer("most_rigs", output.most_rigs, least=0, most=limits.AGENTS),
        "pose_memory": arguments.integer("pose_memory", output.pose_memory, least=1),
        "use_stand_ins": arguments.flag("stand_ins") if "stand_ins" in arguments else output.use_stand_ins,
        "cache_folder": "" if folder == "" else arguments.text("cache_folder", output.cache_folder),
    }
    if distance is None:  # Writing it would turn the limit on.
        del settings["distance"]
    for name, setting in settings.items():
        setattr(output, name, setting)
    if proxy is not None:
        output.proxy = proxy
        suspend_proxy(current_scene(), False)


def keep_as_rig(agent: Object | int, keep: bool = True) -> None:
    """Keeps an agent of the last bake as a rig in every Mixed bake, wherever it is, or stops doing so."""
    recorded = one_agent(stored_recording.required_recording(current_scene()), index_of_agent(agent))
    picked = settings_of(editable_scene()).output.picked
    if (index := picked.find(picked_key(recorded, 0))) >= 0:
        picked.remove(index)
    if keep:
        entry = picked.add()
        entry.name, entry.label = picked_key(recorded, 0), recorded.entity_names[0]


def instances() -> Object | None:
    """Returns the object that plays the bake's instances, if it has any."""
    return instances_in(current_scene())


def expected_memory() -> int:
    """Returns roughly the bytes that Blender will take at the peak of a bake."""
    return round(expected_bytes(current_scene(), estimate_crowd_sizes(current_scene())))


def end_preview() -> None:
    """Removes the preview, and shows the bake again."""
    remove_preview(editable_scene())


def checked_output(kind: str | None) -> str | None:
    """Returns a kind of output, such as "RIGS", or None. Raises if there is no such kind."""
    kinds = [item[0] for item in KINDS]
    if kind is not None and kind not in kinds:
        raise HanibalError(f'This version has no output "{kind}". Use one of {", ".join(kinds)}.')
    return kind


def index_of_agent(agent: Object | int) -> int:
    """Returns an agent's index in the recording, given that index or any of its objects."""
    if isinstance(agent, numbers.Integral):
        return int(agent)
    stored_recording.required_recording(current_scene())
    obj = require.any_object(agent, "an agent")
    index = stored_recording.index_in_recording(current_scene(), obj)
    if index is None:
        raise HanibalError(f'"{obj.name}" is no agent of the last bake. Choose one of agents().')
    return index

"""The part of `api` that chooses what a bake makes: rigs or instances, and a trodden map."""

import numbers
import os
from collections.abc import Callable, Generator, Sequence

from bpy.types import NodeTree, Object, Scene

from ...sim_core.base import limits
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.base.stepwise import run_to_end
from ...sim_core.debug.inspection import one_agent
from ...sim_core.scene_file.common.table import Table
from ...sim_core.treading.mapping import is_recording_of
from ..bake.memory_estimate import estimate_crowd_sizes, expected_bytes
from ..bake.preview import remove_preview
from ..bake.real_agents import suspend_proxy
from ..bake.rigs_or_instances import picked_key
from ..bake.staleness import is_out_of_date, store_source_checksum
from ..blender.progress import Progress
from ..blender.stubs import current_scene
from ..exchange.read.scene import read_shot_only
from ..outputs.baked_agents import has_bake, instances_in
from ..outputs.trodden.baking import map_steps
from ..outputs.trodden.flattening import add_flattening, why_not_grass
from ..outputs.trodden.groups import store_map, stored_cell, trodden_group
from ..outputs.trodden.node_writing import GEOMETRY, SHADER
from ..outputs.trodden.wear import add_wear, why_not_ground
from ..properties import stored_recording
from ..properties.access import settings_of
from ..properties.output import KINDS, PROXY_CHOICES
from . import require
from .arguments import editable_scene

_Effect = Callable[[Object, Scene, float | None], None]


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


def set_trodden(on: bool = True, *, cell: float | None = None) -> None:
    """Has each bake leave a map of where the crowd has trodden, or removes it. A `cell` of 0 is automatic.

    A bake that is up to date gets its map at once, and nothing is simulated.
    """
    scene, arguments = editable_scene(), Table({"on": on, "cell": cell}, "trodden map")
    output, is_on = settings_of(scene).output, arguments.flag("on")
    before = output.trodden_cell
    output.trodden_cell = arguments.number("cell", before, least=0, most=limits.METRES)
    if not is_on:
        output.use_trodden = False
        store_map(scene, None)
        return
    try:
        run_to_end(trodden_in_steps())
    except BaseException:
        output.trodden_cell = before
        raise


def show_wear(ground: Object, *, recovery: float | None = None) -> None:
    """Makes an object's materials show bare earth where the crowd has trodden, and switches the map on."""
    _add_effect(add_wear, why_not_ground, require.any_object(ground, "worn ground"), recovery)


def flatten_grass(grass: Object, *, recovery: float | None = None) -> None:
    """Adds a modifier that lays grass down where the crowd has trodden, and switches the map on."""
    _add_effect(add_flattening, why_not_grass, require.any_object(grass, "grass"), recovery)


def trodden_nodes(kind: str) -> NodeTree:
    """Returns the node group that reads the trodden map in a "SHADER" tree, or in a "GEOMETRY" one."""
    kinds = {"SHADER": SHADER, "GEOMETRY": GEOMETRY}
    if not isinstance(kind, str) or kind not in kinds:
        raise HanibalError(f"There is no trodden group for {kind!r}. Use SHADER or GEOMETRY.")
    return trodden_group(kinds[kind])


def trodden_in_steps(
    effect: _Effect | None = None, objects: Sequence[Object] = (), recovery: float | None = None
) -> Generator[Progress, None, None]:
    """Switches the map on, and gives the objects an effect. Without one, it renews the map. Not public."""
    scene = editable_scene()
    settings, is_fresh = settings_of(scene), has_bake(scene) and not is_out_of_date(scene)
    needs_map = is_fresh and not (effect and stored_cell(scene))
    if needs_map and (recording := stored_recording.recording_of(scene)):
        shot = (yield from read_shot_only(scene)).scene
        if is_recording_of(shot, recording):
            store_map(scene, (yield from map_steps(scene, shot, recording)))
    settings.output.use_trodden = True
    for kind in (SHADER, GEOMETRY):
        trodden_group(kind)
    if effect:
        for obj in objects:
            effect(obj, scene, recovery)
        # A modifier on the ground counts as an edit, but this one changes nothing for the crowd.
        if is_fresh and is_out_of_date(scene):
            store_source_checksum(scene, settings.baked_from.partition(" ")[0])


def _add_effect(
    effect: _Effect, why_not: Callable[[Object], str | None], obj: Object, recovery: float | None
) -> None:
    if reason := why_not(obj):
        raise HanibalError(f"{reason}.")
    if recovery is not None:
        arguments = Table({"recovery": recovery}, f'"{obj.name}"')
        recovery = arguments.number("recovery", least=0, most=limits.SECONDS)
    run_to_end(trodden_in_steps(effect, [obj], recovery))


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

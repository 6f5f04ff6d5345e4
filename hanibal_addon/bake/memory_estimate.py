"""Estimates and limits a bake's peak memory. benchmarks/memory.py checks the figures against real bakes."""

import ctypes
import functools
import math
import os
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import compress, takewhile
from typing import NamedTuple

from bpy.types import Object, Scene

from ...sim_core.base.errors import HanibalError
from ..blender.geometry import is_bare_empty, may_instance
from ..blender.stubs import mesh_data
from ..blender.time_stretching import shot_frames
from ..blender.units import frames_per_second, metres_per_unit
from ..characters.analysis import part_visibility
from ..characters.posing.curve_mapping import shape_keys_of
from ..characters.vehicles.jointed_copy import is_vehicle_joint
from ..outputs.instances.instance_cache_file import prepare_cache_folder
from ..outputs.rigs.control_bones import BYTES_PER_BONE, is_worth_removing, named_controls
from ..outputs.rigs.joined_skins import is_worth_joining
from ..outputs.rigs.vertex_groups import is_only_skinned
from ..properties.access import characters_of, objects_with_role, settings_of
from ..properties.character_parts import is_vehicle, parts_of
from .rigs_or_instances import output_kind

MAX_OBJECTS = 250_000

# In bytes. A row is one agent on one frame.
_BLENDER = 500e6
_SIMULATED_AGENT, _RECORDED_ROW, _DEBUGGED_ROW = 1_500, 27, 27
CACHE_ROW_BYTES, _STAGED_ROW = 28, 48
_JOINT_ROW = 70  # in the cache and while it is staged
# Each is for the original and for Blender's evaluated copy together.
_OBJECT, _DEFORMED_MESH, _DEFORMED_VERTEX = 28e3, 14e3, 12
_RIG, _RIG_ROW = 55e3, 820  # its NLA tracks, and its keys
# A fall in the physics, and then for each frame on which it moves: recorded, as a rig's keys, and in a cache.
_RAGDOLL, _RECORDED_POSE, _KEYED_POSE, _CACHED_POSE = 100e3, 800, 2000, 1200
_FALL_SECONDS = 3.0  # for which a body usually moves
_DENSEST = 2.0  # agents to the square metre, within a blast


class CrowdSize(NamedTuple):
    """How many agents one emitter makes, and what each takes as a rig of its largest character."""

    agents: int
    part_bytes: float
    parts: int  # 0 for stand-ins
    joints: int = 0  # of a vehicle: each is an object in a rig, and has rows of its own in a cache


def crowd_sizes(crowds: Sequence[tuple[int, Sequence[Sequence[Object]]]]) -> list[CrowdSize]:
    """Estimates the size of each crowd, given as its number of agents and the parts of its characters."""
    totals: Counter[tuple[Object, ...]] = Counter()
    for agents, characters in crowds:
        totals.update({tuple(parts): agents // len(characters) for parts in characters})
    costs = {parts: _cost_of(parts, total) for parts, total in totals.items()}
    return [
        CrowdSize(agents, *max((costs[tuple(parts)] for parts in characters), default=(_OBJECT, 0, 0)))
        for agents, characters in crowds
    ]


def _cost_of(parts: Sequence[Object], agents: int) -> tuple[float, int, int]:
    """Returns the bytes, the parts and the joints of an agent, where so many agents have this character.

    It takes the props on one bone to be alternatives, and all that may be joined or removed to be so.
    """
    shown = [part for part in compress(parts, part_visibility(parts)) if not is_bare_empty(part)]
    meshes = [part for part in shown if part.type == "MESH" and (part.modifiers or shape_keys_of(part))]
    skins = [index for index, part in enumerate(meshes) if is_only_skinned(part)]
    joined = len(skins) - 1 if is_worth_joining([skins], agents) else 0
    count = len({(part.parent, part.parent_bone) if part.parent_type == "BONE" else part for part in shown})
    bones = sum(len(part.pose.bones) for part in shown if part.pose)
    bones -= sum(len(names) for names in map(named_controls, shown) if is_worth_removing(names, agents))
    vertices = sum(len(mesh_data(part).vertices) for part in meshes)
    deformed = _DEFORMED_MESH * (len(meshes) - joined) + _DEFORMED_VERTEX * vertices
    objects = count - joined + (joints := _joint_count(parts))
    return _OBJECT * objects + deformed + BYTES_PER_BONE * bones, max(objects, 1), joints


def _joint_count(parts: Sequence[Object]) -> int:
    """Returns the number of a vehicle's joints, given its model or its template, which begins with them."""
    if is_vehicle(parts[0]):
        return len(settings_of(parts[0]).character.vehicle.found_wheels) + 1
    return len(list(takewhile(is_vehicle_joint, parts)))


def estimate_crowd_sizes(scene: Scene) -> list[CrowdSize]:
    """Returns each emitter's crowd size from the settings alone. Agents that brains spawn are left out."""
    # Finding a character's parts looks through every object of the last bake.
    find_parts = functools.cache(parts_of)
    emitters = objects_with_role(scene, "EMITTER")
    casts = (list(map(find_parts, characters_of(settings_of(obj).emitter))) for obj in emitters)
    counts = (_scaled_count(obj, settings_of(scene).density) for obj in emitters)
    return crowd_sizes(list(zip(counts, casts, strict=True)))


def _scaled_count(obj: Object, density: float) -> int:
    """Estimates an emitter's number of agents at the scene's density. Points and seats cannot multiply."""
    count, emitter = _agent_count(obj), settings_of(obj).emitter
    if count < 2 or emitter.lock or not emitter.follow_density:
        return count
    is_full = emitter.placement in ("POINTS", "SEATS", "SAMPLE_MAP") or emitter.density.share < 1
    return max(round(count * (min(density, 1) if is_full and not emitter.use_rate else density)), 1)


def _agent_count(obj: Object) -> int:
    """Estimates an emitter's number of agents. An instancer is taken to have a seat for each vertex."""

    def points_of(source: Object) -> int:
        return len(mesh_data(source).vertices) if source.type == "MESH" else 1

    emitter = settings_of(obj).emitter
    match "" if emitter.use_rate and emitter.placement != "SPAWNED" else emitter.placement:
        case "SPAWNED":
            return 0
        case "SEATS" if emitter.seats:
            return sum(points_of(seat) if may_instance(seat) else 1 for seat in emitter.seats.all_objects)
        case "POINTS" | "SEATS":
            return points_of(obj)
        case "SAMPLE_MAP":
            return settings_of(emitter.sample_map).control.count if emitter.sample_map else 0
        case "SURFACE" if not obj.data:
            return 1
    return emitter.count


def expected_bytes(
    scene: Scene, sizes: Sequence[CrowdSize], requested_kind: str | None = None, falls: int | None = None
) -> float:
    """Returns the bake's peak memory, assuming that every agent is in every frame.

    Until the number of `falls` is known from the simulation, it takes those that blasts may cause.
    """
    settings, frames = settings_of(scene), len(shot_frames(scene))
    agents = sum(size.agents for size in sizes)
    kind = output_kind(scene, agents, requested_kind)
    row = _RECORDED_ROW + _DEBUGGED_ROW * settings.use_debugger + _STAGED_ROW * (kind != "RIGS")
    rigs = sum(
        size.agents * (_OBJECT + size.part_bytes + (_RIG + _RIG_ROW * frames) * bool(size.parts))
        for size in sizes
    )
    joints = sum(size.agents * size.joints for size in sizes) * frames * _JOINT_ROW * (kind != "RIGS")
    share, falls = (
        _share_of_rigs(scene, agents, kind),
        _thrown_by_blasts(scene, agents) if falls is None else falls,
    )
    pose = _RECORDED_POSE + _KEYED_POSE * share + _CACHED_POSE * (1 - share)
    fallen = falls * (_RAGDOLL + pose * min(_FALL_SECONDS * frames_per_second(scene), frames))
    return _BLENDER + agents * (_SIMULATED_AGENT + frames * row) + joints + rigs * share + fallen


def _thrown_by_blasts(scene: Scene, agents: int) -> int:
    """Returns the most agents that the scene's blasts can reach."""
    radii = (
        settings_of(obj).control.radius * metres_per_unit(scene) for obj in objects_with_role(scene, "BLAST")
    )
    return round(min(sum(_DENSEST * math.pi * radius**2 for radius in radii), agents))


def installed_bytes() -> float:
    """Returns the computer's memory, or infinity where the system does not say."""
    if sys.platform == "win32":
        # Windows' MEMORYSTATUSEX is eight 64-bit words. The first holds its size, and the second the total.
        status = (ctypes.c_uint64 * 8)(64)
        return status[1] if ctypes.windll.kernel32.GlobalMemoryStatusEx(status) else float("inf")
    try:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (ValueError, OSError):
        return float("inf")


def return_free_memory() -> None:
    """Gives freed memory back to the system. Linux's C library keeps it, so that a bake's stages add up."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def check_object_count(scene: Scene, sizes: Sequence[CrowdSize], requested_kind: str | None) -> None:
    """Raises if the bake would make more objects than Blender copes with."""
    agents = sum(size.agents for size in sizes)
    share = _share_of_rigs(scene, agents, output_kind(scene, agents, requested_kind))
    objects = round(share * sum(size.agents * (max(size.parts, 1) + 1) for size in sizes))
    if objects > MAX_OBJECTS:
        raise HanibalError(
            f"This bake would make {objects:,} objects, and Blender bogs down beyond {MAX_OBJECTS:,}. "
            "Set the Output to Instances, lower the emitters' counts, or join the characters' meshes."
        )


def check_memory(
    scene: Scene, sizes: Sequence[CrowdSize], requested_kind: str | None, falls: int | None = None
) -> None:
    """Raises if the bake is expected to need more memory than this computer has."""
    needed, installed = expected_bytes(scene, sizes, requested_kind, falls), installed_bytes()
    if needed > installed:
        needs = f"about {needed / 1e9:,.1f} GB, and this computer has {installed / 1e9:,.1f}"
        raise out_of_memory_error(needs)


def check_cache_folder(scene: Scene, requested_kind: str | None) -> None:
    """Raises early if the cache folder is unusable. The space needed is known only after simulating."""
    if folder := settings_of(scene).output.cache_folder:
        agents = sum(size.agents for size in estimate_crowd_sizes(scene))
        if output_kind(scene, agents, requested_kind) != "RIGS":
            prepare_cache_folder(folder, 0)


def out_of_memory_error(needs: str) -> HanibalError:
    return HanibalError(
        f"This bake needs {needs}. Shorten the frame range, lower the emitters' counts, set the Output to "
        "Instances, or turn off Keep for Debugger."
    )


def _share_of_rigs(scene: Scene, agents: int, kind: str) -> float:
    """Returns the most agents that this kind of output makes into rigs, as a fraction of all."""
    output = settings_of(scene).output
    if kind == "MIXED":
        return min((output.most_rigs * bool(scene.camera) + len(output.picked)) / max(agents, 1), 1.0)
    return float(kind == "RIGS")

"""The memory that a bake will take at its peak, roughly. benchmarks/memory.py holds it to real bakes."""

import ctypes
import functools
import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...sim_core.base.errors import HanibalError
from ..blender.geometry import may_instance
from ..blender.time_stretching import shot_frames
from ..outputs.instances.instance_cache_file import checked_folder
from ..properties.access import characters_of, settings_of, with_role
from ..properties.sources import parts_of
from .rigs_or_instances import kind_for

MOST_OBJECTS = 250_000

# In bytes. A row is one agent on one frame.
_BLENDER = 400e6
_SIMULATED_AGENT, _RECORDED_ROW, _DEBUGGED_ROW = 1_500, 27, 27
CACHED_ROW, _STAGED_ROW = 20, 40
_RIG, _RIG_PART, _RIG_ROW = 150e3, 55e3, 500


class Cast(NamedTuple):
    """Of one emitter."""

    agents: int
    parts: int  # of its largest character; 0 for stand-ins


def casts_in(scene: Any) -> list[Cast]:
    """From the settings alone, which is quick. Agents that brains spawn are not known yet."""
    # Finding a character's parts looks through every object of the last bake.
    casts, count_parts = [], functools.cache(lambda character: len(parts_of(character)))
    emitters: list[Any] = with_role(scene, "EMITTER")
    for obj in emitters:
        parts = max(map(count_parts, characters_of(settings_of(obj).emitter)), default=0)
        casts.append(Cast(_agents_of(obj), parts))
    return casts


def _agents_of(obj: Any) -> int:
    """An instancer is taken to have a seat for each vertex."""

    def points_of(each: Any) -> int:
        return len(each.data.vertices) if each.type == "MESH" else 1

    emitter = settings_of(obj).emitter
    match "" if emitter.use_rate and emitter.placement != "SPAWNED" else emitter.placement:
        case "SPAWNED":
            return 0
        case "SEATS" if emitter.seats:
            return sum(points_of(each) if may_instance(each) else 1 for each in emitter.seats.all_objects)
        case "POINTS" | "SEATS":
            return points_of(obj)
        case "SAMPLE_MAP":
            return settings_of(emitter.sample_map).control.count if emitter.sample_map else 0
        case "SURFACE" if not obj.data:
            return 1
    return emitter.count


def expected_bytes(scene: Any, casts: Sequence[Cast], asked: str | None = None) -> float:
    """As if every agent were in every frame."""
    settings, frames = settings_of(scene), len(shot_frames(scene))
    agents = sum(cast.agents for cast in casts)
    kind = kind_for(scene, agents, asked)
    row = _RECORDED_ROW + _DEBUGGED_ROW * settings.use_debugger + _STAGED_ROW * (kind != "RIGS")
    rigs = sum(
        cast.agents * (_RIG_PART * max(cast.parts, 1) + (_RIG + _RIG_ROW * frames) * bool(cast.parts))
        for cast in casts
    )
    return _BLENDER + agents * (_SIMULATED_AGENT + frames * row) + rigs * _share_of_rigs(scene, agents, kind)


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


def check_objects(scene: Any, casts: Sequence[Cast], asked: str | None) -> None:
    agents = sum(cast.agents for cast in casts)
    share = _share_of_rigs(scene, agents, kind_for(scene, agents, asked))
    objects = round(share * sum(cast.agents * (max(cast.parts, 1) + 1) for cast in casts))
    if objects > MOST_OBJECTS:
        raise HanibalError(
            f"This bake would make {objects:,} objects, and Blender bogs down beyond {MOST_OBJECTS:,}. "
            "Set the Output to Instances, lower the emitters' counts, or join the characters' meshes."
        )


def check_memory(scene: Any, casts: Sequence[Cast], asked: str | None) -> None:
    needed, installed = expected_bytes(scene, casts, asked), installed_bytes()
    if needed > installed:
        raise too_large(f"about {needed / 1e9:,.1f} GB, and this computer has {installed / 1e9:,.1f}")


def check_cache_folder(scene: Any, asked: str | None) -> None:
    """Before the wait for a simulation. Only that will tell how much room the cache needs."""
    folder = settings_of(scene).output.cache_folder
    if folder and kind_for(scene, sum(cast.agents for cast in casts_in(scene)), asked) != "RIGS":
        checked_folder(folder, 0)


def too_large(needs: str) -> HanibalError:
    return HanibalError(
        f"This bake needs {needs}. Shorten the frame range, lower the emitters' counts, set the Output to "
        "Instances, or turn off Keep for Debugger."
    )


def _share_of_rigs(scene: Any, agents: int, kind: str) -> float:
    output = settings_of(scene).output
    if kind == "MIXED":
        return min((output.most_rigs * bool(scene.camera) + len(output.picked)) / max(agents, 1), 1.0)
    return float(kind == "RIGS")

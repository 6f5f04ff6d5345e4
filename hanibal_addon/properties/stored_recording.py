"""The last bake's recording, kept in the .blend so that the debugger survives reopening and undo.

It is a custom property of a hidden text: Blender copies a scene's or a collection's on every evaluation.
"""

import functools
import io
import zlib
from contextlib import suppress

import bpy
from bpy.types import Object, Scene

from ...sim_core.base.errors import HanibalError
from ...sim_core.debug.inspection import Inspection, history_of, inspect_agent
from ...sim_core.debug.reasoning import Reasoning
from ...sim_core.recording.npz_file import compress_recording, read_recording
from ...sim_core.recording.recording import Recording
from ...sim_core.recording.splicing import with_agents_of
from ...sim_core.scene.brain import Brain
from ..blender.bake_marks import agent_index, agent_root, mark_baked, recording_id_of
from ..blender.stubs import Context, not_none
from ..blender.time_stretching import current_frame
from .access import emitter_ids, public_name, settings_of

_MOST_BYTES = 2**31 - 1  # in one custom property

_latest: tuple[int, Recording] | None = None


def recording_id_for(data: bytes) -> int:
    """Returns the id, a checksum, that ties baked objects to this packed recording."""
    if len(data) > _MOST_BYTES:
        raise HanibalError("This bake is too large to keep for the debugger. Turn off Keep for Debugger.")
    return zlib.crc32(data) >> 1


def store_recording(
    scene: Scene, data: bytes = b"", recording_id: int = 0, recording: Recording | None = None
) -> None:
    """Replaces the stored recording with `data`, or with nothing. `recording` spares unpacking it."""
    global _latest
    settings, _latest = settings_of(scene), (recording_id, recording) if data and recording else None
    old, settings.recording = settings.recording, None
    # A copy of the scene may still have it.
    if old and not any(settings_of(other).recording == old for other in bpy.data.scenes):
        bpy.data.texts.remove(old)
    if data:
        holder = settings.recording = bpy.data.texts.new(".Hanibal recording")
        mark_baked(holder)
        holder["data"], holder["take"], holder.use_fake_user = data, recording_id, False


def store_origins(scene: Scene, ids: list[int], unfixed: Recording) -> None:
    """Stores beside the recording its emitters' ids, and its fixed agents as they were simulated."""
    if holder := settings_of(scene).recording:
        holder["emitters"] = ids
        if len(unfixed.emitter):
            holder["unfixed"] = compress_recording(unfixed.with_storage(details=None))


def fixed_agents_as_simulated(scene: Scene) -> Recording | None:
    """Returns those of the last bake's agents that were changed after the simulation, as they were in it."""
    data = not_none(settings_of(scene).recording).get("unfixed")
    return read_recording(io.BytesIO(data), "The bake's recording") if data else None


def unfixed_recording(scene: Scene) -> Recording:
    """Returns the stored recording as it was simulated, before fixes were applied."""
    recording, unfixed = required_recording(scene), fixed_agents_as_simulated(scene)
    return with_agents_of(recording, unfixed, range(len(recording.emitter_names))) if unfixed else recording


def emitters_in_recording(scene: Scene) -> list[Object | None]:
    """Returns the object of each of the recording's emitters, even if renamed; None for one that is gone."""
    names, objects = required_recording(scene).emitter_names, emitter_ids(scene)
    ids = not_none(settings_of(scene).recording).get("emitters")
    known = {key if ids else public_name(obj): obj for obj, key in objects.items()}
    return [known.get(key) for key in ids or names]


def stored_recording_id(scene: Scene) -> int:
    return int(not_none(settings_of(scene).recording)["take"])


def recording_of(scene: Scene) -> Recording | None:
    """Returns the recording that the scene's last bake stored, or None. The latest one read is cached."""
    global _latest
    holder = settings_of(scene).recording
    if holder is None or holder.get("take") is None:
        return None
    if _latest is None or _latest[0] != holder["take"]:
        _latest = holder["take"], read_recording(io.BytesIO(holder["data"]), "The bake's recording")
    return _latest[1]


def required_recording(scene: Scene) -> Recording:
    recording = recording_of(scene)
    if recording is None:
        raise HanibalError("There is no bake to look into. Bake, with Keep for Debugger turned on.")
    return recording


def index_in_recording(scene: Scene, obj: Object | None) -> int | None:
    """Returns the recording's index of the agent that this object is a part of, or None."""
    holder, root = settings_of(scene).recording, obj and agent_root(obj)
    return agent_index(root) if holder and root and recording_id_of(root) == holder.get("take") else None


def selected_agent(context: Context) -> Inspection | None:
    """Inspects the active object's agent on the current frame, if it is part of one."""
    scene = context.scene
    index = index_in_recording(scene, context.view_layer.objects.active)
    with suppress(HanibalError):
        return None if index is None else _inspected(required_recording(scene), index, current_frame(scene))
    return None


# Each panel and node asks for itself, on every redraw.
_inspected = functools.lru_cache(maxsize=1)(inspect_agent)


def selected_reasoning(context: Context, brain: str) -> Reasoning | None:
    """Returns what one brain of the selected agent is weighing on the current frame."""
    agent = selected_agent(context)
    of_all_brains = agent.reasoning if agent and agent.alive else ()
    return next((reasoning for reasoning in of_all_brains if reasoning.brain == brain), None)


def recorded_brain(context: Context, name: str) -> Brain:
    """Returns one of the selected agent's brains, as it was baked."""
    index = index_in_recording(context.scene, context.view_layer.objects.active)
    return history_of(required_recording(context.scene), index).brains[name]

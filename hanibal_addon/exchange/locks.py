"""A locked emitter's recording. Like the bake's own, it is a custom property of a hidden text."""

import dataclasses
import io
from typing import Any

import bpy

from ...sim_core.recording import Recording
from ...sim_core.recording_file import packed_at_once, unpacked
from ...sim_core.scene.table import same_spelling
from ..properties.access import label_of_object, public_name, role_of, settings_of


def lock_of(obj: Any, random_id: int) -> Recording | None:
    """With its characters under their present names. A duplicate, which has got another id, has none."""
    emitter = settings_of(obj).emitter
    if not emitter.lock or emitter.random_id not in (-1, random_id):
        return None
    lock = unpacked(io.BytesIO(emitter.lock.get("data", b"")), f"The lock of {label_of_object(obj)}")
    characters = emitter.lock.get("characters", {})
    names = (
        same_spelling(public_name(character)) if (character := characters.get(str(index))) else name
        for index, name in enumerate(lock.character_names)
    )
    return dataclasses.replace(lock, character_names=tuple(names))


def characters_by_name() -> dict[str, Any]:
    return {same_spelling(public_name(obj)): obj for obj in bpy.data.objects if role_of(obj) == "CHARACTER"}


def store_lock(obj: Any, lock: Recording | None) -> None:
    emitter, data = settings_of(obj).emitter, lock and packed_at_once(lock)
    old, emitter.lock = emitter.lock, None
    if old and not old.users:
        bpy.data.texts.remove(old)
    if lock:
        holder, known = bpy.data.texts.new(".Hanibal lock"), characters_by_name()
        holder["characters"] = {
            str(index): known[name]
            for index, name in enumerate(lock.character_names)
            if name in known and index in lock.character
        }
        holder["data"], holder.use_fake_user, emitter.lock = data, False, holder

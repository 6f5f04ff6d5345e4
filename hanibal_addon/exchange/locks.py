"""A locked emitter's recording. Like the bake's own, it is a custom property of a hidden text."""

import io
from typing import Any

import bpy

from ...sim_core.recording import Recording
from ...sim_core.recording_file import packed_at_once, unpacked
from ..properties.access import label_of_object, settings_of


def lock_of(obj: Any) -> Recording | None:
    holder = settings_of(obj).emitter.lock
    return holder and unpacked(io.BytesIO(holder.get("data", b"")), f"The lock of {label_of_object(obj)}")


def store_lock(obj: Any, lock: Recording | None) -> None:
    emitter, data = settings_of(obj).emitter, lock and packed_at_once(lock)
    old, emitter.lock = emitter.lock, None
    if old and not old.users:
        bpy.data.texts.remove(old)
    if data:
        holder = bpy.data.texts.new(".Hanibal lock")
        holder["data"], holder.use_fake_user, emitter.lock = data, False, holder

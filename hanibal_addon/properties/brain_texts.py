"""An artist's own brains: brain files kept in the .blend as texts."""

import re
from contextlib import suppress
from typing import Any

import bpy

from ...sim_core.errors import HanibalError, suggestion
from ...sim_core.scene.model import Brain
from ...sim_core.scene.read_brain import presets, read_brain
from ...sim_core.scene.table import Table, same_spelling
from ...sim_core.scene.text import Document, parse_document
from .access import FORMAT, settings_of, with_role

_MARK = "hanibal_brain"


def brain_texts() -> list[bpy.types.Text]:
    return [text for text in bpy.data.texts if text.get(_MARK)]


def new_brain_text(name: str, content: str) -> bpy.types.Text:
    text = bpy.data.texts.new(name)
    text.from_string(content)
    text.cursor_set(0)
    text[_MARK] = text.use_fake_user = True
    return text


def document_in(text: bpy.types.Text) -> Document:
    try:
        return parse_document(text.as_string())
    except HanibalError as error:
        raise HanibalError(f'Brain "{text.name}": {error}') from None


def brain_in(text: bpy.types.Text) -> Brain:
    return read_brain(text.name, Table(document_in(text), f'brain "{text.name}"'))


def brain_of(emitter: bpy.types.Object) -> Brain:
    settings = settings_of(emitter).emitter
    if settings.brain_text:
        return brain_in(settings.brain_text)
    if not settings.preset:
        raise HanibalError(f'Emitter "{emitter.name}" has no brain. Choose one, such as "pedestrian".')
    if settings.preset not in presets():
        hint = suggestion(settings.preset, presets())
        raise HanibalError(f'Emitter "{emitter.name}": there is no brain "{settings.preset}". {hint}')
    return presets()[settings.preset]


def names_of(action: bpy.types.Action) -> set[str]:
    """What a brain may call an action: its name, with or without the number that Blender added to it."""
    name = same_spelling(action.name)
    return {name, re.sub(r"\.\d{3}$", "", name)}


@bpy.app.handlers.persistent
def before_saving(*_: Any) -> None:
    """Blender drops an action that nothing points to, and a brain only names its clips."""
    for scene in bpy.data.scenes:
        emitters = with_role(scene, "EMITTER")
        if not scene.is_editable or not (emitters or brain_texts()):
            continue
        settings = settings_of(scene)
        settings.format = max(settings.format, FORMAT)
        kept = {same_spelling(entry.action.name) for entry in settings.kept_clips if entry.action}
        named: set[str] = set()
        for text in {*brain_texts(), *(settings_of(obj).emitter.brain_text for obj in emitters)} - {None}:
            # While a brain is half typed, whatever was kept stays kept.
            clips = kept
            with suppress(HanibalError):
                clips = brain_in(text).clips
            named |= clips
        settings.kept_clips.clear()
        for action in bpy.data.actions:
            if names_of(action) & named:
                settings.kept_clips.add().action = action

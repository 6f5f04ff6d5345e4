"""Takes a rig in as a character, and tells the artist what was found."""

from typing import Any

import bpy

from ...sim_core.scene.text import Document
from ..properties.access import settings_of
from .clips import guess_gaits
from .parts import parts_of, rig_among
from .puppet import GAITS, make_puppet


def take_in(root: bpy.types.Object, scene: bpy.types.Scene, **chosen: Any) -> None:
    """Sets the `chosen` settings that are not None, guesses the clips still missing, and measures them."""
    character = settings_of(root).character
    rig = rig_among(parts_of(root))
    guessed = {
        gait: clip for gait, clip in (guess_gaits(rig) if rig else {}).items() if not getattr(character, gait)
    }
    changes = guessed | {name: value for name, value in chosen.items() if value is not None}
    before = {name: getattr(character, name) for name in (*changes, "measures")}
    made: list[Any] = []
    try:
        _set(character, changes)
        character.measures = _summary(make_puppet(root, scene, (), made).description)
    except BaseException:
        _set(character, before)
        raise
    finally:
        bpy.data.batch_remove(made)
    settings_of(root).role = "CHARACTER"


def _set(character: Any, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(character, name, value)


def _summary(description: Document) -> str:
    lines = [f"{description['height']:.2f} m tall"]
    if not description["clip"]:
        lines.append("No clips found: choose them above")
    for gait in GAITS[1:]:
        if clip := description["clip"].get(description.get(gait)):
            speed = (
                f"{clip['travel'][-1] / clip['duration']:.2f} m/s"
                if "travel" in clip
                else "no steps in place"
            )
            lines.append(f"{gait.capitalize()}: {speed}")
    return "\n".join(lines)

"""Says in an emitter's panel where the size of its agents' bodies comes from."""

from bpy.types import Object, Scene, UILayout

from ...blender.keyframes import animated_paths
from ...blender.stubs import Context
from ...blender.units import metres_per_unit
from ...blender.widgets import draw_paragraph
from ...brain_editor.nodes.tree import as_brain
from ...characters.body_size import stored_body_size
from ...characters.riding.mounts import bodies_of
from ...properties.access import is_brain, settings_of
from ...properties.property_rows import HanibalProperty, has_override, keyable_paths


def draw_size_source(layout: UILayout, context: Context, obj: Object) -> None:
    """Draws the text that says where the body size of an emitter's agents comes from."""
    for number, line in enumerate(size_source(obj, context.scene)):
        draw_paragraph(layout, context, line, "BLANK1" if number else "INFO")


def size_source(obj: Object, scene: Scene) -> list[str]:
    """Returns a sentence that names the source, and then a line for each character that is measured."""
    characters = bodies_of(obj)
    if setter := radius_source(obj):
        consequence = ", so the character's size does not count" if characters else ""
        return [f"Radius is set by {setter}{consequence}."]
    if not characters:
        return ["With no character, Radius is their size."]
    lines = ["Size comes from the character, its Height and its Size. Change Radius to set it yourself."]
    for character in characters:
        if body := stored_body_size(character, metres_per_unit(scene)):
            length = body["front"] + body["back"]
            lines.append(f"{character.name}: {body['width']:.2f} m wide, {length:.2f} m long")
    return lines


def radius_source(obj: Object) -> str | None:
    """Returns what sets an emitter's radius, as a phrase. Returns None where it is left to the character."""
    emitter = settings_of(obj).emitter
    row = emitter.properties["radius"]
    if has_override(row) or _is_keyed(row):
        return "this emitter"
    declared = as_brain(emitter.brain).properties.get("radius") if is_brain(emitter.brain) else None
    return "its brain" if not row.is_automatic or (declared and _is_keyed(declared)) else None


def _is_keyed(row: HanibalProperty) -> bool:
    return bool(row.id_data.animation_data) and not animated_paths(row.id_data).isdisjoint(keyable_paths(row))

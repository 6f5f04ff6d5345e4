"""The settings of maps, fields, sample maps, steered entities, zones, guides, alarms and blasts.

Their numbers, which can be keyed, are rows among their entity's `settings`.
"""

from bpy.types import Object

from ...sim_core.base import limits
from ...sim_core.scene.controls import FORMS
from ...sim_core.scene_file.controls import FIELD_CELLS
from ..blender import refresh
from ..blender.props import CollectionProperty, IntVectorProperty, PointerProperty
from ..blender.stubs import Context, PropertyGroup
from .access import role_of, settings_of
from .cues import playable_clip_names
from .declared import declared, with_settings
from .shared_fields import REFRESHING, heeded_by_field, object_field
from .text_lines import HanibalLines

LINE_TYPES = ("CURVE", "CURVES", "GREASEPENCIL", "MESH")
# A custom property of a field: a scene file's own arrows, row by row. They count while it has no strokes.
VECTORS = "vectors"


def _match_empty_to_shape(control: "HanibalControl", context: Context) -> None:
    if control.id_data.type == "EMPTY":
        control.id_data.empty_display_type = "CUBE" if control.shape == "BOX" else "SPHERE"


def alarms_of(blast: Object) -> list[Object]:
    """Returns the alarms that go off with a blast, which are those among its children."""
    return (
        [child for child in blast.children if role_of(child) == "ALARM"] if role_of(blast) == "BLAST" else []
    )


def _frame_changed(control: "HanibalControl", context: Context) -> None:
    for alarm in alarms_of(control.id_data):
        settings_of(alarm).control.frame = control.frame
    refresh.request()


class HanibalStroke(PropertyGroup):
    object = object_field(
        "Stroke", "A curve or a Grease Pencil drawing that the arrows follow", types=LINE_TYPES
    )


class HanibalExit(PropertyGroup):
    target = object_field("Exit", "A target that they may flee to", "TARGET")


@with_settings(*FORMS.values())
class HanibalControl(PropertyGroup):
    heeded_by = heeded_by_field()
    map_wrap = declared(str)

    field_wrap = declared(str)
    resolution = IntVectorProperty(
        "Cells",
        "Along X and Y",
        size=2,
        default=(FIELD_CELLS,) * 2,
        min=1,
        max=limits.FIELD_SIDE,
        soft_max=64,
    )
    strokes = CollectionProperty(HanibalStroke)

    count = declared(int, soft_max=2000)
    spacing = declared(float, max=None)

    follow = object_field(
        "Follow", "A curve to run along, or an animated object. With none, its own animation counts"
    )

    shape = declared(str, update=_match_empty_to_shape)
    effect = declared(str)
    enter = PointerProperty(HanibalLines)
    leave = PointerProperty(HanibalLines)

    response = declared(str, **REFRESHING)
    frame = declared(int, default=1, update=_frame_changed)
    lasts = declared(float, soft_max=120, step=100, **REFRESHING)
    clip = declared(str, search=playable_clip_names)
    exits = CollectionProperty(HanibalExit)

    radius = declared(float, max=None, step=10, **REFRESHING)
    walls_shield = declared(bool)


CLASSES = (HanibalStroke, HanibalExit, HanibalControl)

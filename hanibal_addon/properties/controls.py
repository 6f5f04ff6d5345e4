"""The settings of maps, fields, sample maps, steered entities, zones and guides.

Their numbers, which can be keyed, are rows among their entity's `settings`.
"""

from ...sim_core.base import limits
from ...sim_core.scene_file.controls import FIELD_CELLS, SAMPLE_SPACING
from ..blender.props import (
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
)
from ..blender.stubs import Context, PropertyGroup
from .access import STILL
from .fields import heeded_by_field, menu_of, object_field
from .lines import HanibalLines

LINE_TYPES = ("CURVE", "CURVES", "GREASEPENCIL", "MESH")
# A custom property of a field: a scene file's own arrows, row by row. They count while it has no strokes.
VECTORS = "vectors"


def _wrap(default: str) -> str:
    items = menu_of(NONE="Nothing: all is 0", CLAMP="Its edge goes on", REPEAT="It repeats")
    return EnumProperty(
        name="Outside", description="What lies beyond its edge", items=items, default=default, **STILL
    )


def _show_shape(control: "HanibalControl", context: Context) -> None:
    if control.id_data.type == "EMPTY":
        control.id_data.empty_display_type = "CUBE" if control.shape == "BOX" else "SPHERE"


class HanibalStroke(PropertyGroup):
    object = object_field(
        "Stroke", "A curve or a Grease Pencil drawing that the arrows follow", types=LINE_TYPES
    )


class HanibalControl(PropertyGroup):
    heeded_by = heeded_by_field()
    map_wrap = _wrap("CLAMP")

    field_wrap = _wrap("NONE")
    resolution = IntVectorProperty(
        name="Cells",
        description="Along X and Y",
        size=2,
        default=(FIELD_CELLS,) * 2,
        min=1,
        max=limits.FIELD_SIDE,
        soft_max=64,
        **STILL,
    )
    strokes = CollectionProperty(type=HanibalStroke)

    count = IntProperty(
        name="Points", description="How many", default=100, min=1, max=limits.AGENTS, soft_max=2000, **STILL
    )
    spacing = FloatProperty(
        name="Spacing",
        description="The least distance between two points",
        default=SAMPLE_SPACING,
        unit="LENGTH",
        min=0,
        **STILL,
    )

    follow = object_field(
        "Follow", "A curve to run along, or an animated object. With none, its own animation counts"
    )

    shape = EnumProperty(
        name="Shape",
        description="The room that it takes up",
        items=menu_of(BOX="With corners, along its own axes", SPHERE="Round, and stretched by its scale"),
        update=_show_shape,
        **STILL,
    )
    effect = EnumProperty(
        name="Effect",
        description="What it does to agents",
        items=menu_of(
            TRIGGER="It only runs its code on those who enter and leave",
            ATTRACT="It draws agents in",
            REPEL="It pushes agents away",
            KEEP_OUT="Agents go round it, and those inside walk out",
            REMOVE="Agents inside leave the shot",
        ),
        **STILL,
    )
    enter = PointerProperty(type=HanibalLines)
    leave = PointerProperty(type=HanibalLines)


CLASSES = (HanibalStroke, HanibalControl)

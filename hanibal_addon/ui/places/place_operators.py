"""Adding places and their slots."""

import bpy
import numpy as np
from bpy.types import Object, OperatorProperties

from ....sim_core.base.arrays import Floats
from ....sim_core.base.vectors import xy_lengths
from ....sim_core.scene.places import PLACE_KINDS, Place
from ... import api
from ...api.arguments import active_collection
from ...blender.props import BoolProperty, EnumProperty, StringProperty
from ...blender.stubs import Context, Icon, Menu, not_none
from ...blender.units import metres_per_unit
from ...evaluation.scratch_scene import ViewportScene
from ...exchange.common.place_objects import PlaceObjects
from ...exchange.common.polylines import new_curve
from ...exchange.geometry.shapes import ShapeReader
from ...exchange.read.places import read_place_alone, slots_of
from ...exchange.write.places import add_slots
from ...properties.access import role_of, settings_of
from ..common.base import BaseOperator, polled_object, select_only
from ..controls.control_operators import selected_curve_without_role

_ICONS: dict[str, Icon] = {"SEAT": "PINNED", "QUEUE": "CURVE_PATH", "CHAT": "MESH_CIRCLE", "SPOT": "USER"}
_KINDS = [(kind.upper(), kind.capitalize(), note) for kind, note in PLACE_KINDS.items() if kind != "stop"]
_NEW_QUEUE = np.array([[0.0, 0, 0], [3, 0, 0], [6, 1, 0]])
_SLOT_GAPS = {"seat": 0.6, "queue": 1.3, "chat": 3.5, "spot": 0.9}  # metres to a new slot from the last


class HANIBAL_OT_add_seats(BaseOperator):
    """Find the seats in the selected chairs, benches or steps. Their children and instances count too"""

    bl_label = "Seats from Selected"

    use_collection = BoolProperty(
        "Collection", "Take the collection that is active in the Outliner", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        whole = "Find the seats in the Outliner's active collection, and in all that is added to it later"
        return whole if properties.use_collection else str(cls.__doc__)

    def run(self, context: Context) -> None:
        if self.use_collection and context.collection == context.scene.collection:
            raise api.HanibalError("No collection is active. Click the furniture's in the Outliner.")
        if not (self.use_collection or context.selected_objects):
            raise api.HanibalError("Nothing is selected. Select a chair, a bench or other furniture.")
        place = api.add_seats(
            not_none(context.collection) if self.use_collection else context.selected_objects
        )
        if place.visible_get():
            select_only(context, place)


class HANIBAL_OT_add_place(BaseOperator):
    """Add a seat, a queue, a chat or a spot, at the 3D cursor"""

    bl_label = "Add Place"

    kind = EnumProperty("Kind", "What people do here", items=_KINDS)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        uses = ". A selected curve is used for it" if properties.kind == "QUEUE" else ""
        return f"Add one at the 3D cursor. {PLACE_KINDS[properties.kind.lower()]}{uses}"

    def run(self, context: Context) -> None:
        if self.kind == "QUEUE":
            place = api.add_place("queue", curve=selected_curve_without_role(context) or _new_line(context))
        else:
            place = api.add_place(self.kind.lower(), [context.scene.cursor.location[:]])
        select_only(context, place)


def _new_line(context: Context) -> Object:
    curve = new_curve("Queue", _NEW_QUEUE / metres_per_unit(context.scene), is_smooth=True)
    obj = bpy.data.objects.new(curve.name, curve)
    obj.location, obj.hide_render = context.scene.cursor.location, True
    active_collection().objects.link(obj)
    return obj


def place_of_active(context: Context) -> Object | None:
    """Returns the active object if it is a place, or its place if it is a slot."""
    obj = context.active_object
    obj = obj.parent if obj and role_of(obj) == "SLOT" else obj
    return obj if obj and role_of(obj) == "PLACE" else None


class _SlotOperator(BaseOperator):
    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        if (place := place_of_active(context)) and settings_of(place).place.kind == "STOP":
            return "A bus stop has no slots"
        return None if place else "Select a place"

    def make_slots(self, context: Context, *, adds_one: bool) -> list[Object]:
        """Gives the active place an object for each slot that has none, and perhaps one more."""
        obj, metres = place_of_active(context) or polled_object(context), metres_per_unit(context.scene)
        parts = PlaceObjects(context.scene).parts[obj]
        reader = ShapeReader(ViewportScene(context), metres, parts.instancers)
        place, (points, headings, heights) = (
            read_place_alone(obj, parts, reader),
            slots_of(obj, parts, reader),
        )
        headings, first = headings[: len(points)], len(parts.slots)
        if adds_one:
            point, heading = _next_slot(place, headings)
            points, headings = np.vstack([points, point]), np.append(headings, heading)
            heights = None if heights is None else np.append(heights, heights[-1])
        heights = None if heights is None else heights[first:]
        return add_slots(obj, obj.matrix_world, points[first:], headings[first:], heights, 1 / metres, first)


def _next_slot(place: Place, headings: Floats) -> tuple[Floats, float]:
    """Returns a point and a heading beside a place's last slot. A first counter is ahead of its queue."""
    gap = _SLOT_GAPS[place.kind]
    if place.curve is not None and not len(place.points):
        head = place.curve[0]
        x, y, _ = head - place.curve[(xy_lengths(place.curve - head) > 0).argmax()]
        heading = float(np.arctan2(y, x))
        return head + gap * np.array([np.cos(heading), np.sin(heading), 0]), heading
    step = gap * np.array([-np.sin(headings[-1]), np.cos(headings[-1]), 0])
    point = place.points[-1] + step
    while xy_lengths(place.points - point).min() < 0.7 * gap:
        point = point + step
    return point, headings[-1]


class HANIBAL_OT_add_slot(_SlotOperator):
    """Add a slot or a counter beside the last, to move and turn by hand. Shift+D on one makes more"""

    bl_label = "Add Slot"

    def run(self, context: Context) -> None:
        select_only(context, self.make_slots(context, adds_one=True)[-1])


class HANIBAL_OT_convert_seats(_SlotOperator):
    """Make a slot object of each seat that was found, to move, turn or delete. Delete all to go back"""

    bl_label = "Edit by Hand"

    def run(self, context: Context) -> None:
        self.make_slots(context, adds_one=False)


class HANIBAL_OT_select_place(BaseOperator):
    """Select the place that this belongs to, to change its settings"""

    bl_label = "Select Place"
    bl_options = {"UNDO", "INTERNAL"}

    name = StringProperty("Place", "The name of its object")

    def run(self, context: Context) -> None:
        place = context.view_layer.objects.get(self.name)
        if place is None:
            raise api.HanibalError(f'"{self.name}" is in an excluded collection. Include it in the Outliner.')
        place.hide_set(False)
        select_only(context, place)


class HANIBAL_MT_places(Menu):
    """Add somewhere for people to sit, queue, chat or stand"""

    bl_label = "Place"

    def draw(self, context: Context) -> None:
        add = self.layout.operator
        add("hanibal.add_seats", icon="RESTRICT_SELECT_OFF")
        add(
            "hanibal.add_seats", text="Seats from Collection", icon="OUTLINER_COLLECTION"
        ).use_collection = True
        self.layout.separator()
        for key, label, _ in _KINDS:
            add("hanibal.add_place", text=label, icon=_ICONS[key]).kind = key

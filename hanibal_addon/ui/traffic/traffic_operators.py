"""Adding roads, traffic lights, crossings, bus stops and emitters of vehicles."""

import math
from typing import cast

import bpy
import numpy as np
from bpy.types import Object, OperatorProperties

from ....sim_core.base.arrays import Floats
from ....sim_core.base.vectors import xy_lengths
from ....sim_core.scene.traffic import LightState
from ... import api
from ...api.arguments import active_collection
from ...blender.bake_marks import is_baked
from ...blender.props import BoolProperty, EnumProperty
from ...blender.stubs import Context, Menu, not_none
from ...blender.units import metres_per_unit
from ...exchange.common.polylines import is_line, new_curve
from ...properties.access import objects_with_role, role_of
from ...properties.character_parts import character_root, is_vehicle
from ...properties.object_and_scene import ROLES
from ...properties.shared_fields import menu_items
from ...tools.street_preview import heads_for_new_light, on_pavement, street_document
from ..common.base import BaseOperator, ButtonOperator, polled_object, select_only

_NEW_ROAD = np.array([[-50.0, 0, 0], [0, 0, 0], [50, 0, 0]])
# By built-in vehicle: its emitter's name, and the metres of lane for each.
_FLEETS = {"CAR": ("Cars", 35), "BUS": ("Buses", 400), "BICYCLE": ("Bicycles", 120)}
_MOST_NEW_VEHICLES = 200


def _cursor(context: Context) -> Floats:
    return np.array(context.scene.cursor.location) * metres_per_unit(context.scene)


class HANIBAL_OT_add_lane(BaseOperator):
    """Make roads of the selected curves, or add one at the 3D cursor. Junctions are found where they meet"""

    bl_label = "Add Road"

    is_one_way = BoolProperty("One Way", "A single lane, which runs as its curve does", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        free = (obj for obj in context.selected_objects if role_of(obj) == "NONE" and not is_baked(obj))
        for curve in list(filter(is_line, free)) or [self._new_curve(context)]:
            lane = api.add_lane(curve, direction="forward" if self.is_one_way else "both")
        select_only(context, lane)

    def _new_curve(self, context: Context) -> Object:
        name = "Lane" if self.is_one_way else "Road"
        obj = bpy.data.objects.new(
            name, new_curve(name, _NEW_ROAD / metres_per_unit(context.scene), is_smooth=True)
        )
        obj.location = context.scene.cursor.location
        # A second at the same point crosses the first, instead of lying on it.
        others = (lane for lane in objects_with_role(context.scene, "LANE") if lane.location == obj.location)
        obj.rotation_euler.z = next((lane.rotation_euler.z + math.pi / 2 for lane in others), 0)
        active_collection().objects.link(obj)
        return obj


class _StreetOperator(BaseOperator):
    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if objects_with_role(context.scene, "LANE") else "Add a road first"


class HANIBAL_OT_add_lights(_StreetOperator):
    """Put traffic lights round the junction at the 3D cursor, or on both sides of the road there"""

    bl_label = "Add Traffic Lights"

    def run(self, context: Context) -> None:
        lights = []
        for head in heads_for_new_light(context, _cursor(context)):
            lights.append(api.add_light((head.position / metres_per_unit(context.scene)).tolist()))
            lights[-1].rotation_euler.z = head.heading - math.pi / 2
        if not lights:
            raise api.HanibalError(
                "No stop line there lacks a light. Put the 3D cursor on another junction or road."
            )
        select_only(context, lights[0])


class HANIBAL_OT_add_crossing(_StreetOperator):
    """Let people cross the road at the 3D cursor"""

    bl_label = "Add Crossing"

    def run(self, context: Context) -> None:
        select_only(context, api.add_crossing(context.scene.cursor.location[:]))


class HANIBAL_OT_add_bus_stop(_StreetOperator):
    """Add a bus stop at the kerb by the 3D cursor. Make it an emitter's Goal, and its people take the bus"""

    bl_label = "Add Bus Stop"

    def run(self, context: Context) -> None:
        point = on_pavement(context, _cursor(context)) / metres_per_unit(context.scene)
        select_only(context, api.add_place("stop", [point.tolist()], name="Bus stop"))


def _selected_vehicle(context: Context) -> Object | None:
    roots = map(character_root, context.selected_objects)
    return next((root for root in roots if role_of(root) == "CHARACTER" and is_vehicle(root)), None)


class HANIBAL_OT_add_traffic(_StreetOperator):
    """Fill the lanes with vehicles"""

    bl_label = "Add Traffic"

    kind = EnumProperty(
        "Kind",
        "Which vehicles",
        items=menu_items(
            CAR="Fill the lanes with built-in cars, each with a driver",
            BUS="Put built-in buses on the lanes. They halt at bus stops",
            BICYCLE="Put cyclists on the lanes",
            SELECTED="Fill the lanes with the selected vehicle",
        ),
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        kinds = cast(bpy.types.EnumProperty, properties.bl_rna.properties["kind"])
        return kinds.enum_items[properties.kind].description

    def run(self, context: Context) -> None:
        lanes = street_document(context)["lane"]
        metres = sum(
            xy_lengths(np.diff(lane["curve"], axis=0)).sum() * (1 + (lane["direction"] == "both"))
            for lane in lanes
        )
        name, spacing = _FLEETS.get(self.kind, _FLEETS["CAR"])
        count = min(max(round(metres / spacing), 1), _MOST_NEW_VEHICLES)
        if self.kind != "SELECTED":
            corner = np.concatenate([lane["curve"] for lane in lanes]).min(axis=0)
            vehicle, driver = (_built_in(context, each, corner) for each in (self.kind, "MAN"))
            emitter = api.add_emitter(
                brain="vehicle", character=driver, rides=vehicle, count=count, name=name
            )
        elif selected := _selected_vehicle(context):
            emitter = api.add_emitter(
                brain="vehicle", character=selected, count=count, name=f"{selected.name} traffic"
            )
        else:
            raise api.HanibalError("No vehicle is selected. Select a model, and press Vehicle first.")
        emitter.location = context.scene.cursor.location
        select_only(context, emitter)


def _built_in(context: Context, name: str, corner: Floats) -> Object:
    """Returns the scene's character of a built-in one's name. A new one is parked beyond a corner."""
    characters = objects_with_role(context.scene, "CHARACTER")
    if found := [obj for obj in characters if obj.name == name.capitalize()]:
        return found[0]
    added = api.add_built_in(name)
    added.location = (
        (corner + np.array([4 * len(characters), -15, 0])) / metres_per_unit(context.scene)
    ).tolist()
    return added


class HANIBAL_OT_add_lamp(ButtonOperator):
    """Make the active material glow while the traffic light shows this"""

    bl_label = "Make Lamp"

    state = EnumProperty(
        "State",
        "When it glows",
        items=menu_items(**{each.name: f"On {each.name.lower()}" for each in LightState}),
    )

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        obj = context.active_object
        return None if obj and obj.active_material else "Choose a material on the Material tab"

    def run(self, context: Context) -> None:
        api.add_lamp(not_none(polled_object(context).active_material), self.state)


class HANIBAL_MT_traffic(Menu):
    """Add roads, lights, crossings, bus stops and vehicles"""

    bl_label = "Traffic"

    def draw(self, context: Context) -> None:
        add = self.layout.operator
        add("hanibal.add_lane", text="Road", icon="CURVE_PATH")
        add("hanibal.add_lane", text="One-Way Lane", icon="FORWARD").is_one_way = True
        add("hanibal.add_lights", text="Traffic Lights", icon=ROLES["LIGHT"].icon)
        add("hanibal.add_crossing", text="Crossing", icon=ROLES["CROSSING"].icon)
        add("hanibal.add_bus_stop", text="Bus Stop", icon="PINNED")
        self.layout.separator()
        for kind, (name, _) in _FLEETS.items():
            add("hanibal.add_traffic", text=name, icon="AUTO").kind = kind
        if _selected_vehicle(context):
            add("hanibal.add_traffic", text="Selected Vehicle", icon="RESTRICT_SELECT_OFF").kind = "SELECTED"

"""Adding outcomes, and marking what may vary."""

import math
from typing import Any, cast

import bpy
from bpy.types import Event, Object, OperatorProperties

from ... import api
from ...blender.props import EnumProperty, StringProperty
from ...blender.stubs import Context, Icon, Menu, not_none
from ...blender.time_stretching import current_frame, shot_frames
from ...blender.units import metres_per_unit
from ...exchange.read import director_parameters
from ...exchange.read.brain_check import update_property_rows
from ...exchange.read.director_parameters import AXES, Variable, variables_in, variables_of
from ...properties.access import ENTITY_ROLES, groups_of, is_brain, objects_with_role, role_of, settings_of
from ...properties.cues import cue_kind_of, known_states
from ...properties.director import OUTCOME_KINDS, director_of
from ...properties.property_rows import HanibalProperty
from ..common.base import BaseOperator, ButtonOperator, OperatorResult, select_only
from ..common.property_widgets import label_of
from ..controls.control_operators import ZONE_SIZE
from ..direction.cue_operators import selected_agents

ICONS: dict[str, Icon] = {
    "world": "WORLD",
    "brain": "NODETREE",
    "emitter": "COMMUNITY",
    "entity": "EMPTY_AXIS",
    "event": "MARKER",
    "direction": "MARKER",
}


class HANIBAL_OT_add_outcome(BaseOperator):
    """Add something that the shot must come to. It takes what is selected"""

    bl_label = "Add Outcome"

    kind = EnumProperty("Kind", "What it measures", items=list(map(tuple, OUTCOME_KINDS.values())))

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return f"Add an outcome. {OUTCOME_KINDS[properties.kind].note}. It takes what is selected"

    def run(self, context: Context) -> None:
        """Adds an outcome object from the selection and the current frame, and selects only that."""
        frame, name = current_frame(context.scene), OUTCOME_KINDS[self.kind].name
        is_inside = frame in shot_frames(context.scene)[1:-1]
        arguments = _outcome_arguments(context, self.kind)
        obj = api.add_outcome(self.kind.lower(), name=name, frame=frame if is_inside else None, **arguments)
        select_only(context, obj)


def _outcome_arguments(context: Context, kind: str) -> dict[str, Any]:
    """Returns the keywords of `api.add_outcome` that suit the selection. It may add a zone to count in."""
    scene, selected = context.scene, context.selected_objects

    def first_with_role(*roles: str) -> Object | None:
        found = [obj for obj in selected if role_of(obj) in roles] or objects_with_role(scene, roles[0])
        return found[0] if found else None

    if kind == "MEASURE":
        return {"measure": 'mean("agents", length(other.velocity))', "max": 1}
    emitters, agents = [obj for obj in selected if role_of(obj) == "EMITTER"], selected_agents(context)
    selection = {"group": [groups_of(obj)[1] for obj in emitters] or None, "agents": agents or None}
    counted = emitters or objects_with_role(scene, "EMITTER")
    total = len(agents) or sum(settings_of(obj).emitter.count for obj in counted)
    if kind == "IN_ZONE":
        size = ZONE_SIZE / metres_per_unit(scene)
        zone = first_with_role("ZONE") or api.add_zone("trigger", scene.cursor.location[:], size)
        return selection | {"zone": zone, "min": 1}
    if kind == "IN_STATE":
        return selection | {"state": next(iter(known_states(None, context, "")), "walk"), "min": 0.5}
    if kind == "REACHES":
        return selection | {"place": first_with_role(*ENTITY_ROLES) or scene.cursor.location}
    if kind == "IN_FRAME":
        return selection | {"camera": next((obj for obj in selected if obj.type == "CAMERA"), None)}
    return selection | {"min": math.floor(0.4 * total), "max": math.ceil(0.6 * total)}


class HANIBAL_OT_select_outcome(BaseOperator):
    """Select this outcome, to edit it under Active Object"""

    bl_label = "Select Outcome"
    bl_options = {"UNDO", "INTERNAL"}

    name = StringProperty("Outcome", "The name of its object")

    def run(self, context: Context) -> None:
        if self.name not in context.view_layer.objects:
            message = f'"{self.name}" is in an excluded collection. Include that in the Outliner.'
            raise api.HanibalError(message)
        select_only(context, context.view_layer.objects[self.name])


def title_of(variable: Variable) -> str:
    """Returns the label of a value that the Director may vary, after its owner's name if it needs one."""
    what = label_of(variable.what.replace(".", " "))
    return what if variable.is_setting and variable.owner == "world" else f"{variable.owner_name}: {what}"


def _menu_key_of(variable: Variable) -> str:
    return f"{variable.owner} {'setting' if variable.is_setting else 'property'} {variable}"


# Blender keeps no copy of a dynamic menu's texts, so they must stay alive here.
_offered: list[tuple[str, str, str, str, int]] = []


def _is_offered_to_vary(variable: Variable) -> bool:
    return variable.is_setting or (not_none(variable.row).is_exposed and not variable.what.startswith("_"))


class HANIBAL_OT_vary(ButtonOperator):
    """The Director may change this, within bounds that its panel shows"""

    bl_label = "Let the Director Vary"
    bl_property = "choice"

    choice = EnumProperty("Value", "What may vary", items=lambda _, context: _offered, options={"SKIP_SAVE"})
    key = StringProperty("Field", "What was right-clicked, in place of a choice", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        if self.key:
            return self.execute(context)
        update_property_rows(context.scene.objects)
        _offered[:] = [
            (_menu_key_of(variable), title_of(variable), "", ICONS[variable.owner], number)
            for number, variable in enumerate(filter(_is_offered_to_vary, variables_in(context.scene)))
        ]
        context.window_manager.invoke_search_popup(cast(Any, self))
        return {"INTERFACE"}

    def run(self, context: Context) -> None:
        scene, key = context.scene, self.key or self.choice
        variable = next((other for other in variables_in(scene) if _menu_key_of(other) == key), None)
        if variable is None:
            message = "This is not in the scene's shot, so it cannot vary. Choose another value."
            raise api.HanibalError(message)
        if (index := director_parameters.entry_index(scene, variable)) is None:
            entry = director_parameters.add_varied(scene, variable)
            self.report({"INFO"}, f"{title_of(variable)} may vary from {entry.low:g} to {entry.high:g}")
        else:
            director_of(scene).active_varied = index


def _variables_under_pointer(context: Context) -> list[Variable]:
    """Returns what the Director could vary of the field that was right-clicked."""
    holder, field = getattr(context, "button_pointer", None), getattr(context, "button_prop", None)
    if holder is None:
        return []
    data, name = holder.id_data, field.identifier if field else ""
    if isinstance(holder, bpy.types.TimelineMarker):
        return [Variable(holder, True, name)] if name == "frame" and cue_kind_of(holder) != "NONE" else []
    is_object = isinstance(data, Object) and role_of(data) in ("EMITTER", *ENTITY_ROLES)
    if not (is_object or is_brain(data) or data == context.scene):
        return []
    if holder.bl_rna.identifier == "HanibalDraw":
        holder = data.path_resolve(holder.path_from_id().removesuffix(".draw"))
    if isinstance(holder, HanibalProperty):
        return [variable for variable in variables_of(data) if variable.row == holder]
    by_type = {kind: [name] for kind in ("HanibalEmitter", "HanibalControl", "HanibalScene")}
    by_type["Object"] = [*AXES] if name == "location" else []
    wanted = by_type.get(holder.bl_rna.identifier, [])
    return [variable for variable in variables_of(data) if variable.is_setting and variable.what in wanted]


def draw_field_entries(menu: Menu, context: Context) -> None:
    """Adds Let the Director Vary to a field's context menu."""
    found = _variables_under_pointer(context)
    if found:
        menu.layout.separator()
    for variable in found:
        text = HANIBAL_OT_vary.bl_label + (f" {variable.what[-1].upper()}" if len(found) > 1 else "")
        menu.layout.operator("hanibal.vary", text=text, icon="BOOKMARKS").key = _menu_key_of(variable)

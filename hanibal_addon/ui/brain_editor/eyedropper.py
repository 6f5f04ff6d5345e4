"""Puts an object that the artist has clicked into a field of a line of code."""

from typing import Any

from bpy.types import Object

from ....sim_core.base.values import CONTROL_NAME_TYPES, Type
from ....sim_core.picks.syntax import Kind, Pick
from ....sim_core.picks.vocabulary import Field
from ....sim_core.scene_file.common.table import normalize_name
from ...blender import refresh
from ...blender.bake_marks import is_baked
from ...blender.stubs import current_scene
from ...brain_editor.picks.code_fields import CodeField
from ...brain_editor.picks.scene_vocabulary import drawn_vocabulary
from ...exchange.common.new_objects import new_role_object
from ...properties import access
from ...properties.access import public_name, role_of, settings_of

_ROUTED = ("seek", "arrive")  # Agents find their way round walls only to a target or a place.


def accepts(holder: Any, slot: int, obj: Object) -> bool:
    """Returns whether an object can stand in one of a line's fields."""
    if is_baked(obj) or obj.name not in current_scene().objects:
        return False
    field = _field(holder, slot)
    kind = field.types[0]
    if field.takes_place:
        return role_of(obj) == "PLACE"
    if kind in (Type.GROUP, Type.EMITTER):
        return role_of(obj) == "EMITTER"
    return role_of(obj) == kind.name if kind in CONTROL_NAME_TYPES else kind is Type.ENTITY


def drop(holder: Any, slot: int, obj: Object) -> None:
    """Names an object in a field. For an emitter, a field of one entity gets the nearest of its agents."""
    wants_entity, path = _field(holder, slot).types[0] is Type.ENTITY, holder.slot_path(slot)
    if wants_entity and role_of(obj) not in ("EMITTER", *access.ENTITY_ROLES):
        call = holder.picked_line().pick.at(path[:-1])
        obj = _entity_for(obj, "TARGET" if call.kind is Kind.CALL and call.value in _ROUTED else "ENTITY")
    pick = Pick(Kind.TEXT, normalize_name(public_name(obj)))
    holder.put_pick(
        slot, Pick(Kind.CALL, "nearest", (pick,)) if wants_entity and role_of(obj) == "EMITTER" else pick
    )
    access.store_current_names(current_scene())
    refresh.request()


def _field(holder: Any, slot: int) -> Field:
    root, path = CodeField(holder, holder.picked_text).field, holder.slot_path(slot)
    if path is None:
        return Field((Type.NOTHING,))
    return drawn_vocabulary(holder).field_at(holder.picked_line().pick, root, path)


def _entity_for(obj: Object, role: str) -> Object:
    """Gives an object a role that brains can name. One that cannot take it gets an empty that follows it."""
    if role_of(obj) == "NONE" and access.may_rewrite(obj) and obj.type in ("EMPTY", "CAMERA", "LIGHT"):
        settings_of(obj).role = role if obj.type == "EMPTY" else "ENTITY"
        return obj
    name = f"{obj.name} {role.lower()}"
    child = next(
        (each for each in obj.children if role_of(each) == role and each.name.startswith(name)), None
    )
    if child is None:
        child = new_role_object(name, role, None, current_scene().collection)
        child.parent = obj
    return child

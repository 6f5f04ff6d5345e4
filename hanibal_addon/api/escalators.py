"""The part of `api` that adds escalators and moving walkways."""

from bpy.types import Object

from ...sim_core.base.errors import HanibalError
from ...sim_core.scene.escalator import Escalator
from ...sim_core.scene.settings import SettingValue, settings_in
from ...sim_core.scene_file.escalators import read_escalator
from ..blender.stubs import current_context
from ..blender.units import metres_per_unit
from ..evaluation.scratch_scene import ViewportScene
from ..exchange.escalators.objects import fit_to_mesh, new_escalator_object
from ..exchange.geometry.shapes import ShapeReader
from ..properties.access import role_of, settings_of
from ..properties.declared import store_settings
from ..properties.escalator import marked_ends
from . import require
from .arguments import Point, active_collection, editable_scene, named_arguments
from .setting_keywords import takes_settings


@takes_settings(Escalator)
def add_escalator(
    start: Object | Point, end: Point | None = None, *, name: str = "Escalator", **settings: SettingValue
) -> Object:
    """Adds the built-in escalator between two points, or makes a mesh of your own one.

    With level ends, it is a moving walkway. A mesh's ends and width are found, and it runs upwards.
    """
    metres = metres_per_unit(editable_scene())
    if isinstance(start, Object) and end is None:
        return _make_escalator(require.environment_object(start, "an escalator"), metres, settings)
    points = named_arguments("escalator", name, start=start, end=end)
    ends = {key: points.point(key) * metres for key in ("start", "end")}
    escalator = read_escalator(name, named_arguments("escalator", name, **ends, **settings))
    return new_escalator_object(escalator, active_collection(), 1 / metres)


def _make_escalator(obj: Object, metres: float, settings: dict[str, SettingValue]) -> Object:
    if role_of(obj) not in ("NONE", "ESCALATOR") or marked_ends(obj) is not None:
        raise HanibalError(
            f'"{obj.name}" cannot be made an escalator. Give a mesh of your own, with no role.'
        )
    fit = fit_to_mesh(obj, ShapeReader(ViewportScene(current_context()), metres, [obj]))
    width = round(max(fit.width, settings_in(Escalator)["width"].bounds.min), 2)
    found = {"start": fit.start, "end": fit.end, "landings": fit.landings, "width": width}
    escalator = read_escalator(obj.name, named_arguments("escalator", obj.name, **found | settings))
    settings_of(obj).role = "ESCALATOR"
    store_settings(settings_of(obj).escalator, escalator)
    return obj

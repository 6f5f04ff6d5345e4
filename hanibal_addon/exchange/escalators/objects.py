"""Reads objects as escalators, creates them, and keeps built-in models in step with their settings."""

import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Matrix

from ....sim_core.base import limits
from ....sim_core.base.arrays import Floats
from ....sim_core.base.cache import digest_of_data
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.matrices import planar_transforms
from ....sim_core.furniture.escalator_fitting import EscalatorFit, fit_escalator
from ....sim_core.scene.moving_ground import SHORTEST, Escalator
from ....sim_core.scene_file.common.text import Document
from ...blender.stubs import mesh_data
from ...blender.units import metres_per_unit, transform_points, without_float_noise
from ...properties.access import label_of_object, may_rewrite, objects_with_role, public_name, settings_of
from ...properties.declared import settings_table, store_settings
from ...properties.environment import marked_ends, placement_of
from ..geometry.shapes import ShapeReader, in_metres, rounded, safe_inverse
from .model import build_model, new_model

_BUILT_FOR = "hanibal_built_for"  # on the mesh: a digest of what it was built from


def escalator_table(obj: Object, reader: ShapeReader) -> Document:
    """Returns an escalator's table of a scene file."""
    if (ends := marked_ends(obj)) is not None:
        (start, end), landings = transform_points(ends, reader.matrix(obj)), _own_landings(obj)
    else:
        start, end, found, _ = fit_to_mesh(obj, reader)
        landings = found and tuple(rounded(found).tolist())
    shape = {"start": rounded(start), "end": rounded(end), "landings": landings and list(landings)}
    return {"name": public_name(obj), **shape, **settings_table(settings_of(obj).escalator, Escalator)}


def fit_to_mesh(obj: Object, reader: ShapeReader) -> EscalatorFit:
    """Returns the ends, the landings and the width of an escalator that the artist has modelled."""
    geometry, axes = reader.geometry(obj), reader.matrix(obj)
    ahead = complex(*(axes[:2, 0] + 0.7 * axes[:2, 1]))
    if fit := fit_escalator(geometry.vertices[geometry.triangles], ahead):
        return fit
    remedy = "Give it faces where people stand, or join its parts into one object."
    raise HanibalError(f"{label_of_object(obj)} has no steps or belt along its middle. {remedy}")


def new_escalator_object(escalator: Escalator, collection: Collection, scale: float) -> Object:
    """Creates the built-in model, with its origin at the start. `scale` takes metres to Blender's units."""
    x, y, rise = escalator.end - escalator.start
    obj = new_model(escalator.name, np.array([[0, 0, 0], [escalator.length, 0, rise]]) * scale)
    obj.matrix_world = Matrix.Translation((escalator.start * scale).tolist()) @ Matrix.Rotation(
        np.arctan2(y, x), 4, "Z"
    )
    collection.objects.link(obj)
    settings_of(obj).role = "ESCALATOR"
    store_settings(settings := settings_of(obj).escalator, escalator)
    settings.use_landings, settings.landings = (
        bool(escalator.landings),
        escalator.landings or settings.landings,
    )
    update_model(obj, 1 / scale)
    return obj


def update_models(scene: Scene) -> None:
    """Rebuilds each built-in model whose ends, settings or scale have changed."""
    for obj in objects_with_role(scene, "ESCALATOR"):
        update_model(obj, metres_per_unit(scene))


def update_model(obj: Object, metres: float) -> None:
    """Rebuilds a built-in model if need be, so that its steps have their true size and speed in the set."""
    if (ends := marked_ends(obj)) is None or not (may_rewrite(obj) and mesh_data(obj).is_editable):
        return
    matrix, settings = (
        in_metres(placement_of(obj), metres),
        settings_of(obj),
    )
    start, end = transform_points(ends, matrix)
    values = settings_table(settings.escalator, Escalator)
    escalator = Escalator(name="", start=start, end=end, landings=_own_landings(obj), **values)
    if not (SHORTEST / 2 < escalator.length <= limits.ESCALATOR_METRES and np.diff(escalator.incline) > 0.01):
        return
    placed = planar_transforms(np.array([complex(*escalator.entry[:2])]), np.angle([escalator.direction]))[0]
    placed[2, 3] = escalator.entry[2]
    to_local = safe_inverse(matrix) @ placed
    measures = [escalator.length, escalator.rise, *escalator.incline, escalator.speed, escalator.width]
    digest = digest_of_data([_coarse(measures), _coarse(to_local * metres)]).hex()
    if mesh_data(obj).get(_BUILT_FOR) != digest:
        obj.data = mesh = mesh_data(obj).copy() if mesh_data(obj).users > 1 else mesh_data(obj)
        build_model(mesh, ends, escalator, to_local)
        mesh[_BUILT_FOR] = digest


def _own_landings(obj: Object) -> tuple[float, float] | None:
    settings = settings_of(obj).escalator
    first, last = map(without_float_noise, settings.landings)
    return (first, last) if settings.use_landings else None


def _coarse(metres: object) -> Floats:
    """Rounds to a millimetre, so that moving an object as a whole rebuilds nothing."""
    return np.round(np.asarray(metres, float) + 1.7e-4, 3) + 0.0

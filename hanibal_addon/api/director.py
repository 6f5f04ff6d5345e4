"""The part of `api` for the Director: outcomes, what may vary, the search and takes."""

import warnings
from collections.abc import Sequence

import bpy
from bpy.types import NodeTree, Object, Scene, TimelineMarker

from ...sim_core.base.errors import HanibalError, suggest_name
from ...sim_core.base.stepwise import run_to_end
from ...sim_core.scene.outcomes import SearchSettings
from ...sim_core.scene.settings import SettingValue
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.outcomes import read_outcome, read_search_settings, read_varied
from ...sim_core.search.director import Directed
from ...sim_core.search.take import Take
from ...sim_core.simulation.outcomes.results import Measured
from ..blender.stubs import current_scene, not_none
from ..blender.units import metres_per_unit
from ..exchange.read.brain_check import update_property_rows
from ..exchange.read.cues import name_context
from ..exchange.read.director_parameters import Variable, add_varied, default_bounds, variables_of
from ..exchange.write.outcomes import move_to_subject, write_outcome
from ..properties.access import ENTITY_ROLES, is_brain, role_of, settings_of
from ..properties.cues import cue_kind_of
from ..properties.declared import settings_table
from ..properties.director import director_of, outcomes_in, result_of
from ..tools.director import apply_take, direct_steps, run_of, takes_steps
from . import require
from .arguments import active_collection, editable_scene, named_arguments, objects_by_name, to_plain_data
from .direction import Agent, selection_arguments
from .setting_keywords import takes_settings

# The core's reader needs a camera's pose. The outcome's object points to the real camera instead.
_ANY_CAMERA = {"position": [0, 0, 0], "rotation": [0, 0, 0]}


def add_outcome(
    kind: str = "measure",
    *,
    frame: int | None = None,
    frames: Sequence[int] | None = None,
    over: str | None = None,
    min: float | None = None,
    max: float | None = None,
    value: float | None = None,
    tolerance: float | None = None,
    weight: float = 1,
    measure: str | None = None,
    state: str | None = None,
    place: Object | Sequence[float] | None = None,
    camera: Object | None = None,
    region: Sequence[float] | None = None,
    group: str | Sequence[str] | None = None,
    agents: Agent | Sequence[Agent] | None = None,
    zone: Object | None = None,
    where: str | None = None,
    name: str = "Outcome",
) -> Object:
    """Adds an outcome, with the keys of a scene file. `camera` is an object: by default the scene's."""
    scene = editable_scene()
    if camera is not None and require.any_object(camera, "a camera").type != "CAMERA":
        raise HanibalError(f'"{camera.name}" is not a camera. Choose another.')
    place_object = require.not_removed(place) if isinstance(place, Object) else None
    arguments = named_arguments(
        "outcome",
        name,
        **{"kind": kind, "frame": frame, "frames": frames, "over": over, "weight": weight},
        **{"min": min, "max": max, "value": value, "tolerance": tolerance},
        **{"measure": measure, "state": state, "region": region},
        place=[0, 0] if place_object and role_of(place_object) not in ENTITY_ROLES else place,
        camera=_ANY_CAMERA if camera or kind == "in_frame" else None,
        **selection_arguments(group, agents, zone, where),
    )
    outcome, scale = read_outcome(name, arguments, name_context(scene)), 1 / metres_per_unit(scene)
    emitters, entities = objects_by_name("EMITTER"), objects_by_name(*ENTITY_ROLES)
    obj = write_outcome(outcome, emitters, entities, active_collection(), scale)
    stored = settings_of(obj).outcome
    stored.camera, stored.place = camera, place_object or stored.place
    if isinstance(outcome.place, tuple):
        obj.location = outcome.place
    if value is not None:
        stored.wanted, stored.value, stored.tolerance = "VALUE", value, tolerance or 0
    move_to_subject(obj, scene, scale)
    return obj


def outcomes() -> list[Measured]:
    """Returns what each outcome came to in the last bake or preview."""
    return list(filter(None, map(result_of, outcomes_in(current_scene()))))


def vary(
    owner: Object | NodeTree | TimelineMarker | None,
    property: str | None = None,
    range: Sequence[float] | None = None,
    *,
    setting: str | None = None,
    step: float = 0,
) -> None:
    """Lets the Director vary a property or a setting, or changes its range. None stands for the world."""
    scene = editable_scene()
    if isinstance(owner, Object):
        update_property_rows([require.role(owner, "an emitter or an entity", "EMITTER", *ENTITY_ROLES)])
    elif isinstance(owner, TimelineMarker):
        if cue_kind_of(owner) == "NONE":
            raise HanibalError(f'The marker "{owner.name}" is no event or direction. Choose another.')
    elif not (owner is None or (isinstance(owner, NodeTree) and is_brain(require.not_removed(owner)))):
        raise HanibalError(f"Nothing of {owner!r} can vary. Give an object, a brain, a marker or None.")
    arguments = Table({"property": property, "setting": setting}, "vary")
    key = arguments.one_of("property", "setting")
    variable = Variable(owner or scene, key == "setting", arguments.text(key))
    known = [other.what for other in variables_of(variable.data) if other.is_setting == variable.is_setting]
    if variable.what not in known:
        fault = f'"{variable.owner_name}" has no {key} "{variable.what}" that can vary.'
        arguments.fail(f"{fault} {suggest_name(variable.what, known)}")
    not_none(bpy.context.view_layer).update()
    bounds = to_plain_data(default_bounds(scene, variable) if range is None else range)
    checked = read_varied(Table({"property": variable.what, "range": bounds, "step": step}, "vary"))
    add_varied(scene, variable, checked.range, checked.step)


@takes_settings(SearchSettings, only_changes=True)
def direct(*, workers: int | None = None, **settings: SettingValue) -> Directed:
    """Searches for a take that meets the outcomes. It blocks, and changes nothing in the scene.

    Settings that are left out are as the Director's panel has them.
    """
    scene = current_scene()
    changes = {key: value for key, value in settings.items() if value is not None}
    stored = settings_table(director_of(scene), SearchSettings)
    search = read_search_settings(Table(stored | changes, "direct"))
    return run_to_end(direct_steps(scene, workers_for(scene, workers), search, is_interactive=False))


def takes(count: int = 12, *, settings: bool = False, workers: int | None = None) -> list[Take]:
    """Simulates and returns `count` takes, of which the first is the scene as it is.

    The others have the following seeds, or with `settings`, values spread over what may vary.
    """
    scene = current_scene()
    steps = takes_steps(scene, count, workers_for(scene, workers), settings=settings, is_interactive=False)
    return run_to_end(steps)


def apply(result: Directed | Take) -> None:
    """Writes the values and the seed of the last search's result, or of one of the last takes."""
    scene, take = editable_scene(), result.take if isinstance(result, Directed) else result
    for run in filter(None, (run_of(scene, "search"), run_of(scene, "takes"))):
        if any(take is known for known in (run.best, *run.takes)) and take is not None:
            if note := apply_take(scene, run, take):
                warnings.warn(note, stacklevel=2)
            return
    raise HanibalError("This is not from this scene's last search or last takes. Run them again.")


def workers_for(scene: Scene, workers: int | None = None) -> int | None:
    """Returns `workers`, or else the number that the Director's panel sets, if any. Not public."""
    director = director_of(scene)
    return director.workers if workers is None and director.use_workers else workers

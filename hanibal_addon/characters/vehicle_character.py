"""Takes a model in as a vehicle: surveys a copy of it, tells what was found, and builds agents' parts."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from bpy.types import ID, Object, Scene

from ...sim_core.animation.vehicles.chassis import Chassis, JointKind
from ...sim_core.animation.vehicles.search.measures import chassis_of, likely_scale, measures_of
from ...sim_core.animation.vehicles.search.survey import Survey, survey_model
from ...sim_core.base.arrays import Floats
from ...sim_core.base.cache import digest_of_data, get_or_build
from ...sim_core.base.errors import HanibalError
from ...sim_core.scene_file.common.text import Document
from ..blender.job_data import temporary_data
from ..blender.stubs import not_none
from ..blender.units import metres_per_unit
from ..evaluation.render_scene import open_render_scene
from ..properties.access import check_format, settings_of
from ..properties.character_parts import parts_of
from .analysis import new_root, part_visibility, posable_copy, raise_if_missing_or_deleted
from .body_size import store_body_size
from .clips import ROLE_WORDS, actions_of_parts, has_word
from .origin_and_facing import direction_label
from .variation import PartOption, Variation, read_recolours, read_variation
from .vehicles.gathering import possible_models
from .vehicles.jointed_copy import JointedCopy
from .vehicles.model_reader import DrawnMesh, drawn_meshes, model_mesh

_CREATURE_WORDS = " ".join(ROLE_WORDS[role] for role in ("WALK", "FLAP"))
NO_WHEELS = (
    "Each must be round, loose from the body or on a bone of its own, and on the ground. "
    "Under Vehicle, name its wheels, or switch Needs Wheels off."
)


class SurveyedCopy(NamedTuple):
    survey: Survey
    parts: list[Object]  # copies of the model's objects
    is_shown: list[bool]
    matrices: list[Floats]  # of the parts
    drawn: list[DrawnMesh]


class VehicleParts(NamedTuple):
    copy: JointedCopy
    root: Object
    chassis: Chassis
    sizes: Document  # its part of the character's table in a scene file
    variation: Variation


def find_model(obj: Object, scene: Scene, *, is_asked: bool) -> tuple[Object, list[Object]] | None:
    """Returns the root and the loose objects of the vehicle that an object is part of, or None.

    Unless the artist has asked for a vehicle, it must be plainly one, and have no walk.
    """
    own = parts_of(obj)
    if not is_asked and any(has_word(action.name, _CREATURE_WORDS) for action in actions_of_parts(own)):
        return None
    is_alone = not is_asked and (obj.type == "ARMATURE" or actions_of_parts(own))
    fallback = None
    for root, loose in [(obj, [])] if is_alone else possible_models(obj, scene):
        parts = list(dict.fromkeys(part for each in (root, *loose) for part in parts_of(each)))
        with _surveyed(parts, scene, None, []) as copy:
            if copy is None:
                continue
            if is_asked and not loose:
                if len(copy.survey.axles) > 1:
                    return root, loose
                fallback = (root, loose) if copy.survey.wheels else fallback
            elif _is_plainly_part(obj, root, parts, copy):
                return root, loose
    return fallback


def _is_plainly_part(obj: Object, root: Object, parts: list[Object], copy: SurveyedCopy) -> bool:
    """Tells whether a model is plainly a vehicle, and an object more than something that lies against it."""
    joints = zip(copy.drawn, copy.survey.joint_of, strict=True)
    moves = any(parts[drawn.part] == obj and joint_of.any() for drawn, joint_of in joints)
    return copy.survey.is_plainly_vehicle and (moves or obj in (root, *root.children_recursive))


def make_vehicle(character: Object, loose: Sequence[Object] = ()) -> None:
    """Marks a character as a vehicle, of which these objects are parts although they do not hang from it."""
    vehicle = settings_of(character).character.vehicle
    vehicle.is_vehicle = True
    for obj in loose:
        if all(row.part != obj for row in vehicle.parts):
            vehicle.parts.add().part = obj


def measure_vehicle(character: Object, scene: Scene, *, may_resize: bool) -> None:
    """Stores what is found of a vehicle for the sidebar, and gives one of no real size a Height."""
    settings, metres = settings_of(character).character, metres_per_unit(scene)
    vehicle = settings.vehicle
    with _surveyed_character(character, scene, []) as copy:
        survey, modelled = copy.survey, float(copy.survey.size[2])
        is_root = parts_of(character)[0] == character
        into_object = np.linalg.pinv(survey.matrix @ copy.matrices[0]) @ np.diag([modelled] * 3 + [1])
    if may_resize and not settings.height and (scale := likely_scale(survey, metres)):
        settings.height = settings.guessed_height = modelled * scale / metres
        settings.modelled_height = modelled
    chassis, height = _chassis(character, survey, metres)
    store_body_size(settings, _sizes(chassis, height))
    vehicle.length_share, vehicle.found_matrix = chassis.length / height, (into_object * is_root).ravel()
    vehicle.found_wheels.clear()
    for wheel in survey.wheels:
        vehicle.found_wheels.add().shares = (
            np.array([*wheel.center[:2], wheel.radius, wheel.width]) / modelled
        )
    if not vehicle.use_seats:
        vehicle.seats.clear()
        for seat in chassis.seats:
            vehicle.seats.add().shares = seat.surface.point / height
    settings.measures = "\n".join(_findings(survey, chassis, height))
    is_faulty = vehicle.needs_wheels and not survey.wheels
    settings.notes = f'"{character.name}" has no wheels. {NO_WHEELS}' * is_faulty


def build_vehicle(character: Object, scene: Scene, created: list[ID]) -> VehicleParts:
    """Builds the objects that a vehicle's agents copy. All new data is added to `created`."""
    originals, metres = parts_of(character), metres_per_unit(scene)
    with _surveyed_character(character, scene, created) as copy:
        survey = copy.survey
        if not survey.wheels and settings_of(character).character.vehicle.needs_wheels:
            raise HanibalError(f'Vehicle "{character.name}" has no wheels. {NO_WHEELS}')
        chassis, height = _chassis(character, survey, metres)
        scale, root = height / metres / survey.size[2], new_root(created)
        jointed = JointedCopy(survey, chassis, scale, metres, root, created)
        for drawn, joint_of in zip(copy.drawn, survey.joint_of, strict=True):
            jointed.add_mesh(drawn, originals[drawn.part].name, joint_of)
        for index, part in enumerate(copy.parts):
            if part.type in ("LIGHT", "EMPTY") and copy.is_shown[index]:
                jointed.add_to_body(part, originals[index].name, index, copy.matrices[index])
    variation = read_variation(character, originals, originals, (), scale, scene, created)

    def copies_of(option: PartOption) -> PartOption:
        return option._replace(
            parts=frozenset(at for at, of in enumerate(jointed.sources) if of in option.parts)
        )

    groups = {name: list(map(copies_of, options)) for name, options in variation.groups.items()}
    variation = dataclasses.replace(
        variation, groups=groups, recolours=read_recolours(character, jointed.parts)
    )
    return VehicleParts(jointed, root, chassis, _sizes(chassis, height), variation)


@contextmanager
def _surveyed_character(character: Object, scene: Scene, created: list[ID]) -> Iterator[SurveyedCopy]:
    check_format(character)
    raise_if_missing_or_deleted(character, originals := parts_of(character))
    with _surveyed(originals, scene, character, created) as copy:
        if copy is None:
            fault = "has no solid shape, or a NaN (not a number) in it"
            raise HanibalError(f'Vehicle "{character.name}" {fault}. Mend it, or choose another model.')
        yield copy


@contextmanager
def _surveyed(
    originals: list[Object], scene: Scene, character: Object | None, created: list[ID]
) -> Iterator[SurveyedCopy | None]:
    """Yields a copy with a character's corrections, or None. Meshes that come into use go to `created`."""
    settings = character and settings_of(character).character
    rows = [row for row in settings.vehicle.parts if row.part and row.kind != "AUTO"] if settings else []
    declared: dict[Object | None, str] = {
        part: row.kind for row in rows for part in not_none(row.part).children_recursive
    }
    declared |= {row.part: row.kind for row in rows}
    is_shown = part_visibility(originals, [row.part for row in settings.parts] if settings else ())
    with temporary_data() as temporary:
        with posable_copy(originals, scene, temporary) as poser:
            poser.remove_constraints()
        with open_render_scene(scene, [poser.root, *poser.parts]) as scratch:
            scratch.go_to(0)
            drawn = drawn_meshes(scratch, poser.parts, is_shown, temporary)
            matrices = [np.array(scratch.evaluated(part).matrix_world, float) for part in poser.parts]
        owners = [originals[each.part] for each in drawn]
        meshes = [
            model_mesh(each, of.name, declared.get(of, "")) for each, of in zip(drawn, owners, strict=True)
        ]
        points = np.concatenate([np.zeros((0, 3)), *(mesh.vertices for mesh in meshes)])
        if not (len(points) and np.isfinite(points).all() and np.ptp(points, axis=0).all()):
            yield None
            return
        turn, uid = (settings.turn if settings else 0), originals[0].session_uid
        survey = get_or_build(
            f"vehicle {uid}", digest_of_data((meshes, turn)), lambda: survey_model(meshes, turn)
        )
        yield SurveyedCopy(survey, poser.parts, is_shown, matrices, drawn)
        used = {obj.data for obj in created if isinstance(obj, Object)}
        for mesh in [data for data in temporary if data in used]:
            temporary.remove(mesh)
            created.append(mesh)


def _chassis(character: Object, survey: Survey, metres: float) -> tuple[Chassis, float]:
    """Returns a character's chassis, and its height in metres."""
    settings = settings_of(character).character
    height = float(settings.height or survey.size[2]) * metres
    rows = settings.vehicle.seats if settings.vehicle.use_seats else ()
    return chassis_of(
        survey, height / survey.size[2], [np.array(row.shares[:]) * height for row in rows]
    ), height


def _sizes(chassis: Chassis, height: float) -> Document:
    measures = measures_of(chassis)
    ends = dict.fromkeys(("front", "back"), measures.length / 2)
    return {
        "height": max(round(height, 4), 0.001),
        "width": measures.width,
        **ends,
        "vehicle": measures._asdict(),
    }


def _findings(survey: Survey, chassis: Chassis, height: float) -> Iterator[str]:
    def counted(count: int, noun: str) -> str:
        return f"{count} {noun}{'s' * (count != 1)}"

    yield f"{chassis.length:.2f} by {chassis.width:.2f} m, {height:.2f} m tall"
    x, y = survey.matrix[0, :2]
    is_upright = survey.matrix[2, 2] > 0.99
    yield f"Facing {direction_label(math.atan2(y, x))}" if is_upright else "Set on its wheels"
    yield f"{counted(len(survey.wheels), 'wheel')} on {counted(len(survey.axles), 'axle')}"
    extras = {
        JointKind.FORK: "a fork",
        JointKind.STEERING_WHEEL: "a steering wheel",
        JointKind.CRANK: "pedals",
    }
    found = [name for kind, name in extras.items() if chassis.joints_of(kind)]
    yield ", ".join([counted(len(chassis.seats), "seat"), *found])

"""The part of `api` that fills a floor with a living crowd."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Matrix, Vector

from ...sim_core.base import limits
from ...sim_core.base.arrays import Bools, Floats
from ...sim_core.base.errors import HanibalError
from ...sim_core.scene.model import Emitter
from ...sim_core.scene_file.common.table import Table
from ..blender.geometry import Geometry, new_mesh
from ..blender.stubs import current_context, mesh_data
from ..blender.time_stretching import shot_frames
from ..blender.units import metres_per_unit
from ..characters.body_mapping import is_humanoid_character
from ..characters.clips import is_still
from ..evaluation.scratch_scene import ViewportScene
from ..exchange.common.new_objects import link_with_role
from ..exchange.common.place_objects import PlaceObjects
from ..exchange.geometry.shapes import ShapeReader
from ..exchange.read.brain_check import update_property_rows
from ..exchange.read.environment import SetReader
from ..properties.access import (
    characters_of,
    may_rewrite,
    objects_with_role,
    role_of,
    set_characters,
    settings_of,
)
from ..properties.character_parts import character_root
from ..properties.declared import store_values
from ..properties.property_rows import set_value
from ..tools.ready.floor_plan import WAY_RADIUS, FloorPlan, Squares, Surface
from ..tools.ready.scenery import geometry_of, things_on
from ..tools.ready.swapping import fit_to_people, slow_down_for_short_cast
from ..tools.seating import make_likely_seats
from . import require
from .arguments import as_list, as_weights, editable_scene
from .environment import add_target
from .places import add_place
from .ready import add_built_in, as_character

_MARK = "hanibal_populated"  # on the emitters that were made here
_LEAST_AREA_EACH = 0.6  # square metres
_FRIENDS, _PREROLL, _STAY = 0.4, 8.0, 90.0
_FLOW = 0.3  # people a second who leave by one way, while as many come in
_PEOPLE_FOR_A_CHAT, _MOST_CHATS = 15, 60
_SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2


def populate(
    floor: Object | Sequence[Object], count: int = 50, *, character: Object | Sequence[Object] | None = None
) -> Object:
    """Fills a floor, or several, with so many citizens, and returns their emitter.

    It adds ground, obstacles, seats, chats, ways in and out, and people if the file has none. On a floor that
    it has filled before, it changes that crowd's number, and takes in what has been put there since.
    """
    scene = editable_scene()
    count = Table({"count": count}, "populate").integer("count", least=1, most=limits.AGENTS)
    shapes = _floor_shapes(as_list(floor), scene)
    cast = _checked_cast(character)
    things, surface = things_on(shapes, scene), Surface(list(shapes.values()))
    fixed = [obj for obj in things if not may_rewrite(obj)]
    roles = {obj: "OBSTACLE" for obj in things if obj not in fixed} | dict.fromkeys(shapes, "GROUND")
    plan = _plan_with_roles(roles, surface, count, scene)
    for obj in fixed:
        warnings.warn(f'"{obj.name}" is linked, so people walk through it. Make it local.', stacklevel=2)
    earlier = (obj for obj in objects_with_role(scene, "EMITTER") if obj.get(_MARK) and may_rewrite(obj))
    emitter = next((obj for obj in earlier if _lies_on(obj, surface, scene)), None)
    home = emitter.users_collection[0] if emitter else _new_collection(scene)
    # Asked before there are seats: those alone give too little to do.
    has_places = any(_lies_on(obj, surface, scene) for obj in objects_with_role(scene, "PLACE"))
    with suppress(HanibalError):  # There are no seats in it.
        make_likely_seats(scene, [obj for obj in things if obj not in fixed], home)
    if emitter is None:
        _start_under_way(scene)
        emitter = _new_emitter(home)
        ways = _add_ways(plan, count, surface, home, scene)
        if not has_places and count > 3:
            _add_chats(plan, count, ways, home, scene)
        cast = cast or _usual_cast(plan.squares.centers.min(axis=0), scene)
    _fit_emitter(emitter, plan.squares, count, surface, scene)
    if cast:
        notes: list[str] = []
        weights = {as_character(root, scene, notes): weight for root, weight in cast.items()}
        sits = any(settings_of(obj).place.kind == "SEAT" for obj in objects_with_role(scene, "PLACE"))
        notes += fit_to_people(weights, scene, sits=sits)
        set_characters(settings_of(emitter).emitter, weights)
        for note in notes:
            warnings.warn(note, stacklevel=2)
    update_property_rows([emitter])
    if cast:
        slow_down_for_short_cast(settings_of(emitter).emitter, scene)
    return emitter


def _floor_shapes(floors: list[object], scene: Scene) -> dict[Object, Geometry]:
    """Checks the floors, and returns their geometry."""
    objects = [require.environment_object(obj, "a floor") for obj in floors]
    if not objects:
        raise HanibalError("There is no floor to populate. Select a mesh for people to walk on.")
    shapes = geometry_of(objects, scene)
    for obj in objects:
        if obj.name not in scene.objects or obj not in shapes:
            raise HanibalError(
                f'"{obj.name}" has no faces in this scene to walk on. Choose a mesh as the floor.'
            )
        if role_of(obj) not in ("NONE", "GROUND", "OBSTACLE"):
            fault = f'"{obj.name}" has the role {role_of(obj).capitalize()}, so it cannot be the floor.'
            raise HanibalError(f"{fault} Choose another mesh.")
    return shapes


def _checked_cast(character: object) -> dict[Object, float]:
    weights = as_weights([] if character is None else character, "populate")
    cast = {
        character_root(require.unbaked_object(obj, "a character")): weight for obj, weight in weights.items()
    }
    for root in cast:
        if role_of(root) not in ("NONE", "CHARACTER"):
            raise HanibalError(f'"{root.name}" has another role. Choose a rig that has none.')
    return cast


def _plan_with_roles(roles: dict[Object, str], surface: Surface, count: int, scene: Scene) -> FloorPlan:
    """Gives objects their roles, and plans the floor. If the crowd cannot fit, it undoes that and raises."""
    before = {obj: role_of(obj) for obj in roles}
    try:
        for obj, role in roles.items():
            settings_of(obj).role = role
        scenery = SetReader(scene)
        reader = ShapeReader(ViewportScene(current_context()), metres_per_unit(scene), scenery.objects)
        scenery.heroes = {}
        document = scenery.still_document(reader)
        document["obstacle"] = [table for table in document["obstacle"] if not table["heeded_by"]]
        document["obstacle"] += [_mesh_table(*pair) for pair in enumerate(_furniture(scene))]
        plan = FloorPlan(document, surface)
        if count > (most := int(plan.squares.area / _LEAST_AREA_EACH)):
            name = next(obj.name for obj, role in roles.items() if role == "GROUND")
            raise HanibalError(
                f'"{name}" has {plan.squares.area:,.0f} m² to walk on, which holds {most:,} people, '
                f"not {count:,}. Lower the number, or choose a larger and more level floor."
            )
    except BaseException:
        for obj, role in before.items():
            settings_of(obj).role = role
        raise
    return plan


def _furniture(scene: Scene) -> list[Geometry]:
    """Returns the shapes of the furniture of the scene's places."""
    parts = [
        part
        for each in PlaceObjects(scene).parts.values()
        for part in each.furniture
        if role_of(part) != "OBSTACLE"
    ]
    return list(geometry_of([part for part in parts if role_of(part) != "GROUND"], scene).values())


def _mesh_table(number: int, shape: Geometry) -> dict[str, object]:
    return {"name": f"furniture/{number}", "mesh": {"vertices": shape.vertices, "faces": shape.triangles}}


def _lies_on(obj: Object, surface: Surface, scene: Scene) -> bool:
    """Tells whether an object, or any of a sample of its faces, lies on a floor or just above it."""
    faces = mesh_data(obj).polygons if obj.type == "MESH" else ()
    points = [faces[index].center for index in range(0, len(faces), len(faces) // 50 + 1)] or [Vector()]
    in_metres = np.array([obj.matrix_world @ point for point in points]) * metres_per_unit(scene)
    return bool(surface.is_under(in_metres, below=2.2).mean() > 0.1)


def _new_collection(scene: Scene) -> Collection:
    home = bpy.data.collections.new("Population")
    scene.collection.children.link(home)
    return home


def _move_to(home: Collection, obj: Object) -> None:
    for member in (obj, *obj.children_recursive):
        for collection in member.users_collection:
            collection.objects.unlink(member)
        home.objects.link(member)


def _start_under_way(scene: Scene) -> None:
    """Gives a scene a pre-roll if it has none. Other crowds then start on its first frame, as they did."""
    if not settings_of(scene).preroll:
        for obj in objects_with_role(scene, "EMITTER"):
            if may_rewrite(obj) and not (other := settings_of(obj).emitter).use_start_frame:
                other.use_start_frame, other.start_frame = True, shot_frames(scene).start
        settings_of(scene).preroll = _PREROLL


def _new_emitter(home: Collection) -> Object:
    emitter = link_with_role(
        bpy.data.objects.new("Citizens", bpy.data.meshes.new("Citizens")), "EMITTER", home
    )
    emitter[_MARK], emitter.display_type, stored = True, "BOUNDS", settings_of(emitter).emitter
    stored.preset = "citizen"
    store_values(stored, Emitter, {"friends": _FRIENDS, "come_back_by_exits": True})
    return emitter


def _fit_emitter(emitter: Object, squares: Squares, count: int, surface: Surface, scene: Scene) -> None:
    """Spreads an emitter over the squares, with a stay that is long enough for the ways out to cope."""
    corners = (squares.centers[:, None] + _SQUARE * squares.sides[:, None, None]).reshape(-1, 3)
    corners = corners / metres_per_unit(scene)
    middle, old = (corners.min(axis=0) + corners.max(axis=0)) / 2, mesh_data(emitter)
    emitter.data = new_mesh("Citizens", corners - middle, np.arange(len(corners)).reshape(-1, 4))
    emitter.parent, emitter.matrix_world = None, Matrix.Translation(middle.tolist())
    if not old.users:
        bpy.data.meshes.remove(old)
    mesh_data(emitter).name = emitter.name
    stored = settings_of(emitter).emitter
    stored.count = count
    current_context().view_layer.update()
    ways, row = len(_ways_on(surface, scene)), stored.properties.get("stay")
    is_ours = stored.preset == "citizen" and not stored.brain and not (row and row.is_set)
    if is_ours and ways and (stay := count / (ways * _FLOW)) > _STAY:
        set_value(stored.properties, "stay", float(math.ceil(stay)))


def _ways_on(surface: Surface, scene: Scene) -> list[Object]:
    targets = (
        obj for obj in objects_with_role(scene, "TARGET") if settings_of(obj).target.arrival == "RESPAWN"
    )
    return [obj for obj in targets if _lies_on(obj, surface, scene)]


def _add_ways(plan: FloorPlan, count: int, surface: Surface, home: Collection, scene: Scene) -> Floats:
    """Adds ways in and out, unless the floor has some. Returns where they are, in metres."""
    metres = metres_per_unit(scene)
    if ways := _ways_on(surface, scene):
        return np.array([obj.matrix_world.translation for obj in ways]) * metres

    def are_seen(points: Floats) -> Bools:
        if not scene.camera or scene.camera.type != "CAMERA":
            return np.zeros(len(points), bool)
        # A way is seen if anything round it is, up to the height of a head.
        around = [(x, y, z) for x in (-1.5, 1.5) for y in (-1.5, 1.5) for z in (0, 2)]
        corners = ((points[:, None] + np.array(around)) / metres).reshape(-1, 3).tolist()
        view = np.array(
            [world_to_camera_view(scene, scene.camera, Vector(each)) for each in corners]
        ).reshape(-1, 3)
        return (
            ((np.abs(view[:, :2] - 0.5) < 0.5).all(axis=1) & (view[:, 2] > 0))
            .reshape(-1, len(around))
            .any(axis=1)
        )

    ground = list(geometry_of(objects_with_role(scene, "GROUND"), scene).values())
    solids = [*geometry_of(objects_with_role(scene, "OBSTACLE"), scene).values(), *_furniture(scene)]
    wanted = int(np.clip(count / (_STAY * _FLOW), 4, 24))
    points = plan.ways_out(wanted, Surface(ground), Surface([*ground, *solids]), are_seen)
    for point in points / metres:
        _move_to(home, add_target(point.tolist(), WAY_RADIUS / metres, respawn=True, name="Way in and out"))
    return points


def _add_chats(plan: FloorPlan, count: int, ways: Floats, home: Collection, scene: Scene) -> None:
    centers = plan.chat_centers(min(math.ceil(count / _PEOPLE_FOR_A_CHAT), _MOST_CHATS), ways)
    if len(centers):
        _move_to(home, add_place("chat", (centers / metres_per_unit(scene)).tolist(), name="Chats"))


def _usual_cast(corner: Floats, scene: Scene) -> dict[Object, float]:
    """Returns the file's humanoids, or else its idle animated characters, or else new built-in people."""
    own = objects_with_role(scene, "CHARACTER")
    emitters = (settings_of(obj).emitter for obj in objects_with_role(scene, "EMITTER"))
    busy = {character for emitter in emitters for character in characters_of(emitter)}
    cast = list(filter(is_humanoid_character, own)) or [
        obj for obj in own if obj not in busy and not is_still(obj)
    ]
    for number, name in enumerate(() if cast else ("man", "woman")):
        cast.append(add_built_in(name))
        # They wait beside the floor.
        cast[-1].location = ((corner + np.array([number + 3, -3, 0])) / metres_per_unit(scene)).tolist()
    return dict.fromkeys(cast, 1.0)

"""Ground objects that are keyed, parented, driven or constrained, measured on the evaluated agents."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support.blender import add_cube, add_mesh, evaluated, go_to, places
from support.decks import rectangle


def add_floor(name, *sides):
    return api.add_ground(add_mesh(name, rectangle(*sides), [range(4)]))


def add_empty(name):
    bpy.context.scene.collection.objects.link(empty := bpy.data.objects.new(name, None))
    return empty


def key(obj, path, keys):
    for frame, value in keys.items():
        setattr(obj, path, value)
        obj.keyframe_insert(path, frame=frame)
    go_to(1)


def parent_to(parent, *children):
    for child in children:
        child.parent, child.matrix_parent_inverse = parent, evaluated(parent).matrix_world.inverted()


def seen_from(obj, points, frames):
    """Takes points by frame to where they would be if the object had stayed as it is on frame 1."""
    go_to(1)
    first, seen = np.array(evaluated(obj).matrix_world), []
    for frame, row in zip(frames, points, strict=True):
        go_to(frame)
        matrix = first @ np.array(evaluated(obj).matrix_world.inverted())
        seen.append(row @ matrix[:3, :3].T + matrix[:3, 3])
    return np.array(seen)


def add_hull():
    """It travels 40 m, turns by 60 degrees and rolls by 10 either way."""
    hull = add_empty("Hull")
    key(hull, "location", {1: (0, 0, 0), 120: (40, 10, 0.5)})
    rolls = {1: (0, 0, 0), 30: (10, 0, 15), 80: (-10, 2, 40), 120: (0, 0, 60)}
    key(hull, "rotation_euler", {frame: np.radians(angles) for frame, angles in rolls.items()})
    return hull


@pytest.mark.parametrize("unit", [1, 0.01])
def test_what_is_parented_to_a_ship_works_on_it_and_survives_a_scene_file(scene, unit, tmp_path):
    scene.frame_end, frames = 120, range(1, 121, 7)
    deck, house = add_floor("Deck", -6, -3, 6, 3), api.add_obstacle(add_cube((0, 0, 1), (0.6, 0.6, 1)))
    bench = api.add_seats(add_cube((-3, 2.5, 0.225), (0.8, 0.2, 0.225)))
    bow = api.add_target((2, 0, 0))
    emitters = [api.add_emitter([point], goal=goal) for point, goal in (((-2, 0.1), bow), ((-3, 1), bench))]
    parent_to(hull := add_hull(), deck, house, bench, bow, *emitters)
    hull.parent = world = add_empty("World")
    world.scale, scene.unit_settings.scale_length = [1 / unit] * 3, unit
    assert api.check_routes() == []
    recording = api.bake()
    assert (recording.support == 0).all() and str(recording.supports[0]) == "Deck"
    own = seen_from(hull, places(api.agents(), frames), frames) * unit
    assert np.abs(own[..., 2]).max() < 0.01
    assert np.abs(own[:, 0, :2]).max(axis=1).min() > 0.75
    assert np.linalg.norm(own[-1, 0] - [2, 0, 0]) < 0.3
    assert recording.seat[-1, 1, 0] > 0 and abs(own[-1, 1, 1] - 2.5) < 0.2
    if unit == 1:
        api.export_scene(path := tmp_path / "ship.toml")
        bpy.context.window.scene = bpy.data.scenes.new("Again")
        api.import_scene(path)
        assert np.abs(api.bake().position - recording.position).max() < 0.1


def keyed(lift):
    key(lift, "location", {72: (0, 0, 0), 108: (0, 0, 4)})


def driven(lift):
    lift.driver_add("location", 2).driver.expression = "4 * smoothstep(72, 108, frame)"


def constrained(lift):
    keyed(winch := add_empty("Winch"))
    lift.constraints.new("COPY_LOCATION").target = winch


def hooked(lift):
    hook = lift.modifiers.new("Hook", "HOOK")
    hook.object = winch = add_empty("Winch")
    hook.vertex_indices_set(range(4))
    keyed(winch)


@pytest.mark.parametrize("how", ["driven", "constrained", "hooked"])
def test_a_lift_takes_people_up_however_it_is_animated(scene, how):
    scene.frame_end = 185
    add_floor("Below", -5, -3, 0, 3), add_floor("Above", -5, -3, 0, 3, 4)
    lift = add_floor("Lift", 0, -1, 2, 1)
    api.add_emitter([(-1.2, 0)], goal=api.add_target((-3, 0, 4), name="Upstairs"))
    assert [finding.name for finding in api.check_routes()] == ["Upstairs"]
    globals()[how](lift)
    assert api.show_routes() == []
    api.bake()
    below, riding, above = places(api.agents(), [1, 90, 185])[:, 0]
    assert (below[2], riding[2], above[2]) == pytest.approx((0, 2, 4), abs=0.02)
    assert riding[0] > 0.2 > -0.5 > above[0]

"""A directed shot is the same from its file, in Blender, and exported again."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.sim_core.scene_file.common.text import write_document
from support.blender import all_data, save_and_reopen
from support.directing import image_of, simulated
from support.shots import box, run, target, walkers

CUBE = {
    "vertices": [[x, y, z] for x in (60, 64) for y in (0, 4) for z in (0, 4)],
    "faces": [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]],
}
SHEET = {"vertices": [[70, 0, 0], [78, 0, 0], [78, 8, 0], [70, 8, 0]], "faces": [[0, 1, 2], [0, 2, 3]]}
READER = {
    "properties": {
        "heat": {"default": 0, "cap": [0, 3]},
        "way": [0, 0, 0],
        "team": "a",
        "mood": 0,
        "keen": False,
    },
    "shared": {"rule": 1},
    "state": {"s": {"perform": ['heat = red("Heat") + green("Lean")', 'way = flow("Wind") + flow("Given")']}},
}
DRAWS = {"mood": {"mean": 1, "deviation": 0.5}, "team": {"one_of": ["a", "b"], "weights": [1, 2]}}
MAPPED = {"mood": {"map": "Heat", "min": 2, "max": 3}, "keen": {"map": "Heat", "one_of": [False, True]}}
MOVING = {"frames": [1, 41], "position": [[20, 0], [24, 2]], "rotation": [0, 40], "scale": [20, 30]}
SHOT = {
    "frames": 50,
    "record": ["heat", "way", "mood", "keen", "team"],
    "world": {"properties": {"score": 0}},
    "brain": {"b": READER},
    "target": [target(0, 90), target(-9, 0, "kiosk")],
    "obstacle": [{"center": [0, 3], "radius": 0.5, "heeded_by": "walk"}],
    "emitter": [
        walkers(name="walk", curve=[[-4, 0], [4, 0]], count=4),
        walkers(name="flow", points=[[-20, 0]], rate={"frames": [1, 21], "values": [0, 2]}, count=3),
        {"name": "ranks", "brain": "b", "formation": {"position": [22, 1], "heading": 30}, "count": 6}
        | {"heading": 10, "properties": DRAWS},
        {"name": "logo", "brain": "b", "sample_map": "Logo", "face": [0, 0], "properties": MAPPED},
        {"name": "air", "brain": "idle", "volume": CUBE, "count": 4, "spacing": 1, "face": "Lead"},
        {"name": "thin", "brain": "idle", "mesh": SHEET, "count": 5, "density": {"weights": [0, 1, 1, 0]}},
        {
            "name": "shade",
            "brain": "idle",
            "polygon": box(80, 0, 88, 8),
            "count": 5,
            "density": {"image": [[0, 1]]},
        },
        {"name": "seats", "brain": "idle", "points": [[90, 0], [92, 0]], "normals": [[0, 1], [1, 0]]}
        | {"face_normal": True},
    ],
    "map": [
        {"name": "Heat", "image": "heat#.png", "high": 2, "wrap": "repeat", "track": MOVING},
        {
            "name": "Lean",
            "image": [[0, 0.25, 1], [1, 0.5, 0]],
            "position": [25, 0],
            "scale": 20,
            "shear": [0.5, 0, 0],
        },
    ],
    "field": [
        {
            "name": "Wind",
            "strokes": [[[15, -3], [25, 3]], [[30, 5], [30, -5]]],
            "strength": 0,
            "track": MOVING,
        },
        {"name": "Given", "vectors": [[[1, 0], [0, 2]], [[0, 0], [1, 1]]], "position": [25, 0], "scale": 20},
    ],
    "sample_map": [{"name": "Logo", "image": [[1, 0]], "count": 5, "position": [30, 0], "scale": [8, 4]}],
    "steered": [{"name": "Lead", "curve": [[4, 0], [9, 0], [9, 9]], "speed": 2}],
    "zone": [{"name": "Slow", "position": [-4, 2], "scale": 2, "enter": "speed *= 0.5", "heeded_by": "walk"}],
    "guide": [{"name": "Lane", "curve": [[-20, 0], [-25, 5]], "width": 1, "rotation": 1}],
    "keys": [
        {"entity": "Lead", "property": "speed", "frames": [1, 33], "values": [0, 2]},
        {"entity": "Slow", "property": "active", "frames": [1, 9], "values": [False, True]},
        {"brain": "b", "property": "rule", "frames": [1, 33], "values": [0, 2]},
        {"brain": "pedestrian", "property": "speed", "frames": [1, 33], "values": [1, 2], "upper": [1.5, 2]},
    ],
    "event": [
        {"name": "Tick", "frame": 5, "period": 10, "do": "score += 1"},
        {"name": "Cheer", "frame": 9, "group": "ranks", "where": 'team == "b"', "do": "mood += 1"},
    ],
    "direction": [
        {
            "name": "Keen",
            "level": "motivation",
            "frame": 4,
            "until": 9,
            "group": "ranks",
            "properties": {"keen": True},
        },
        {"name": "Errand", "level": "task", "frame": 20, "agents": "walk 0002", "goal": "kiosk"},
        {"name": "Ride", "level": "direct", "frame": 2, "agents": "walk 0004", "bind": "Lead"},
    ],
    "fix": [{"agent": "air 0001", "path": [[0, -9], [3, -9]], "move": [1, 0], "turn": 20, "delay": 2}],
}


def assert_alike(first, second):
    assert first.entity_names[: len(first.emitter)] == second.entity_names[: len(first.emitter)]
    np.testing.assert_array_equal(first.alive, second.alive)
    np.testing.assert_allclose(first.position, second.position, atol=5e-3)
    np.testing.assert_allclose(first.heading, second.heading, atol=5e-3)
    for name, values in (second.properties | second.shared).items():
        other = (first.properties | first.shared)[name]
        assert (
            (values == other).all() if values.dtype.kind != "f" else np.allclose(values, other, atol=5e-3)
        ), name


@pytest.mark.parametrize("unit", [1, 0.01])
def test_everything_that_directs_goes_in_and_out(scene, tmp_path, unit):
    for number in (1, 2, 3):
        image_of([[0.2 * number, 1], [0, 0.4]]).save(filepath=str(tmp_path / f"heat{number}.png"))
    write_document(SHOT, tmp_path / "shot.toml")
    wanted = sim_core.simulate(sim_core.load_scene(tmp_path / "shot.toml"))
    scene.unit_settings.scale_length = unit
    assert api.import_scene(tmp_path / "shot.toml") == []
    save_and_reopen(tmp_path / "shot.blend")
    assert api.check_brains() == []
    assert_alike(api.bake(), wanted)
    api.export_scene(tmp_path / "again.toml")
    assert_alike(sim_core.simulate(sim_core.load_scene(tmp_path / "again.toml")), wanted)
    imported = bpy.data.collections["shot"].objects
    assert [obj.name for obj in imported if obj.type != "EMPTY" and not obj.hide_render] == []


def test_a_lock_goes_in_and_out(scene, tmp_path):
    shot = {"frames": 30, "emitter": [walkers(name="a", points=[[0, 0], [0, 1]])], "target": [target(9, 0)]}
    sim_core.save_recording(first := run(**shot), tmp_path / "take.npz")
    write_document(
        shot | {"emitter": [walkers(name="a", points=[[5, 5]], lock="take.npz")]}, tmp_path / "a.toml"
    )
    api.import_scene(tmp_path / "a.toml")
    np.testing.assert_allclose(simulated().position, first.position, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.add_map("nowhere.png"), "nowhere.png is missing"),
        (lambda: api.add_zone("atract"), 'Did you mean "attract"'),
        (lambda: api.add_field([[(0, 0)]]), "needs at least 2"),
        (lambda: api.add_guide([(0, 0), (0, 0)]), "has no length"),
        (lambda: api.add_emitter(formation={"shape": "rnig"}, count=3), 'Did you mean "ring"'),
        (
            lambda: api.add_emitter([(0, 0)], density=bpy.data.objects["West"]),
            '"West" is not a parameter map',
        ),
        (
            lambda: api.add_emitter([(0, 0)], properties={"speed": {"map": "M", "min": 0, "max": 1}}),
            "names no",
        ),
        (lambda: api.add_event(1, "x = 1", group="Wets"), 'Did you mean "West"'),
        (lambda: api.add_direction("task", 1), "asks for nothing"),
        (lambda: api.add_direction("task", 1, brain="wandrer"), 'Did you mean "wanderer"'),
        (lambda: api.add_fix(0, hide=True), "There is no bake"),
        (lambda: api.add_fix("West 0001", pace=0), '"pace" is 0'),
        (lambda: api.set_key(bpy.data.objects["West"], "sped", 1, 1), 'no property "sped"'),
        (lambda: api.set_key(bpy.data.objects["West"], "speed", 1, "fast"), "must be a number"),
        (lambda: api.lock(bpy.data.objects["West"]), "There is no bake"),
    ],
)
def test_bad_arguments_change_nothing(scene, call, message):
    api.add_emitter([(0, 0)], name="West")
    before = all_data()
    with pytest.raises(api.HanibalError, match=message):
        call()
    assert all_data() == before and not (scene.timeline_markers or scene.hanibal.fixes or bpy.data.images)

"""Ground, areas, doors, heroes and chains of targets: from objects to a scene and back."""

import json

import bpy
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.sim_core.scene.file import scene_document
from support.shots import scene_of

SQUARE = [[0, 0], [2, 0], [2, 2], [0, 2]]


def as_written(shot):
    return json.loads(json.dumps(scene_document(shot)), parse_float=lambda text: round(float(text), 6))


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_set_comes_back_from_blender_as_it_went_in(scene, tmp_path, unit):
    scene.unit_settings.scale_length = unit
    deck = {"vertices": [[*corner, 3] for corner in SQUARE], "faces": [[0, 1, 2], [0, 2, 3]]}
    shot = scene_of(
        walking={"slope": 33, "step": 0.22, "headroom": 2.1, "detail": 0.05},
        ground=[
            {"name": "deck", "mesh": deck, "cost": 0.7},
            {"name": "hill", "grid": {"corner": [-9, -9], "spacing": 9, "heights": [[0, 0.3, 0]] * 3}},
            {"name": "stairs", "stairs": {"bottom": [8, 1], "top": [2, 1, 3], "width": 2, "steps": 15}},
        ],
        area=[{"name": "mat", "mesh": deck, "cost": 0.1}, {"name": "road", "polygon": SQUARE, "cost": 4.2}],
        obstacle=[
            {"name": "door", "wall": [[0, 0], [0, 2]], "heights": [3, 5.1], "opens": 20, "closes": 60},
            {"name": "lawn", "polygon": SQUARE, "heights": [-0.5, 1], "closes": 0},
            {"name": "post", "center": [4, 4], "radius": 0.3, "heights": [0.1, 2]},
        ],
        target=[
            {"name": "a", "position": [1, 1, 3], "next": ["c", "b"], "wait": {"min": 1.1, "max": 4}},
            {"name": "b", "polygon": [[*corner, 3] for corner in SQUARE], "next": "a", "wait": 2},
            {"name": "c", "position": [-5, 1], "remove": True},
        ],
        emitter=[
            {
                "name": "up",
                "brain": "pedestrian",
                "mesh": deck,
                "count": 3,
                "goal": ["b", "a"],
                "friends": 0.4,
            }
        ],
    )
    sim_core.save_scene(shot, tmp_path / "in.toml")
    assert api.import_scene(tmp_path / "in.toml") == []
    assert as_written(api.read_scene()) == as_written(shot)
    ground = bpy.data.objects["stairs"]
    assert (ground.hide_render, ground.display_type, ground.data.validate()) == (False, "TEXTURED", False)
    assert scene.hanibal.walking.step == pytest.approx(0.22 / unit)

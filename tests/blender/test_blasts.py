"""The Blast as an object: its units, its round trip, its alarm and the Director."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from hanibal.hanibal_addon.ui.overlays import marks
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.blender import evaluated, go_to, joints, rig_of
from support.cast import imported
from support.directing import select


def blast_table():
    (table,) = scene_document(api.read_scene())["blast"]
    return table


@pytest.mark.parametrize("metres", [1, 0.01])
def test_a_blast_survives_a_scene_file_in_any_unit(scene, tmp_path, metres):
    scene.unit_settings.scale_length = metres
    api.add_emitter([(0, 0)], "idle", name="People")
    blast = api.add_blast(
        (2 / metres, 0, 0), frame=10, radius=3 / metres, get_up=0.5, walls_shield=True, heeded_by=["People"]
    )
    table = blast_table()
    assert (table["position"], table["radius"], table["frame"]) == ([2, 0, 0], 3, 10)
    assert (table["get_up"], table["walls_shield"], table["heeded_by"]) == (0.5, True, "People")
    marks.update_marks(bpy.context)
    assert np.abs(marks.shown.marks[blast.name].lines).max(axis=(0, 1)) == pytest.approx([3 / metres] * 3)
    api.export_scene(tmp_path / "shot.toml")
    bpy.data.batch_remove(bpy.data.objects)
    assert api.import_scene(tmp_path / "shot.toml") == []
    assert blast_table() == table
    bpy.data.objects.remove(bpy.data.objects["Blast"])
    bpy.ops.hanibal.add_control(role="BLAST")
    assert blast_table()["radius"] == 5


def test_one_click_adds_an_alarm_that_keeps_to_its_blast(scene):
    api.add_emitter([(0, 0)], "idle")
    blast = api.add_blast((1, 2, 0), frame=10, radius=4)
    assert [control.kind for control in api.read_scene().controls] == ["blast"]
    select(blast)
    bpy.ops.hanibal.add_panic()
    blast.hanibal.control.frame, blast.location.x = 30, 7
    alarm, blast = api.read_scene().controls
    assert (alarm.form.frame, alarm.entity.position) == (30, (7, 2, 0))
    assert blast.entity.properties["stagger"].default == 2


def test_the_director_varies_a_blast_and_each_edit_outdates_the_bake(scene):
    scene.frame_end = 3
    api.add_emitter([(0, 0)], "idle")
    blast = api.add_blast((20, 0, 0), frame=10, radius=4)
    api.vary(blast, "strength")
    api.vary(blast, setting="radius")
    api.vary(blast, setting="frame", range=(20, 40))
    api.bake()
    assert not is_out_of_date(scene)
    blast.hanibal.control.radius = 4.5
    assert is_out_of_date(scene)
    take = api.takes(2, settings=True)[1]
    api.apply(take)
    table = blast_table()
    assert {f"Blast: {key}": table[key] for key in ("strength", "radius", "frame")} == take.values
    assert table["frame"] >= 20 and table["radius"] != 4.5


@pytest.mark.parametrize(
    "bad", [{"radius": -1}, {"radius": np.nan}, {"frame": 1.5}, {"strength": 99}, {"panic": "yes"}]
)
def test_bad_input_names_its_field_and_adds_nothing(scene, bad):
    before = len(bpy.data.objects)
    with pytest.raises(api.HanibalError, match=f'Blast "Blast".*{next(iter(bad))}'):
        api.add_blast(**bad)
    assert len(bpy.data.objects) == before


@pytest.mark.long
def test_the_set_up_keeps_its_timing_and_throws_a_downloaded_character(scene):
    scene.render.fps, scene.frame_start, scene.frame_end = 30, 101, 220
    api.add_setup("blast")
    api.swap_character(imported("../skeletons/universal_library.glb"))
    assert [control.form.frame for control in api.read_scene().controls] == [145, 145]
    go_to(143)
    assert evaluated(bpy.data.objects["Fireball"]).scale.x == 0
    api.bake()
    rigs = [rig_of(top) for top in api.agents() if top.name.startswith("On the steps")]
    before, after = joints(rigs, [144, 220], ["DEF-head"])[:, :, 0]
    assert (
        len(rigs) == 9 and (after[:, 1] < before[:, 1] - 1).all() and (after[:, 2] < before[:, 2] - 1).all()
    )

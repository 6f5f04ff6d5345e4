"""A Fall note from the sidebar: the rig lies, gets up where it lay and walks on."""

import bpy
import numpy as np

from hanibal.hanibal_addon import api
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.blender import append_human, joints, rig_of


def test_a_note_fells_a_walker_who_gets_up_and_walks_on(scene, tmp_path):
    scene.frame_end = 215
    man, goal = append_human(), api.add_target((30, 0, 0))
    api.add_emitter([(0, 0)], character=man, goal=goal, name="Victim")
    assert not any(each.ragdoll for each in api.read_scene().characters.values())
    scene.frame_set(12)
    bpy.ops.hanibal.add_cue(kind="FALL")
    note = scene.timeline_markers[0].hanibal
    note.push, note.spread, note.use_length, note.length = 3.5, 0, True, 50
    (table,) = scene_document(api.read_scene())["direction"]
    assert (table["level"], table["push"], table["until"]) == ("fall", 3.5, 62)
    api.bake()
    bones = joints([rig_of(api.agents()[0])], range(1, 216))[:, 0]
    tops, middles = bones[..., 2].max(axis=1), bones.mean(axis=1)
    assert tops[5] > 1.4 and tops[60] < 0.5 and tops[-1] > 1.4 and bones[..., 2].min() > -0.03
    assert middles[60, 0] < middles[16, 0] - 0.5 and middles[-1, 0] > middles[180, 0] + 0.5
    assert np.linalg.norm(np.diff(bones[60:165], axis=0), axis=2).max() < 0.15
    api.export_scene(tmp_path / "shot.toml")
    scene.timeline_markers.clear()
    bpy.data.batch_remove(bpy.data.objects)
    api.import_scene(tmp_path / "shot.toml")
    assert scene_document(api.read_scene())["direction"] == [table]

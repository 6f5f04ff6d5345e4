"""The clip folder: reading its files, and finding, previewing and adding their clips."""

import shutil
import subprocess
import sys

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.characters.clip_folder import catalogue, clip_cache, scanning
from support.blender import all_data, append_human, evaluated, go_to, joints, rig_of, save_and_reopen
from support.digest import changes_since, digest
from support.directing import select
from support.rigs import bake_with, play, raw_human, rename_bones, through_fbx

pytestmark = pytest.mark.filterwarnings("ignore:Skipped")
BROKEN = ["broken/cut.blend", "broken/cut.fbx"]


@pytest.fixture(scope="module")
def studio(addon, tmp_path_factory):
    """A folder of clips with its cache, and what reading it said and did to the open scene."""
    top = tmp_path_factory.mktemp("studio")
    for name in ("mixamo", "broken"):
        (top / "clips" / name).mkdir(parents=True)
    folder = top / "clips"
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = raw_human(("Walk", "Run"))
    rename_bones(rig, lambda name: f"studio_{name}")
    walk, run = bpy.data.actions["Walk"], bpy.data.actions["Run"]
    play(rig, walk)
    select(rig)
    bpy.ops.export_anim.bvh(
        filepath=str(folder / "take_07.bvh"), frame_start=0, frame_end=12, rotate_mode="XYZ"
    )
    walk.name = "mixamo.com"
    through_fbx(rig, walk, folder / "mixamo" / "Proud Strut.fbx")
    rig.animation_data_clear()
    walk.name, run.name = "Walking", "Bound"
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(top / 'ran')!r}, 'w')")
    script.use_module = True
    bpy.data.libraries.write(str(folder / "actions.blend"), {rig, walk, run, script}, fake_user=True)
    for whole, cut in zip(("actions.blend", "mixamo/Proud Strut.fbx"), BROKEN, strict=True):
        (folder / cut).write_bytes((folder / whole).read_bytes()[:9000])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clip_cache, "user_folder", lambda: top)
        bpy.context.scene.render.fps = 50
        before = digest()
        notes = api.set_clip_folder(folder)
        yield folder, notes, changes_since(before)
        api.set_clip_folder(None)


@pytest.fixture
def folder(studio, scene):
    api.set_clip_folder(studio[0])
    return studio[0]


@pytest.fixture
def readers(monkeypatch):
    started, start = [], scanning._start_reader
    monkeypatch.setattr(
        scanning, "_start_reader", lambda orders: started.append(start(orders)) or started[-1]
    )
    return started


def found(search):
    return [clip[:2] for clip in api.find_clips(search)]


def pose_of(rig):
    return np.array([bone.matrix for bone in evaluated(rig).pose.bones])


def test_reading_names_the_broken_files_runs_no_script_and_leaves_the_scene_alone(studio):
    folder, notes, changes = studio
    assert [note.split('"')[1] for note in notes] == BROKEN
    assert changes == {}
    assert not (folder.parent / "ran").exists()


def test_one_search_covers_the_library_and_the_folder(folder, readers):
    assert {each for each in found("") if each[1]} == {
        ("Proud Strut", "mixamo/Proud Strut.fbx"),
        ("take_07", "take_07.bvh"),
        ("Walking", "actions.blend"),
        ("Bound", "actions.blend"),
    }
    assert found("walk")[0] == ("Walk", "")
    assert ("Walking", "actions.blend") in found("WALK")
    assert found("strut mixamo") == [("Proud Strut", "mixamo/Proud Strut.fbx")]
    assert found("hello") == [("Wave", "")]
    with pytest.warns(UserWarning, match=r"cut\.(fbx|blend)"):
        api.find_clips()
    assert readers == []


def test_an_added_clip_plays_as_its_preview_did_and_needs_no_folder(folder, scene, tmp_path):
    character = api.add_character(raw_human(("Idle",)))
    bones = ["foot.L", "foot.R", "hand.L", "hand.R"]
    with api.preview_clip(character, "Proud Strut") as preview:
        previewed = []
        for time in np.linspace(0, preview.seconds, 24, endpoint=False):
            preview.show(time)
            previewed.append([evaluated(character).pose.bones[name].head[:] for name in bones])
    before = all_data()
    assert api.add_clip(character, "proud strut") == "Proud Strut"
    assert all_data() == before | {"actions": sorted([*before["actions"], f"{character.name}|Proud Strut"])}
    api.set_clip_folder(None)
    save_and_reopen(tmp_path / "shot.blend")
    state = 'clip = "Proud Strut"'
    agents = bake_with(bpy.data.objects[before["objects"][0]], state, count=1, frames=40)
    played = joints([rig_of(agents[0])], range(10, 40), bones)[:, 0]

    def widest(poses):
        return np.linalg.norm(poses[:, ::2] - poses[:, 1::2], axis=2).max(axis=0)

    assert widest(played)[0] > 0.5
    assert widest(played) == pytest.approx(widest(np.array(previewed)), abs=0.04)


def test_a_clip_takes_a_role_only_if_that_is_all_of_its_name(folder):
    character = api.add_character(raw_human(()))
    for name in ("Bound", "Cower", "Walking"):
        api.add_clip(character, name)
    roles = {row.name: row.role for row in character.hanibal.character.clips}
    assert roles == {"Idle": "IDLE", "Jog": "RUN", "Walking": "WALK", "Bound": "NONE", "Cower": "NONE"}


def test_a_preview_poses_the_character_itself_and_leaves_nothing_even_after_an_error(human):
    human.pose.bones["head"].constraints.new("LIMIT_ROTATION")
    human.pose.bones["hand.L"].rotation_mode = "ZXY"
    play(human, bpy.data.actions["Walk"])
    go_to(7)
    before, pose = digest(), pose_of(human)
    with pytest.raises(KeyError), api.preview_clip(human, "Fall Back") as preview:
        preview.show(0.99 * preview.seconds)
        go_to(9)
        go_to(7)
        head = evaluated(human).pose.bones["head"].head.z
        raise KeyError
    assert head < 0.4
    assert changes_since(before) == {}
    assert (pose_of(human) == pose).all()


def test_a_brain_gets_no_clip_from_the_folder_by_itself_but_is_told_of_it(folder, human):
    with pytest.raises(api.HanibalError, match=r'no clip "Bound".*add it under Clip Library'):
        bake_with(human, 'clip = "Bound"', count=1, frames=3)


def test_only_a_changed_file_is_read_again_and_stopping_ends_its_reader(folder, readers, tmp_path):
    api.set_clip_folder(tmp_path)
    assert found("take_07") == []
    shutil.copy(folder / "take_07.bvh", tmp_path)
    steps = catalogue.refresh_steps()
    while not readers:
        progress = next(steps)
    steps.close()
    assert progress.label == "Reading clip file 1 of 1"
    assert readers[0].poll() is not None
    [clip] = api.find_clips("take_07")
    (tmp_path / "take_07.bvh").write_text("HIERARCHY")
    with pytest.raises(api.HanibalError, match=r'take_07\.bvh.*no clip "take_07" now.*damaged'):
        api.add_clip(api.add_character(append_human()), clip)
    (tmp_path / "take_07.bvh").unlink()
    assert api.set_clip_folder(tmp_path) == []
    assert len(readers) == 3


def test_a_file_that_crashes_its_reader_is_skipped(folder, tmp_path, monkeypatch):
    def crash(orders):
        orders.unlink()
        return subprocess.Popen([sys.executable, "-c", "raise SystemExit(1)"])

    monkeypatch.setattr(scanning, "_start_reader", crash)
    for name in ("a.fbx", "b.fbx"):
        (tmp_path / name).touch()
    assert api.set_clip_folder(tmp_path) == [
        f'Skipped "{name}". Blender crashed or hung as it read the file.' for name in ("a.fbx", "b.fbx")
    ]


def test_a_missing_or_overfull_folder_is_refused_and_the_last_one_stays(folder, tmp_path, monkeypatch):
    with pytest.raises(api.HanibalError, match=r'gone" is missing'):
        api.set_clip_folder(tmp_path / "gone")
    for number in range(7):
        (tmp_path / f"{number}.bvh").touch()
    monkeypatch.setattr(scanning, "MOST_CLIP_FILES", 6)
    with pytest.raises(api.HanibalError, match=r"over 6 clip files\. Choose one of its subfolders"):
        api.set_clip_folder(tmp_path)
    assert found("bound") == [("Bound", "actions.blend")]


def test_a_slot_is_corrected_from_the_sidebar_also_in_pose_mode(human):
    ops, before = bpy.ops.hanibal, api.bone_slots(human)
    select(human)
    bpy.ops.object.mode_set(mode="POSE")
    ops.pick_slot(slot="leftLowerArm")
    ops.fill_slot(using="EMPTY")
    assert "Choose a bone for Left Lower Arm" in human.hanibal.character.slot_fault
    with pytest.raises(api.HanibalError, match=r"Bone Slots: .* Left Lower Arm"):
        api.add_clip(human, "Cower")
    human.data.bones.active = human.data.bones[before["leftLowerArm"]]
    ops.fill_slot(using="SELECTED")
    assert api.bone_slots(human) == before
    ops.pick_slot(slot="head")
    ops.choose_bone(bone=before["neck"])
    assert api.bone_slots(human)["head"] == before["neck"]
    ops.fill_slot(using="ALL_FOUND")
    assert api.bone_slots(human) == before
    assert bpy.context.mode == "POSE"

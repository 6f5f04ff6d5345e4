"""A character is analysed again exactly when something that the analysis reads has changed."""

import copy

import bpy
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.characters import analysis
from hanibal.hanibal_addon.characters.agent_template import RequiredClips, make_agent_template
from hanibal.hanibal_addon.characters.analysis_cache import clear_analysis_cache
from hanibal.hanibal_addon.evaluation import bulk_checksums
from hanibal.hanibal_addon.evaluation.fingerprints import fingerprint_of_copies, fingerprint_of_shapes
from hanibal.sim_core.base.cache import digest_of_data
from hanibal.sim_core.base.stepwise import run_to_end
from support.blender import all_data, go_to, save_and_reopen
from support.furnished import furnished_human
from support.rigs import curves_in, edit_bones, play, raw_human


class Analysed(Exception):
    pass


def man():
    return bpy.data.objects["Man"]


def template_digests():
    """The fingerprint of the objects that agents would be copied from, and digests of all else."""
    bulk_checksums.forget_all()
    made = []
    try:
        template = run_to_end(make_agent_template(man(), bpy.context.scene, RequiredClips(), made))
        actions = [action for clip in template.clips.values() for action in clip.actions.values()]
        objects = fingerprint_of_copies([*template.parts, template.root])
        measured = digest_of_data([template.description, template.skeleton])
        return objects.digest, len(objects.referred), measured, list(map(bulk_checksums.checksum_of, actions))
    finally:
        bpy.data.batch_remove(made)


@pytest.fixture
def is_analysed(monkeypatch):
    """Tells whether reading the scene would analyse the character. It leaves the cache as it is."""

    def refuse(*_):
        raise Analysed

    def check():
        with monkeypatch.context() as patch:
            patch.setattr(analysis, "MeshSampler", refuse)
            try:
                api.read_scene()
            except Analysed:
                return True
        return False

    return check


def add_crowd(rig):
    bpy.context.scene.frame_end = 2
    api.add_emitter([(0, 0)], "idle", character=api.add_character(rig))
    api.read_scene()


def replace_value(data, path, value):
    outer, _, name = path.rpartition(".")
    owner = data.path_resolve(outer) if outer else data
    before = copy.copy(getattr(owner, name))
    setattr(owner, name, value)
    return before


def test_each_edit_by_a_script_is_noticed(scene, is_analysed):
    rig = raw_human()
    rig.pose.bones["head"].constraints.new("LIMIT_ROTATION")
    walk = bpy.data.actions["Walk"]
    curve = next(curve for curve in curves_in(walk) if len(curve.keyframe_points) > 2)
    noise, key = curve.modifiers.new("NOISE"), curve.keyframe_points[1]
    walk.use_frame_range, walk.frame_range = True, walk.frame_range[:]
    noise.strength, key.interpolation = 0.001, "BACK"
    add_crowd(rig)
    settings, body = rig.hanibal.character, rig.children[0]
    # Blender moves a mesh's elements in memory, so they are looked up anew each time.
    for data, path, value in [
        (key, "co", (key.co.x, 0.77)),
        (key, "back", 3),
        (noise, "phase", 5),
        (curve, "mute", True),
        (walk, "frame_end", 20),
        (settings, 'clips["Walk"].speed', 2),
        (settings, "height", 1),
        (settings, "head", "neck"),
        (scene, "unit_settings.scale_length", 0.5),
        (body, "data.vertices[0].co", (0, 0, 3)),
        (body, "data.vertices[0].groups[0].weight", 0.125),
        (body, "modifiers[0].use_deform_preserve_volume", True),
        (body, "hide_render", True),
        (rig, "scale", (2, 1, 1)),
        (rig, 'data.bones["head"].inherit_scale', "NONE"),
        (rig, 'pose.bones["head"].scale', (2, 1, 1)),
        (rig, 'pose.bones["head"].constraints[0].use_limit_x', True),
    ]:
        before = replace_value(data, path, value)
        assert is_analysed(), path
        replace_value(data, path, before)
        assert not is_analysed(), path
    edit_bones(rig, lambda bones: setattr(bones["head"], "roll", 1))
    assert is_analysed()


def test_what_an_outside_object_poses_is_never_kept(scene, is_analysed):
    rig, camera = raw_human(), bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    rig.pose.bones["head"].constraints.new("DAMPED_TRACK").target = camera
    add_crowd(rig)
    assert is_analysed()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_kept_analysis_gives_the_same_template_on_any_frame_and_leaves_no_data(
    scene, is_analysed, tmp_path
):
    rig = furnished_human()
    # Its constraints shear the head, its Euler angles become quaternions, and its action keys a setting.
    stretch = rig.pose.bones["neck"].constraints.new("LIMIT_SCALE")
    stretch.use_min_y, stretch.min_y = True, 1.5
    rig.pose.bones["head"].rotation_quaternion = (0.9, 0.4, 0, 0)
    rig.pose.bones["hand.L"].rotation_mode = "XYZ"
    play(rig, bpy.data.actions["Walk"].copy())
    for frame in (1, 9):
        rig["mood"] = float(frame)
        rig.keyframe_insert('["mood"]', frame=frame)
    add_crowd(rig)
    clear_analysis_cache()
    data, fresh = all_data(), template_digests()
    go_to(7)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert not is_analysed()
    assert (template_digests(), all_data()) == (fresh, data)
    save_and_reopen(tmp_path / "shot.blend")
    assert template_digests() == fresh


def test_the_fingerprint_of_copies_covers_their_own_settings_and_only_points_to_shared_data(scene):
    rig = raw_human()
    body = rig.children[0]
    first = fingerprint_of_copies([rig, body])
    body.data.name, body.data.vertices[0].co.x = "Renamed", 9
    assert fingerprint_of_copies([rig, body]) == first and body.data in first.referred
    digests = [first.digest]
    for edit in (
        lambda: setattr(body, "visible_shadow", False),
        lambda: setattr(body.cycles, "use_motion_blur", False),
        lambda: body.__setitem__("tint", [1.0, 0.0]),
        lambda: body.modifiers.new("Smooth", "SUBSURF"),
        lambda: setattr(body.modifiers[-1], "render_levels", 4),
        lambda: setattr(body.material_slots[0], "link", "OBJECT"),
        lambda: setattr(rig.pose.bones["head"], "lock_scale", [True] * 3),
        lambda: body.driver_add("color", 0),
    ):
        edit()
        digests.append(fingerprint_of_copies([rig, body]).digest)
    for edit in (
        body.data.shade_flat,
        body.data.uv_layers.new,
        body.data.flip_normals,
        body.data.shade_smooth,
    ):
        bulk_checksums.forget_all()
        edit()
        digests.append(fingerprint_of_copies([rig, body], [body.data]).digest)
    assert len(set(digests)) == len(digests)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_fingerprint_covers_hair_and_adds_no_attribute_to_any_geometry(scene):
    rig, hair = furnished_human(), bpy.data.objects["Hair"].data
    objects, geometry = list(bpy.data.objects), [*bpy.data.meshes, hair]
    before = [data.attributes.keys() for data in geometry]
    first = fingerprint_of_shapes(objects)
    assert rig.data in first.referred and [data.attributes.keys() for data in geometry] == before
    hair.attributes["position"].data[5].vector.z += 0.01
    assert fingerprint_of_shapes(objects).digest != first.digest

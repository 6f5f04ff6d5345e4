"""Agents differ, stay as they were drawn, and show their properties."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from support.blender import add_cube, all_data, append_human, evaluated, go_to, rig_of, world_vertices
from support.brains import brain_from, doing

RED, GREEN, BLUE = np.eye(3).tolist()


def prop_on(rig, bone, name):
    prop = add_cube((0, 0, 0), scale=(0.05,) * 3)
    prop.name, prop.parent, prop.parent_type, prop.parent_bone = name, rig, "BONE", bone
    return prop


def looks():
    go_to(1)
    found = []
    for top in api.agents():
        meshes = [part for part in top.children_recursive if part.type == "MESH"]
        assert len({(part["hanibal_random"], tuple(part.get("shirt", ()))) for part in meshes}) == 1
        names = sorted(part.name.split(" ", 2)[2] for part in meshes)
        body = next(part for part in meshes if "body" in part.name)
        found.append(
            (
                names,
                tuple(body.get("shirt", ())),
                body["hanibal_random"],
                round(np.ptp(world_vertices(body)[:, 2]), 4),
            )
        )
    return found


@pytest.fixture
def crowd(scene, human):
    scene.frame_end = 3
    hat, cap, bag = (prop_on(human, *each) for each in (("head", "Hat"), ("head", "Cap"), ("hand.L", "Bag")))
    cap.hide_render = True
    parts = {"head": {hat: 1, cap: 1, None: 2}, "luggage": [bag, None]}
    api.add_character(
        human, size={"min": 0.8, "max": 1.2}, parts=parts, colours={"shirt": [RED, GREEN, BLUE]}
    )
    woman = api.add_character(append_human("Woman"))
    square = [(0, 0), (30, 0), (30, 30), (0, 30)]
    return api.add_emitter(
        polygon=square, count=120, brain="idle", character={human: 3, woman: 1}, name="Crowd"
    )


def test_characters_parts_colours_and_sizes_are_drawn_by_weight(crowd):
    recording = api.bake()
    men = [look for look in looks() if "Man body" in look[0]]
    assert 78 < len(men) == (recording.character == recording.character_names.index("Man")).sum() < 102
    counts = {name: sum(name in look[0] for look in men) / len(men) for name in ("Hat", "Cap", "Bag")}
    assert counts == pytest.approx({"Hat": 0.25, "Cap": 0.25, "Bag": 0.5}, abs=0.12)
    assert not any({"Hat", "Cap"} <= set(look[0]) for look in men)
    assert not any(part.hide_render for top in api.agents() for part in top.children_recursive)
    assert {look[1] for look in men} == {tuple(RED), tuple(GREEN), tuple(BLUE)}
    heights = np.array([look[3] for look in men])
    assert heights.max() / heights.min() == pytest.approx(1.5, abs=0.07)
    assert len({look[2] for look in men}) == len(men)


def test_they_stay_when_groups_of_parts_and_palettes_are_renamed(crowd, human):
    def drawn(palette):
        parts = (sorted(top.children_recursive, key=lambda part: part.name) for top in api.agents())
        return [[(part.name, tuple(part.get(palette, ()))) for part in own] for own in parts]

    crowd.hanibal.emitter.count, settings = 12, human.hanibal.character
    api.bake()
    before = drawn("shirt")
    for row in (*settings.parts, *settings.palettes):
        row.name = row.name.upper()
    api.bake()
    assert drawn("SHIRT") == before


def test_they_stay_through_a_new_bake_a_renaming_and_a_larger_count(crowd, scene):
    crowd.hanibal.emitter.count = 30
    api.bake()
    before, data = looks(), all_data()
    api.bake()
    assert all_data() == data
    crowd.name, crowd.hanibal.emitter.count = "Throng", 60
    api.bake()
    assert looks()[:30] == before
    scene.hanibal.seed = 2
    api.bake()
    assert looks()[:30] != before


def test_the_cast_goes_through_a_scene_file(crowd, tmp_path):
    recording = sim_core.simulate(api.read_scene())
    api.export_scene(tmp_path / "shot.toml")
    bpy.data.objects.remove(crowd)
    assert api.import_scene(tmp_path / "shot.toml") == []
    for shot in (sim_core.load_scene(tmp_path / "shot.toml"), api.read_scene()):
        again = sim_core.simulate(shot)
        np.testing.assert_array_equal([again.character, again.size], [recording.character, recording.size])


def test_a_material_reads_an_agent_s_colour(scene, tmp_path):
    ball = add_cube((0, 0, 0.5), scale=(0.5,) * 3)
    material = bpy.data.materials.new("Tinted")
    material.use_nodes = True
    ball.data.materials.append(material)
    attribute = material.node_tree.nodes.new("ShaderNodeAttribute")
    attribute.attribute_type, attribute.attribute_name = "OBJECT", 'my "tint"'
    material.node_tree.links.new(
        attribute.outputs["Color"], material.node_tree.nodes["Material Output"].inputs[0]
    )
    api.add_look(api.add_character(ball), "heat", attribute='my "tint"', colours=[BLUE, RED])
    api.add_emitter([(0, 0)], doing("heat = time", heat=0), ball)
    api.bake()
    ball.hide_render = True
    bpy.ops.object.camera_add(location=(0, 0, 2))
    scene.camera, scene.render.engine, scene.cycles.samples = bpy.context.object, "CYCLES", 1
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.render.image_settings.file_format, scene.cycles.use_denoising = "OPEN_EXR", False
    for frame, expected in ((1, BLUE), (14, [0.5, 0, 0.5]), (50, RED)):
        go_to(frame)
        scene.render.filepath = str(tmp_path / f"{frame}.exr")
        bpy.ops.render.render(write_still=True)
        np.testing.assert_allclose(
            bpy.data.images.load(scene.render.filepath).pixels[20:23], expected, atol=0.01
        )


def test_a_caught_ball_deflates_and_the_others_do_not(scene):
    ball = add_cube((0, 0, 1))
    ball.shape_key_add()
    for point in ball.shape_key_add(name="Flat").data:
        point.co.z = min(point.co.z, -0.5)
    ball.data.shape_keys.key_blocks["Flat"].value = 0
    api.add_character(ball)
    api.add_look(ball, "air", (1, 0), shape_key="Flat")
    api.add_look(ball, "air", (0, 1), scale=(0.5, 1))
    leaking = doing("if position.x > 5 and time > 1: air = max(air - dt, 0)", air=1)
    api.add_emitter([(0, 0), (10, 0)], leaking, ball, heading=0)
    api.add_emitter([(0, 20)], "idle", ball, heading=0)
    empty = all_data()
    api.bake()
    for frame, caught in ((20, [2, 2, 2]), (38, [1.5, 1.5, 0.94]), (80, [1, 1, 0.25])):
        go_to(frame)
        sizes = [np.ptp(world_vertices(top.children[0]), axis=0) for top in api.agents()]
        np.testing.assert_allclose(sizes, [[2, 2, 2], caught, [2, 2, 2]], atol=0.02)
    assert not ball.data.shape_keys.animation_data
    api.clear()
    assert all_data() == empty


def test_each_agent_has_a_tempo_of_its_own(scene, human):
    api.add_character(human, tempo={"min": 0.8, "max": 1.25})
    api.add_emitter(
        [(2 * column, 0) for column in range(24)], brain_from("Waver", '[state.s]\nclip = "Wave"'), human
    )
    api.bake()
    strips = [rig_of(top).animation_data.nla_tracks[0].strips[0] for top in api.agents()]
    rates = [
        np.median(np.diff([strip.fcurves[0].evaluate(frame) for frame in range(1, 30)])) for strip in strips
    ]
    assert 0.8 <= min(rates) < 0.95 < 1.1 < max(rates) <= 1.25


def test_props_on_one_bone_are_grouped_by_a_button(human):
    for name in ("Sword", "Axe"):
        prop_on(human, "hand.R", name)
    prop_on(human, "head", "Hat")
    bpy.context.view_layer.objects.active = human
    bpy.ops.hanibal.group_props()
    api.add_emitter([(2 * column, 0) for column in range(12)], "idle", human)
    api.bake()
    assert {tuple(look[0]) for look in looks()} == {("Axe", "Hat", "Man body"), ("Hat", "Man body", "Sword")}
    assert evaluated(api.agents()[0]).scale[:] == (1, 1, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda man: api.add_character(man, parts={"hat": [bpy.data.objects["Stray"]]}),
            '"Stray" is not one of its parts',
        ),
        (lambda man: api.add_character(man, parts={"hat": {None: 0}}), "every weight"),
        (lambda man: api.add_character(man, colours={"": [RED]}), "cannot name an attribute"),
        (lambda man: api.add_character(man, size={"min": 2, "max": 1}), '"max" is 1, but must be at least 2'),
        (lambda man: api.add_character(man, tempo=0), '"tempo" is 0'),
        (lambda man: api.add_character(man, state_clips={"s": "Wlak"}), 'Did you mean "Walk"'),
        (lambda man: api.add_look(man, "air", shape_key="Flat"), 'no shape key "Flat"'),
        (lambda man: api.add_look(man, "air"), "exactly one of scale, shape_key, attribute"),
        (lambda man: api.add_emitter([(0, 0)], character={man: -1}), '"weight" is -1'),
    ],
)
def test_a_bad_setting_is_refused_and_changes_nothing(human, call, message):
    add_cube((0, 0, 0)).name = "Stray"
    data, settings = all_data(), human.hanibal.character
    with pytest.raises(api.HanibalError, match=message):
        call(human)
    assert all_data() == data
    assert not (settings.parts or settings.palettes or settings.looks or settings.state_clips)


def test_a_look_at_a_property_that_no_brain_has_is_named(emitter, human):
    api.add_look(human, "sped", scale=(1, 2))
    with pytest.raises(api.HanibalError, match=r'Character "Man", Looks: .*Did you mean "speed"'):
        api.bake()

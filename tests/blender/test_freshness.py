"""The sign that a bake is out of date."""

from contextlib import contextmanager

import bpy
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.evaluation import bulk_checksums
from hanibal.hanibal_addon.ui import handlers
from hanibal.hanibal_addon.ui.common.jobs import status
from support.blender import add_cube, append_human, go_to, save_and_reopen


def sign_shows():
    bpy.context.view_layer.update()
    assert handlers.refresh_after_edits()
    return status.is_bake_stale


def named(name):
    return bpy.data.objects[name]


def scatter(obj):
    """Geometry nodes with a number of their own."""
    tree = bpy.data.node_groups.new("Shape", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Size", socket_type="NodeSocketFloat").default_value = 0.5
    start, cone, end = map(tree.nodes.new, ("NodeGroupInput", "GeometryNodeMeshCone", "NodeGroupOutput"))
    tree.links.new(start.outputs["Size"], cone.inputs["Radius Bottom"])
    tree.links.new(cone.outputs["Mesh"], end.inputs[0])
    tree.nodes.new("ShaderNodeValToRGB").name = "Ramp"
    tree.nodes.new("ShaderNodeFloatCurve").name = "Curve"
    obj.modifiers.new("Shape", "NODES").node_group = tree


@pytest.fixture
def baked(emitter, scene):
    """With something of each kind that a bake reads, much of it animated."""
    scene.frame_end = 3
    wall, cart, kiosk = (api.add_obstacle(add_cube((0, y, 1))) for y in (6, 9, 12))
    wall.name, cart.name, kiosk.name = "Wall", "Cart", "Kiosk"
    wall.modifiers.new("Row", "ARRAY")
    wall.modifiers.new("Without nodes", "NODES")
    scatter(kiosk)
    cart.parent = bpy.data.objects.new("Tractor", None)
    scene.collection.objects.link(cart.parent)
    hero = append_human("Woman")
    hero.hanibal.role = "HERO"
    hero.location, player = (0, -8, 0), hero.animation_data_create()
    player.action = hero.hanibal.character.clips["Walk"].action.copy()
    player.action_slot = player.action.slots[0]
    api.set_world({"score": 0})
    api.add_event(2, "speed *= 2", group="West", name="Hurry")
    emitter.hanibal.emitter.brain = api.add_brain("pedestrian")
    for frame in (1, 30):
        cart.parent.location.x = scene.hanibal.world.properties[0]["value"] = float(frame)
        cart.parent.keyframe_insert("location", index=0, frame=frame)
        scene.keyframe_insert('hanibal.world.properties[0]["value"]', frame=frame)
    for name, data in (("Camera", bpy.data.cameras.new("Lens")), ("Sun", bpy.data.lights.new("Sun", "SUN"))):
        scene.collection.objects.link(bpy.data.objects.new(name, data))
    scene.camera = named("Camera")
    add_cube((9, 9, 9)).name = "Cloud"
    api.bake()
    return emitter


@contextmanager
def changed(owner, name, value):
    def give(value):
        if isinstance(name, int) or name.startswith("["):
            owner[name if isinstance(name, int) else name[2:-2]] = value
        else:
            setattr(owner, name, value)

    before = owner[name] if isinstance(name, int) else owner.path_resolve(name)
    give(value)
    yield
    give(before)


def test_it_comes_on_with_each_edit_that_counts_and_goes_off_when_that_is_put_back(baked, scene):
    assert not sign_shows()
    emitter, man, settings = baked.hanibal.emitter, named("Man").hanibal.character, scene.hanibal
    state = next(node for node in emitter.brain.nodes if node.bl_idname == "HanibalStateNode")
    step = next(curve for curve in curves_of(man.clips["Walk"].action) if len(curve.keyframe_points) > 2)
    edits = [
        *((scene, name, 2) for name in ("frame_start", "frame_end")),
        (scene.render, "fps", 30),
        (scene.unit_settings, "scale_length", 0.5),
        *((settings, name, 2) for name in ("seed", "preroll")),
        (settings.walking, "step", 0.2),
        (settings.output, "kind", "INSTANCES"),
        (scene.timeline_markers["Hurry"], "frame", 3),
        (emitter, "count", 7),
        (emitter, "goal", None),
        (emitter, "character", None),
        (emitter.density, "share", 0.5),
        (emitter.properties["radius"], '["value"]', 0.33),
        (state.perform.lines[0], "text", "speed = 0"),
        (state, "mute", True),
        (named("East").hanibal.target, "arrival", "REST"),
        (named("East").location, 1, 2),
        (named("Wall").hanibal, "role", "NONE"),
        (named("Wall").hanibal.obstacle, "use_opens", True),
        (named("Wall").modifiers[0], "count", 3),
        (named("Wall").modifiers[0], "show_render", False),
        (scene.render, "use_simplify", True),
        (scene.render, "frame_map_new", 50),
        (bpy.data.node_groups["Shape"].nodes["Ramp"].color_ramp.elements[0], "position", 0.25),
        (bpy.data.node_groups["Shape"].nodes["Curve"].mapping.curves[0].points[0].location, 1, 0.25),
        (named("Man body").data.vertices[0].groups[0], "weight", 0.125),
        (bpy.data.node_groups["Shape"].nodes["Cone"].inputs["Depth"], "default_value", 5),
        (named("Tractor").location, 1, 2),
        (curves_of(named("Tractor").animation_data.action)[0].keyframe_points[1].co, 1, 9),
        (curves_of(scene.animation_data.action)[0].keyframe_points[1].co, 1, 9),
        (named("Woman").hanibal.hero, "radius", 2),
        (man, "height", 1),
        (man, "run_speed", 9),
        (man.clips["Walk"], "role", "NONE"),
        (step.keyframe_points[1].co, 1, 0.77),
    ]
    for edit in edits:
        with changed(*edit):
            assert sign_shows(), edit
        assert not sign_shows(), edit
    for shift, is_stale in ((1, True), (-1, False)):
        named("Wall").data.vertices[0].co.x += shift
        assert sign_shows() == is_stale


def curves_of(action):
    return action.layers[0].strips[0].channelbags[0].fcurves


def test_it_stays_off_for_what_no_bake_reads_and_outlasts_the_file(baked, scene, tmp_path):
    def rest():
        brain = bpy.data.node_groups[baked.hanibal.emitter.brain.name]
        yield go_to(17.5)
        yield bpy.ops.object.select_all(action="INVERT")
        for name in ("Camera", "Sun", "Cloud", "Man"):
            named(name).location.x += 3
            yield name
        named("Wall").name, named("Cart").hide_viewport = "Fence", True
        named("Fence").modifiers[0].show_expanded = False
        named("Fence").data.shade_smooth()
        named("Man").hanibal.character.active_clip = 1
        yield "looks"
        for node in (*brain.nodes, *bpy.data.node_groups["Shape"].nodes):
            node.location.x, node.select = 2 * node.location.x + 50, not node.select
        brain.note = "A remark"
        yield "nodes"
        bpy.context.view_layer.objects.active = named("Fence")
        named("Fence").select_set(True)
        yield bpy.ops.object.mode_set(mode="EDIT")
        yield bpy.ops.object.mode_set(mode="OBJECT")
        yield api.colour_agents("state")
        yield api.show_routes()
        yield save_and_reopen(tmp_path / "shot.blend")

    for number, step in enumerate(rest()):
        assert not sign_shows(), (number, step)
    bpy.ops.ed.undo_push()
    named("Fence").data.vertices[0].co.x -= 1
    bpy.ops.ed.undo_push()
    assert sign_shows()
    bpy.ops.ed.undo()
    assert not sign_shows()
    bpy.ops.ed.redo()
    save_and_reopen(tmp_path / "shot.blend")
    assert sign_shows()
    api.bake()
    assert not sign_shows()


def test_the_camera_counts_where_it_chooses_the_rigs_and_a_bake_without_a_checksum_has_no_sign(scene):
    scene.frame_end, scene.camera = 2, bpy.data.objects.new("Camera", bpy.data.cameras.new("Lens"))
    scene.collection.objects.link(scene.camera)
    api.add_emitter([(0, 0)], "idle")
    api.bake("MIXED")
    with changed(scene.camera.data, "lens", 135):
        assert sign_shows()
    assert not sign_shows()
    scene.camera.location.x = 99
    assert sign_shows()
    scene.hanibal.property_unset("baked_from")
    assert not sign_shows()
    api.bake("MIXED")
    scene.hanibal.seed += 1
    api.clear()
    assert not sign_shows()


@pytest.mark.parametrize("asker", ["fix", "State Clips"])
def test_a_clip_without_a_role_counts_only_while_something_asks_for_it(human, scene, asker):
    scene.frame_end, settings = 2, human.hanibal.character
    api.add_emitter([(0, 0)], "pedestrian", character=human, goal=api.add_target((5, 0, 0)))
    row = settings.clips["Run"]
    row.role, row.alias = "NONE", "dash"
    key = next(curve for curve in curves_of(row.action) if len(curve.keyframe_points) > 2).keyframe_points[1]
    for is_played in (False, True):
        api.bake()
        with changed(key.co, 1, 0.77):
            bulk_checksums.forget_all()  # No object plays the action, so Blender reports nothing.
            assert sign_shows() == is_played
        if asker == "fix":
            api.add_fix(0, clip="Dash")
        else:
            entry = settings.state_clips.add()
            entry.name, entry.clip = api.recording().state_names[0], "Dash"
        assert sign_shows()

"""A first bake of a glTF rig at scale 0.01, as Mixamo's characters come, and a click on one of its agents."""

import bpy
from hands import (
    OUTPUT,
    area,
    installed,
    press_button,
    run,
    screenshot,
    select,
    show_tab,
    until,
    until_refreshed,
    window,
)
from mathutils import Euler

api, status = installed("hanibal_addon.api"), installed("hanibal_addon.ui.common.jobs").status


def export_the_man_in_centimetres(path):
    rig = api.add_built_in("man")
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in (rig, *rig.children))
    bpy.context.view_layer.objects.active, rig.scale = rig, (100, 100, 100)
    bpy.ops.object.transform_apply(location=False, rotation=False)
    rig.scale, tracks = (0.01, 0.01, 0.01), rig.animation_data_create().nla_tracks
    for clip in rig.hanibal.character.clips:
        for curve in clip.action.fcurves:
            for key in curve.keyframe_points if curve.data_path.endswith("location") else ():
                key.co.y, key.handle_left.y, key.handle_right.y = (
                    100 * each.y for each in (key.co, key.handle_left, key.handle_right)
                )
        tracks.new().strips.new(clip.name, 0, clip.action)
    bpy.ops.export_scene.gltf(filepath=path, use_selection=True)


def agents_with_bones():
    rigs = (obj for top in api.agents() for obj in top.children_recursive if obj.pose)
    return sum(any(any(bone.custom_shape_scale_xyz) for bone in rig.pose.bones) for rig in rigs)


def work(seen):
    path = str(OUTPUT / "centimetres.glb")
    for is_export in (True, False):
        yield 1
        bpy.ops.wm.read_homefile(use_splash=False)
        yield 1
        with bpy.context.temp_override(window=window(), area=area()):
            bpy.data.objects.remove(bpy.data.objects["Cube"])
            export_the_man_in_centimetres(path) if is_export else bpy.ops.import_scene.gltf(filepath=path)
    rig = next(obj for obj in bpy.data.objects if obj.pose)
    seen["scale"], window().scene.frame_end = round(rig.scale.x, 4), 60
    square = [(4, -5), (14, -5), (14, 5), (4, 5)]
    api.add_emitter(polygon=square, count=40, brain="wanderer", character=api.add_character(rig))
    space = area().spaces.active
    space.show_region_ui, view = True, space.region_3d
    view.view_location, view.view_distance, view.view_rotation = (
        (8, 0, 1),
        17,
        Euler((1.25, 0, 0.9)).to_quaternion(),
    )
    yield 1
    yield from show_tab()
    yield from press_button("hanibal.bake")
    yield from until(lambda: status.job)
    yield from until(lambda: not status.job)
    window().scene.frame_set(50)
    yield from until_refreshed()
    yield from screenshot("first-bake-1-crowd")
    seen["after the bake"] = agents_with_bones()

    top = max(api.agents(), key=lambda top: top.location.x)
    select(next(obj.name for obj in top.children_recursive if obj.pose))
    with bpy.context.temp_override(window=window(), area=area()):
        bpy.ops.object.mode_set(mode="POSE")
    view.view_location, view.view_distance = (*top.location.xy, 1), 6
    yield from until_refreshed()
    yield from screenshot("first-bake-2-posing")
    seen["while posing"] = agents_with_bones()


run(work)
